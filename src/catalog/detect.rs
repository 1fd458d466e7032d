//! Telling a file's format from its content. Every command that is given a path comes here.

use std::path::Path;

use crate::agents::{AGENTS, Agent, bundle};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::io::source::Source;
use crate::model::Session;

/// Reads a file in whichever format it has, or as the agent's that the user `named`.
pub fn read_file(path: &Path, named: Option<&'static Agent>, env: &Env) -> Result<Session> {
    detect(path, named)?.read_file(env, path)
}

fn detect(path: &Path, named: Option<&'static Agent>) -> Result<&'static Agent> {
    // A bundle can hold any agent's session. It must also be asked first, because the records in
    // it would pass for a damaged transcript.
    if bundle::FORMAT
        .format
        .recognises(&Source::open_start(path)?)?
    {
        return Ok(&bundle::FORMAT);
    }
    if let Some(agent) = named {
        return Ok(agent);
    }
    let source = Source::open(path)?;
    if source.size() == 0 {
        return Err(Error::bad_file(path, "it is empty"));
    }
    for agent in AGENTS {
        if agent.format.recognises(&source)? {
            return Ok(agent);
        }
    }
    Err(Error::bad_file(
        path,
        "it is not a session bundle, and not a transcript in any known format",
    ))
}
