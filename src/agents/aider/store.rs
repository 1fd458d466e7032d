//! Where Aider keeps a project's sessions: in one file at the top of that project.

use std::path::{Path, PathBuf};

use super::format::{self, FILE_NAME, History};
use crate::agents::{Location, Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::io::{files, git};
use crate::model::{Header, Session};

const VARIABLE: &str = "AIDER_CHAT_HISTORY_FILE";

pub struct AiderStore;

impl Store for AiderStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let folders: Vec<&Path> = match scope {
            Scope::Project(project) => project.folders().map(Project::dir).collect(),
            // A handoff names its source by id alone, and is most likely read in that project.
            Scope::Id(_) => vec![git::checkout_of(&env.current_dir).unwrap_or(&env.current_dir)],
            Scope::All => Vec::new(),
        };
        let mut histories = Vec::new();
        for folder in folders {
            let cwd = folder.to_string_lossy().into_owned();
            histories.extend(file_in(folder, env).map(|file| (file, Some(cwd))));
        }
        // A file that several projects may share does not say where any session worked.
        if scope.project().is_none()
            && let Some(file) = chosen_file(env).filter(|it| it.is_absolute() && it.is_file())
            && histories.is_empty()
        {
            histories.push((file, None));
        }

        let mut found = Vec::new();
        for (file, cwd) in histories {
            if let Some(history) = warnings.skip_unreadable(History::read(&file, env)) {
                found.extend(history.headers(cwd));
            }
        }
        found.retain(|header| scope.admits_id(&header.id));
        found
    }

    /// Starting the client is enough to begin a session, so many have no request.
    fn describe(&self, _: &Env, header: Header) -> Result<Option<Header>> {
        Ok(Some(header).filter(|header| header.title.is_some()))
    }

    fn open(&self, env: &Env, header: Header) -> Result<Session> {
        format::read(&*History::read(&header.path, env)?, header)
    }

    fn chosen_location(&self, env: &Env, project: &Project) -> Option<Location> {
        let chosen = chosen_file(env);
        Some(Location {
            moved_by: chosen.is_some().then_some(VARIABLE),
            path: project.dir().join(chosen.unwrap_or(FILE_NAME.into())),
        })
    }

    fn has_own_folder(&self, env: &Env, project: &Project) -> bool {
        let mut folders = project.folders();
        folders.any(|folder| file_in(folder.dir(), env).is_some())
    }
}

fn chosen_file(env: &Env) -> Option<PathBuf> {
    Some(env.expand(env.var(VARIABLE)?))
}

/// Nothing if there is no such file, or if it is a link that leads out of the folder.
fn file_in(folder: &Path, env: &Env) -> Option<PathBuf> {
    let name = chosen_file(env).unwrap_or(FILE_NAME.into());
    if !folder.join(&name).is_file() {
        return None;
    }
    files::confined(folder, &name)
}
