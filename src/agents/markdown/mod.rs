//! A chat that was saved as Markdown or plain text, with a label such as `## User` or `Assistant:`
//! before each message, or with the signs of Claude Code's screen.

mod chat;
mod export;
mod fence;
mod format;
mod label;
mod preamble;
pub(super) mod reasoning;
mod speakers;

use super::{Agent, CallerVariables};

pub static AGENT: Agent = Agent {
    name: "markdown",
    label: "Markdown",
    format: &format::MarkdownFormat,
    store: None,
    roots: &[],
    tools: &[],
    tags: &[],
    limit_words: &[],
    added_words: &[],
    caller: CallerVariables::NONE,
    output_limit: None,
    writer: None,
    host: None,
};
