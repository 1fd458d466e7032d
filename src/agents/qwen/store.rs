//! Where Qwen Code keeps its sessions.

use std::path::PathBuf;

use super::ROOT;
use super::format::{self, Opening};
use super::record::{LINES, Record};
use crate::agents::store::{dashed, glance_at_each};
use crate::agents::{Location, Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Header, Session, Turn};

/// It moves the sessions, and leaves the settings and the skills where they are.
const RUNTIME_VARIABLE: &str = "QWEN_RUNTIME_DIR";
const ARCHIVE: &str = "archive";

pub struct QwenStore;

impl Store for QwenStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let root = runtime_folder(env).unwrap_or_else(|| ROOT.locate(env));
        let projects = files::entries(&root.join("projects"), warnings);
        let mut paths = Vec::new();
        for project in scope.folders_among(projects, dashed) {
            let chats = project.path.join("chats");
            paths.extend(files::with_ending(&chats, ".jsonl", warnings));
            if let Scope::Id(_) = scope {
                paths.extend(files::with_ending(&chats.join(ARCHIVE), ".jsonl", warnings));
            }
        }
        paths.retain(|path| {
            // A name such as `ID.ledger.jsonl` is that of a file which only goes with a session.
            let id = files::stem(path);
            scope.admits_id(&id) && !id.contains('.')
        });
        glance_at_each(paths, warnings, |path| {
            let source = Source::open(path)?;
            let opening = Opening::read(&source)?;
            if !scope.admits(&opening.header) {
                return Ok(None);
            }
            Ok(Some(Header {
                is_hidden: files::folder_of(path).ends_with(ARCHIVE),
                ..opening.dated_header(&source)?
            }))
        })
    }

    fn describe(&self, _: &Env, header: Header) -> Result<Option<Header>> {
        let source = Source::open(&header.path)?;
        let title = match format::given_title(&source)? {
            Some(title) => Some(title),
            // Only a rewind can leave the file's first request behind.
            None if source.contains_any(&["\"rewind\""])? => format::read(source)?.header.title,
            None => LINES.first(&source, |json| {
                let turns = Record::parse(json)?.parsed().turns;
                Ok(turns.iter().find_map(Turn::title_words))
            })?,
        };
        Ok(Some(Header { title, ..header }))
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        format::read(Source::open(&header.path)?)
    }

    fn chosen_location(&self, env: &Env, _: &Project) -> Option<Location> {
        Some(Location {
            path: runtime_folder(env)?,
            moved_by: Some(RUNTIME_VARIABLE),
        })
    }

    fn is_all_in_file(&self, _: &Header) -> bool {
        true
    }
}

fn runtime_folder(env: &Env) -> Option<PathBuf> {
    Some(env.expand(env.var(RUNTIME_VARIABLE)?))
}
