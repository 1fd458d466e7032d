//! The turns in a `response_item`, which tells what the model saw.

use super::record::{Payload, text_of, text_without};
use super::tools::TOOLS;
use super::words;
use crate::agents::{annotation, tools};
use crate::base::text::starts_with_one_of;
use crate::io::json::Json;
use crate::model::{Act, Call, Outcome, Output, Turn, Voice, envelope};

pub const NO_SEARCH_RESULTS: &str = "[the results are not stored]";

/// An output has no flag for an error. This is how the client's own errors begin.
#[rustfmt::skip]
const FAILURE_OPENINGS: &[&str] = &[
    "apply_patch verification failed", "patch rejected", "failed to ", "exec_command failed",
    "execution error", "unsupported call",
];

impl Payload<'_> {
    pub fn turns_of_item(&self, cwd: Option<&str>) -> Vec<Turn> {
        match &*self.kind.str() {
            "message" if self.role.is("assistant") => {
                vec![Turn::saying(Voice::Reply, text_of(self.content))]
            }
            "message" if self.role.is("user") => vec![self.user_turn()],
            "reasoning" => {
                let mut turn = Turn::saying(Voice::Reply, "");
                turn.thinking.push(&text_of(self.summary));
                vec![turn]
            }
            "function_call" | "custom_tool_call" | "local_shell_call" => {
                vec![Turn::calling(self.call(cwd))]
            }
            "function_call_output" | "custom_tool_call_output" if self.answers_a_call() => {
                vec![Turn::answering([annotation::result(
                    self.reader_import,
                    self.output(),
                )])]
            }
            "web_search_call" => {
                let input = self.action.json_text().into();
                let call = Call {
                    name: "web_search".into(),
                    input,
                    ..Call::default()
                };
                let output = Output::new(None, NO_SEARCH_RESULTS, Outcome::Unknown);
                vec![Turn::calling(call), Turn::answering([output])]
            }
            // One agent's message to another is a report, unless it hands out a task.
            "agent_message" => match text_of(self.content).split_once("Payload:") {
                Some((head, payload)) if !head.contains("NEW_TASK") => vec![report(payload)],
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// An output with a name and no id is a notice that a tool sent by itself.
    fn answers_a_call(&self) -> bool {
        self.call_id.exists() || !self.name.exists()
    }

    /// Whether this output says how its command ended.
    pub fn tells_exit_status(&self) -> bool {
        const HEAD_BYTES: usize = 400;
        let output = self.output.raw().unwrap_or_default();
        let head = &output[..output.floor_char_boundary(HEAD_BYTES)];
        let has_code = head.contains("Exit code: ") || head.contains("exited with code ");
        has_code || head.starts_with("\"{") || self.reader_import.exists()
    }

    fn user_turn(&self) -> Turn {
        let text = text_without(self.content, words::is_context);
        if let Some(notice) = text.strip_prefix("<subagent_notification>") {
            report(
                notice
                    .trim_end()
                    .trim_end_matches("</subagent_notification>"),
            )
        } else if text.starts_with(envelope::NOT_TYPED) || envelope::imported_from(&text).is_some()
        {
            annotation::note(self.reader_import, text)
        } else {
            words::turn_of(text)
        }
    }

    fn call(&self, cwd: Option<&str>) -> Call {
        let input = self.arguments.or(self.input).or(self.action).json_text();
        let name = if self.kind.is("local_shell_call") {
            Json::of("\"shell\"")
        } else {
            self.name
        };
        let mut call = tools::call(TOOLS, self.call_id, name, &input, cwd);
        // An MCP server's name stands apart from its tool's.
        let server = self.namespace.str();
        let with_server = format!("{server}__{}", call.name);
        if server.starts_with("mcp__")
            && let act @ Act::GetHandoff = tools::act_of(&[], &with_server, &input, cwd)
        {
            call.act = act;
        }
        call
    }

    fn output(&self) -> Output {
        let text = text_of(self.output);
        let call_id = self.call_id.id();
        // Early clients wrap a command's output in JSON.
        if text.starts_with("{\"output\"")
            && let Some(content) = Json::of(&text).get("output").text()
        {
            let exit_code = Json::of(&text).get("metadata").get("exit_code").number();
            return Output::new(call_id, content, Outcome::of_exit_code(exit_code));
        }
        // Later ones put a few lines about the process before it.
        let (head, body) = match text.split_once("Output:\n") {
            Some((head, body)) if head.len() < 400 && head.contains("Wall time") => (head, body),
            _ => ("", text.as_str()),
        };
        match outcome_of(head, &text) {
            // The head has the number by which the model will ask after the process.
            Outcome::Started => Output::new(call_id, text, Outcome::Started),
            outcome => Output::new(call_id, body, outcome),
        }
    }
}

fn outcome_of(head: &str, text: &str) -> Outcome {
    let number_after = |label: &str| head.split_once(label)?.1.lines().next()?.parse().ok();
    let exit_code = number_after("exited with code ").or_else(|| number_after("Exit code: "));
    let is_notice = |words: &str| text.len() < 200 && text.contains(words);
    let names_subagent = starts_with_one_of(text, &["{\"task_name\"", "{\"agent_id\""]);
    if exit_code.is_some() {
        Outcome::of_exit_code(exit_code)
    } else if head.contains("Process running") || names_subagent {
        Outcome::Started
    } else if text == "aborted" || is_notice("aborted by user") {
        Outcome::Stopped
    } else if is_notice("rejected by user") {
        Outcome::Refused
    } else if head.starts_with("Script failed") || starts_with_one_of(text, FAILURE_OPENINGS) {
        Outcome::Failed
    } else {
        Outcome::Succeeded
    }
}

fn report(content: &str) -> Turn {
    Turn::answering([Output::new(None, content.trim(), Outcome::Reported)])
}
