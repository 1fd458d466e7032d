//! What VS Code and its forks have in common: where they keep their data, and which folder a
//! window worked in.
//!
//! A window shows a workspace: one folder, or a `.code-workspace` file that lists some.

use std::path::Path;

use super::{Root, Scope};
use crate::base::paths;
use crate::io::files;
use crate::io::json::Json;

/// Where the editor called `name` keeps its data on Linux, macOS and Windows.
pub const fn roots(name: &'static str) -> [Root; 3] {
    [
        Root {
            variable: Some("XDG_CONFIG_HOME"),
            default: ".config",
            below: name,
        },
        Root {
            variable: None,
            default: "Library/Application Support",
            below: name,
        },
        Root {
            variable: Some("APPDATA"),
            default: "AppData/Roaming",
            below: name,
        },
    ]
}

/// The folder for an entry of `workspaceStorage`.
pub fn folder_noted_in(workspace: &Path, scope: Scope) -> Option<String> {
    let note = files::read_json(&workspace.join("workspace.json"));
    match note["folder"].as_str() {
        Some(folder) => Some(path_of(folder)),
        None => folder_in_file(&path_of(note["workspace"].as_str()?), scope),
    }
}

/// A workspace of several folders belongs to each, so only a project can pick one.
pub fn folder_in_file(file: &str, scope: Scope) -> Option<String> {
    let mut folders = folders_listed_in(&paths::normalize(file));
    if folders.len() == 1 {
        return folders.pop();
    }
    let project = scope.project()?;
    folders.into_iter().find(|folder| project.holds(folder))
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
pub fn path_of(address: &str) -> String {
    let remote = address.strip_prefix("vscode-remote://");
    match remote.and_then(|rest| rest.split_once('/')) {
        Some((_machine, path)) => paths::from_file_url(&format!("file:///{path}")),
        None => paths::from_file_url(address),
    }
}
