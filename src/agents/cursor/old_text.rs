//! Cursor's old transcripts, which are text. Each message follows a line `user:` or `assistant:`,
//! and a reply has sections marked `[Thinking]`, `[Tool call]` and `[Tool result]`.

use std::iter::Peekable;
use std::str::Lines;

use serde_json::{Map, Value};

use super::message;
use super::tools::TOOLS;
use crate::agents::tools::act_of;
use crate::base::text::push_line;
use crate::base::warning::{Code, Warnings};
use crate::model::{Call, HistoryBuilder, Turn, Voice};

pub fn read(text: &str, cwd: Option<&str>, history: &mut HistoryBuilder) {
    let mut lines = text.lines().peekable();
    while let Some(label) = lines.next() {
        let turn = if label.trim_end() == "user:" {
            take_request(&mut lines)
        } else {
            take_reply(&mut lines, cwd, &mut history.warnings)
        };
        history.push_in_memory(turn);
    }
}

fn is_label(line: &str) -> bool {
    matches!(line.trim_end(), "user:" | "assistant:")
}

fn take_request(lines: &mut Peekable<Lines>) -> Turn {
    let mut text = String::new();
    // Within the query, a line that looks like a label is the user's own.
    let mut is_in_query = false;
    while let Some(line) = lines.next_if(|line| is_in_query || !is_label(line)) {
        is_in_query =
            (is_in_query || line.contains("<user_query>")) && !line.contains("</user_query>");
        text.extend([line, "\n"]);
    }
    Turn::saying(Voice::Request, message::as_typed(text.trim()))
}

fn take_reply(lines: &mut Peekable<Lines>, cwd: Option<&str>, warnings: &mut Warnings) -> Turn {
    let mut reply = Turn::saying(Voice::Reply, "");
    // Reasoning has no closing mark, so everything up to the next mark is taken for it.
    let mut is_thinking = false;
    while let Some(line) = lines.next_if(|line| !is_label(line)) {
        if let Some(name) = line.strip_prefix("[Tool call] ") {
            reply.calls.push(take_call(name.trim(), lines, cwd));
            is_thinking = false;
        } else if line.starts_with("[Tool result]") {
            is_thinking = false;
        } else if is_thinking || line.starts_with("[Thinking]") {
            if is_thinking && !line.trim().is_empty() {
                warnings.add(
                    Code::TranscriptContentUnavailable,
                    "This old format does not mark where reasoning ends, so a reply that follows \
                     some is left out with it.",
                );
            }
            reply.thinking.push(line.trim_start_matches("[Thinking]"));
            is_thinking = true;
        } else {
            push_line(&mut reply.text, line);
        }
    }
    reply
}

/// A call's arguments follow it, each on an indented line.
fn take_call(name: &str, lines: &mut Peekable<Lines>, cwd: Option<&str>) -> Call {
    let mut arguments = Map::new();
    while let Some(line) = lines.next_if(|line| line.starts_with("  ")) {
        if let Some((key, value)) = line.trim().split_once(": ") {
            arguments.insert(key.to_owned(), value.into());
        }
    }
    let input = Value::Object(arguments).to_string();
    Call {
        id: None,
        name: name.into(),
        act: act_of(TOOLS, name, &input, cwd),
        input,
        is_built_in: true,
    }
}
