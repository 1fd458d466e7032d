//! Starting another agent on a session's handoff.
//!
//! There are three things to choose: the session, the host and the folder. The functions here give
//! the options for each, and a front end asks the user where there are several.

use std::path::Path;

use super::{Request, Result};
use crate::agents;
use crate::base::error::Error;
use crate::base::project::Project;
use crate::catalog;
use crate::handoff::{self, DEFAULT_MAX_BYTES};
use crate::hosts::{self, HostAgent, Launch, Takeover};
use crate::model::{Header, Session};
use crate::safety::{Inert, Trusted, printable};

/// Opens a session that the user picked from a list.
pub fn open(request: &Request, header: Header) -> Result<Session> {
    Ok(agents::of(&header).open(request.env, header)?)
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

/// The session's own folder, if that exists and belongs to another project than the request's.
pub fn other_folder(request: &Request, session: &Session) -> Option<Project> {
    let here = request.project();
    if session.worked_in.iter().any(|folder| here.holds(folder)) {
        return None;
    }
    let own = Path::new(session.header.cwd.as_ref()?);
    if own.is_absolute() && own.is_dir() {
        Some(Project::new(own, request.env))
    } else {
        None
    }
}

/// What would start `host` in `project`, on the handoff of `session`.
pub fn launch(
    request: &Request,
    session: &Session,
    host: HostAgent,
    project: &Project,
    note: Option<&str>,
) -> Result<Launch> {
    let Request { env, gate, .. } = request;
    let program = hosts::own_program(env)?;
    let reference = catalog::lasting_reference(&session.header, request.env, gate);
    let options = handoff::Options {
        project: Some(project),
        program: &program,
        reference: &reference,
        max_bytes: DEFAULT_MAX_BYTES,
        note,
        template: None,
        delivery: handoff::Delivery::Whole,
    };
    let handoff = handoff::make(session, &options, env, gate)?;

    let identity = &handoff.facts.identity;
    let mut command = vec![
        program.clone(),
        identity.agent.name.into(),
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
    let name = Trusted::fill(
        "Handoff from {} {}",
        &[&identity.agent.label, &Trusted::word(&identity.id)],
    );
    let takeover = Takeover {
        prompt: handoff.prompt,
        command,
        name,
    };
    Ok(Launch::taking_over(
        host,
        takeover,
        project.dir(),
        env,
        gate,
    )?)
}

printable! {
    /// `resume --dry-run --json`
    pub struct LaunchJson {
        host: &'static str,
        cwd: Inert,
        command: Vec<Inert>,
    }
}

impl LaunchJson {
    pub fn of(launch: &Launch, host: HostAgent, request: &Request) -> Self {
        let gate = &request.gate;
        let mut command = vec![gate.path(&launch.program)];
        command.extend(launch.arguments.iter().map(|argument| gate.whole(argument)));
        Self {
            host: host.name,
            cwd: gate.path(&launch.folder),
            command,
        }
    }
}
