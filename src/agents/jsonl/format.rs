//! Reading loose messages, whether they are one to a line or in one JSON document.

use std::path::Path;

use super::document::{self, Conversation};
use super::{AGENT, message};
use crate::agents::Format;
use crate::agents::format::not_a_transcript;
use crate::agents::records::{Parsed, RecordFile};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::Code;
use crate::io::files;
use crate::io::json::Members;
use crate::io::jsonl::{self, JsonLines};
use crate::io::source::Source;
use crate::model::{Header, HistoryBuilder, Session};

const LINES: JsonLines = JsonLines {
    record_keys: &["role"],
};

/// A document is held whole.
const MAX_DOCUMENT_BYTES: u64 = 256 << 20;

pub struct JsonlFormat;

impl Format for JsonlFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        let first_turn = |json: &str| message::parse(json, None).ok()?.turns.pop();
        if let Some(text) = text_unless_lines(source)?
            && let Some(conversations) = document::conversations(&text)
        {
            let mut messages = conversations.iter().flat_map(|it| &it.messages);
            return Ok(messages.any(|json| first_turn(json).is_some()));
        }
        // A Markdown chat can quote such a line, but it does not open with one.
        Ok(source.opens_with_object()? && LINES.header(source, first_turn)?.is_some())
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        let source = Source::open(path)?;
        let header = Header {
            updated_at: source.modified(),
            ..Header::new(files::stem(path), path)
        };
        let text = text_unless_lines(&source)?;
        let session = match text.as_deref().and_then(document::conversations) {
            Some(conversations) => read_last(conversations, header),
            None => read_lines(source, header)?,
        };
        if session.history.turns.is_empty() {
            return Err(not_a_transcript(AGENT.label, path));
        }
        session.dated_by_turns()?.titled_by_first_request()
    }
}

/// The text of a file that may be one JSON document. A file of lines is never held whole.
fn text_unless_lines(source: &Source) -> Result<Option<String>> {
    let start = source.start_as_text(256)?;
    if !start.trim_start().starts_with(['{', '[']) || source.size() > MAX_DOCUMENT_BYTES {
        return Ok(None);
    }
    let opens_with_record = source.find_forward(|block| {
        let line = jsonl::decode(block.lines().next()?.bytes);
        let is_object = serde_json::from_str::<Members>(&line).is_ok();
        Some(is_object && !document::holds_messages(&line))
    })?;
    if opens_with_record == Some(true) {
        return Ok(None);
    }
    source.read(0..source.size(), |bytes| {
        Some(jsonl::decode(bytes).trim_start_matches('\u{FEFF}').into())
    })
}

fn read_lines(source: Source, header: Header) -> Result<Session> {
    let file = RecordFile {
        source,
        folders: None.into(),
        parse: message::parse,
    };
    let mut history = HistoryBuilder::default();
    file.read_in_order(LINES, &mut history)?;
    Ok(history.finish(header, file))
}

/// In a log of requests to an API, the last one has the whole conversation.
fn read_last(mut conversations: Vec<Conversation>, header: Header) -> Session {
    let conversation = conversations.pop().unwrap_or_default();
    let mut history = HistoryBuilder::default();
    history.warnings.add_count(
        Code::OtherSessionsInFile,
        conversations.len(),
        "The file has {} other conversation(s). Only its last was read.",
    );
    if conversation.has_instructions {
        history.skip_instruction();
    }
    for json in &conversation.messages {
        let parsed = message::parse(json, None).unwrap_or_else(|_| Parsed::unknown(""));
        parsed.add_in_memory(&mut history);
    }
    history.finish_in_memory(Header {
        title: conversation.title,
        ..header
    })
}
