//! Cursor's agent transcripts: `projects/<slug>/agent-transcripts/<id>/<id>.jsonl`. They usually
//! have no ids, no times and no tool results.

use std::cell::LazyCell;
use std::path::Path;

use super::message::{self, Message};
use super::{AGENT, layout, old_text};
use crate::agents::Scope;
use crate::agents::format::not_a_transcript;
use crate::agents::records::RecordFile;
use crate::base::error::Result;
use crate::base::warning::Warnings;
use crate::io::files::{self, Entry};
use crate::io::jsonl::JsonLines;
use crate::io::source::Source;
use crate::model::{Header, HistoryBuilder, Session, Subagent};

pub const SOURCE: &str = "cursor-transcript";
pub const FOLDER: &str = "agent-transcripts";
const LINES: JsonLines = JsonLines {
    record_keys: &["role", "status"],
};
/// How far below a folder the one with some slug is looked for.
const MAX_DEPTH: usize = 32;

pub fn find(root: &Path, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
    let mut found = Vec::new();
    for folder in files::entries(&root.join("projects"), warnings) {
        // Working out a folder's project is slow, so it is done only if it is needed.
        let cwd = LazyCell::new(|| project_of(&folder.path, scope));
        if scope.project().is_some() && !scope.admits_cwd(cwd.as_deref()) {
            continue;
        }
        // One id can have a folder, a `.jsonl` file and an old `.txt` file. The first one counts.
        let mut entries = files::entries(&layout::transcripts_in(&folder), warnings);
        entries.sort();
        entries.dedup_by_key(|entry| files::stem(&entry.path));
        for Entry { name, mut path } in entries {
            if !scope.admits_id(&files::stem(&path)) {
                continue;
            }
            if !name.ends_with(".jsonl") && !name.ends_with(".txt") {
                path.push(layout::file_in(&path, &name));
            }
            if let Some(modified) = files::modified(&path) {
                found.push(Header {
                    updated_at: Some(modified),
                    ..header(&path, cwd.clone())
                });
            }
        }
    }
    found
}

fn header(path: &Path, cwd: Option<String>) -> Header {
    Header {
        source: SOURCE,
        cwd,
        ..Header::new(layout::id_of(path), path)
    }
}

/// The project that a folder of the store belongs to.
fn project_of(folder: &Path, scope: Scope) -> Option<String> {
    let slug = folder.file_name()?.to_str()?;
    let trusted = files::read_json(&folder.join(".workspace-trusted"));
    if let Some(path) = trusted["workspacePath"].as_str()
        && has_slug(path, slug)
    {
        return Some(path.to_owned());
    }
    let Some(project) = scope.project() else {
        return folder_with_slug(Path::new("/"), slug, MAX_DEPTH);
    };
    project
        .spellings()
        .iter()
        .find_map(|name| folder_with_slug(Path::new(name), slug, MAX_DEPTH))
}

/// The two ways in which releases are reported to name a project's folder. Both lose information.
pub fn slugs(path: &str) -> [String; 2] {
    let words = path
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let words: Vec<&str> = words.collect();
    [
        path.trim_start_matches('/').replace(['/', '.'], "-"),
        words.join("-"),
    ]
}

fn has_slug(path: &str, slug: &str) -> bool {
    slugs(path).iter().any(|own| own.eq_ignore_ascii_case(slug))
}

/// `start` itself, or the existing folder below it, that has this slug.
fn folder_with_slug(start: &Path, slug: &str, depth: usize) -> Option<String> {
    let path = start.to_str()?;
    if has_slug(path, slug) {
        return Some(path.to_owned());
    }
    let leads_there = |own: &String| {
        own.is_empty()
            || slug
                .strip_prefix(own)
                .is_some_and(|rest| rest.starts_with('-'))
    };
    if depth == 0 || !slugs(path).iter().any(leads_there) {
        return None;
    }
    for child in files::entries(start, &mut Warnings::default()) {
        // A name that adds nothing to the slug leads nowhere new, and may be a link to its parent.
        if child.name.contains(|c: char| c.is_ascii_alphanumeric())
            && let Some(found) = folder_with_slug(&child.path, slug, depth - 1)
            && child.path.is_dir()
        {
            return Some(found);
        }
    }
    None
}

pub fn recognises(source: &Source) -> Result<bool> {
    let path = source.path();
    if is_old_text(path) && files::folder_of(path).ends_with(FOLDER) {
        return Ok(true);
    }
    let is_own = |json: &str| {
        Some(
            serde_json::from_str::<Message>(json)
                .ok()?
                .is_of_transcript(),
        )
    };
    Ok(LINES.header(source, is_own)? == Some(true))
}

fn is_old_text(path: &Path) -> bool {
    files::has_extension(path, "txt")
}

pub fn title(header: &Header) -> Result<Option<String>> {
    if is_old_text(&header.path) {
        return Ok(read(header.clone())?.header.title);
    }
    LINES.first(&Source::open(&header.path)?, |json| {
        Ok(message::parse(json, None)?
            .turns
            .first()
            .and_then(|turn| turn.title_words()))
    })
}

/// Reads a transcript that the user named by its path.
pub fn read_file(path: &Path) -> Result<Session> {
    let real = dunce::canonicalize(path).unwrap_or_default();
    let project_folder = real
        .ancestors()
        .find(|folder| folder.ends_with(FOLDER))
        .and_then(Path::parent);
    let cwd = project_folder.and_then(|folder| project_of(folder, Scope::All));
    let session = read(Header {
        updated_at: files::modified(path),
        ..header(path, cwd)
    })?;
    if session.history.turns.is_empty() {
        return Err(not_a_transcript(AGENT.label, path));
    }
    Ok(session)
}

pub fn read(header: Header) -> Result<Session> {
    let source = Source::open(&header.path)?;
    let is_subagent = files::folder_of(&header.path).ends_with("subagents");
    let mut history = HistoryBuilder::default();
    history.find_children_with(&header, children);
    let session = if is_old_text(&header.path) {
        old_text::read(&source.text()?, header.cwd.as_deref(), &mut history);
        history.presume_calls_done();
        history.finish_in_memory(header)
    } else {
        let file = RecordFile {
            source,
            folders: header.cwd.clone().into(),
            parse: message::parse,
        };
        file.read_in_order(LINES, &mut history)?;
        history.presume_calls_done();
        history.finish(header, file)
    };
    Session {
        is_subagent,
        ..session
    }
    .dated_by_turns()?
    .titled_by_first_request()
}

fn children(parent: &Header, warnings: &mut Warnings) -> Vec<Subagent> {
    let paths = files::with_ending(&parent.path.with_file_name("subagents"), ".jsonl", warnings);
    let children = paths.iter().map(|path| header(path, parent.cwd.clone()));
    children
        .map(|child| Subagent::found(child.id.clone(), move || read(child)))
        .collect()
}
