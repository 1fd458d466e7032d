//! Cursor's old transcripts: `user:` and `assistant:` lines, with `[Thinking]`, `[Tool call]` and `[Tool result]` sections.

use super::message;
use crate::agents::stores::Loaded;
use crate::agents::tools;
use crate::session::{Turn, Voice, push_line};
use crate::warning::Warnings;

pub fn read(text: &str, cwd: Option<&str>, warnings: &mut Warnings) -> Loaded {
    let (mut turns, mut lines) = (Loaded::default(), text.lines().peekable());
    let is_role = |line: &str| matches!(line.trim_end(), "user:" | "assistant:");
    while let Some(line) = lines.next() {
        let (mut turn, mut in_query) = (Turn::saying(Voice::Reply, ""), false);
        if line.trim_end() == "user:" {
            while let Some(line) = lines.next_if(|line| in_query || !is_role(line)) {
                in_query = (in_query || line.contains("<user_query>")) && !line.contains("</user_query>");
                turn.text.extend([line, "\n"]);
            }
            turns.push(Turn::saying(Voice::Request, message::as_typed(turn.text.trim())));
            continue;
        }
        // Reasoning has no closing mark, so all up to the next mark is taken for it.
        let mut is_thinking = false;
        while let Some(line) = lines.next_if(|line| !is_role(line)) {
            if let Some(name) = line.strip_prefix("[Tool call] ") {
                let arguments = std::iter::from_fn(|| lines.next_if(|line| line.starts_with("  ")));
                let arguments = arguments
                    .filter_map(|line| line.trim().split_once(": "))
                    .map(|(key, value)| (key.to_owned(), value.into()));
                turn.calls.push(tools::call_named(
                    None,
                    name.trim().into(),
                    &serde_json::Value::Object(arguments.collect()).to_string(),
                    cwd,
                ));
                is_thinking = false;
            } else if line.starts_with("[Tool result]") {
                is_thinking = false;
            } else if is_thinking || line.starts_with("[Thinking]") {
                if is_thinking && !line.trim().is_empty() {
                    warnings.add(super::UNAVAILABLE, "This old format does not mark where reasoning ends, so a reply that follows some is left out with it.");
                }
                turn.thinking.push(line.trim_start_matches("[Thinking]"));
                is_thinking = true;
            } else {
                push_line(&mut turn.text, line);
            }
        }
        turns.push(turn);
    }
    turns
}
