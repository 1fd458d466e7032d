//! A list's row, from as little of the transcript as will do.
//!
//! Searching the bytes only picks the lines that are worth parsing. The parser has the last word.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use super::record::{LINES, Record, parse_line};
use super::transcript::{self, ClaudeFormat};
use super::{AGENT, SOURCE, folders, titles};
use crate::agents::Format;
use crate::agents::format::not_a_transcript;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::text::one_line;
use crate::io::files;
use crate::io::json::Json;
use crate::io::jsonl::Block;
use crate::io::source::Source;
use crate::model::Header;

/// The session's id, with the time, branch and folder of its last activity.
pub fn glance(source: &Source) -> Result<Header> {
    let path = source.path();
    let mut header = Header {
        source: SOURCE,
        ..Header::new(files::stem(path), path)
    };
    LINES.last(source, |json| {
        let record = Record::parse(json)?;
        if !record.is_message() || record.is_sidechain.is_true() {
            return Ok(None);
        }
        header.updated_at = record.timestamp.time();
        header.branch = record.git_branch.nonblank();
        header.cwd = record.cwd.nonblank();
        header.is_hidden = is_teammates(json);
        Ok(Some(()))
    })?;
    // A session that the user began stays theirs, whatever team it is in later.
    if header.is_hidden {
        let of_message = |json: &str| {
            Ok(Record::parse(json)?
                .is_message()
                .then(|| is_teammates(json)))
        };
        header.is_hidden = LINES.first(source, of_message)? == Some(true);
    }
    Ok(header)
}

/// Whether a teammate wrote this record. The lead's records name the team too.
fn is_teammates(json: &str) -> bool {
    let member = |key| Json::of(json).get(key).nonblank();
    json.contains("\"teamName\"")
        && member("teamName").is_some()
        && member("agentName").is_some_and(|name| name != "team-lead")
}

/// Whether any record was written in `project`. The header is from [`glance`].
pub fn worked_in(header: &Header, project: &Project) -> Result<bool> {
    // This ends both `"cwd"` and `"relocatedCwd"`.
    static FOLDER_KEY: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"wd\""));
    if header.cwd.as_deref().is_some_and(|cwd| project.holds(cwd)) {
        return Ok(true);
    }
    let folder_of = |record: &Record| record.cwd.nonblank().or(record.relocated_cwd.nonblank());
    // Most records repeat the folder of the one before. These bytes spare parsing them.
    let mut last_member = Vec::new();
    let mut names_a_folder = false;
    let found = Source::open(&header.path)?.find_forward(|block| {
        for at in FOLDER_KEY.find_iter(block.bytes) {
            let rest = &block.bytes[at..];
            if !last_member.is_empty() && rest.starts_with(&last_member) {
                continue;
            }
            for folder in parse_line(block.line_at(at), folder_of)
                .into_iter()
                .flatten()
            {
                if project.holds(&folder) {
                    return Some(());
                }
                names_a_folder = true;
                if let Some(member) = up_to_value(rest, &folder) {
                    last_member = member.to_vec();
                }
            }
        }
        None
    })?;
    let is_filed_here = |name: &String| folders::is_filed_under(&header.path, name);
    Ok(found.is_some() || (!names_a_folder && project.spellings().iter().any(is_filed_here)))
}

/// The start of `bytes` up to the end of the JSON string `value`, if that comes right away.
fn up_to_value<'a>(bytes: &'a [u8], value: &str) -> Option<&'a [u8]> {
    let spelled = serde_json::Value::from(value).to_string();
    let near = &bytes[..bytes.len().min(spelled.len() + 8)];
    let start = memmem::find(near, spelled.as_bytes())?;
    Some(&bytes[..start + spelled.len()])
}

/// Adds the title and the session's own folder. It gives nothing for a subagent's file.
pub fn describe(header: Header) -> Result<Option<Header>> {
    let source = Source::open(&header.path)?;
    let mut has_sidechain = false;
    let first_record = LINES.first(&source, |json| {
        let record = Record::parse(json)?;
        if record.is_sidechain.is_true() {
            has_sidechain = true;
            return Ok(None);
        }
        Ok(record.uuid.exists().then(|| record.cwd.nonblank()))
    })?;
    if first_record.is_none() {
        if has_sidechain {
            return Ok(None);
        }
        if source.size() > 0 && !ClaudeFormat.recognises(&source)? {
            return Err(not_a_transcript(AGENT.label, source.path()));
        }
    }

    let mut cwd = first_record.flatten().or(header.cwd);
    // A session that is filed under another folder than it began in may have been moved.
    if cwd
        .as_deref()
        .is_some_and(|cwd| !folders::is_filed_under(&header.path, cwd))
    {
        let new_folder = |json: &str| Ok(Record::parse(json)?.relocated_cwd.nonblank());
        cwd = LINES
            .last_with(&source, "\"relocatedCwd\"", new_folder)?
            .or(cwd);
    }
    Ok(Some(Header {
        title: title(source)?,
        cwd,
        ..header
    }))
}

fn title(source: Source) -> Result<Option<String>> {
    if let Some(title) = titles::given_title(&source)? {
        return Ok(Some(title));
    }
    let request = last_written_request(&source)?;
    if is_surely_active(request.as_deref(), &source)? {
        return Ok(request);
    }
    Ok(transcript::read(source)?.header.title)
}

fn last_written_request(source: &Source) -> Result<Option<String>> {
    static USER: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"user\""));
    static RESULT: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"tool_use_id\""));
    let may_have_words = |line: &Block| {
        RESULT.find(line.bytes).is_none() || memmem::find(line.bytes, b"\"text\"").is_some()
    };
    let words_of = |record: &Record| {
        let has_more_than_results =
            record.message.content.0.len() > record.blocks("tool_result").count();
        if !record.kind.is("user") || record.is_sidechain.is_true() || !has_more_than_results {
            return None;
        }
        record.turn()?.title_words()
    };
    source.find_backward(|block| {
        let lines: Vec<Block> = block.lines_with(&USER).collect();
        let mut lines = lines.into_iter().rev().filter(may_have_words);
        lines.find_map(|line| parse_line(line, words_of).into_iter().flatten().next_back())
    })
}

/// Whether the request that was written last is also the last one of the active branch. If this
/// cannot tell, only a full read can.
fn is_surely_active(request: Option<&str>, source: &Source) -> Result<bool> {
    // It may be one of the client's own commands, which only the output after it shows.
    if request.is_some_and(|request| request.starts_with('/')) {
        return Ok(false);
    }
    // A `last-prompt` record after the last link of the chain can name another branch.
    let verdict = LINES.last(source, |json| {
        let record = Record::parse(json)?;
        if !record.kind.is("last-prompt") {
            return Ok(record.uuid.exists().then_some(true));
        }
        let names_request = record.last_prompt.nonblank().is_some_and(|named| {
            let start = one_line(&named);
            request.is_none_or(|request| one_line(request).starts_with(start.trim_end_matches('…')))
        });
        Ok(Some(names_request && !record.explicit.is_true()))
    })?;
    Ok(verdict.unwrap_or(true))
}
