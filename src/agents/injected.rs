//! Messages that come in the user's role, although nobody typed them.
//!
//! Plugins, timers and other sessions write such messages in every agent, and few mark them. Most
//! wrap their whole text in an element, whose name tells.

use crate::model::{Turn, Voice};

/// What such elements are called, besides those that end like one of [`EVENT_ENDINGS`].
const EVENT_NAMES: &[&str] = &[
    "channel",
    "tick",
    "fork-boilerplate",
    "mcp-resource-update",
    "codex_delegation",
    "tool_response",
    "tool_result",
];
const EVENT_ENDINGS: &[&str] = &[
    "notification",
    "heartbeat",
    "-message",
    "scheduled-task",
    "-activity",
    "-event",
];
const CONTEXT_ENDINGS: &[&str] = &["-reminder", "_reminder"];

/// A request, without any reminder before or after its words. If nobody typed it, it is a note or
/// is empty.
pub fn request_or_note(text: String) -> Turn {
    let mut rest = text.trim();
    let mut has_event = false;
    while let Some(element) = Element::at_start(rest) {
        if element.is_event() {
            has_event = true;
        } else if !element.is_context() {
            break;
        }
        rest = element.after;
    }
    if has_event && rest.is_empty() {
        return Turn::saying(Voice::Note, text);
    }
    // Words after an event are the user's, who has pasted it to ask about it.
    if has_event {
        rest = text.trim();
    }
    if let Some((words, reminder)) = rest.rsplit_once("\n<system-reminder>")
        && reminder.ends_with("</system-reminder>")
    {
        rest = words.trim_end();
    }
    if rest.len() == text.trim().len() {
        return Turn::saying(Voice::Request, text);
    }
    Turn::saying(Voice::Request, rest)
}

/// Whether `text` gives a model a tool's output, in a chat that has no role for that.
pub fn is_tool_output(text: &str) -> bool {
    let first_line = text.trim_start().lines().next().unwrap_or_default();
    let is_labelled = first_line.starts_with("**Tool Response**")
        || (first_line.starts_with('[') && first_line.ends_with("] Result:"));
    is_labelled || is_event(text)
}

/// Whether all of `text` tells of something that happened, such as another session's message.
pub fn is_event(text: &str) -> bool {
    Element::at_start(text).is_some_and(|element| element.is_event() && element.after.is_empty())
}

pub struct Element<'a> {
    pub name: &'a str,
    pub content: &'a str,
    /// The text after it, from its first word on.
    pub after: &'a str,
}

impl<'a> Element<'a> {
    pub fn at_start(text: &'a str) -> Option<Self> {
        let (tag, rest) = text.trim_start().strip_prefix('<')?.split_once('>')?;
        let name = tag.split_whitespace().next()?;
        let (content, after) = rest.split_once(&format!("</{name}>"))?;
        Some(Self {
            name,
            content,
            after: after.trim_start(),
        })
    }

    pub fn is_event(&self) -> bool {
        EVENT_NAMES.contains(&self.name) || self.ends_like_one_of(EVENT_ENDINGS)
    }

    fn is_context(&self) -> bool {
        self.ends_like_one_of(CONTEXT_ENDINGS)
    }

    fn ends_like_one_of(&self, endings: &[&str]) -> bool {
        endings.iter().any(|ending| self.name.ends_with(ending))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whose_words() {
        const REMINDER: &str = "<system-reminder>Be brief</system-reminder>";
        const BEAT: &str = "<heartbeat id=\"1\">Look again</heartbeat>";
        for (text, voice, words) in [
            ("Fix it".into(), Voice::Request, "Fix it"),
            ("<div>a</div>".into(), Voice::Request, "<div>a</div>"),
            (REMINDER.into(), Voice::Request, ""),
            (format!("{REMINDER}\nFix it"), Voice::Request, "Fix it"),
            (format!("Fix it\n{REMINDER}"), Voice::Request, "Fix it"),
            (BEAT.into(), Voice::Note, BEAT),
            (
                format!("{BEAT} Why?"),
                Voice::Request,
                &format!("{BEAT} Why?"),
            ),
        ] {
            let turn = request_or_note(text);
            assert_eq!((turn.voice, &*turn.text), (voice, words));
        }
    }
}
