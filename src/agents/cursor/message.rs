//! The messages of Cursor's transcripts and of its command-line client, which are alike.

use std::borrow::Cow;

use serde::Deserialize;

use super::tools::TOOLS;
use crate::agents::injected::Element;
use crate::agents::records::Parsed;
use crate::agents::{limits, tools};
use crate::base::text::{push_line, starts_with_one_of};
use crate::io::json::{Content, Json, Object, Part};
use crate::model::{Ending, IMAGE, Outcome, Output, StopReason, Turn, Voice};

/// A message of nothing but elements is the client's own, if it opens with one of these.
#[rustfmt::skip]
const CONTEXT_OPENINGS: &[&str] = &[
    "<environment_context", "<user_instructions", "<system_reminder", "<manually_attached_skills",
    "<timestamp", "<user_info", "<rules", "<attached_files", "<open_and_recently_viewed_files",
];
const FOLLOW_UP_OPENINGS: &[&str] = &[
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions",
];
const SUMMARY_OPENING: &str = "[Previous conversation summary]:";
/// A block whose type holds one of these is no loss, even if it is not read.
const FAMILIAR_BLOCKS: &[&str] = &[
    "text",
    "thinking",
    "reasoning",
    "image",
    "tool_",
    "tool-",
    "signature",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Message<'a> {
    role: Json<'a>,
    #[serde(rename = "type")]
    kind: Json<'a>,
    status: Json<'a>,
    error: Json<'a>,
    timestamp: Json<'a>,
    /// A transcript has the content in here.
    message: Object<Body<'a>>,
    content: Content<'a, Block<'a>>,
    provider_options: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Body<'a> {
    content: Content<'a, Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    text: Json<'a>,
    thinking: Json<'a>,
    id: Json<'a>,
    #[serde(alias = "toolCallId", alias = "call_id")]
    tool_use_id: Json<'a>,
    #[serde(alias = "toolName")]
    name: Json<'a>,
    #[serde(alias = "args", alias = "arguments")]
    input: Json<'a>,
    result: Json<'a>,
    content: Json<'a>,
    output: Json<'a>,
    #[serde(alias = "isError")]
    is_error: Json<'a>,
    #[serde(rename = "providerOptions")]
    provider_options: Json<'a>,
}

pub fn parse(json: &str, cwd: Option<&str>) -> serde_json::Result<Parsed> {
    let message: Message = serde_json::from_str(json)?;
    let voice = match &*message.role.or(message.kind).str().to_lowercase() {
        "user" => Voice::Request,
        "assistant" => Voice::Reply,
        "tool" => Voice::Results,
        "turn_ended" => {
            return Ok(Parsed {
                ending: Some(message.ending()),
                ..Parsed::default()
            });
        }
        "system" | "developer" | "instruction" | "instructions" | "preamble" => {
            return Ok(Parsed {
                is_instruction: true,
                ..Parsed::default()
            });
        }
        other => return Ok(Parsed::unknown(other)),
    };
    let mut turn = Turn {
        voice,
        at: message.timestamp.time(),
        ..Turn::default()
    };
    let mut unknown = Vec::new();
    for part in message.message.content.0.iter().chain(&message.content.0) {
        match part {
            Part::Text(text) => add_text(&mut turn, text),
            Part::Block(block) if block.is_familiar() => message.add_block(&mut turn, block, cwd),
            Part::Block(block) => unknown.push(block.kind.str().into()),
        }
    }
    Ok(Parsed {
        unknown,
        ..Parsed::turns([in_true_voice(turn)])
    })
}

impl Message<'_> {
    /// Whether this is a line that only a transcript of Cursor's has.
    pub fn is_of_transcript(&self) -> bool {
        self.kind.is("turn_ended") || (self.role.exists() && !self.message.content.is_empty())
    }

    fn add_block(&self, turn: &mut Turn, block: &Block, cwd: Option<&str>) {
        match &*block.kind.str() {
            "text" | "input_text" | "output_text" => add_text(turn, &block.text.str()),
            "thinking" | "reasoning" => turn.thinking.push(&block.thinking.or(block.text).str()),
            "image" => push_line(&mut turn.text, IMAGE),
            "tool_use" | "tool_call" | "tool-call" => {
                let id = block.tool_use_id.or(block.id);
                turn.calls.push(tools::call(
                    TOOLS,
                    id,
                    block.name,
                    &block.input.json_text(),
                    cwd,
                ));
            }
            "tool_result" | "tool_output" | "tool-result" => {
                turn.results.push(block.output(self.provider_options));
            }
            _ => {}
        }
    }

    fn ending(&self) -> Ending {
        let error = self.error.str();
        if self.status.is("success") {
            Ending::new(StopReason::Completed, "")
        } else if self.status.is("aborted") || error.contains("User aborted") {
            Ending::by_user()
        } else {
            limits::failed_request(&error, false)
        }
    }
}

