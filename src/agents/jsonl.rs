//! Loose JSON Lines: one `{role, content}` or `{role, text}` a line.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::stores::{self, Records};
use super::tools;
use super::{Agent, files, not_a_transcript};
use crate::env::Env;
use crate::error::Result;
use crate::json::{Content, Json, Part};
use crate::jsonl::{Format, Source};
use crate::session::{Header, History, IMAGE, Outcome, Output, Session, Turn, Voice, push_line};
use crate::warning::Warnings;

pub struct Jsonl;

const FORMAT: Format = Format(&["role"]);

/// A line, or one of its blocks.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Item<'a> {
    role: Json<'a>,
    #[serde(rename = "type")]
    kind: Json<'a>,
    content: Content<'a, Item<'a>>,
    text: Json<'a>,
    timestamp: Json<'a>,
    #[serde(alias = "reasoning_content")]
    thinking: Json<'a>,
    id: Json<'a>,
    name: Json<'a>,
    input: Json<'a>,
    tool_calls: Json<'a>,
    #[serde(alias = "tool_call_id")]
    tool_use_id: Json<'a>,
    is_error: Json<'a>,
}

impl Item<'_> {
    fn text(&self) -> String {
        let mut text = String::new();
        for part in &self.content.0 {
            match part {
                Part::Text(piece) => push_line(&mut text, piece),
                Part::Block(block) if block.kind.str().contains("image") => push_line(&mut text, IMAGE),
                Part::Block(block) if matches!(&*block.kind.str(), "" | "text" | "input_text" | "output_text") => {
                    push_line(&mut text, &block.text.str())
                }
                Part::Block(_) => {}
            }
        }
        if text.is_empty() { self.text.str().into() } else { text }
    }

    fn output(&self) -> Output {
        Output {
            call_id: self.tool_use_id.id(),
            content: self.text(),
            outcome: Outcome::failed_if(self.is_error.is_true()),
            ..Output::default()
        }
    }

    /// An error is the role, if that is unknown.
    fn turn(&self) -> std::result::Result<Option<Turn>, String> {
        let mut turn = match &*self.role.str().trim().to_lowercase() {
            "user" | "human" => Turn::saying(Voice::Request, self.text()),
            "assistant" | "ai" | "model" | "bot" => Turn::saying(Voice::Reply, self.text()),
            "tool" | "function" => Turn::answering(self.output()),
            "system" | "developer" => return Ok(None),
            other => return Err(other.into()),
        };
        turn.thinking.push(&self.thinking.str());
        for block in self.content.blocks() {
            match &*block.kind.str() {
                "thinking" | "reasoning" => {
                    turn.thinking.push(&block.thinking.text().unwrap_or_else(|| block.text.str()))
                }
                "tool_use" => turn.calls.push(tools::call(block.id, block.name, &block.input.json_text(), None)),
                "tool_result" => turn.results.push(block.output()),
                _ => {}
            }
        }
        for call in self.tool_calls.items() {
            let function = call.get("function");
            turn.calls.push(tools::call(
                call.get("id"),
                function.get("name"),
                &function.get("arguments").json_text(),
                None,
            ));
        }
        if turn.voice == Voice::Request && turn.text.is_empty() {
            turn.voice = Voice::Results;
        }
        Ok(turn.at(self.timestamp.text().and_then(|_| self.timestamp.time())).nonempty())
    }
}

impl Agent for Jsonl {
    fn name(&self) -> &'static str {
        "jsonl"
    }

    fn label(&self) -> &'static str {
        "JSON Lines"
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        let source = Source::open(&header.path)?;
        let (mut outlines, mut unknown, mut warnings) = (Vec::new(), BTreeMap::new(), Warnings::default());
        let parse = |json: &str, place| {
            Ok(serde_json::from_str::<Item>(json)?.turn().map(|turn| stores::outlines(turn.as_slice(), place)))
        };
        let damage = FORMAT.scan(&source, parse, |item| match item {
            Ok(found) => outlines.extend(found),
            Err(role) => *unknown.entry(role).or_insert(0) += 1,
        });
        damage?.report(&mut warnings);
        warnings.unknown_records(&unknown);
        if outlines.is_empty() {
            return Err(not_a_transcript(self, &header.path));
        }
        let header = Header {
            id: files::stem(&header.path),
            updated_at: source.modified(),
            ..Header::of("jsonl", &header.path)
        };
        let turns_of = |json: &str, _: Option<&str>| {
            Ok(serde_json::from_str::<Item>(json)?.turn().into_iter().flatten().collect())
        };
        let mut history = History::new(Records { source, cwd: None, turns_of });
        outlines.into_iter().for_each(|outline| history.push(outline));
        Session::new(header, history, warnings).dated_by_turns()?.titled()
    }

    fn recognises(&self, source: &Source) -> Result<bool> {
        // A Markdown chat can quote such a line, but does not open with one.
        let opens_with_json =
            source.read_start(256, |start| start.iter().find(|byte| byte.is_ascii_graphic()) == Some(&b'{'))?;
        Ok(opens_with_json
            && FORMAT.first_of_few(source, |json| serde_json::from_str::<Item>(json).ok()?.turn().ok()?)?.is_some())
    }
}
