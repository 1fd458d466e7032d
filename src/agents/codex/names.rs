//! The names of threads. They are never in a rollout.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rusqlite::Connection;

use crate::base::warning::{Code, Warnings};
use crate::io::json::Members;
use crate::io::jsonl::JsonLines;
use crate::io::source::Source;
use crate::io::{files, sqlite};

pub const INDEX_FILE: &str = "session_index.jsonl";

type Names = HashMap<String, String>;

/// The names by their threads' ids. If `only` one is wanted, the others may be missing.
pub fn read(root: &Path, only: Option<&str>, warnings: &mut Warnings) -> Names {
    // The index has most of the names, and stands in when the database cannot be read.
    let mut names = read_index(root, warnings);
    if let Some(path) = newest_database(root, warnings)
        && let Err(error) = sqlite::read(&path, |database| add_names(database, only, &mut names))
    {
        let message = format!("Some of Codex's session names may be missing: {error}");
        warnings.add(Code::NamesUnavailable, message);
    }
    names
}

fn read_index(root: &Path, warnings: &mut Warnings) -> Names {
    let mut names = Names::default();
    let Ok(index) = Source::open(&root.join(INDEX_FILE)) else {
        return names;
    };
    let parse = |json: &str, _| {
        let line: Members = serde_json::from_str(json)?;
        Ok(line
            .get("id")
            .nonblank()
            .zip(line.get("thread_name").nonblank()))
    };
    let lines = JsonLines {
        record_keys: &["thread_name"],
    };
    warnings.skip_unreadable(lines.scan(&index, parse, |name| names.extend(name)));
    names
}

pub fn newest_database(root: &Path, warnings: &mut Warnings) -> Option<PathBuf> {
    let versions = files::entries(root, warnings)
        .into_iter()
        .filter_map(|entry| {
            let version = entry.name.strip_prefix("state_")?.strip_suffix(".sqlite")?;
            Some((version.parse::<u32>().ok()?, entry.path))
        });
    versions.max().map(|(_, path)| path)
}

fn add_names(database: &Connection, only: Option<&str>, names: &mut Names) -> rusqlite::Result<()> {
    let name = if sqlite::has_column(database, "threads", "name")? {
        "name"
    } else {
        "NULL"
    };
    // Older clients have no `name`. They keep the first prompt in `title` until it is renamed.
    let renamed = if sqlite::has_column(database, "threads", "first_user_message")? {
        format!("iif({name} IS NULL AND first_user_message NOT IN ('', title), title, NULL)")
    } else {
        "NULL".into()
    };
    let filter = if only.is_some() {
        "id = ?1"
    } else {
        "?1 IS NULL"
    };
    let mut query = database.prepare(&format!(
        "SELECT id, {name}, {renamed} FROM threads WHERE {filter}"
    ))?;
    let mut rows = query.query([only])?;
    while let Some(row) = rows.next()? {
        let id = sqlite::text(row, 0);
        if let Some(name) = sqlite::nonempty_text(row, 1) {
            names.insert(id, name);
        } else if let Some(title) = sqlite::nonempty_text(row, 2) {
            names.entry(id).or_insert(title);
        }
    }
    Ok(())
}
