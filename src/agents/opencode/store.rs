//! Where OpenCode keeps its databases.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::DATA;
use super::database::{self, Which};
use crate::agents::store::warn_of_old_layout;
use crate::agents::{Location, Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::model::{Header, Session};

const DATABASE_VARIABLE: &str = "OPENCODE_DB";

pub struct OpenCodeStore;

impl Store for OpenCodeStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let root = DATA.locate(env);
        let mut found = Vec::new();
        for path in databases(env, &root, warnings) {
            let headers = warnings.skip_unreadable(database::headers(&path, Which::All));
            found.extend(headers.unwrap_or_default());
        }
        if has_old_sessions(&root, &found, scope) {
            warn_of_old_layout(
                "OpenCode's old storage/ folder of JSON files",
                &root.join("storage"),
                "The release of OpenCode that wrote them can still open them.",
                warnings,
            );
        }
        found.retain(|header| scope.admits(header));
        found
    }

    fn describe(&self, env: &Env, header: Header) -> Result<Option<Header>> {
        if header.title.is_some() {
            return Ok(Some(header));
        }
        Ok(Some(self.open(env, header)?.header))
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        database::read(&header.path, Which::WithId(&header.id))
    }

    fn chosen_location(&self, env: &Env, _: &Project) -> Option<Location> {
        Some(Location {
            path: DATA.locate(env).join(env.var(DATABASE_VARIABLE)?),
            moved_by: Some(DATABASE_VARIABLE),
        })
    }

    fn first_records(&self, header: &Header) -> Option<String> {
        database::first_records(header).ok()
    }
}

/// Whether the old layout has a session in `scope` that no database has.
fn has_old_sessions(root: &Path, found: &[Header], scope: Scope) -> bool {
    let unheard = &mut Warnings::default();
    let converted: HashSet<&str> = found.iter().map(|header| header.id.as_str()).collect();
    let may_be_in_scope = |path: &Path| match files::read_json(path)["directory"].as_str() {
        Some(folder) => scope.admits_cwd(Some(folder)),
        None => true,
    };
    files::entries(&root.join("storage/session"), unheard)
        .iter()
        .flat_map(|project| files::with_ending(&project.path, ".json", unheard))
        .any(|path| !converted.contains(files::stem(&path).as_str()) && may_be_in_scope(&path))
}

/// Each release channel has a database of its own.
fn databases(env: &Env, root: &Path, warnings: &mut Warnings) -> Vec<PathBuf> {
    if let Some(chosen) = env.var(DATABASE_VARIABLE) {
        let path = root.join(chosen);
        return if path.exists() {
            vec![path]
        } else {
            Vec::new()
        };
    }
    let is_database = |name: &str| {
        name == "opencode.db" || (name.starts_with("opencode-") && name.ends_with(".db"))
    };
    let entries = files::entries(root, warnings).into_iter();
    entries
        .filter(|entry| is_database(&entry.name))
        .map(|entry| entry.path)
        .collect()
}
