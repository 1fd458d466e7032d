//! Where Gemini CLI keeps its sessions: `tmp/<project>/chats/*.jsonl`.

use std::path::Path;

use foldhash::HashSet;

use super::AGENT;
use super::format::{self, OLD_LAYOUT, Opening};
use super::line::{LINES, Line};
use crate::agents::store::{glance_at_each, warn_of_old_layout};
use crate::agents::{Root, Scope, Store};
use crate::base::digest;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Header, Session};

pub struct GeminiStore;

impl Store for GeminiStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let mut found = Vec::new();
        let mut old_files = Vec::new();
        let mut folders = Vec::new();
        for root in Root::locate_all(AGENT.roots, env) {
            folders.extend(files::entries(&root.join("tmp"), warnings));
        }
        for folder in folders {
            let cwd = project_of(&folder.path, scope);
            if !scope.admits_cwd(cwd.as_deref()) {
                continue;
            }
            let chats = folder.path.join("chats");
            let mut paths = Vec::new();
            for file in files::entries(&chats, warnings) {
                if file.name.ends_with(".jsonl") {
                    paths.push(file.path);
                } else if file.name.ends_with(".json") {
                    old_files.push(file.path);
                }
            }
            found.extend(glance_at_each(paths, warnings, |path| {
                let source = Source::open(path)?;
                let opening = Opening::read(&source)?;
                if opening.is_subagent || !scope.admits_id(&opening.id) {
                    return Ok(None);
                }
                opening.header(&source, cwd.clone()).map(Some)
            }));
        }
        // Converting a session leaves its old file where it is.
        let converted: HashSet<String> = found.iter().map(|it| short_id(&it.path)).collect();
        if let Some(old) = old_files
            .iter()
            .find(|old| !converted.contains(&short_id(old)))
        {
            let remedy = "Resuming a session in a current Gemini CLI converts it.";
            warn_of_old_layout(OLD_LAYOUT, files::folder_of(old), remedy, warnings);
        }
        found
    }

    fn describe(&self, _: &Env, header: Header) -> Result<Option<Header>> {
        let source = Source::open(&header.path)?;
        // The first request stands, unless one of these edits took it back.
        let title = if source.contains_any(&["$rewindTo", "\"messages\""])? {
            format::read(&header.path, None)?.header.title
        } else {
            LINES.first(&source, |json| {
                Ok(Line::parse(json)?
                    .turns(None)
                    .first()
                    .and_then(|turn| turn.title_words()))
            })?
        };
        Ok(Some(Header { title, ..header }))
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        format::read(&header.path, header.cwd)
    }

    fn is_all_in_file(&self, _: &Header) -> bool {
        true
    }
}

/// A session's file is called `session-<time>-<the start of its id>`.
fn short_id(file: &Path) -> String {
    let name = files::stem(file);
    name.rsplit('-').next().unwrap_or_default().to_owned()
}

/// The project of a folder in `tmp`. Such a folder is named by a slug or by the hash of its
/// project's path, and newer clients also leave a note in it.
pub fn project_of(folder: &Path, scope: Scope) -> Option<String> {
    let note = files::read_text(&folder.join(".project_root")).unwrap_or_default();
    if !note.trim().is_empty() {
        return Some(note.trim().to_owned());
    }
    let name = folder.file_name()?.to_str()?;
    let has_that_hash = |path: &str| digest::sha256(path.as_bytes()) == name;
    let registry = files::read_json(&folder.parent()?.with_file_name("projects.json"));
    for (path, slug) in registry["projects"].as_object().into_iter().flatten() {
        if slug == name || has_that_hash(path) {
            return Some(path.clone());
        }
    }
    scope
        .project()?
        .spellings()
        .iter()
        .find(|path| has_that_hash(path))
        .cloned()
}
