//! The folder that a window of the desktop worked in.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde_json::Value;

use crate::agents::{Scope, editor};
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
            Some(file) => editor::folder_in_file(file, self.scope),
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
                .filter_map(|it| Some((it.name, editor::folder_noted_in(&it.path, self.scope)?)))
                .collect()
        })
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
