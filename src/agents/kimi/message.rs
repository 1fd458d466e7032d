//! A whole message. Most have the user's role, and only their origin tells who wrote them.

use serde::Deserialize;

use super::record::{MESSAGE, Part};
use super::results;
use super::tools::TOOLS;
use crate::agents::records::Parsed;
use crate::agents::{injected, markup, tools};
use crate::base::text::join_lines;
use crate::io::json::{Content, Json, Object};
use crate::model::{Outcome, Output, Turn, Voice};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Message<'a> {
    pub id: Json<'a>,
    role: Json<'a>,
    content: Content<'a, Part<'a>>,
    pub origin: Object<Origin<'a>>,

    // Only a history that was copied from elsewhere has replies and results as messages.
    tool_calls: Json<'a>,
    tool_call_id: Json<'a>,
    is_error: Json<'a>,
}

/// Each kind has a few of these.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Origin<'a> {
    kind: Json<'a>,
    name: Json<'a>,
    trigger: Json<'a>,
    phase: Json<'a>,
    is_error: Json<'a>,
    pub task_id: Json<'a>,
    status: Json<'a>,
    skill_activations: Content<'a, Origin<'a>>,
    skill_name: Json<'a>,
    skill_args: Json<'a>,
    skill_path: Json<'a>,
    plugin_id: Json<'a>,
    command_name: Json<'a>,
    command_args: Json<'a>,
}

impl Message<'_> {
    pub fn parsed(&self, cwd: Option<&str>) -> Parsed {
        match &*self.role.str() {
            "user" => self.of_user(),
            "assistant" => Parsed::turns([self.reply(cwd)]),
            "tool" => {
                let outcome = results::outcome_of_flag(self.is_error);
                let output = Output::new(self.tool_call_id.id(), self.text(), outcome);
                Parsed::turns([Turn::answering([output])])
            }
            "system" => Parsed::default(),
            other => Parsed::unknown(format!("{MESSAGE}/{other}")),
        }
    }

    /// Whether it is one of the prompts that `/undo` counts.
    pub fn is_prompt(&self) -> bool {
        let Origin { kind, trigger, .. } = *self.origin;
        self.role.is("user") && (!kind.exists() || kind.is("user") || trigger.is("user-slash"))
    }

    fn text(&self) -> String {
        self.content.joined(Part::own_text)
    }

    fn of_user(&self) -> Parsed {
        let origin = &self.origin;
        let turn = match &*origin.kind.str() {
            "user" | "" => self.request(),
            "skill_activation" if self.is_prompt() => origin.call_of_skill(),
            "plugin_command" if self.is_prompt() => origin.call_of_plugin(),
            "system_trigger" if origin.name.is("subagent") => {
                Turn::saying(Voice::Request, self.text())
            }
            "shell_command" => origin.shell_turn(&self.text()),
            "task" | "background_task" => {
                results::notice(&self.text(), origin.task_id, origin.status)
            }
            "cron_job" => Turn::saying(Voice::Note, self.text()),
            "compaction_summary" | "cron_missed" | "hook_result" | "injection"
            | "plugin_command" | "retry" | "skill_activation" | "system_trigger" => {
                return Parsed::default();
            }
            other => return Parsed::unknown(format!("{MESSAGE}/{other}")),
        };
        Parsed::turns([turn])
    }

    fn request(&self) -> Turn {
        let text = self.text();
        match self.origin.skill_activations.blocks().next() {
            Some(skill) if text.is_empty() => skill.call_of_skill(),
            Some(skill) => Turn {
                text,
                ..skill.call_of_skill()
            },
            None => injected::request_or_note(text),
        }
    }

    fn reply(&self, cwd: Option<&str>) -> Turn {
        let mut reply = Turn::saying(Voice::Reply, self.text());
        for part in self.content.blocks() {
            reply.thinking.push(&part.think.str());
        }
        for call in self.tool_calls.items() {
            let function = call.get("function").or(call);
            let input = function.get("arguments").json_text();
            let call = tools::call(TOOLS, call.get("id"), function.get("name"), &input, cwd);
            reply.calls.push(call);
        }
        reply
    }
}

impl Origin<'_> {
    fn call_of_skill(&self) -> Turn {
        let command = format!("/skill:{} {}", self.skill_name.str(), self.skill_args.str());
        Turn {
            defined_in: self.skill_path.nonblank(),
            ..Turn::saying(Voice::Request, command.trim_end())
        }
    }

    fn call_of_plugin(&self) -> Turn {
        let (plugin, name) = (self.plugin_id.str(), self.command_name.str());
        let command = format!("/{plugin}:{name} {}", self.command_args.str());
        Turn::saying(Voice::Request, command.trim_end())
    }

    /// The user's own command is one message, and its output is the next.
    fn shell_turn(&self, text: &str) -> Turn {
        let value = |tag| markup::value(text, tag).unwrap_or_default();
        if self.phase.is("input") {
            return Turn::saying(Voice::Shell, format!("!{}", value("bash-input").trim()));
        }
        let output = join_lines([value("bash-stdout"), value("bash-stderr")]);
        let outcome = if self.is_error.is_true() {
            Outcome::Failed
        } else {
            Outcome::Unknown
        };
        Turn {
            voice: Voice::Shell,
            ..Turn::answering([Output::new(None, output, outcome)])
        }
    }
}
