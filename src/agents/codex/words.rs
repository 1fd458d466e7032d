//! Telling the user's words from the client's, in a message in the user's role.

use crate::agents::answers::ANSWER;
use crate::agents::injected::{self, Element};
use crate::base::text::{join_lines, starts_with_one_of};
use crate::io::json::Json;
use crate::model::{Turn, Voice};

/// How the client introduces a compaction's summary to the model.
pub const SUMMARY_OPENING: &str = "Another language model started";

/// How the parts begin that the client adds to what the model sees.
#[rustfmt::skip]
const CONTEXT_OPENINGS: &[&str] = &[
    "# AGENTS.md instructions", "<environment_context>", "<user_instructions>", "<skill>",
    "<user_shell_command>", "<codex_", "<image", "</image>", "<turn_aborted>", "<user_action>",
    "<recommended_plugins>", "<hook_prompt", "<goal_context>", "<external_", SUMMARY_OPENING,
];

/// An editor puts its own context first, and the request after one of these lines.
const REQUEST_HEADINGS: &[&str] = &["## My request for Codex:", "## My request:"];

pub fn is_context(part: &str) -> bool {
    starts_with_one_of(part.trim_start(), CONTEXT_OPENINGS)
}

pub fn turn_of(text: String) -> Turn {
    if let Some(request) = after_editors_context(&text) {
        return Turn::saying(Voice::Request, request);
    }
    if let Some(answers) = answers_in(&text) {
        return Turn::saying(Voice::Request, answers);
    }
    injected::request_or_note(text)
}

fn after_editors_context(text: &str) -> Option<&str> {
    if !text.trim_start().starts_with('#') {
        return None;
    }
    let mut headings = REQUEST_HEADINGS.iter();
    let (context, request) = headings.find_map(|heading| text.split_once(heading))?;
    // Comments that the user left on a diff or a page come there too, and are their words.
    let is_about_comments = |line: &str| {
        let line = line.to_lowercase();
        line.starts_with("# ") && (line.contains("comment") || line.contains("annotation"))
    };
    if context.lines().any(is_about_comments) || request.trim().is_empty() {
        return None;
    }
    Some(request.trim())
}

/// The answers to questions that the agent asked without waiting.
fn answers_in(text: &str) -> Option<String> {
    let element = Element::at_start(text)?;
    if element.name != "send_user_message_question_reply" {
        return None;
    }
    let mut lines = Vec::new();
    for item in Json::of(element.content).items() {
        let answer = item.get("answer").json_text();
        lines.push(format!("{}{ANSWER}{answer}", item.get("question").str()));
    }
    if lines.is_empty() {
        return None;
    }
    lines.push(element.after.into());
    Some(join_lines(lines))
}
