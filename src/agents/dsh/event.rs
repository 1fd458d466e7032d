//! One line of a dsh log, and the turn that it holds.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use serde::Deserialize;

use super::{TOOLS, jobs};
use crate::agents::{annotation, limits, tools};
use crate::base::text::starts_with_one_of;
use crate::io::json::{Content, Json, Object};
use crate::io::jsonl::JsonLines;
use crate::model::{Ending, IMAGE, Outcome, Output, StopReason, Turn, Voice};

pub const LINES: JsonLines = JsonLines {
    record_keys: &["seq", "createdAt"],
};

const MESSAGE_TYPES: &[&str] = &[
    "user/message",
    "assistant/message",
    "tool/result",
    "system/message",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Event<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    pub seq: Json<'a>,
    pub time: Json<'a>,
    pub data: Object<Data<'a>>,
    /// How the event changes the "surface", which is what the model sees.
    surface_op: Json<'a>,

    // The header has these.
    pub version: Json<'a>,
    pub id: Json<'a>,
    pub created_at: Json<'a>,
    pub cwd: Json<'a>,
    pub origin: Json<'a>,
    pub parent_session: Json<'a>,
}

/// An event's data, or the message within that.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Data<'a> {
    message: Option<Box<Object<Data<'a>>>>,
    content: Content<'a, Block<'a>>,
    source: Json<'a>,
    tool_call_id: Json<'a>,
    is_error: Json<'a>,
    reason: Json<'a>,
    pub title: Json<'a>,
    pub reader_import: Json<'a>,
    pub cwd: Json<'a>,

    // A command of the user's has these.
    name: Json<'a>,
    args: Json<'a>,

    // A call that a script made has a `name` too, and these.
    sub_call_id: Json<'a>,
    arguments: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    text: Json<'a>,
    id: Json<'a>,
    name: Json<'a>,
    arguments: Json<'a>,
    tool_call_id: Json<'a>,
    content: Content<'a, Block<'a>>,
    is_error: Json<'a>,
}

