//! A list's row, from as little of the transcript as will do.
//!
//! Searching bytes only picks the lines that are worth parsing. The parser has the last word.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use super::record::{FORMAT, Record};
use super::{Claude, store, transcript};
use crate::agents::{Agent, files, not_a_transcript};
use crate::error::Result;
use crate::inert::one_line;
use crate::jsonl::{Block, Source};
use crate::project::Project;
use crate::session::{Header, Key};

/// The names that a session was given, the newest of each kind.
#[derive(Default)]
pub struct Titles {
    custom: Option<String>,
    generated: Option<String>,
    /// With the record that each describes, which is often in another session's file.
    summaries: Vec<(String, Option<String>)>,
}

impl Titles {
    pub fn of(record: &Record) -> Self {
        let field = |kind, field: crate::json::Json| field.string().filter(|_| record.kind.is(kind));
        Self {
            custom: field("custom-title", record.custom_title),
            generated: field("ai-title", record.ai_title),
            summaries: field("summary", record.summary)
                .map(|text| (text, record.leaf_uuid.string()))
                .into_iter()
                .collect(),
        }
    }

    pub fn update(&mut self, newer: Self) {
        self.custom = newer.custom.or(self.custom.take());
        self.generated = newer.generated.or(self.generated.take());
        self.summaries.extend(newer.summaries);
    }

    pub fn best(&self, is_own: impl Fn(Key) -> bool) -> Option<String> {
        let summary =
            || self.summaries.iter().rfind(|(_, leaf)| leaf.as_deref().is_none_or(|leaf| is_own(Key::of(leaf))));
        self.custom.as_ref().or(self.generated.as_ref()).or_else(|| summary().map(|(text, _)| text)).cloned()
    }
}

fn parsed<T>(line: Block, ask: impl Fn(&Record) -> T) -> Vec<T> {
    FORMAT.records(line, |json| Ok(ask(&Record::parse(json)?)))
}

/// The id, with the last activity's time, branch and folder.
pub fn glance(source: &Source) -> Result<Header> {
    let last = FORMAT.last(source, |json| {
        let record = Record::parse(json)?;
        let header = || Header {
            updated_at: record.timestamp.time(),
            branch: record.git_branch.string(),
            cwd: record.cwd.string(),
            ..super::header()
        };
        Ok((record.is_activity() && !record.is_sidechain.is_true()).then(header))
    })?;
    Ok(Header { id: files::stem(source.path()), ..last.unwrap_or_else(super::header) })
}

/// Whether any record was written in `project`. `glance` gave the header.
pub fn worked_in(header: &Header, project: &Project) -> Result<bool> {
    static CWD: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"wd\""));
    if header.cwd.as_deref().is_some_and(|cwd| project.holds(cwd)) {
        return Ok(true);
    }
    let (mut elsewhere, mut has_folder) = (Vec::new(), false);
    let found = Source::open(&header.path)?.find_forward(|block| {
        let mut hits = CWD.find_iter(block.bytes);
        let is_here = hits.any(|at| {
            // Most records repeat the folder of the one before, and need no second look.
            let rest = &block.bytes[at..];
            if !elsewhere.is_empty() && rest.starts_with(&elsewhere) {
                return false;
            }
            let folders =
                parsed(block.line_at(at), |record| record.cwd.string().or_else(|| record.relocated_cwd.string()));
            let mut folders = folders.into_iter().flatten().peekable();
            let own = folders.peek().map(|folder| format!("{}", serde_json::Value::from(folder.as_str())));
            if let Some(end) = own
                .and_then(|own| Some(memmem::find(&rest[..rest.len().min(own.len() + 8)], own.as_bytes())? + own.len()))
            {
                elsewhere = rest[..end].to_vec();
            }
            folders.inspect(|_| has_folder = true).any(|folder| project.holds(&folder))
        });
        is_here.then_some(())
    })?;
    Ok(found.is_some() || (!has_folder && project.names().iter().any(|name| store::is_filed_under(&header.path, name))))
}