fn add_text(turn: &mut Turn, text: &str) {
    if turn.voice == Voice::Request
        && turn.text.is_empty()
        && let Some(notice) = notification_in(text)
    {
        turn.voice = Voice::Note;
        turn.text = notice.into();
    }
    if turn.voice == Voice::Note {
        return;
    }
    let text = if turn.voice == Voice::Request {
        as_typed(text)
    } else {
        without_reasoning(text)
    };
    push_line(&mut turn.text, &text);
}

/// When a task in the background ends, the client writes a query of its own after the notice.
fn notification_in(mut text: &str) -> Option<&str> {
    let mut notice = None;
    while let Some(element) = Element::at_start(text) {
        if element.name == "user_query" {
            let is_clients = starts_with_one_of(element.content.trim(), FOLLOW_UP_OPENINGS);
            return if is_clients {
                notice.or(Some(element.content))
            } else {
                None
            };
        }
        if element.is_event() {
            notice = Some(element.content.trim());
        }
        text = element.after;
    }
    if text.is_empty() { notice } else { None }
}

/// Results and summaries also come in the user's role, and a result can be a bare text.
fn in_true_voice(mut turn: Turn) -> Turn {
    match turn.voice {
        Voice::Results if turn.results.is_empty() => {
            let text = std::mem::take(&mut turn.text);
            turn.results.push(Output::new(None, text, Outcome::Unknown));
        }
        Voice::Request if turn.text.is_empty() => turn.voice = Voice::Results,
        Voice::Request => {
            if let Some(summary) = turn.text.strip_prefix(SUMMARY_OPENING) {
                return Turn::saying(Voice::Summary, summary.trim()).at(turn.at);
            }
        }
        _ => {}
    }
    turn
}

impl Block<'_> {
    fn is_familiar(&self) -> bool {
        let kind = self.kind.str();
        FAMILIAR_BLOCKS
            .iter()
            .any(|familiar| kind.contains(familiar))
    }

    /// The flag for an error can be among the options of the block, or of its message.
    fn output(&self, options_of_message: Json) -> Output {
        let text = result_text(self.result.or(self.content).or(self.output));
        let flags_error = |options: Json| {
            options
                .get("cursor")
                .get("highLevelToolCallResult")
                .get("isError")
                .is_true()
        };
        let has_failed = self.is_error.is_true()
            || flags_error(options_of_message)
            || flags_error(self.provider_options);
        let outcome = match text.strip_prefix("Exit code: ") {
            _ if has_failed => Outcome::Failed,
            Some(code) => Outcome::of_error_flag(!code.starts_with('0')),
            None => Outcome::Returned,
        };
        Output::new(self.tool_use_id.id(), text, outcome)
    }
}

/// A result is a list of blocks, a string, or any other JSON.
fn result_text(result: Json) -> String {
    let mut texts: Vec<Cow<str>> = Vec::new();
    for item in result.items() {
        if item.get("type").is("image") {
            texts.push(IMAGE.into());
        } else {
            texts.extend(item.get("text").text());
        }
    }
    if !texts.is_empty() {
        return texts.join("\n");
    }
    result
        .text()
        .unwrap_or(result.raw().unwrap_or_default().into())
        .into()
}

/// The user's own words, without the context that the client wraps them in.
pub fn as_typed(text: &str) -> String {
    // An attached file may quote the query's tags, so whole elements are passed over first.
    let mut rest = text.trim();
    while !rest.starts_with("<user_query>")
        && let Some(element) = Element::at_start(rest)
    {
        rest = element.after;
    }
    let after_opening = rest
        .strip_prefix("<user_query>")
        .or_else(|| Some(rest.split_once("\n<user_query>")?.1));
    if let Some((query, _)) = after_opening.and_then(|query| query.rsplit_once("</user_query>")) {
        return query.trim().into();
    }
    if rest.is_empty() && starts_with_one_of(text.trim_start(), CONTEXT_OPENINGS) {
        return String::new();
    }
    text.into()
}

/// The client writes `[REDACTED]` on a line of its own where it hides reasoning.
fn without_reasoning(text: &str) -> String {
    let lines: Vec<&str> = text
        .lines()
        .filter(|line| line.trim() != "[REDACTED]")
        .collect();
    lines.join("\n").trim_matches('\n').into()
}
