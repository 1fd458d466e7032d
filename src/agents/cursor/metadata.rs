//! The objects in which Cursor describes a chat. Each of its stores spells them differently.

use serde_json::Value;

use crate::base::time::Time;
use crate::model::Header;

const FOLDER_POINTERS: &[&str] = &[
    "/cwd",
    "/workspacePath",
    "/workspaceIdentifier/uri/fsPath",
    "/workspaceIdentifier/uri/path",
];

/// Fills in what `header` lacks.
pub fn fill_in(header: &mut Header, metadata: &Value) {
    let first_text = |pointers: &[&str]| {
        let mut texts = pointers
            .iter()
            .filter_map(|pointer| metadata.pointer(pointer)?.as_str());
        texts.find(|text| !text.is_empty()).map(str::to_owned)
    };
    if header.title.is_none() {
        // A chat has this name until it is given a real one.
        header.title = first_text(&["/title", "/name"]).filter(|title| title != "New Agent");
    }
    if header.cwd.is_none() {
        header.cwd = first_text(FOLDER_POINTERS);
    }
    if header.repo_root.is_none() {
        header.repo_root = first_text(&["/sourceRepoRootPath"]);
    }
    if header.updated_at.is_none() {
        let millis = metadata["updatedAtMs"]
            .as_i64()
            .or(metadata["lastUpdatedAt"].as_i64());
        header.updated_at = millis.and_then(Time::from_millis);
    }
}
