//! Where VS Code keeps its chats: `User/workspaceStorage/<workspace>/chatSessions/`.

use std::path::{Path, PathBuf};

use super::AGENT;
use super::format::{self, Chat};
use crate::agents::store::{glance_at_each, start_of_file};
use crate::agents::{Location, Root, Scope, Store, editor};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::model::{Header, HistoryBuilder, Session};

const WITHOUT_FOLDER: &str = "User/globalStorage/emptyWindowChatSessions";

pub struct VsCodeStore;

impl Store for VsCodeStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let mut roots = Root::locate_all(AGENT.roots, env);
        roots.extend(portable(env).map(|location| location.path));
        let mut found = Vec::new();
        for root in roots.into_iter().filter(|root| root.exists()) {
            for workspace in files::entries(&root.join("User/workspaceStorage"), warnings) {
                let chats = workspace.path.join("chatSessions");
                if chats.exists() {
                    let cwd = editor::folder_noted_in(&workspace.path, scope);
                    found.extend(find_in(&chats, cwd, scope, warnings));
                }
            }
            found.extend(find_in(&root.join(WITHOUT_FOLDER), None, scope, warnings));
        }
        found
    }

    fn describe(&self, _: &Env, header: Header) -> Result<Option<Header>> {
        let chat = Chat::read(&header.path, &mut HistoryBuilder::default())?;
        // Opening the chat view is enough to leave a file.
        if chat.requests.is_empty() {
            return Ok(None);
        }
        let title = chat.title();
        Ok(Some(Header { title, ..header }))
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        format::read(header)
    }

    fn chosen_location(&self, env: &Env, _: &Project) -> Option<Location> {
        portable(env)
    }

    fn first_records(&self, header: &Header) -> Option<String> {
        start_of_file(header)
    }
}

fn portable(env: &Env) -> Option<Location> {
    const VARIABLE: &str = "VSCODE_PORTABLE";
    Some(Location {
        path: env.expand(env.var(VARIABLE)?).join("user-data"),
        moved_by: Some(VARIABLE),
    })
}

fn find_in(
    chats: &Path,
    cwd: Option<String>,
    scope: Scope,
    warnings: &mut Warnings,
) -> Vec<Header> {
    if !scope.admits_cwd(cwd.as_deref()) {
        return Vec::new();
    }
    // A session that went on as a log may have left its document behind.
    let is_current = |path: &PathBuf| {
        files::has_extension(path, "jsonl")
            || (files::has_extension(path, "json") && !path.with_extension("jsonl").exists())
    };
    let entries = files::entries(chats, warnings).into_iter();
    let wanted = entries.filter(|file| scope.admits_id(&files::stem(&file.path)));
    let paths = wanted.map(|file| file.path).filter(is_current).collect();
    glance_at_each(paths, warnings, |path| {
        format::header(path, cwd.clone()).map(Some)
    })
}
