//! Taking the work back to a session that the host already has.

use super::folder::own_folder;
use super::{open, takeover};
use crate::agents;
use crate::api::{Request, Result};
use crate::base::project::Project;
use crate::catalog::{self, Handoffs};
use crate::facts::Live;
use crate::handoff;
use crate::hosts::{HostAgent, Launch};
use crate::model::envelope::SessionName;
use crate::model::{Header, Session};
use crate::safety::{Reference, Trusted};

/// A session of the host's own that the work can go back to.
pub struct WayBack {
    pub session: Header,
    pub folder: Project,
    /// The session that has the work now, if that is another one.
    pub catches_up_on: Option<Header>,
}

impl WayBack {
    /// What the user has to type, in a host that cannot be given a prompt when it resumes.
    pub fn to_type(
        &self,
        request: &Request,
        host: HostAgent,
        note: Option<&str>,
    ) -> Option<Trusted> {
        if host.resumes_with_prompt() {
            return None;
        }
        let note = note.and_then(|note| handoff::users_note(note, &request.gate));
        let Some(later) = &self.catches_up_on else {
            return note;
        };
        let reference = catalog::lasting_reference(later, request.env, &request.gate);
        let call = Trusted::fill(
            "{} {}",
            &[&host.skill_command("resume-session"), reference.argument()],
        );
        Some(Trusted::join([call].into_iter().chain(note), " -- "))
    }
}

/// The chosen session if it is the host's own, or else the host's last one in its chain.
pub fn way_back(request: &Request, session: &Session, host: HostAgent) -> Option<WayBack> {
    let env = request.env;
    if !host.can_start() || session.origin.is_some() || session.is_subagent {
        return None;
    }
    let live = Live::around(session, &request.workplace(), None, env);
    let newest = live.went_on.through.last().unwrap_or(&session.header);
    let id = if session.header.agent == host.name {
        session.header.id.clone()
    } else {
        let handoffs = Handoffs::of(&session.history).ok()?;
        let mut earlier = handoffs
            .into_iter()
            .flat_map(|handoff| handoff.predecessors);
        earlier.rfind(|it| it.name.agent == host.name)?.name.id
    };
    // The host finds only what is in its store.
    let agent = agents::named(host.name)?;
    let own = agent.describe(env, agent.find_by_id(env, &id)?).ok()??;
    let is_newest = SessionName::of(newest) == SessionName::of(&own);
    let folder = own_folder(request, &own)?;
    // A transcript alone must not lead out of the caller's project.
    let is_near = request
        .workplace()
        .with_all_checkouts()
        .holds(folder.real_name());
    is_near.then(|| WayBack {
        catches_up_on: (!is_newest).then(|| newest.clone()),
        session: own,
        folder,
    })
}

/// What would have `host` resume its own session, with a catch-up if there is one.
pub fn launch_back(
    request: &Request,
    way: WayBack,
    host: HostAgent,
    note: Option<&str>,
) -> Result<Launch> {
    let Request { env, gate, .. } = request;
    let id = Reference::new(&gate.name(&way.session.id));
    let launch = Launch::resuming(host, &id, way.folder.dir(), env);
    if !host.resumes_with_prompt() {
        return Ok(launch);
    }
    if let Some(later) = way.catches_up_on {
        let reader = Some(SessionName::of(&way.session));
        let takeover = takeover(request, &open(request, later)?, &way.folder, reader, note)?;
        return Ok(launch.with_handoff(takeover, gate)?);
    }
    match note.and_then(|note| handoff::users_note(note, gate)) {
        Some(note) => Ok(launch.with_prompt(note)?),
        None => Ok(launch),
    }
}
