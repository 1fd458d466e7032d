//! What surrounds a session now, and warnings where that could mislead whoever takes over.

use std::path::{Path, PathBuf};

use super::site::{Relation, Site};
use super::worktree;
use crate::agents::{self, Scope};
use crate::base::env::Env;
use crate::base::paths;
use crate::base::project::Project;
use crate::base::warning::{Code, Warnings};
use crate::catalog::{Continuations, Workplace};
use crate::io::git;
use crate::model::envelope::SessionName;
use crate::model::{Header, Session};

/// The present that a session is compared with.
pub struct Live {
    pub site: Site,
    /// The session that will read the handoff, if that is known.
    pub reader: Option<SessionName>,
    pub went_on: WentOn,
    /// The session that has the reader's own work now, if the one handed off is not on the way
    /// there.
    readers_work: Option<Header>,
    /// What the site lacks of work that came in a bundle.
    lacking: Warnings,
}

/// The later sessions that took a session's work over.
#[derive(Default)]
pub struct WentOn {
    /// Those that were given its own handoff, oldest first.
    pub directly: Vec<Header>,
    /// The way from the last of those to where the work is now.
    pub through: Vec<Header>,
}

impl WentOn {
    pub fn warn(&self, warnings: &mut Warnings) {
        let Some(last) = self.through.last() else {
            return;
        };
        let all = self.directly.iter().chain(&self.through[1..]);
        let names: Vec<String> = all.map(|it| format!("{} {}", it.agent, it.id)).collect();
        let message = format!(
            "This session may be stale: its work went on in {}. The newest is session {}.",
            names.join(", then in "),
            last.id
        );
        warnings.add(Code::ContinuedElsewhere, message);
    }
}

impl Live {
    pub fn around(
        session: &Session,
        workplace: &Workplace,
        reader: Option<SessionName>,
        env: &Env,
    ) -> Self {
        let header = &session.header;
        let mut project = workplace.with_all_checkouts();
        if let Some(cwd) = &header.cwd
            && Path::new(cwd).is_absolute()
            && !paths::is_on_network(cwd)
            && !project.holds(cwd)
        {
            project = project.with_folders([&Project::new(Path::new(cwd), env)]);
        }
        let reader_header = reader
            .as_ref()
            .and_then(|it| agents::named(&it.agent)?.find_by_id(env, &it.id));
        let sessions: Vec<&Header> = std::iter::once(header).chain(&reader_header).collect();
        let mut continuations =
            Continuations::of(&sessions, Scope::Project(&project), workplace, env);
        let mut readers_way = reader_header
            .map(|it| continuations.way_on(&it))
            .unwrap_or_default();
        if readers_way
            .iter()
            .any(|it| SessionName::of(it) == SessionName::of(header))
        {
            readers_way.clear();
        }
        let readers_work = readers_way.pop().cloned();
        // A reader that has had the first part of a handoff must get the same one in the next.
        if let Some(reader) = &reader {
            continuations.leave_out(reader);
        }
        let site = Site::of(session, workplace, env);
        let mut lacking = Warnings::default();
        // A checkout that lacks a bundle's base may not be known for its project.
        if site.own_folder().is_some() || session.origin.is_some() {
            worktree::warn_of_what_is_lacking(session, site.folder.dir(), &mut lacking);
        }
        Self {
            site,
            lacking,
            went_on: WentOn {
                directly: continuations.after(header).into_iter().cloned().collect(),
                through: continuations.way_on(header).into_iter().cloned().collect(),
            },
            reader,
            readers_work,
        }
    }

    pub fn warn(&self, session: &Header, warnings: &mut Warnings) {
        self.warn_of_folder(session, warnings);
        self.went_on.warn(warnings);
        warnings.merge(self.lacking.clone());
        if let Some(Header { agent, id, .. }) = &self.readers_work {
            let message = format!(
                "The work of your own session went on in {agent} {id}, which is not this one. Its \
                 handoff would bring you up to date."
            );
            warnings.add(Code::ContinuedElsewhere, message);
        }
    }

    fn warn_of_folder(&self, session: &Header, warnings: &mut Warnings) {
        let Site {
            folder,
            relation,
            here,
        } = &self.site;
        let (name, here) = (folder.real_name(), here.real_name());
        let cwd = session.cwd.as_deref().unwrap_or_default();
        match relation {
            Relation::Foreign if paths::is_absolute(cwd) => {
                let message = format!(
                    "The session worked in {cwd}, not in {name}, so its files were not compared."
                );
                warnings.add(Code::OtherProject, message);
            }
            Relation::Foreign if session.cwd.is_some() => {
                let message = format!(
                    "Nothing shows that {name} is the session's project, so its files were not \
                     compared."
                );
                warnings.add(Code::OtherProject, message);
            }
            Relation::OtherCheckout => {
                let message = format!(
                    "The session worked in {name}, another checkout of this repository. Its files \
                     and the state below are that one's. Go on there, and not in {here}."
                );
                warnings.add(Code::OtherWorktree, message);
            }
            Relation::SameProjectAs(former) => {
                let message = format!(
                    "The session worked in {former}. Its commits or files show that {name} is the \
                     same project, so it was compared with that."
                );
                warnings.add(Code::ProjectMoved, message);
            }
            Relation::Own if is_gone(cwd, folder) => {
                let branch = session
                    .branch
                    .as_ref()
                    .map(|it| format!(" on the branch {it}"));
                let message = format!(
                    "The session worked{} in {cwd}, which is gone, so its work may not be in \
                     {name}.",
                    branch.unwrap_or_default()
                );
                warnings.add(Code::ProjectMoved, message);
            }
            Relation::Own if is_in_repository_below(cwd, folder) => {
                let message = format!(
                    "The session worked in {cwd}, a checkout of its own. Go on there: the state \
                     below is this one's."
                );
                warnings.add(Code::OtherWorktree, message);
            }
            Relation::Own | Relation::Received | Relation::Foreign => {}
        }
    }
}

pub fn is_running(session: &Header, env: &Env) -> bool {
    agents::of(session)
        .store
        .is_some_and(|store| store.is_running(env, session))
}

pub fn warn_if_running(session: &Header, env: &Env, warnings: &mut Warnings) {
    if is_running(session, env) {
        let message = format!(
            "By its own records, {} still has session {} open, and can go on by itself when its \
             limit resets. Two agents may then edit one tree.",
            agents::of(session).label,
            session.id
        );
        warnings.add(Code::ClientRunning, message);
    }
}

/// Whether `cwd` lay within `folder`, as a worktree may, and is no longer there.
fn is_gone(cwd: &str, folder: &Project) -> bool {
    folder.exists()
        && folder
            .relative(cwd)
            .is_some_and(|rest| !folder.dir().join(rest).exists())
}

/// Whether `cwd` is in a submodule or another repository within `folder`.
fn is_in_repository_below(cwd: &str, folder: &Project) -> bool {
    let checkout_of = |folder: &Path| -> Option<PathBuf> {
        git::checkout_of(&folder.canonicalize().ok()?).map(Path::to_owned)
    };
    let own = Path::new(cwd);
    folder.holds(cwd) && own.is_dir() && checkout_of(own) != checkout_of(folder.dir())
}
