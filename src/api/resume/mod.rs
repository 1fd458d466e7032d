//! Starting another agent on a session's handoff.
//!
//! There are four things to choose: the session, the host, whether that goes on in a session of its
//! own, and the folder. The functions here give the options for each, and a front end asks the user
//! where there are several.

mod back;
mod folder;

pub use back::{WayBack, launch_back, way_back};
pub use folder::{Folder, folder_for};

use super::{Request, Result};
use crate::agents;
use crate::base::error::Error;
use crate::base::project::Project;
use crate::base::warning::{Code, Warnings};
use crate::catalog::{self, Workplace};
use crate::facts::{self, Live};
use crate::handoff::{self, DEFAULT_MAX_BYTES};
use crate::hosts::{self, HostAgent, Launch, Takeover};
use crate::model::envelope::SessionName;
use crate::model::{Header, Session};
use crate::safety::{Inert, InertWarning, Trusted, printable};

/// Opens a session that the user picked from a list.
pub fn open(request: &Request, header: Header) -> Result<Session> {
    let mut session = agents::of(&header).open(request.env, header)?;
    catalog::name_after_work(&mut session, request.env);
    request.gate.study(&session.history)?;
    Ok(session)
}

/// The hosts that are installed and can be started. There is at least one.
pub fn installed_hosts(request: &Request, session: &Session) -> Result<Vec<HostAgent>> {
    let startable = || hosts::all().filter(HostAgent::can_start);
    let mut installed: Vec<HostAgent> = startable()
        .filter(|host| host.find_program(request.env).is_some())
        .collect();
    if installed.is_empty() {
        let names: Vec<&str> = startable().map(|host| host.program_name()).collect();
        return Err(Error::not_found(format!("none of {} is on PATH", names.join(", "))).into());
    }
    // The agent that the session came from is the least likely choice.
    installed.sort_by_key(|host| host.name == session.header.agent);
    Ok(installed)
}

pub fn require_installed(request: &Request, host: HostAgent) -> Result<()> {
    if host.can_start() && host.find_program(request.env).is_none() {
        let program = host.program_name();
        let message = format!(
            "{} is not installed: `{program}` is not on PATH",
            host.label
        );
        return Err(Error::not_found(message).into());
    }
    Ok(())
}

/// What would start `host` in `folder`, on the handoff of `session`.
pub fn launch(
    request: &Request,
    session: &Session,
    host: HostAgent,
    folder: &Project,
    note: Option<&str>,
) -> Result<Launch> {
    let Request { env, gate, .. } = request;
    let takeover = takeover(request, session, folder, None, note)?;
    let id = Trusted::word(&gate.name(&session.header.id));
    let name = Trusted::fill(
        "Handoff from {} {}",
        &[&agents::of(&session.header).label, &id],
    );
    Ok(Launch::starting(host, name, folder.dir(), env).with_handoff(takeover, gate)?)
}

/// The handoff as a host that runs in `folder` would get it from the command.
fn takeover(
    request: &Request,
    session: &Session,
    folder: &Project,
    reader: Option<SessionName>,
    note: Option<&str>,
) -> Result<Takeover> {
    let Request { env, gate, .. } = request;
    let program = hosts::own_program(env)?;
    let reference = catalog::lasting_reference(&session.header, env, gate);
    let workplace = Workplace {
        is_named: false,
        ..Workplace::new(Some(folder.dir()), env)
    };
    let options = handoff::Options {
        live: Some(&Live::around(session, &workplace, reader, env)),
        access: &handoff::Access::Shell(program.clone()),
        reference: &reference,
        max_bytes: DEFAULT_MAX_BYTES,
        note,
        template: None,
        delivery: handoff::Delivery::Whole,
    };
    let handoff = handoff::make(session, &options, env, gate)?;

    let mut command = vec![
        program.clone(),
        session.header.agent.into(),
        "handoff".into(),
        reference.argument().clone(),
        Trusted::fill("--program={}", &[&program]),
    ];
    if let Some(note) = &handoff.note {
        command.push(Trusted::fill("--note={}", &[note]));
    }
    if !gate.redacts() {
        command.push("--no-sanitize".into());
    }
    Ok(Takeover {
        prompt: handoff.prompt,
        command,
    })
}

/// What the user should know before another agent starts on `session`.
pub fn cautions(
    request: &Request,
    session: &Session,
    is_going_back: bool,
) -> Result<Vec<InertWarning>> {
    let gate = request.gate.fresh();
    let live = Live::around(session, &request.workplace(), None, request.env);
    let mut all = Warnings::default();
    facts::gather(session, Some(&live), request.env, &gate, &mut all)?;
    let mut cautions = Warnings::default();
    for (code, message) in all.iter() {
        let is_stale = code == Code::ContinuedElsewhere && !is_going_back;
        // Of a project that is still there, the user is asked where to start.
        let is_lost =
            code == Code::OtherProject && folder::own_folder(request, &session.header).is_none();
        if is_stale || is_lost || matches!(code, Code::ClientRunning | Code::ProjectMoved) {
            cautions.add(code, message);
        }
    }
    Ok(gate.fresh().warnings(&cautions))
}

printable! {
    /// `resume --dry-run --json`
    pub struct LaunchJson {
        host: &'static str,
        cwd: Inert,
        command: Vec<Inert>,
        to_type: Option<Trusted>,
        warnings: Vec<InertWarning>,
    }
}

impl LaunchJson {
    pub fn of(
        launch: &Launch,
        host: HostAgent,
        warnings: Vec<InertWarning>,
        to_type: Option<Trusted>,
        request: &Request,
    ) -> Self {
        let gate = &request.gate;
        let mut command = vec![gate.path(&launch.program)];
        command.extend(launch.arguments.iter().map(|argument| gate.whole(argument)));
        Self {
            host: host.name,
            cwd: gate.path(&launch.folder),
            command,
            to_type,
            warnings,
        }
    }
}
