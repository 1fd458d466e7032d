//! Cursor's agent transcripts, which usually have no ids, times or tool results.

use std::path::Path;

use super::message::{Message, Skipped};
use super::{Cursor, header_of, old_text};
use crate::agents::stores::Records;
use crate::agents::{Scope, files, not_a_transcript};
use crate::error::Result;
use crate::jsonl::{Format, Source};
use crate::session::{Header, History, Outline, Session};
use crate::warning::Warnings;

pub const SOURCE: &str = "cursor-transcript";
const FORMAT: Format = Format(&["role", "status"]);

/// The two ways that releases are reported to name a project's folder. Both lose information.
fn slugs(path: &str) -> [String; 2] {
    let words: Vec<&str> = path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    [path.trim_start_matches('/').replace(['/', '.'], "-"), words.join("-")]
}

fn is_slug_of(slug: &str, path: &str) -> bool {
    slugs(path).iter().any(|own| own.eq_ignore_ascii_case(slug))
}

/// The existing folder at or below `folder` that has this slug.
fn folder_below(folder: &Path, slug: &str, depth: usize) -> Option<String> {
    let path = folder.to_str()?;
    if is_slug_of(slug, path) {
        return Some(path.to_owned());
    }
    let leads_there = slugs(path)
        .iter()
        .any(|own| own.is_empty() || slug.strip_prefix(own).is_some_and(|rest| rest.starts_with('-')));
    // A folder whose name adds nothing to the slug leads nowhere new, and may be a link to its parent.
    let adds_to_slug = |name: &str| name.contains(|c: char| c.is_ascii_alphanumeric());
    let children = if leads_there && depth > 0 { files::entries(folder, &mut Warnings::default()) } else { Vec::new() };
    children
        .iter()
        .filter(|(name, _)| adds_to_slug(name))
        .find_map(|(_, child)| folder_below(child, slug, depth - 1).filter(|_| child.is_dir()))
}

/// The project that a folder of the store belongs to.
fn project_of(folder: &Path, scope: Scope) -> Option<String> {
    const MAX_DEPTH: usize = 32;
    let slug = folder.file_name()?.to_str()?;
    let trusted = files::read_json(&folder.join(".workspace-trusted"));
    let trusted = trusted["workspacePath"].as_str().filter(|path| is_slug_of(slug, path)).map(str::to_owned);
    trusted.or_else(|| match scope.project() {
        Some(project) => project.names().iter().find_map(|name| folder_below(Path::new(name), slug, MAX_DEPTH)),
        None => folder_below(Path::new("/"), slug, MAX_DEPTH),
    })
}

pub fn find(root: &Path, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
    let mut found = Vec::new();
    for (_, folder) in files::entries(&root.join("projects"), warnings) {
        // A folder's project is only worked out if it is needed.
        let cwd = std::cell::LazyCell::new(|| project_of(&folder, scope));
        if scope.project().is_some() && !scope.admits_cwd(cwd.as_deref()) {
            continue;
        }
        let mut entries = files::entries(&folder.join("agent-transcripts"), warnings);
        // Of an id's files, its folder comes first and the old text file last.
        entries.sort();
        entries.dedup_by_key(|(_, path)| files::stem(path));
        for (name, path) in entries.into_iter().filter(|(_, path)| scope.admits_id(&files::stem(path))) {
            let path = if name.ends_with(".jsonl") || name.ends_with(".txt") {
                path
            } else {
                path.join(format!("{name}.jsonl"))
            };
            if let Some(time) = files::modified(&path) {
                found.push(Header {
                    cwd: cwd.clone(),
                    updated_at: Some(time),
                    ..header_of(SOURCE, files::stem(&path), &path)
                });
            }
        }
    }
    found
}

pub fn recognises(source: &Source) -> Result<bool> {
    let is_own = |message: Message| {
        message.kind.is("turn_ended") || (message.role.exists() && !message.message.content.0.is_empty())
    };
    Ok(FORMAT.first_of_few(source, |json| Some(is_own(Message::parse(json).ok()?)))? == Some(true)
        || (is_old_text(source.path())
            && source.path().parent().is_some_and(|folder| folder.ends_with("agent-transcripts"))))
}

fn is_old_text(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "txt")
}

pub fn title(header: &Header) -> Result<Option<String>> {
    if is_old_text(&header.path) {
        return Ok(read(header.clone())?.header.title);
    }
    FORMAT.first(&Source::open(&header.path)?, |json| {
        Ok(Message::parse(json)?.turn(None).ok().flatten().and_then(|turn| turn.typed_words()))
    })
}

pub fn read(mut header: Header) -> Result<Session> {
    let (source, mut warnings, path) = (Source::open(&header.path)?, Warnings::default(), header.path.clone());
    let is_named_by_user = header.id.is_empty();
    if is_named_by_user {
        let real = dunce::canonicalize(&path).unwrap_or_default();
        let folder = real.ancestors().find(|folder| folder.ends_with("agent-transcripts")).and_then(Path::parent);
        let cwd = folder.and_then(|folder| project_of(folder, Scope::All));
        header = Header { cwd, updated_at: source.modified(), ..header_of(SOURCE, files::stem(&path), &path) };
    }
    let mut history = match is_old_text(&path) {
        true => old_text::read(&source.text()?, header.cwd.as_deref(), &mut warnings).into_history(),
        false => read_records(source, header.cwd.clone(), &mut warnings)?,
    };
    if is_named_by_user && history.turns.is_empty() {
        return Err(not_a_transcript(&Cursor, &path));
    }
    history.omits_results = history.turns.iter().all(|turn| turn.results().next().is_none());
    let (folder, cwd) = (path.with_file_name("subagents"), header.cwd.clone());
    let history = history.with_subagents(move |warnings, visit| {
        let paths = files::entries(&folder, warnings).into_iter().filter(|(name, _)| name.ends_with(".jsonl"));
        paths
            .map(|(_, path)| Header { cwd: cwd.clone(), ..header_of(SOURCE, files::stem(&path), &path) })
            .for_each(|header| visit(read(header)));
    });
    let is_subagent = path.parent().is_some_and(|folder| folder.ends_with("subagents"));
    Session { is_subagent, ..Session::new(header, history, warnings) }.dated_by_turns()?.titled()
}

fn read_records(source: Source, cwd: Option<String>, warnings: &mut Warnings) -> Result<History> {
    let (mut records, mut skipped) = (Vec::new(), Skipped::default());
    let parse = |json: &str, place| {
        let message = Message::parse(json)?;
        let turn = message.turn(cwd.as_deref());
        let unknown: Vec<String> = turn.as_ref().err().cloned().into_iter().chain(message.unknown_blocks()).collect();
        Ok((turn.ok().flatten().map(|turn| Outline::of(&turn, place)), message.ending().map(Box::new), unknown))
    };
    let damage = FORMAT.scan(&source, parse, |(outline, ending, unknown)| {
        unknown.into_iter().for_each(|kind| skipped.add(kind));
        records.push((outline, ending));
    });
    damage?.report(warnings);
    skipped.report(warnings);
    let turns_of = |json: &str, cwd: Option<&str>| Ok(Message::parse(json)?.turn(cwd).into_iter().flatten().collect());
    let mut history = History::new(Records { source, cwd, turns_of });
    for (outline, ending) in records {
        outline.into_iter().for_each(|outline| history.push(outline));
        history.ending = ending.map(|ending| *ending).or(history.ending);
    }
    Ok(history)
}
