//! Making the prompt that lets another agent carry on a session.

mod json;

use std::path::Path;

pub use json::HandoffJson;

use super::page::{has_line_break, program_name};
use super::{Choice, Request, Result};
use crate::agents;
use crate::catalog;
use crate::facts::Live;
use crate::handoff::{self, Delivery, Part};
use crate::model::Session;
use crate::safety::{Reference, Trusted};

pub use crate::handoff::{DEFAULT_MAX_BYTES, PartStart};

pub struct Options<'a> {
    pub max_bytes: usize,
    /// The user's new instruction.
    pub note: Option<&'a str>,
    /// The user's own template.
    pub template: Option<&'a Path>,
    /// What the prompt's commands call this program.
    pub program: &'a str,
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
    let program = program_name(options.program)?;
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
        program: &program,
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
fn repeated_options(request: &Request, options: &Options) -> Trusted {
    let path = |path: &Path| path.to_string_lossy().into_owned();
    let mut words = Vec::new();
    if options.max_bytes != DEFAULT_MAX_BYTES {
        words.push(format!("--max-bytes={}", options.max_bytes));
    }
    if let Some(cwd) = &request.settings.cwd {
        words.push(format!("--cwd={}", path(cwd)));
    }
    if let Some(template) = options.template {
        words.push(format!("--template={}", path(template)));
    }
    if !options.may_catch_up {
        words.push("--no-catch-up".into());
    }
    if request.settings.leaves_secrets_in {
        words.push("--no-sanitize".into());
    }
    if options.program != "reader" {
        words.push(format!("--program={}", options.program));
    }
    words.retain(|word| !has_line_break(word));
    let spaced = |word: &String| Trusted::fill(" {}", &[&Trusted::vouched(word).for_shell()]);
    Trusted::join(words.iter().map(spaced), "")
}
