//! Telling which of Cursor's three formats a file is in.

use std::path::Path;

use super::{cli, desktop, transcript};
use crate::agents::Format;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::Code;
use crate::io::source::Source;
use crate::io::sqlite;
use crate::model::Session;

pub struct CursorFormat;

impl Format for CursorFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(Database::of(source)?.is_some() || transcript::recognises(source)?)
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        let session = match Database::of(&Source::open(path)?)? {
            Some(Database::Desktop) => desktop::read_newest(path)?,
            Some(Database::Cli) => cli::read(path, None)?,
            None if path.ends_with(cli::META_FILE) => cli::read(path, None)?,
            None => transcript::read_file(path)?,
        };
        Ok(warned_if_empty(session))
    }
}

enum Database {
    Cli,
    Desktop,
}

impl Database {
    fn of(source: &Source) -> Result<Option<Self>> {
        if !sqlite::is_database(source)? {
            return Ok(None);
        }
        sqlite::read(source.path(), |database| {
            if sqlite::has_column(database, "blobs", "data")? {
                Ok(Some(Self::Cli))
            } else if sqlite::has_column(database, "cursorDiskKV", "key")? {
                Ok(Some(Self::Desktop))
            } else {
                Ok(None)
            }
        })
    }
}

pub fn warned_if_empty(mut session: Session) -> Session {
    if session.history.turns.is_empty() {
        session.warnings.add(
            Code::TranscriptContentUnavailable,
            "No message of this session could be read, and none was made up.",
        );
    }
    session
}
