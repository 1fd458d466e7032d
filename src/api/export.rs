//! Writing a session to a file that can be shared.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::changes::Sent;
use super::{Choice, Request, Result};
use crate::agents::{self, Caller};
use crate::base::env::Env;
use crate::base::error::{self, Error};
use crate::catalog::Catalog;
use crate::facts::Live;
use crate::model::Session;
use crate::safety::{Inert, InertWarning, printable};
use crate::transfer::{Contents, Export, changes, sandbox};

const DEFAULT_FOLDER: &str = "session-shares";

pub struct Options<'a> {
    /// Without one, it is the calling session, or else the latest.
    pub reference: Option<&'a str>,
    pub destination: Destination<'a>,
    pub with_thinking: bool,
    pub with_changes: bool,
    /// A few words for whoever imports it.
    pub note: Option<&'a str>,
}

pub enum Destination<'a> {
    /// The usual folder, below the home folder.
    Default,
    /// A new file, or a folder to put one in.
    Path(&'a Path),
    Stream(&'a mut dyn Write),
}

printable! {
    pub struct Exported {
        pub tool: &'static str,
        pub session_id: Inert,
        /// Nothing for a stream.
        pub path: Option<Inert>,
        pub removed: Removed,
        /// Nothing if the bundle has no patch.
        pub changes: Option<Sent>,
        pub warnings: Vec<InertWarning>,
    }

    pub struct Removed {
        pub secrets: usize,
        pub images: usize,
        pub thinking_blocks: usize,
        pub kinds: Vec<RemovedKind>,
    }

    pub struct RemovedKind {
        pub kind: &'static str,
        /// As `show` numbers them. None if it was only in the title or another detail.
        pub turns: Vec<usize>,
    }
}

pub fn export(request: &Request, options: Options) -> Result<Exported> {
    let Request { env, now, gate, .. } = request;
    let session = match options.reference {
        Some(reference) => request.open(Choice {
            reference,
            within_min: None,
        })?,
        None => calling_or_latest(request)?,
    };
    let checkout = changes::checkout_of_session(&session, &request.workplace(), env);
    let contents = Contents {
        with_thinking: options.with_thinking,
        with_changes: options.with_changes,
        note: options.note.filter(|note| !note.trim().is_empty()),
        checkout: checkout.as_ref(),
    };
    let mut warnings = session.warnings.clone();
    let live = Live::around(&session, &request.workplace(), None, env);
    live.went_on.warn(&mut warnings);
    let mut export = Export::new(&session, contents, env, now, gate, &mut warnings)?;
    let path = write(&mut export, options.destination, env)
        .map_err(|error| sandbox::with_hint(error, sandbox::EXPORT_HINT))?;
    export.warn_of_changes_that_stay(&mut warnings);
    let removed = export.removed();
    Ok(Exported {
        tool: session.header.agent,
        session_id: gate.name(&session.header.id),
        path: path.map(|path| gate.path(&path)),
        removed: Removed {
            secrets: removed.secrets,
            images: removed.images,
            thinking_blocks: removed.thinking_blocks,
            kinds: removed
                .kinds
                .into_iter()
                .map(|(kind, turns)| RemovedKind { kind, turns })
                .collect(),
        },
        changes: export
            .packed()
            .map(|packed| Sent::of(packed, export.base())),
        warnings: gate.warnings(&warnings),
    })
}

/// The new file's path, unless it went to a stream.
fn write(
    export: &mut Export,
    destination: Destination,
    env: &Env,
) -> error::Result<Option<PathBuf>> {
    match destination {
        Destination::Default => export.to_folder(&env.home.join(DEFAULT_FOLDER)).map(Some),
        Destination::Path(path) => {
            let path = env.expand(path);
            if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
                export.to_folder(&path).map(Some)
            } else {
                export.to_file(&path).map(Some)
            }
        }
        Destination::Stream(out) => export.to_stream(out).map(|()| None),
    }
}

fn calling_or_latest(request: &Request) -> Result<Session> {
    let mut callers = Vec::new();
    for agent in agents::one_or_all(request.settings.agent) {
        if let Some(caller) = agent.caller(request.env) {
            callers.push((agent, caller));
        }
    }
    let problem = match &callers[..] {
        [] => return request.open(Choice::default()),
        [(agent, Caller::Session(id))] => {
            return request.open_in(
                &Catalog {
                    agent: Some(agent),
                    ..request.catalog(None)
                },
                id,
            );
        }
        [(agent, Caller::Unnamed)] => {
            format!(
                "{} does not say which session is calling, so name one",
                agent.label
            )
        }
        _ => "this runs inside several agents, so name one or a session".into(),
    };
    Err(Error::bad_input(problem)
        .with_hint("`reader list` shows the sessions.")
        .into())
}
