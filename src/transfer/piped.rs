//! A bundle or a transcript that comes through a pipe.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tempfile::TempDir;

use crate::agents::{Agent, bundle};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::warning::Warnings;
use crate::catalog;
use crate::model::Session;

/// What messages call it.
const NAME: &str = "the standard input";

/// Formats read at any offset, so the input waits in a private folder. A session loads its turns
/// later, so the folder must be kept for as long as the session is.
pub fn read_piped(
    input: &mut dyn Read,
    source: Option<&'static Agent>,
    env: &Env,
) -> Result<(Session, TempDir)> {
    let name = Path::new(NAME);
    let failed = |cause: io::Error| Error::writing(Path::new("a copy of the input"), cause.kind());
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("reader-").tempdir().map_err(failed)?;
    let path = folder.path().join("input");
    let mut file = File::create(&path).map_err(failed)?;
    let size = io::copy(&mut input.take(bundle::MAX_BYTES + 1), &mut file).map_err(failed)?;
    if size > bundle::MAX_BYTES {
        return Err(Error::bad_file(name, bundle::TOO_LARGE));
    }

    let renamed = |message: &str| message.replace(&*path.to_string_lossy(), NAME);
    let mut session = catalog::read_file(&path, source, env).map_err(|error| Error {
        message: renamed(&error.message),
        ..error
    })?;
    let mut warnings = Warnings::default();
    for (code, message) in session.warnings.iter() {
        warnings.add(code, renamed(message));
    }
    session.warnings = warnings;
    session.header.path = name.to_owned();
    Ok((session, folder))
}
