//! The messages of Cursor's transcripts and of its CLI, which are alike.

use serde::Deserialize;

use crate::agents::tools;
use crate::json::{Content, Json, Object, Part};
use crate::session::{Ending, IMAGE, Outcome, Output, Reason, Turn, Voice, push_line};
use crate::warning::Warnings;

/// A message of nothing but elements that opens with one of these is the client's own.
#[rustfmt::skip]
const WRAPPERS: [&str; 9] = [
    "<environment_context", "<user_instructions", "<system_reminder", "<manually_attached_skills", "<timestamp", "<user_info",
    "<rules", "<attached_files", "<open_and_recently_viewed_files",
];
const SUMMARY_START: &str = "[Previous conversation summary]:";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Message<'a> {
    pub role: Json<'a>,
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    status: Json<'a>,
    error: Json<'a>,
    timestamp: Json<'a>,
    pub message: Object<Body<'a>>,
    content: Content<'a, Block<'a>>,
    provider_options: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Body<'a> {
    pub content: Content<'a, Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Block<'a> {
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

/// What a store held that is not in the history.
#[derive(Default)]
pub struct Skipped {
    /// Records in a system role.
    pub instructions: usize,
    pub binary: usize,
    pub malformed: usize,
    /// Messages that the store names and does not have.
    pub missing: usize,
    pub unknown: std::collections::BTreeMap<String, usize>,
}

impl Skipped {
    /// For a record that is none of the conversation's.
    pub fn add(&mut self, kind: String) {
        match &*kind {
            "system" | "developer" | "instruction" | "instructions" | "preamble" => self.instructions += 1,
            _ => *self.unknown.entry(kind).or_insert(0) += 1,
        }
    }

    pub fn report(self, warnings: &mut Warnings) {
        warnings.count(
            "unsafe_records_skipped",
            self.instructions,
            "Skipped {} record(s) of instructions to the model.",
        );
        warnings.count("binary_content_unavailable", self.binary, "{} message(s) are binary and cannot be decoded.");
        warnings.count(super::UNAVAILABLE, self.missing, "{} message(s) are named but not in the store.");
        warnings.malformed_records(self.malformed);
        warnings.unknown_records(&self.unknown);
    }
}

impl<'a> Message<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    /// An error is the role or type of a record that is none of the conversation's.
    pub fn turn(&self, cwd: Option<&str>) -> Result<Option<Turn>, String> {
        let voice = match &*self.role.or(self.kind).str().to_lowercase() {
            "user" => Voice::Request,
            "assistant" => Voice::Reply,
            "tool" => Voice::Results,
            "turn_ended" => return Ok(None),
            other => return Err(other.into()),
        };
        let mut turn = Turn { voice, ..Turn::default() };
        let say = |turn: &mut Turn, text: &str| {
            push_line(&mut turn.text, &if voice == Voice::Request { as_typed(text) } else { visible(text) })
        };
        for part in self.message.content.0.iter().chain(&self.content.0) {
            match part {
                Part::Text(text) => say(&mut turn, text),
                Part::Block(block) => match &*block.kind.str() {
                    "text" | "input_text" | "output_text" => say(&mut turn, &block.text.str()),
                    "thinking" | "reasoning" => turn.thinking.push(&block.thinking.or(block.text).str()),
                    "image" => push_line(&mut turn.text, IMAGE),
                    "tool_use" | "tool_call" | "tool-call" => {
                        turn.calls.push(tools::call(
                            block.tool_use_id.or(block.id),
                            block.name,
                            &block.input.json_text(),
                            cwd,
                        ));
                    }
                    "tool_result" | "tool_output" | "tool-result" => {
                        turn.results.push(block.output(self.provider_options))
                    }
                    _ => {}
                },
            }
        }
        if voice == Voice::Results && turn.results.is_empty() {
            turn.results.push(Output { content: std::mem::take(&mut turn.text), ..Output::default() });
        }
        if voice == Voice::Request && turn.text.is_empty() {
            turn.voice = Voice::Results;
        }
        if let Some(summary) = turn.text.strip_prefix(SUMMARY_START).filter(|_| voice == Voice::Request) {
            turn = Turn::saying(Voice::Summary, summary.trim());
        }
        Ok(turn.at(self.timestamp.time()).nonempty())
    }

    /// The types of its blocks that `turn` does not know.
    pub fn unknown_blocks(&self) -> Vec<String> {
        const KNOWN: [&str; 7] = ["text", "thinking", "reasoning", "image", "tool_", "tool-", "signature"];
        let kinds = self.message.content.blocks().chain(self.content.blocks()).map(|block| block.kind.str());
        kinds.filter(|kind| !KNOWN.iter().any(|known| kind.contains(known))).map(Into::into).collect()
    }

    pub fn ending(&self) -> Option<Ending> {
        let error = self.error.str();
        self.kind.is("turn_ended").then(|| match &*self.status.str() {
            "success" => Ending::new(Reason::Completed, ""),
            status if status == "aborted" || error.contains("User aborted") => Ending::by_user(),
            _ => Ending::error(&error, false),
        })
    }
}

impl Block<'_> {
    fn output(&self, options: Json) -> Output {
        let result = self.result.or(self.content).or(self.output);
        let texts: Vec<_> = result
            .items()
            .iter()
            .filter_map(|item| if item.get("type").is("image") { Some(IMAGE.into()) } else { item.get("text").text() })
            .collect();
        let content = if texts.is_empty() {
            result.text().unwrap_or(result.raw().unwrap_or_default().into()).into()
        } else {
            texts.join("\n")
        };
        let is_error = |options: Json| options.get("cursor").get("highLevelToolCallResult").get("isError").is_true();
        let exit_code = content.strip_prefix("Exit code: ").filter(|code| !code.starts_with('0'));
        let failed =
            self.is_error.is_true() || is_error(options) || is_error(self.provider_options) || exit_code.is_some();
        Output { call_id: self.tool_use_id.id(), content, outcome: Outcome::failed_if(failed), ..Output::default() }
    }
}

/// The user's own words, without the context that the client wraps them in.
pub fn as_typed(text: &str) -> String {
    // An attached file may quote the query's tags, so whole elements are passed over first.
    let mut rest = text.trim();
    while let Some(after) = after_element(rest).filter(|_| !rest.starts_with("<user_query>")) {
        rest = after;
    }
    let query = rest.strip_prefix("<user_query>").or_else(|| Some(rest.split_once("\n<user_query>")?.1));
    match query.and_then(|query| query.rsplit_once("</user_query>")) {
        Some((query, _)) => query.trim().into(),
        None if rest.is_empty() && WRAPPERS.iter().any(|start| text.trim_start().starts_with(start)) => String::new(),
        None => text.into(),
    }
}

fn after_element(text: &str) -> Option<&str> {
    let (name, _) = text.strip_prefix('<')?.split_once(['>', ' '])?;
    Some(text.split_once(&format!("</{name}>"))?.1.trim_start())
}

/// A `[REDACTED]` on a line of its own stands for hidden reasoning.
fn visible(text: &str) -> String {
    let lines: Vec<&str> = text.lines().filter(|line| line.trim() != "[REDACTED]").collect();
    lines.join("\n").trim_matches('\n').into()
}
