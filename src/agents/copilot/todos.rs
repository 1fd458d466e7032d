//! The todo list, which is a table in the database beside a log.

use std::path::Path;

use crate::base::warning::{Code, Warnings};
use crate::io::{files, sqlite};
use crate::model::{Todo, TodoStatus};

pub fn beside(log: &Path, warnings: &mut Warnings) -> Vec<Todo> {
    // The client makes the database when the model first uses it.
    let Some(path) = files::confined(files::folder_of(log), Path::new("session.db")) else {
        return Vec::new();
    };
    sqlite::read(&path, all_in).unwrap_or_else(|error| {
        let message = format!("The todos are missing: {}", error.message);
        warnings.add(Code::TranscriptContentUnavailable, message);
        Vec::new()
    })
}

fn all_in(database: &rusqlite::Connection) -> rusqlite::Result<Vec<Todo>> {
    let mut todos = Vec::new();
    if !sqlite::has_column(database, "todos", "title")? {
        return Ok(todos);
    }
    let mut query = database.prepare("SELECT title, status FROM todos ORDER BY rowid")?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        if let Some(status) = TodoStatus::parse(&sqlite::text(row, 1)) {
            let text = sqlite::text(row, 0);
            todos.push(Todo { text, status });
        }
    }
    Ok(todos)
}
