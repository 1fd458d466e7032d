//! One line of a rollout, and the turns that it holds.
//!
//! Most things are written twice: as a `response_item` for the model and as an `event_msg` for the
//! user. Both become turns here, and `rollout` keeps the better one.

use serde::Deserialize;

use crate::agents::patch;
use crate::agents::tools::{self, Tool, command_line};
use crate::json::{Content, Json, Object, Part};
use crate::jsonl::Format;
use crate::project;
use crate::session::{Act, Call, Ending, IMAGE, Outcome, Output, Turn, Voice, push_line, relay};
use crate::share::message::NOT_TYPED;

pub const FORMAT: Format = Format(&["payload"]);

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    pub timestamp: Json<'a>,
    pub ordinal: Json<'a>,
    pub payload: Object<Payload<'a>>,
}

/// A record's payload, or the item in it.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Payload<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    item: Option<Box<Object<Payload<'a>>>>,
    pub id: Json<'a>,
    pub call_id: Json<'a>,
    pub role: Json<'a>,
    content: Json<'a>,
    message: Json<'a>,
    summary: Json<'a>,
    text: Json<'a>,
    images: Json<'a>,
    local_images: Json<'a>,
    pub name: Json<'a>,
    pub arguments: Json<'a>,
    pub input: Json<'a>,
    action: Json<'a>,
    output: Json<'a>,
    command: Json<'a>,
    aggregated_output: Json<'a>,
    exit_code: Json<'a>,
    changes: Json<'a>,
    status: Json<'a>,
    success: Json<'a>,
    stdout: Json<'a>,
    stderr: Json<'a>,
    goal: Json<'a>,
    error: Json<'a>,
    codex_error_info: Json<'a>,
    reason: Json<'a>,
    pub num_turns: Json<'a>,
    pub agent_thread_id: Json<'a>,
    // Those of `session_meta`, some of which other payloads share.
    pub cwd: Json<'a>,
    pub source: Json<'a>,
    pub timestamp: Json<'a>,
    pub git: Json<'a>,
    pub thread_source: Json<'a>,
    pub history_mode: Json<'a>,
    pub history_base: Json<'a>,
    pub subagent_history_start_ordinal: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    text: Json<'a>,
}

impl<'a> Record<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    /// The payload, or for `item_completed` its item.
    pub fn body(&self) -> &Payload<'a> {
        self.payload.item.as_deref().filter(|_| self.payload.kind.is("item_completed")).unwrap_or(&self.payload)
    }

    pub fn turns(&self, cwd: Option<&str>) -> Vec<Turn> {
        let turns = match &*self.kind.str() {
            "event_msg" => self.body().event(cwd),
            "response_item" => self.payload.response(cwd),
            "compacted" => {
                let message = self.payload.message.str();
                let preamble = message.starts_with("Another language model started").then(|| message.split_once('\n'));
                vec![Turn::saying(
                    Voice::Summary,
                    preamble.map_or(&*message, |parts| parts.map_or("", |(_, summary)| summary)).trim(),
                )]
            }
            _ => Vec::new(),
        };
        turns.into_iter().filter_map(|turn| turn.at(self.timestamp.time()).nonempty()).collect()
    }

    pub fn ending(&self) -> Option<Ending> {
        let payload = Some(&self.payload).filter(|_| self.kind.is("event_msg"))?;
        let error = |message: Json, info: Json| Ending::error(&message.str(), info.is("usage_limit_exceeded"));
        match &*payload.kind.str() {
            "task_complete" | "turn_complete" => payload
                .error
                .exists()
                .then(|| error(payload.error.get("message"), payload.error.get("codex_error_info"))),
            "error" => Some(error(payload.message, payload.codex_error_info)),
            "turn_aborted" => Some(Ending::by_user()).filter(|_| !payload.reason.is("replaced")),
            _ => None,
        }
    }
}

