//! Where OpenCode keeps its databases.

use std::path::{Path, PathBuf};

use super::DATA;
use super::database::{self, Which};
use crate::agents::store::warn_of_old_layout;
use crate::agents::{Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::model::{Header, Session};

pub struct OpenCodeStore;

impl Store for OpenCodeStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let root = DATA.locate(env);
        let mut found = Vec::new();
        for path in databases(env, &root, warnings) {
            let headers = warnings.skip_unreadable(database::headers(&path, Which::All));
            found.extend(headers.unwrap_or_default());
        }
        if found.is_empty() && root.join("storage/session").is_dir() {
            warn_of_old_layout(
                "OpenCode's old storage/ folder of JSON files",
                &root.join("storage"),
                "A current OpenCode converts it when it starts.",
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
}

/// Each release channel has a database of its own.
fn databases(env: &Env, root: &Path, warnings: &mut Warnings) -> Vec<PathBuf> {
    if let Some(chosen) = env.var("OPENCODE_DB") {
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
