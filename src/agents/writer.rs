//! What an agent needs in order to be imported into.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::atomic;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::inert::Inert;
use crate::jsonl::Source;
use crate::session::Header;
use crate::share::import::{Each, NewSession};
use crate::warning::Warnings;

pub trait Writer: Sync {
    /// Which of its formats the store is in, if it has several. A batch asks once.
    fn format(&self, _env: &Env, _warnings: &mut Warnings) -> i64 {
        0
    }

    /// The same for the same session, so that two imports at once cannot both succeed.
    fn path(&self, env: &Env, new: &NewSession) -> PathBuf;

    /// Where a half-written file does the client no harm.
    fn draft_folder(&self, _env: &Env, path: &Path) -> PathBuf {
        atomic::folder_of(path).to_owned()
    }

    /// Writes conversation and a title, and nothing that would configure the client.
    fn write(&self, env: &Env, new: &NewSession, path: &Path, each: Each, out: &mut dyn Write) -> Result<()>;

    /// Most APIs reject thinking that they have not signed.
    fn takes_thinking(&self) -> bool {
        false
    }

    /// The name that a session was given, as opposed to one taken from its words.
    fn recorded_title(&self, env: &Env, header: &Header) -> Result<Option<String>>;

    /// Renames a session within its own file, if that is where the name is kept.
    fn append_title(&self, _header: &Header, _title: &Inert) -> Result<()> {
        Ok(())
    }

    /// Puts the title where the client's list looks, if that is somewhere else.
    fn list_title(&self, _env: &Env, _header: &Header, _title: &Inert) -> Result<()> {
        Ok(())
    }
}

pub fn write_line(out: &mut dyn Write, path: &Path, record: &Value) -> Result<()> {
    let written =
        serde_json::to_writer(&mut *out, record).map_err(std::io::Error::from).and_then(|()| out.write_all(b"\n"));
    written.map_err(|cause| Error::writing(path, cause.kind()))
}

/// Adds a record to a file that a client may be adding to as well.
pub fn append_line(path: &Path, record: &Value) -> Result<()> {
    let last_byte =
        |source: Source| source.read(source.size().saturating_sub(1)..source.size(), |last| last.first().copied());
    let is_torn = Source::open(path).and_then(last_byte).is_ok_and(|last| last.is_some_and(|last| last != b'\n'));
    append(path, format!("{}{record}\n", if is_torn { "\n" } else { "" }).as_bytes())
}

/// One write, which the system keeps whole.
pub fn append(path: &Path, bytes: &[u8]) -> Result<()> {
    let file = OpenOptions::new().append(true).create(true).open(path);
    file.and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_data()))
        .map_err(|cause| Error::writing(path, cause))
}
