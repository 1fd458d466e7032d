//! The files in a session's folder. They name one another, and no name may lead out of it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::warning::Warnings;
use crate::io::source::Source;
use crate::io::{files, jsonl};

/// The file that names the newest snapshot. It stands for the session in a list.
pub const POINTER: &str = "CURRENT";

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
}

/// One snapshot of the session.
pub struct Generation {
    name: String,
    pub manifest: Value,
}

impl Folder {
    pub fn around(file: &Path) -> Self {
        Self {
            path: files::folder_of(file).to_owned(),
        }
    }

    /// The session with this id, if `store` has it.
    pub fn among(store: &Path, id: &str) -> Option<Self> {
        let pointer = files::confined(store, &Path::new(id).join(POINTER))?;
        Some(Self::around(&pointer))
    }

    /// Another session of the same store.
    pub fn sibling(&self, id: &str) -> Option<Self> {
        Self::among(&self.path.join(".."), id)
    }

    pub fn id(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// What a list needs. A subagent has none of it.
    pub fn meta(&self) -> Value {
        files::read_json(&self.path.join("meta.json"))
    }

    pub fn pointer(&self) -> Value {
        files::read_json(&self.path.join(POINTER))
    }

    pub fn open(&self, name: &str) -> Option<Source> {
        Source::open(&files::confined(&self.path, Path::new(name))?).ok()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        let source = self.open(name)?;
        let text = source.read_start(source.size(), |bytes| {
            let text = jsonl::decode(bytes);
            text.trim_start_matches('\u{FEFF}').to_owned()
        });
        text.ok()
    }

    /// The snapshot that the pointer names or, if that cannot be read, the newest one that can.
    pub fn generation(&self) -> Option<Generation> {
        let read = |name: &str| {
            let manifest = self.text(&format!("generations/{name}/manifest.json"))?;
            Some(Generation {
                name: name.to_owned(),
                manifest: serde_json::from_str(&manifest).ok()?,
            })
        };
        let current = self.pointer()["generation"].as_str().and_then(read);
        current.or_else(|| self.newest_first("generations").find_map(|it| read(&it)))
    }

    /// The name of the journal that is being written, as far as names alone tell.
    pub fn newest_journal(&self) -> Option<String> {
        let name = self.newest_first("journal").next()?;
        Some(format!("journal/{name}"))
    }

    /// Snapshots and journals are named by numbers of one length.
    fn newest_first(&self, below: &str) -> impl Iterator<Item = String> {
        let mut entries = files::entries(&self.path.join(below), &mut Warnings::default());
        entries.retain(|entry| entry.name.starts_with(|c: char| c.is_ascii_digit()));
        entries.sort();
        entries.into_iter().rev().map(|entry| entry.name)
    }
}

impl Generation {
    /// The name of one of its own files, within the session's folder.
    pub fn file(&self, name: &str) -> String {
        format!("generations/{}/{name}", self.name)
    }

    /// The names of the files that hold a document's long list, in order.
    pub fn chunks(&self, document: &str) -> Vec<String> {
        let hashes = self.manifest[document]["chunks"].as_array();
        let hashes = hashes.into_iter().flatten().filter_map(Value::as_str);
        hashes.map(|hash| format!("chunks/{hash}.json")).collect()
    }
}
