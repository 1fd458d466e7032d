//! Splitting a saved chat into its messages.

use std::path::Path;

use super::label::{Label, Speaker, Style};
use crate::agents::Format;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::warning::Code;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Header, HistoryBuilder, Session, Turn, Voice};

/// Such a file is held whole.
const MAX_BYTES: u64 = 256 << 20;

pub struct MarkdownFormat;

impl Format for MarkdownFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        let start = source.start_as_text(64 << 10)?;
        let is_request = |message: &Message| message.speaker == Speaker::User;
        Ok(!start.contains('\0') && Chat::parse(&start).messages.iter().any(is_request))
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        let source = Source::open(path)?;
        if source.size() > MAX_BYTES {
            return Err(Error::bad_file(
                path,
                "it is larger than the 256 MiB limit for Markdown",
            ));
        }
        let chat = Chat::parse(&source.text()?);
        let mut history = HistoryBuilder::default();
        for Message { speaker, text } in chat.messages {
            let voice = match speaker {
                Speaker::User => Voice::Request,
                Speaker::Model => Voice::Reply,
                Speaker::System => continue,
            };
            // A rule often parts one message from the next.
            let text = text.trim().strip_suffix("\n---").unwrap_or(&text).trim();
            history.push_in_memory(Turn::saying(voice, text));
        }
        if history.position() == 0 {
            let cause = "it has no message under a line such as `## User` or `Assistant:`";
            return Err(Error::bad_file(path, cause));
        }
        history.warnings.add_count(
            Code::PreambleSkipped,
            chat.preamble_lines,
            "Skipped {} line(s) before the first message.",
        );
        let header = Header {
            title: chat.title,
            updated_at: source.modified(),
            ..Header::new(files::stem(path), path)
        };
        history.finish_in_memory(header).titled_by_first_request()
    }

    fn endings(&self) -> &'static [&'static str] {
        &[".md", ".markdown"]
    }
}

#[derive(Default)]
struct Chat {
    title: Option<String>,
    /// How many lines with words come before the first message, besides the title.
    preamble_lines: usize,
    /// The style of the first label.
    style: Option<Style>,
    messages: Vec<Message>,
}

struct Message {
    speaker: Speaker,
    text: String,
}

impl Chat {
    fn parse(text: &str) -> Self {
        let mut chat = Self::default();
        let mut open_fence = None;
        let mut is_after_blank = true;
        for line in text.lines().flat_map(|line| line.split('\r')) {
            let mut content = line;
            if open_fence.is_none()
                && let Some(label) = Label::parse(line)
                && chat.starts_message(&label, is_after_blank)
            {
                chat.style.get_or_insert(label.style);
                chat.messages.push(Message {
                    speaker: label.speaker,
                    text: String::new(),
                });
                content = label.rest;
            }
            chat.add_line(content);
            open_fence = fence_after(content, open_fence);
            is_after_blank = line.trim().is_empty();
        }
        chat
    }

    /// `user: root` in a paragraph, and `## Response` in an answer, are part of their message.
    fn starts_message(&self, label: &Label, is_after_blank: bool) -> bool {
        let has_usual_style = self.style.is_none_or(|style| style == label.style);
        if label.is_ambiguous {
            let changes_speaker = self
                .messages
                .last()
                .is_none_or(|last| last.speaker != label.speaker);
            has_usual_style && changes_speaker
        } else {
            has_usual_style || label.style != Style::Plain || is_after_blank
        }
    }

    fn add_line(&mut self, line: &str) {
        if let Some(message) = self.messages.last_mut() {
            message.text.extend([line, "\n"]);
        } else if self.title.is_none() && line.starts_with('#') {
            self.title = Some(line.trim_matches(['#', ' ']).into());
        } else if line.contains(char::is_alphanumeric) {
            self.preamble_lines += 1;
        }
    }
}

/// The fence of the code block that is open after `line`, given the one that was open before it.
fn fence_after<'a>(line: &'a str, open: Option<&'a str>) -> Option<&'a str> {
    let line = line.trim();
    let (signs, rest) = line.split_at(line.find(|c| c != '`' && c != '~').unwrap_or(line.len()));
    match open {
        Some(fence) if signs.starts_with(fence) && rest.is_empty() => None,
        Some(fence) => Some(fence),
        None if signs.len() >= 3 && !rest.contains('`') => Some(signs),
        None => None,
    }
}