impl<'a> Event<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    pub fn is_seen_by_model(&self) -> bool {
        self.surface_op.exists()
    }

    /// There are many types of event, but only one that the model sees can be a loss.
    pub fn is_unknown(&self) -> bool {
        self.is_seen_by_model() && !MESSAGE_TYPES.contains(&&*self.kind.str())
    }

    /// The events that this one takes the place of in the model's context.
    pub fn replaces(&self) -> Option<RangeInclusive<i64>> {
        let op = self.surface_op;
        // Nearly every operation is the string "append".
        if !op.raw()?.starts_with('{') {
            return None;
        }
        let first = op.get("startSeq").or(op.get("start")).number()?;
        let last = op.get("endSeq").or(op.get("end")).number()?;
        Some(first..=last)
    }

    fn message(&self) -> &Data<'a> {
        self.data.message.as_deref().unwrap_or(&self.data)
    }

    pub fn turns(&self, cwd: Option<&str>) -> Vec<Turn> {
        let turns = match &*self.kind.str() {
            "user/message" => Vec::from_iter(self.user_turn()),
            // This is a shortened copy of an earlier event.
            _ if self.replaces().is_some() => Vec::new(),
            "assistant/message" => vec![self.reply(cwd)],
            "tool/result" => {
                let output = annotation::result(self.data.reader_import, self.output());
                vec![Turn::answering([output])]
            }
            "tool/code-dispatch" | "tool/ptc-dispatch" => self.call_of_script(cwd),
            "command/run" => Vec::from_iter(self.goal()),
            _ => Vec::new(),
        };
        let dated = turns.into_iter().map(|turn| turn.at(self.time.time()));
        dated.filter_map(Turn::nonempty).collect()
    }

    fn user_turn(&self) -> Option<Turn> {
        let text = || self.message().content.joined(Block::text);
        let report = || Turn::answering([Output::new(None, text(), Outcome::Reported)]);
        let source = self.message().source;
        match &*source.get("kind").str() {
            "user" => Some(Turn::saying(Voice::Request, text())),
            "import" => Some(annotation::note(self.data.reader_import, text())),
            _ if self.replaces().is_some() => Some(Turn::saying(Voice::Summary, summary(&text()))),
            "subagent-report" | "subagent-settled" | "tool-jobs" => Some(report()),
            "plugin" if source.get("plugin").is("tool-jobs") => Some(report()),
            "coordinator" => Some(Turn::saying(Voice::Note, text())),
            _ => None,
        }
    }

    /// Of the user's commands, only one that sets a goal is for the model.
    fn goal(&self) -> Option<Turn> {
        let data = &self.data;
        let words = data.args.nonblank()?;
        let words = words.trim();
        let only_controls = matches!(words, "clear" | "pause" | "resume" | "edit");
        if !data.name.is("goal") || !data.source.get("kind").is("user") || only_controls {
            return None;
        }
        Some(Turn::saying(Voice::Request, format!("/goal {words}")))
    }

    /// In code mode, one event has both a call that the model's script made and its result.
    fn call_of_script(&self, cwd: Option<&str>) -> Vec<Turn> {
        let data = &self.data;
        let input = data.arguments.json_text();
        let call = tools::call(TOOLS, data.sub_call_id, data.name, &input, cwd);
        let output = output(data.sub_call_id, &data.content, data.is_error);
        vec![Turn::calling(call), Turn::answering([output])]
    }

    fn reply(&self, cwd: Option<&str>) -> Turn {
        let content = &self.message().content;
        let mut reply = Turn::saying(Voice::Reply, content.joined(Block::text));
        for block in content.blocks() {
            if block.kind.is("reasoning") {
                reply.thinking.push(&block.text.str());
            } else if block.kind.is("tool-call") {
                let input = block.arguments.json_text();
                reply
                    .calls
                    .push(tools::call(TOOLS, block.id, block.name, &input, cwd));
            }
        }
        reply
    }

    fn output(&self) -> Output {
        let message = self.message();
        // Format 0 keeps a result in a block of its own.
        match message
            .content
            .blocks()
            .find(|block| block.kind.is("tool-result"))
        {
            Some(block) => output(block.tool_call_id, &block.content, block.is_error),
            None => output(message.tool_call_id, &message.content, message.is_error),
        }
    }

    pub fn ending(&self) -> Option<Ending> {
        if !self.kind.is("turn/end") {
            return annotation::ending(self.data.reader_import);
        }
        let error = self.data.reason.get("error");
        match &*self.data.reason.get("kind").str() {
            "completed" => None,
            "error" => {
                let is_limit = matches!(&*error.get("code").str(), "QUOTA" | "RATE_LIMIT");
                Some(limits::failed_request(
                    &error.get("message").str(),
                    is_limit,
                ))
            }
            "aborted" => Some(Ending::by_user()),
            other => Some(Ending::new(
                StopReason::Interrupted,
                format!("The turn ended as: {other}."),
            )),
        }
    }
}

impl Block<'_> {
    fn text(&self) -> Option<Cow<'_, str>> {
        match &*self.kind.str() {
            "text" => self.text.text(),
            "image" => Some(IMAGE.into()),
            _ => None,
        }
    }
}

fn summary(checkpoint: &str) -> &str {
    match checkpoint.split_once("<compacted-summary>") {
        Some((_, rest)) => rest
            .trim_end()
            .trim_end_matches("</compacted-summary>")
            .trim(),
        None => checkpoint.trim(),
    }
}

fn output(call_id: Json, content: &Content<Block>, is_error: Json) -> Output {
    let text = content.joined(Block::text);
    let outcome = if is_error.is_true() {
        outcome_of_error(&text)
    } else {
        outcome_by_markers(&text)
    };
    Output::new(call_id.id(), text, outcome)
}

fn outcome_of_error(text: &str) -> Outcome {
    if text.starts_with("Error: the user rejected ") {
        Outcome::Refused
    } else if text.starts_with("Error: tool call aborted") {
        Outcome::Stopped
    } else {
        Outcome::Failed
    }
}

/// A command that goes wrong is no error of the tool's. Only markers on its last lines tell.
fn outcome_by_markers(text: &str) -> Outcome {
    const STOPS: &[&str] = &[
        "[timed out after ",
        "[killed by signal: ",
        "[shell exited",
        "[shell killed",
    ];
    let last_lines = || text.trim_end().lines().rev();
    let last_line = last_lines().next().unwrap_or_default();
    if jobs::started_in(text).is_some() {
        Outcome::Started
    } else if last_lines()
        .take(3)
        .any(|line| starts_with_one_of(line, STOPS))
    {
        Outcome::Stopped
    } else {
        let has_failed = last_line.starts_with("[exit code: ") && last_line != "[exit code: 0]";
        Outcome::of_error_flag(has_failed)
    }
}
