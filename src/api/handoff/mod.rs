//! Making the prompt that lets another agent carry on a session.

mod json;

use std::path::Path;

pub use json::HandoffJson;

use super::page::has_line_break;
use super::{Choice, Request, Result};
use crate::agents;
use crate::catalog;
use crate::facts::Live;
use crate::handoff::{self, Argument, Delivery, Part};
use crate::model::Session;
use crate::safety::{Reference, Trusted};

pub use crate::handoff::{Access, DEFAULT_MAX_BYTES, PartStart};

pub struct Options<'a> {
    pub max_bytes: usize,
    /// The user's new instruction.
    pub note: Option<&'a str>,
    /// The user's own template.
    pub template: Option<&'a Path>,
    pub access: Access,
    pub audience: Audience,
    /// Whether the calling session will read it, and so need not be told what it knows.
    pub may_catch_up: bool,
}

/// Who reads the prompt, and how it gets there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// An agent that is given all of it.
    Agent,
    /// The agent that runs this command, if one does. It gets the part that starts here.
    Caller { from: PartStart },
    /// A chat with no shell.
    Chat,
}

pub fn handoff(request: &Request, choice: Choice, options: &Options) -> Result<HandoffJson> {
    let catalog = request.catalog(choice.within_min);
    let session = request.open_in(&catalog, choice.reference)?;
    let reference = catalog::lasting_reference(&session.header, request.env, &request.gate);
    let reader = if options.may_catch_up {
        catalog.calling_session()
    } else {
        None
    };
    let live = Live::around(&session, &catalog.workplace, reader, request.env);
    of_session(request, &session, Some(&live), &reference, options)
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
    live: Option<&Live>,
    reference: &Reference,
    options: &Options,
) -> Result<HandoffJson> {
    let template = options.template.map(|path| request.env.expand(path));
    let repeated = repeated_options(request, options);
    let limit = agents::callers_output_limit(request.env);
    let delivery = match options.audience {
        Audience::Caller { from } if limit.is_some() || !from.is_first() => Delivery::Part(Part {
            max_bytes: limit.unwrap_or(usize::MAX),
            from,
            options: &repeated,
        }),
        Audience::Chat => Delivery::Standalone,
        _ => Delivery::Whole,
    };
    let options = handoff::Options {
        delivery,
        live,
        access: &options.access,
        reference,
        max_bytes: options.max_bytes,
        note: options.note,
        template: template.as_deref(),
    };
    Ok(handoff::make(session, &options, request.env, &request.gate)?.into())
}

/// The options that the command for the next part needs to make the same prompt.
#[expect(
    clippy::disallowed_methods,
    reason = "they are the caller's own options"
)]
fn repeated_options(request: &Request, options: &Options) -> Vec<Argument> {
    let mut arguments = Vec::new();
    if options.max_bytes != DEFAULT_MAX_BYTES {
        arguments.push(Argument::Number("max-bytes", options.max_bytes));
    }
    for (name, path) in [
        ("cwd", request.settings.cwd.as_deref()),
        ("template", options.template),
    ] {
        if let Some(path) = path.map(Path::to_string_lossy)
            && !has_line_break(&path)
        {
            arguments.push(Argument::Text(name, Trusted::vouched(&path)));
        }
    }
    if !options.may_catch_up {
        arguments.push(Argument::Flag("no-catch-up"));
    }
    if request.settings.leaves_secrets_in {
        arguments.push(Argument::Flag("no-sanitize"));
    }
    arguments
}
