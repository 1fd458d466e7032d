//! Writing a session to a file that can be shared.

use std::io::Write;
use std::path::Path;

use super::{Choice, Request, Result};
use crate::agents::{self, Caller};
use crate::base::error::Error;
use crate::base::warning::Code;
use crate::catalog::Catalog;
use crate::model::Session;
use crate::safety::{Inert, InertWarning, printable};
use crate::transfer::Export;

const DEFAULT_FOLDER: &str = "session-shares";

pub struct Options<'a> {
    /// Without one, it is the calling session, or else the latest.
    pub reference: Option<&'a str>,
    pub destination: Destination<'a>,
    pub with_thinking: bool,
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
    let export = Export::new(&session, options.with_thinking, env, now, gate)?;
    let mut warnings = session.warnings.clone();
    let path = match options.destination {
        Destination::Default => {
            Some(export.to_folder(&env.home.join(DEFAULT_FOLDER), &mut warnings)?)
        }
        Destination::Path(path) => {
            let path = env.expand(path);
            if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
                Some(export.to_folder(&path, &mut warnings)?)
            } else {
                Some(export.to_file(&path, &mut warnings)?)
            }
        }
        Destination::Stream(out) => {
            export.to_stream(out, &mut warnings)?;
            None
        }
    };
    warnings.add(
        Code::UncommittedChangesStay,
        "Uncommitted changes do not travel with the bundle: commit and push what the reader needs.",
    );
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
        warnings: gate.warnings(&warnings),
    })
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
