//! Where Cline keeps its sessions: `data/sessions/<id>/`.

use std::path::Path;

use super::SESSIONS;
use super::format::{self, COMPACTION, MESSAGES, Manifest};
use crate::agents::store::{glance_at_each, start_of_file, warn_of_old_layout};
use crate::agents::{Location, Root, Scope, Store, editor};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Header, Session};

/// Below VS Code's own folder.
const EXTENSIONS_TASKS: &str = "User/globalStorage/saoudrizwan.claude-dev/tasks";

pub struct ClineStore;

impl Store for ClineStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let store = moved_store(env).map_or_else(|| SESSIONS.locate(env), |moved| moved.path);
        warn_of_old_tasks(&store, env, warnings);
        let folders = files::entries(&store, warnings).into_iter();
        let paths = folders
            .filter(|folder| scope.admits_id(&folder.name))
            .map(|folder| folder.path.join(folder.name + MESSAGES));
        glance_at_each(paths.collect(), warnings, |path| {
            let mut header = Manifest::beside(path).header;
            // A session in which nothing was sent may have no file of messages.
            if !scope.admits(&header) || !path.exists() {
                return Ok(None);
            }
            header.updated_at = format::last_activity(&Source::open(path)?)?;
            Ok(Some(header))
        })
    }

    fn describe(&self, env: &Env, header: Header) -> Result<Option<Header>> {
        if header.title.is_some() {
            return Ok(Some(header));
        }
        Ok(Some(self.open(env, header)?.header))
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        format::read(&header.path)
    }

    fn chosen_location(&self, env: &Env, _: &Project) -> Option<Location> {
        moved_store(env)
    }

    fn is_all_in_file(&self, header: &Header) -> bool {
        !format::sibling(&header.path, COMPACTION).exists()
    }

    fn first_records(&self, header: &Header) -> Option<String> {
        start_of_file(header)
    }
}

fn moved_store(env: &Env) -> Option<Location> {
    let moved_by = |variable: &'static str| {
        Some(Location {
            path: env.expand(env.var(variable)?),
            moved_by: Some(variable),
        })
    };
    moved_by("CLINE_SESSION_DATA_DIR").or_else(|| {
        let mut data = moved_by("CLINE_DATA_DIR")?;
        data.path.push("sessions");
        Some(data)
    })
}

fn warn_of_old_tasks(store: &Path, env: &Env, warnings: &mut Warnings) {
    let editors = Root::locate_all(&editor::roots("Code"), env).into_iter();
    let folders = editors.map(|editor| editor.join(EXTENSIONS_TASKS));
    for folder in folders.chain([store.with_file_name("tasks")]) {
        let tasks = files::entries(&folder, &mut Warnings::default());
        let has_history = |task: &Path| task.join("api_conversation_history.json").exists();
        if tasks.iter().any(|task| has_history(&task.path)) {
            let remedy = "Only Cline itself can open them.";
            warn_of_old_layout("Cline's old layout of tasks", &folder, remedy, warnings);
        }
    }
}
