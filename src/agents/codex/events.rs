//! The turns in an `event_msg`, which tells what the user saw. The current format's types are
//! capitalised, and the legacy format's are not.

use serde_json::{Value, json};

use super::record::{Payload, text_of};
use super::tools::TOOLS;
use super::words;
use crate::agents::tools::{act_of, command_line};
use crate::base::paths;
use crate::base::text::push_line;
use crate::model::{Call, IMAGE, Outcome, Output, Turn, Voice};

pub const PROPOSED: &str = "Proposed.";

impl Payload<'_> {
    pub fn turns_of_event(&self, cwd: Option<&str>) -> Vec<Turn> {
        match &*self.kind.str() {
            "UserMessage" => vec![Turn {
                defined_in: self.skill_path(),
                ..words::turn_of(text_of(self.content))
            }],
            "user_message" => vec![words::turn_of(self.message_with_images())],
            "thread_goal_updated" => {
                vec![Turn::saying(
                    Voice::Request,
                    self.goal.get("objective").str(),
                )]
            }
            "AgentMessage" => vec![Turn::saying(Voice::Reply, text_of(self.content))],
            // The client's own importer ends a session with this marker.
            "agent_message" if self.message.is("<EXTERNAL SESSION IMPORTED>") => Vec::new(),
            "agent_message" => vec![Turn::saying(Voice::Reply, self.message.str())],
            "Plan" => {
                let output = Output::new(self.any_id(), PROPOSED, Outcome::Succeeded);
                exchange("plan", json!({"plan": self.text.str()}), cwd, output)
            }
            "CommandExecution" | "exec_command_end" => self.command_turns(cwd),
            "FileChange" | "patch_apply_end" => self.patch_turns(cwd),
            _ => Vec::new(),
        }
    }

    fn skill_path(&self) -> Option<String> {
        let parts = self.content.items();
        let skill = parts.iter().find(|part| part.get("type").is("skill"))?;
        skill.get("path").nonblank()
    }

    fn message_with_images(&self) -> String {
        let mut text = self.message.str().into_owned();
        for _ in 0..self.images.items().len() + self.local_images.items().len() {
            push_line(&mut text, IMAGE);
        }
        text
    }

    fn command_turns(&self, cwd: Option<&str>) -> Vec<Turn> {
        let command = command_line(self.command).unwrap_or_default();
        let outcome = match self.exit_code.number() {
            _ if self.status.is("declined") => Outcome::Refused,
            // The client gives a command that it killed a negative code, or none.
            Some(..0) | None => Outcome::Stopped,
            code => Outcome::of_exit_code(code),
        };
        if self.source.is("user_shell") {
            return vec![Turn::shell(&command, self.aggregated_output.str(), outcome)];
        }
        let own_folder = self
            .cwd
            .nonblank()
            .map(|folder| paths::from_file_url(&folder));
        let output = Output::new(self.any_id(), self.aggregated_output.str(), outcome);
        exchange(
            "exec_command",
            json!({"cmd": command}),
            own_folder.as_deref().or(cwd),
            output,
        )
    }

    fn patch_turns(&self, cwd: Option<&str>) -> Vec<Turn> {
        let outcome = match &*self.status.str() {
            "declined" => Outcome::Refused,
            status => Outcome::of_error_flag(status == "failed" || self.success.is_false()),
        };
        let text = format!("{}{}", self.stdout.str(), self.stderr.str());
        let input = json!({"changes": self.changes.parse::<Value>()});
        exchange(
            "apply_patch",
            input,
            cwd,
            Output::new(self.any_id(), text, outcome),
        )
    }
}

/// An event holds both a call and its result.
fn exchange(tool: &str, input: Value, cwd: Option<&str>, output: Output) -> Vec<Turn> {
    let input = input.to_string();
    let act = act_of(TOOLS, tool, &input, cwd);
    let call = Call {
        id: output.call_id.clone(),
        name: tool.into(),
        input,
        act,
        is_built_in: true,
    };
    vec![Turn::calling(call), Turn::answering([output])]
}
