//! Where Goose keeps its database.

use std::path::PathBuf;

use super::ROOTS;
use super::database::{self, Which};
use crate::agents::store::warn_of_old_layout;
use crate::agents::{Location, Root, Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::model::{Header, Session};

const ROOT_VARIABLE: &str = "GOOSE_PATH_ROOT";

pub struct GooseStore;

impl Store for GooseStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let folders =
            chosen_folder(env).map_or_else(|| Root::locate_all(ROOTS, env), |it| vec![it]);
        let mut found = Vec::new();
        for folder in folders {
            let path = folder.join("sessions.db");
            if path.exists() {
                let headers = warnings.skip_unreadable(database::headers(&path, Which::All));
                found.extend(headers.unwrap_or_default());
            } else if !files::with_ending(&folder, ".jsonl", warnings).is_empty() {
                let remedy = "A newer Goose moves them into its database when it starts.";
                warn_of_old_layout("Goose's old JSON Lines files", &folder, remedy, warnings);
            }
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
            path: chosen_folder(env)?,
            moved_by: Some(ROOT_VARIABLE),
        })
    }

    fn first_records(&self, header: &Header) -> Option<String> {
        database::first_records(header).ok()
    }
}

fn chosen_folder(env: &Env) -> Option<PathBuf> {
    Some(env.expand(env.var(ROOT_VARIABLE)?).join("data/sessions"))
}