/// Adds the title and the session's own folder. Nothing for a subagent's file.
pub fn describe(header: Header) -> Result<Option<Header>> {
    let source = Source::open(&header.path)?;
    let mut has_sidechain = false;
    let first_folder = FORMAT.first(&source, |json| {
        let record = Record::parse(json)?;
        has_sidechain |= record.is_sidechain.is_true();
        Ok((record.uuid.exists() && !record.is_sidechain.is_true()).then(|| record.cwd.string()))
    })?;
    match first_folder {
        None if has_sidechain => return Ok(None),
        None if source.size() > 0 && !Claude.recognises(&source)? => {
            return Err(not_a_transcript(&Claude, source.path()));
        }
        _ => {}
    }
    let mut cwd = first_folder.flatten().or(header.cwd);
    if cwd.as_deref().is_some_and(|cwd| !store::is_filed_under(&header.path, cwd)) {
        let relocated = |json: &str| Ok(Record::parse(json)?.relocated_cwd.string());
        cwd = FORMAT.last_with(&source, "\"relocatedCwd\"", relocated)?.or(cwd);
    }
    let title = match given_title(&source)? {
        None => match last_request(&source)? {
            LastRequest::Known(request) => request,
            LastRequest::Unsure => transcript::read(source)?.header.title,
        },
        title => title,
    };
    Ok(Some(Header { title, cwd, ..header }))
}

/// A rename can be anywhere in the file, and outranks the generated titles after it.
pub fn given_title(source: &Source) -> Result<Option<String>> {
    static TITLE: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"Title\""));
    static RENAME: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"mTitle\""));
    static SUMMARY: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"summary\""));
    let mut titles = Titles::default();
    source.find_backward(|block| {
        let needles: &[&Finder] = if titles.generated.is_some() { &[&RENAME] } else { &[&TITLE, &SUMMARY] };
        let mut earlier = Titles::default();
        for needle in needles {
            block.lines_with(needle).flat_map(|line| parsed(line, Titles::of)).for_each(|found| earlier.update(found));
        }
        earlier.update(std::mem::take(&mut titles));
        titles = earlier;
        titles.custom.as_ref().map(drop)
    })?;
    let mut own = None;
    if titles.custom.is_none() && titles.generated.is_none() {
        for leaf in titles.summaries.iter().rev().filter_map(|(_, leaf)| leaf.as_deref()) {
            let needle = Finder::new(leaf);
            let is_leaf = |line: Block| {
                parsed(line, |record| record.uuid.is(leaf) && !record.is_sidechain.is_true()).contains(&true)
            };
            own = source.find_backward(|block| block.lines_with(&needle).any(is_leaf).then(|| Key::of(leaf)))?;
            if own.is_some() {
                break;
            }
        }
    }
    Ok(titles.best(|leaf| own == Some(leaf)))
}

enum LastRequest {
    Known(Option<String>),
    /// The client names another leaf, or this may be one of its own commands. Only a full read can tell.
    Unsure,
}

fn last_request(source: &Source) -> Result<LastRequest> {
    static USER: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"user\""));
    static RESULT: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"tool_use_id\""));
    let hint = FORMAT.last(source, |json| {
        let record = Record::parse(json)?;
        let is_hint = record.kind.is("last-prompt");
        Ok((is_hint || record.uuid.exists())
            .then(|| is_hint.then(|| (record.explicit.is_true(), record.last_prompt.string()))))
    })?;
    let request = source.find_backward(|block| {
        let is_only_result =
            |line: &Block| RESULT.find(line.bytes).is_some() && memmem::find(line.bytes, b"\"text\"").is_none();
        let typed = |record: &Record| {
            let is_request = record.kind.is("user")
                && !record.is_sidechain.is_true()
                && record.message.content.0.len() > record.blocks("tool_result").count();
            is_request.then(|| record.turn()?.typed_words()).flatten()
        };
        let lines: Vec<Block> = block.lines_with(&USER).collect();
        lines
            .into_iter()
            .rev()
            .filter(|line| !is_only_result(line))
            .find_map(|line| parsed(line, typed).into_iter().flatten().next_back())
    })?;
    let names_another = |named: &str| {
        request.as_deref().is_some_and(|request| !one_line(request).starts_with(one_line(named).trim_end_matches('…')))
    };
    Ok(match hint.flatten() {
        _ if request.as_ref().is_some_and(|request| request.starts_with('/')) => LastRequest::Unsure,
        Some((explicit, named)) if explicit || named.as_deref().is_none_or(names_another) => LastRequest::Unsure,
        _ => LastRequest::Known(request),
    })
}
