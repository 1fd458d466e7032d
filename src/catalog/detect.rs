//! Telling a file's format from its content. Every command that is given a path comes here.

use std::path::Path;

use serde::de::IgnoredAny;

use crate::agents::{AGENTS, Agent, bundle};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::io::source::Source;
use crate::model::Session;

/// How much of an unknown file is checked for being valid JSON.
const MAX_CHECKED_BYTES: u64 = 16 << 20;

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
    // No client keeps a session as an array, but the lines of one can pass for damaged records.
    let is_array = source.start_as_text(256)?.trim_start().starts_with('[');
    let mut agents = AGENTS.to_vec();
    if is_array {
        agents.sort_by_key(|agent| agent.store.is_some());
    }
    for agent in agents {
        if agent.format.recognises(&source)? {
            return Ok(agent);
        }
    }
    Err(unknown_format(&source)?)
}

/// The error for a file that no format knows. One that is meant as JSON gets a closer reason.
fn unknown_format(source: &Source) -> Result<Error> {
    let refuse = |cause: &str| Error::bad_file(source.path(), cause);
    let start = source.start_as_text(MAX_CHECKED_BYTES)?;
    let mut signs = start.chars().filter(|c| !c.is_whitespace());
    let opens_as_json = matches!(
        (signs.next(), signs.next()),
        (Some('{'), _) | (Some('['), Some('{' | '[' | ']' | '"' | '0'..='9'))
    );
    if !opens_as_json {
        return Ok(refuse(
            "it is not a session bundle, and not a transcript in any known format",
        ));
    }
    let mut values = serde_json::Deserializer::from_str(&start).into_iter::<IgnoredAny>();
    Ok(match values.find_map(|value| value.err()) {
        Some(cause) if !cause.is_eof() => refuse(&format!(
            "it starts as JSON, but is damaged at line {}, column {}",
            cause.line(),
            cause.column()
        )),
        Some(_) if source.size() <= MAX_CHECKED_BYTES => {
            refuse("it starts as JSON, but is truncated")
        }
        _ => refuse(
            "it is JSON, but not a session bundle, not a list of chat messages, and not a \
             transcript in any known format",
        )
        .with_hint(r#"A list looks like [{"role": "user", "content": "..."}]."#),
    })
}
