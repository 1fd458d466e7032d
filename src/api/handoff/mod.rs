//! Making the prompt that lets another agent carry on a session.

mod json;

use std::path::Path;

pub use json::HandoffJson;

use super::{Choice, Request, Result};
use crate::agents;
use crate::base::error::Error;
use crate::base::project::Project;
use crate::catalog;
use crate::handoff;
use crate::model::Session;
use crate::safety::{Reference, Trusted};

pub use crate::handoff::DEFAULT_MAX_BYTES;

pub struct Options<'a> {
    pub max_bytes: usize,
    /// The user's new instruction.
    pub note: Option<&'a str>,
    /// The user's own template.
    pub template: Option<&'a Path>,
    /// What the prompt's commands call this program.
    pub program: &'a str,
}

pub fn handoff(request: &Request, choice: Choice, options: &Options) -> Result<HandoffJson> {
    let catalog = request.catalog(choice.within_min);
    let session = request.open_in(&catalog, choice.reference)?;
    let reference = catalog::lasting_reference(&session.header, request.env, &request.gate);
    of_session(
        request,
        &session,
        Some(&catalog.project),
        &reference,
        options,
    )
}

/// The handoff of an invented session.
pub fn demo(request: &Request, options: &Options) -> Result<HandoffJson> {
    let session = agents::demo()?;
    let reference = Reference::new(&request.gate.name(&session.header.id));
    of_session(request, &session, None, &reference, options)
}

fn of_session(
    request: &Request,
    session: &Session,
    project: Option<&Project>,
    reference: &Reference,
    options: &Options,
) -> Result<HandoffJson> {
    // A model may have written the command, and a line break would let it write a label.
    if options
        .program
        .contains(['\n', '\r', '\u{2028}', '\u{2029}'])
    {
        return Err(Error::bad_input("--program must be one line").into());
    }
    #[expect(
        clippy::disallowed_methods,
        reason = "the caller says what it calls this program"
    )]
    let program = Trusted::vouched(options.program);
    let template = options.template.map(|path| request.env.expand(path));
    let options = handoff::Options {
        project,
        program: &program,
        reference,
        max_bytes: options.max_bytes,
        note: options.note,
        template: template.as_deref(),
    };
    Ok(handoff::make(session, &options, request.env, &request.gate)?.into())
}
