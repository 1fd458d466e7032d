//! Reading loose JSON Lines. Anthropic's blocks and OpenAI's `tool_calls` are both understood.

use std::borrow::Cow;
use std::path::Path;

use serde::Deserialize;

use super::{AGENT, TOOLS};
use crate::agents::format::not_a_transcript;
use crate::agents::records::{Parsed, RecordFile};
use crate::agents::{Format, tools};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::time::Time;
use crate::io::files;
use crate::io::json::{Content, Json};
use crate::io::jsonl::JsonLines;
use crate::io::source::Source;
use crate::model::{Header, HistoryBuilder, IMAGE, Outcome, Output, Session, Turn, Voice};

const LINES: JsonLines = JsonLines {
    record_keys: &["role"],
};

pub struct JsonlFormat;

impl Format for JsonlFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        let first_turn = |json: &str| parse(json, None).ok()?.turns.pop();
        // A Markdown chat can quote such a line, but it does not open with one.
        Ok(source.opens_with_object()? && LINES.header(source, first_turn)?.is_some())
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        let source = Source::open(path)?;
        let header = Header {
            updated_at: source.modified(),
            ..Header::new(files::stem(path), path)
        };
        let file = RecordFile {
            source,
            cwd: None,
            parse,
        };
        let mut history = HistoryBuilder::default();
        file.read_in_order(LINES, &mut history)?;
        if history.position() == 0 {
            return Err(not_a_transcript(AGENT.label, path));
        }
        history
            .finish(header, file)
            .dated_by_turns()?
            .titled_by_first_request()
    }
}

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
    thinking: Json<'a>,
    reasoning_content: Json<'a>,
    id: Json<'a>,
    name: Json<'a>,
    input: Json<'a>,
    tool_calls: Json<'a>,
    tool_use_id: Json<'a>,
    tool_call_id: Json<'a>,
    is_error: Json<'a>,
}

fn parse(json: &str, _cwd: Option<&str>) -> serde_json::Result<Parsed> {
    let line: Item = serde_json::from_str(json)?;
    let mut turn = match &*line.role.str().trim().to_lowercase() {
        "user" | "human" => Turn::saying(Voice::Request, line.whole_text()),
        "assistant" | "ai" | "model" | "bot" => Turn::saying(Voice::Reply, line.whole_text()),
        "tool" | "function" => Turn::answering([line.output()]),
        "system" | "developer" => return Ok(Parsed::default()),
        other => return Ok(Parsed::unknown(other)),
    };
    turn.thinking
        .push(&line.thinking.or(line.reasoning_content).str());
    for block in line.content.blocks() {
        match &*block.kind.str() {
            "thinking" | "reasoning" => turn.thinking.push(&block.thinking.or(block.text).str()),
            "tool_use" => {
                let input = block.input.json_text();
                turn.calls
                    .push(tools::call(TOOLS, block.id, block.name, &input, None));
            }
            "tool_result" => turn.results.push(block.output()),
            _ => {}
        }
    }
    for call in line.tool_calls.items() {
        let function = call.get("function");
        let input = function.get("arguments").json_text();
        turn.calls.push(tools::call(
            TOOLS,
            call.get("id"),
            function.get("name"),
            &input,
            None,
        ));
    }
    // Anthropic's API has results in the user's role.
    if turn.voice == Voice::Request && turn.text.is_empty() {
        turn.voice = Voice::Results;
    }
    // A number could be in seconds or in milliseconds, so only a spelled time is taken.
    Ok(Parsed::turns([turn.at(Time::parse(&line.timestamp.str()))]))
}

impl Item<'_> {
    fn whole_text(&self) -> String {
        let text = self.content.joined(Item::text_of_block);
        if text.is_empty() {
            self.text.str().into()
        } else {
            text
        }
    }

    fn text_of_block(&self) -> Option<Cow<'_, str>> {
        match &*self.kind.str() {
            "" | "text" | "input_text" | "output_text" => self.text.text(),
            kind if kind.contains("image") => Some(IMAGE.into()),
            _ => None,
        }
    }

    fn output(&self) -> Output {
        let outcome = Outcome::of_error_flag(self.is_error.is_true());
        Output::new(
            self.tool_use_id.or(self.tool_call_id).id(),
            self.whole_text(),
            outcome,
        )
    }
}
