//! The folder that a window of the desktop worked in.
//!
//! A window shows a workspace: one folder, or a `.code-workspace` file that lists some.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde_json::Value;

use crate::agents::Scope;
use crate::base::paths;
use crate::base::warning::Warnings;
use crate::io::json::Json;
use crate::io::{files, sqlite};

pub struct Workspaces<'a> {
    /// It has a folder for each workspace, which is named by the workspace's id.
    storage: PathBuf,
    scope: Scope<'a>,
    folders_by_id: OnceCell<HashMap<String, String>>,
    ids_by_chat: OnceCell<HashMap<String, String>>,
}

impl<'a> Workspaces<'a> {
    pub fn beside(global_database: &Path, scope: Scope<'a>) -> Self {
        Self {
            storage: files::folder_of(global_database).with_file_name("workspaceStorage"),
            scope,
            folders_by_id: OnceCell::new(),
            ids_by_chat: OnceCell::new(),
        }
    }

    /// The folder for a chat's `workspaceIdentifier`, where that does not name one itself.
    pub fn folder_of(&self, identifier: &Value) -> Option<String> {
        let file = &identifier["configPath"];
        match file["fsPath"].as_str().or(file["path"].as_str()) {
            Some(file) => self.folder_in_file(file),
            None => self
                .folders_by_id()
                .get(identifier["id"].as_str()?)
                .cloned(),
        }
    }

    /// Older releases list a workspace's chats in a database of its own.
    pub fn folder_of_chat(&self, chat_id: &str) -> Option<String> {
        let ids = self.ids_by_chat.get_or_init(|| {
            let mut ids = HashMap::default();
            for id in self.folders_by_id().keys() {
                for chat in chats_in(&self.storage.join(id).join("state.vscdb")) {
                    ids.insert(chat, id.clone());
                }
            }
            ids
        });
        self.folders_by_id().get(ids.get(chat_id)?).cloned()
    }

    fn folders_by_id(&self) -> &HashMap<String, String> {
        self.folders_by_id.get_or_init(|| {
            let workspaces = files::entries(&self.storage, &mut Warnings::default()).into_iter();
            workspaces
                .filter_map(|it| Some((it.name, self.folder_noted_in(&it.path)?)))
                .collect()
        })
    }

    fn folder_noted_in(&self, workspace: &Path) -> Option<String> {
        let note = files::read_json(&workspace.join("workspace.json"));
        match note["folder"].as_str() {
            Some(folder) => Some(path_of(folder)),
            None => self.folder_in_file(&path_of(note["workspace"].as_str()?)),
        }
    }

    /// A workspace of several folders belongs to each, so only a project can pick one.
    fn folder_in_file(&self, file: &str) -> Option<String> {
        let mut folders = folders_listed_in(&paths::normalize(file));
        if folders.len() == 1 {
            return folders.pop();
        }
        let project = self.scope.project()?;
        folders.into_iter().find(|folder| project.holds(folder))
    }
}

/// If the file cannot be read, the folder that it lay in is the best guess.
fn folders_listed_in(file: &str) -> Vec<String> {
    let own_folder = paths::resolve(Some(file), "..");
    let mut text = String::new();
    if !paths::is_on_network(file) {
        text = files::read_text(Path::new(file)).unwrap_or_default();
    }
    if json_strip_comments::strip(&mut text).is_err() {
        text.clear();
    }
    let mut folders = Vec::new();
    for folder in Json::of(&text).get("folders").items() {
        if let Some(path) = folder.get("path").nonblank() {
            folders.push(paths::resolve(Some(&own_folder), &path));
        } else if let Some(address) = folder.get("uri").nonblank() {
            folders.push(path_of(&address));
        }
    }
    if folders.is_empty() {
        folders.push(own_folder);
    }
    folders
}

/// The path in an address, which may be that of a window on WSL or over SSH.
fn path_of(address: &str) -> String {
    let remote = address.strip_prefix("vscode-remote://");
    match remote.and_then(|rest| rest.split_once('/')) {
        Some((_machine, path)) => paths::from_file_url(&format!("file:///{path}")),
        None => paths::from_file_url(address),
    }
}

fn chats_in(database: &Path) -> Vec<String> {
    const QUERY: &str = "SELECT value FROM ItemTable WHERE key = 'composer.composerData'";
    let list = sqlite::read(database, |database| {
        database.query_row(QUERY, [], |row| Ok(sqlite::text(row, 0)))
    });
    let list = list.unwrap_or_default();
    let all = Json::of(&list).get("allComposers").items().into_iter();
    // Once the list has moved to the global database, only the open chats are left here.
    let open = Json::of(&list).get("selectedComposerIds").items();
    let ids = all.map(|chat| chat.get("composerId")).chain(open);
    ids.filter_map(|id| id.nonblank()).collect()
}
