//! Reading a chat that was saved as text: one with labels, or one from Claude Code's `/export`.

use std::path::Path;

use super::chat::Chat;
use super::export::Export;
use crate::agents::Format;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Header, HistoryBuilder, Session};

/// Such a file is held whole.
const MAX_BYTES: u64 = 256 << 20;

pub struct MarkdownFormat;

impl Format for MarkdownFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        let start = source.start_as_text(64 << 10)?;
        let lines = lines_of(&start);
        let is_chat = Export::parse(&lines).is_some() || Chat::parse(&lines).has_request();
        Ok(is_chat && !start.contains('\0'))
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        let source = Source::open(path)?;
        if source.size() > MAX_BYTES {
            return Err(Error::bad_file(
                path,
                "it is larger than the 256 MiB limit for Markdown",
            ));
        }
        let text = source.text()?;
        let lines = lines_of(&text);
        let mut history = HistoryBuilder::default();
        let mut title = None;
        if let Some(export) = Export::parse(&lines) {
            export.add_to(&mut history);
        } else {
            let chat = Chat::parse(&lines);
            chat.add_to(&mut history);
            title = chat.title();
        }
        if history.position() == 0 {
            let cause = "it has no message under a line such as `## User` or `Assistant:`";
            return Err(Error::bad_file(path, cause));
        }
        let header = Header {
            title,
            updated_at: source.modified(),
            ..Header::new(files::stem(path), path)
        };
        history.finish_in_memory(header).titled_by_first_request()
    }

    fn endings(&self) -> &'static [&'static str] {
        &[".md", ".markdown"]
    }
}

fn lines_of(text: &str) -> Vec<&str> {
    text.lines().flat_map(|line| line.split('\r')).collect()
}