impl Payload<'_> {
    fn event(&self, cwd: Option<&str>) -> Vec<Turn> {
        let id = || self.call_id.id().or_else(|| self.id.id());
        let exchange = |name: &str, input: serde_json::Value, act, content: String, outcome| {
            let call = Call { id: id(), name: name.into(), input: input.to_string(), act };
            vec![Turn::calling(call), Turn::answering(Output { call_id: id(), content, outcome, ..Output::default() })]
        };
        match &*self.kind.str() {
            "UserMessage" => vec![Turn::saying(Voice::Request, text(self.content, |_| true))],
            "user_message" => {
                let mut text = self.message.str().into_owned();
                self.images.items().iter().chain(&self.local_images.items()).for_each(|_| push_line(&mut text, IMAGE));
                vec![Turn::saying(Voice::Request, text)]
            }
            "thread_goal_updated" => vec![Turn::saying(Voice::Request, self.goal.get("objective").str())],
            "AgentMessage" => vec![Turn::saying(Voice::Reply, text(self.content, |_| true))],
            "agent_message" if !self.message.is("<EXTERNAL SESSION IMPORTED>") => {
                vec![Turn::saying(Voice::Reply, self.message.str())]
            }
            "Plan" => {
                let plan = self.text.str();
                exchange(
                    "plan",
                    serde_json::json!({"plan": plan}),
                    Act::Plan { text: plan.into(), is_draft: true },
                    "Proposed.".into(),
                    Outcome::Done,
                )
            }
            "CommandExecution" | "exec_command_end" => {
                let (command, output) =
                    (command_line(self.command).unwrap_or_default(), self.aggregated_output.str().into_owned());
                let outcome = match self.exit_code.number() {
                    _ if self.status.is("declined") => Outcome::Refused,
                    Some(..0) | None => Outcome::Stopped,
                    Some(code) => Outcome::failed_if(code != 0),
                };
                if self.source.is("user_shell") {
                    return vec![Turn::shell(&command, output, outcome.is_error())];
                }
                let cwd = self.cwd.string().map(|cwd| project::from_file_url(&cwd)).or_else(|| cwd.map(str::to_owned));
                exchange(
                    "exec_command",
                    serde_json::json!({"cmd": command}),
                    Act::Run { command: command.clone(), cwd },
                    output,
                    outcome,
                )
            }
            "FileChange" | "patch_apply_end" => {
                let act = Act::Edit { changes: patch::applied(self.changes, cwd) };
                let failed = self.status.is("failed") || self.success.raw() == Some("false");
                let outcome = if self.status.is("declined") { Outcome::Refused } else { Outcome::failed_if(failed) };
                exchange(
                    "apply_patch",
                    serde_json::json!({"changes": self.changes.parse::<serde_json::Value>()}),
                    act,
                    format!("{}{}", self.stdout.str(), self.stderr.str()),
                    outcome,
                )
            }
            _ => Vec::new(),
        }
    }

    fn response(&self, cwd: Option<&str>) -> Vec<Turn> {
        let report = |content: &str| {
            Turn::answering(Output { content: content.trim().into(), outcome: Outcome::Report, ..Output::default() })
        };
        match (&*self.kind.str(), &*self.role.str()) {
            ("message", "assistant") => vec![Turn::saying(Voice::Reply, text(self.content, |_| true))],
            ("message", "user") => {
                let text = text(self.content, |text| !is_injected(text));
                let notice = text
                    .strip_prefix("<subagent_notification>")
                    .map(|rest| rest.trim_end().trim_end_matches("</subagent_notification>"));
                let is_imported_note = text.starts_with(NOT_TYPED) || relay::imported_from(&text).is_some();
                vec![notice.map_or_else(
                    || Turn::saying(if is_imported_note { Voice::Note } else { Voice::Request }, &*text),
                    report,
                )]
            }
            ("reasoning", _) => {
                let mut turn = Turn::saying(Voice::Reply, "");
                turn.thinking.push(&text(self.summary, |_| true));
                vec![turn]
            }
            ("function_call" | "custom_tool_call" | "local_shell_call", _) => vec![Turn::calling(self.call(cwd))],
            ("web_search_call", _) => {
                let call = Call { name: "web_search".into(), input: self.action.json_text().into(), ..Call::default() };
                vec![
                    Turn::calling(call),
                    Turn::answering(Output { content: "[the results are not stored]".into(), ..Output::default() }),
                ]
            }
            ("function_call_output" | "custom_tool_call_output", _) if self.call_id.exists() => {
                vec![Turn::answering(self.output())]
            }
            ("agent_message", _) => {
                let text = text(self.content, |_| true);
                text.split_once("Payload:")
                    .filter(|(head, _)| !head.contains("NEW_TASK"))
                    .map(|(_, payload)| report(payload))
                    .into_iter()
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn call(&self, cwd: Option<&str>) -> Call {
        let input = self.arguments.or(self.input).or(self.action).json_text();
        let mut call = tools::call(self.call_id, self.name, &input, cwd);
        if self.kind.is("local_shell_call") {
            (call.name, call.act) = ("shell".into(), Tool::Shell.act(&input, cwd));
        }
        // In code mode the plan leaves no event, and is only in the script.
        if let Some((_, script)) = input.rsplit_once("tools.update_plan(").filter(|_| self.name.is("exec")) {
            call.act = Tool::Todos.act(&super::script::object_literal(script), cwd);
        }
        call
    }

    fn output(&self) -> Output {
        let text = text(self.output, |_| true);
        let (head, body) = text
            .split_once("Output:\n")
            .filter(|(head, _)| head.len() < 400 && head.contains("Wall time"))
            .unwrap_or(("", &text));
        let wrapped: Json = if text.starts_with("{\"output\"") {
            serde_json::from_str(&text).unwrap_or_default()
        } else {
            Json::default()
        };
        let exit_code = ["exited with code ", "Exit code: "]
            .iter()
            .find_map(|label| head.split_once(label)?.1.lines().next()?.parse().ok());
        let outcome = match exit_code.or_else(|| wrapped.get("metadata").get("exit_code").number()) {
            Some(code) => Outcome::failed_if(code != 0),
            None if head.contains("Process running")
                || text.starts_with("{\"task_name\"")
                || text.starts_with("{\"agent_id\"") =>
            {
                Outcome::Started
            }
            None if text.len() < 200 && text.contains("aborted by user") || text == "aborted" => Outcome::Stopped,
            None if text.len() < 200 && text.contains("rejected by user") => Outcome::Refused,
            None => Outcome::failed_if(
                head.starts_with("Script failed") || FAILURES.iter().any(|start| text.starts_with(start)),
            ),
        };
        // A process that is still running is known by the number in the head.
        let content = wrapped
            .get("output")
            .text()
            .map_or_else(|| if outcome == Outcome::Started { &text } else { body }.to_owned(), String::from);
        Output { call_id: self.call_id.id(), content, outcome, ..Output::default() }
    }
}

const FAILURES: [&str; 6] = [
    "apply_patch verification failed",
    "patch rejected",
    "failed to ",
    "exec_command failed",
    "execution error",
    "unsupported call",
];

fn text(content: Json, keep: impl Fn(&str) -> bool) -> String {
    let mut text = String::new();
    for part in content.parse::<Content<Block>>().unwrap_or_default().0 {
        let piece = match part {
            Part::Text(piece) => piece,
            Part::Block(block) if block.kind.str().ends_with("image") => IMAGE.into(),
            Part::Block(block) => block.text.str(),
        };
        if keep(&piece) {
            push_line(&mut text, &piece);
        }
    }
    text
}

/// Only needed for a rollout with no events, since those hold just what was typed.
fn is_injected(text: &str) -> bool {
    #[rustfmt::skip]
    const OPENINGS: [&str; 11] = [
        "# AGENTS.md instructions", "<environment_context>", "<user_instructions>", "<skill>", "<user_shell_command>",
        "<codex_internal_context", "<image", "</image>", "<turn_aborted>", "<user_action>", "Another language model started",
    ];
    OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening))
}
