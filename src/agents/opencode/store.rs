//! Where OpenCode and its forks keep their databases.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::Variant;
use super::database::{self, Which};
use crate::agents::store::warn_of_old_layout;
use crate::agents::{Location, Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::model::{Header, Session};

impl Store for Variant {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let root = self.data.locate(env);
        let mut found = Vec::new();
        for path in databases(self, env, &root, warnings) {
            let headers = warnings.skip_unreadable(database::headers(&path, Which::All));
            found.extend(headers.unwrap_or_default());
        }
        if has_old_sessions(&root, &found, scope) {
            let label = self.agent.label;
            warn_of_old_layout(
                &format!("{label}'s old storage/ folder of JSON files"),
                &root.join("storage"),
                &format!("The release of {label} that wrote them can still open them."),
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
        database::read(self, &header.path, Which::WithId(&header.id))
    }

    fn chosen_location(&self, env: &Env, _: &Project) -> Option<Location> {
        Some(Location {
            path: self.data.locate(env).join(env.var(self.database_variable)?),
            moved_by: Some(self.database_variable),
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
fn databases(variant: &Variant, env: &Env, root: &Path, warnings: &mut Warnings) -> Vec<PathBuf> {
    if let Some(chosen) = env.var(variant.database_variable) {
        let path = root.join(chosen);
        return if path.exists() {
            vec![path]
        } else {
            Vec::new()
        };
    }
    let is_database = |name: &str| {
        let rest = name.strip_prefix(variant.agent.name).unwrap_or_default();
        rest == ".db" || (rest.starts_with('-') && rest.ends_with(".db"))
    };
    let entries = files::entries(root, warnings).into_iter();
    entries
        .filter(|entry| is_database(&entry.name))
        .map(|entry| entry.path)
        .collect()
}
