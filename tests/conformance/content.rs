//! Reading and changing the strings in a file, whichever agent wrote it.
//!
//! A file is a SQLite database or text, which may be compressed. Text is JSON, JSON Lines or plain.
//! A string can hold more JSON, as it is or in hexadecimal.

use std::fs;
use std::io::Read;
use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::Value as Cell;
use serde_json::Value;

/// Gives the new form of a string.
pub type Change<'a> = &'a mut dyn FnMut(&str) -> String;

pub fn is_database(bytes: &[u8]) -> bool {
    bytes.starts_with(b"SQLite format 3\0")
}

fn is_compressed(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x28, 0xB5, 0x2F, 0xFD])
}

/// A file's text, as far as it can be unpacked.
pub fn unpack(bytes: &[u8]) -> Vec<u8> {
    if !is_compressed(bytes) {
        return bytes.to_vec();
    }
    let mut text = Vec::new();
    // A file that was cut gives an error after the text that is whole.
    let _ = zstd::Decoder::new(bytes).unwrap().read_to_end(&mut text);
    text
}

/// `text` in the form that `original` is in. Each line is compressed alone, as in a log that grows.
pub fn pack_like(original: &[u8], text: &[u8]) -> Vec<u8> {
    if !is_compressed(original) {
        return text.to_vec();
    }
    let lines = text.split_inclusive(|byte| *byte == b'\n');
    lines
        .flat_map(|line| zstd::encode_all(line, 1).unwrap())
        .collect()
}

/// Every string in a file, a line each, with no escapes.
pub fn strings_in(file: &Path) -> String {
    let mut strings = String::new();
    change_strings(file, &mut |string| {
        strings.push_str(string);
        strings.push('\n');
        string.to_owned()
    });
    strings
}

/// Changes each string in a file, and keeps the file well formed.
pub fn change_strings(file: &Path, change: Change) {
    let bytes = fs::read(file).unwrap();
    if is_database(&bytes) {
        return change_database(file, change);
    }
    let Ok(text) = String::from_utf8(unpack(&bytes)) else {
        return;
    };
    let is_json_lines = text.lines().next().and_then(parse).is_some();
    let changed = if is_json_lines {
        let lines = text.split_inclusive('\n');
        lines.map(|line| change_text(line, change)).collect()
    } else {
        change_text(&text, change)
    };
    if changed != text {
        fs::write(file, pack_like(&bytes, changed.as_bytes())).unwrap();
    }
}

/// A JSON object or array.
fn parse(text: &str) -> Option<Value> {
    let value: Value = serde_json::from_str(text).ok()?;
    if value.is_object() || value.is_array() {
        Some(value)
    } else {
        None
    }
}

fn change_text(text: &str, change: Change) -> String {
    if let Some(original) = parse(text) {
        let mut value = original.clone();
        change_value(&mut value, change);
        if value == original {
            return text.to_owned();
        }
        let line_end = &text[text.trim_end().len()..];
        return format!("{value}{line_end}");
    }
    if let Ok(bytes) = hex::decode(text)
        && let Ok(json) = String::from_utf8(bytes)
        && parse(&json).is_some()
    {
        return hex::encode(change_text(&json, change));
    }
    change(text)
}

fn change_value(value: &mut Value, change: Change) {
    match value {
        Value::String(text) => *text = change_text(text, change),
        Value::Array(items) => {
            for item in items {
                change_value(item, change);
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                change_value(member, change);
            }
        }
        _ => {}
    }
}

fn change_database(file: &Path, change: Change) {
    let database = Connection::open(file).unwrap();
    let start = "PRAGMA foreign_keys = OFF; PRAGMA synchronous = OFF; BEGIN";
    database.execute_batch(start).unwrap();
    let columns = "SELECT tables.name, columns.name
        FROM pragma_table_list AS tables, pragma_table_info(tables.name) AS columns
        WHERE tables.type = 'table' AND tables.name NOT LIKE 'sqlite_%'";
    let mut columns = database.prepare(columns).unwrap();
    let columns = columns.query_map([], |row| Ok((row.get(0)?, row.get(1)?)));
    let columns: Vec<(String, String)> = columns.unwrap().map(Result::unwrap).collect();
    for (table, column) in columns {
        change_column(&database, &table, &column, change);
    }
    database.execute_batch("COMMIT").unwrap();
}

fn change_column(database: &Connection, table: &str, column: &str, change: Change) {
    let select = format!("SELECT DISTINCT `{column}` FROM `{table}`");
    let update = format!("UPDATE `{table}` SET `{column}` = ?1 WHERE `{column}` = ?2");
    let mut select = database.prepare(&select).unwrap();
    let cells = select.query_map([], |row| row.get(0)).unwrap();
    let cells: Vec<Cell> = cells.map(Result::unwrap).collect();
    for cell in cells {
        let changed = match &cell {
            Cell::Text(text) => Cell::Text(change_text(text, change)),
            Cell::Blob(bytes) => match str::from_utf8(bytes) {
                Ok(text) => Cell::Blob(change_text(text, change).into()),
                Err(_) => continue,
            },
            _ => continue,
        };
        if changed != cell {
            database.execute(&update, [&changed, &cell]).unwrap();
        }
    }
}
