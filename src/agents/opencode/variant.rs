//! What sets one client with OpenCode's database apart from another.

use std::path::Path;

use rusqlite::Connection;

use super::Job;
use crate::agents::{Agent, Root};
use crate::io::json::Json;
use crate::model::{Call, Turn};

/// OpenCode, or a fork of it. It serves as that agent's format and as its store.
#[derive(Clone, Copy)]
pub struct Variant {
    /// Its name is also that of its database.
    pub agent: &'static Agent,
    /// The folder of its databases.
    pub data: Root,
    /// Names a database that takes the place of the usual ones.
    pub database_variable: &'static str,
    /// Whether it wrote this database, which has OpenCode's tables.
    pub owns: fn(&Connection, &Path) -> rusqlite::Result<bool>,
    /// The tools by which the model ends its turn, with no reply after their result.
    pub closing_tools: &'static [&'static str],
    /// Whether an edit's diff keeps the indentation that all of its lines share.
    pub has_exact_diffs: bool,
    /// What the result of one of its own tools says of commands in the background.
    pub jobs_in: fn(&Call, result: &str, metadata: Json) -> Vec<Job>,
    /// The turns of a prompt that the client worded, and did not flag as synthetic.
    pub clients_prompt: fn(&str) -> Option<Vec<Turn>>,
}
