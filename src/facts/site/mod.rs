//! The live folder that a session is compared with.
//!
//! It is always the caller's own, or another checkout of the caller's repository. A transcript can
//! choose among those, and can never lead anywhere else.

mod kinship;
mod likeness;
mod strays;

use std::path::Path;

pub use strays::stray_sessions;

use super::edits::Edits;
use crate::base::env::Env;
use crate::base::project::Project;
use crate::catalog::Workplace;
use crate::model::{Intent, Origin, Session};
use likeness::Samples;

#[derive(Clone)]
pub struct Site {
    pub folder: Project,
    pub relation: Relation,
    /// The caller's own folder.
    pub here: Project,
}

/// What the folder is to the session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Relation {
    /// It worked there, in the caller's checkout.
    Own,
    /// It worked there, in another checkout of the caller's repository.
    OtherCheckout,
    /// It worked in this other folder, which was moved or removed, or is another clone.
    SameProjectAs(String),
    /// It came in a bundle, and nothing speaks against the folder being its project.
    Received,
    /// It belongs to another project, so none of its files are looked for.
    Foreign,
}

impl Site {
    pub fn of(session: &Session, workplace: &Workplace, env: &Env) -> Self {
        let (folder, relation) = match &session.origin {
            Some(origin) => of_bundle(session, origin, workplace),
            None => of_stored(session, workplace, env),
        }
        .unwrap_or_else(|| (default_folder(workplace).clone(), Relation::Foreign));
        Self {
            folder,
            relation,
            here: workplace.folder.clone(),
        }
    }

    /// The folder, unless the session is another project's.
    pub fn own_folder(&self) -> Option<&Project> {
        (self.relation != Relation::Foreign).then_some(&self.folder)
    }
}

pub fn worked_in(session: &Session, project: &Project) -> bool {
    session.worked_in.iter().any(|folder| project.holds(folder))
}

fn default_folder(workplace: &Workplace) -> &Project {
    if workplace.is_named {
        &workplace.folder
    } else {
        workplace.top()
    }
}

fn of_stored(session: &Session, workplace: &Workplace, env: &Env) -> Option<(Project, Relation)> {
    let top = workplace.top();
    // A worktree that was moved is known again by its branch.
    let on_its_branch = || {
        let checkout = workplace
            .repository
            .as_ref()?
            .checkout_on(session.header.branch.as_ref()?)?;
        (checkout.dir() != top.dir()).then_some(checkout)
    };
    let formerly = |name: String| {
        let names = std::slice::from_ref(&name);
        match on_its_branch() {
            Some(checkout) if !Path::new(&name).exists() => (
                checkout.with_former_folder(names, ""),
                Relation::OtherCheckout,
            ),
            _ => (
                top.with_former_folder(names, ""),
                Relation::SameProjectAs(name),
            ),
        }
    };
    if !worked_in(session, &workplace.with_all_checkouts()) {
        let in_other_checkout = || {
            let there = Workplace::new(Some(on_its_branch()?.dir()), env);
            kinship::former_name(session, &there, env)
        };
        return kinship::former_name(session, workplace, env)
            .or_else(in_other_checkout)
            .map(formerly);
    }
    let place = place_of_work(session, workplace);
    if let Some(other) = place.and_then(|place| workplace.other_checkout_of(&place)) {
        return Some(if other.exists() {
            (other.clone(), Relation::OtherCheckout)
        } else {
            formerly(other.real_name().into())
        });
    }
    // git forgets a worktree that was removed, and that may have lain within this one.
    if let Some(cwd) = &session.header.cwd
        && top.exists()
        && top
            .relative(cwd)
            .is_some_and(|rest| !top.dir().join(rest).exists())
        && let Some(name) = kinship::former_name(session, workplace, env)
        && top.relative(&name).is_some_and(|rest| !rest.is_empty())
        && !Path::new(&name).exists()
    {
        return Some(formerly(name));
    }
    let folder = default_folder(workplace);
    let folder = if worked_in(session, folder) {
        folder
    } else {
        top
    };
    Some((folder.clone(), Relation::Own))
}

/// A path in the checkout that the session's work is in. An agent can make a worktree and edit
/// there without moving, so its last edit counts for more than its folder.
fn place_of_work(session: &Session, workplace: &Workplace) -> Option<String> {
    if workplace.repository.as_ref()?.checkouts().len() == 1 {
        return None;
    }
    let history = &session.history;
    let last_edit = || {
        let mut newest_first = history.exchanges.iter().rev();
        let exchange =
            newest_first.find(|it| matches!(it.intent, Intent::Edit(_)) && it.took_effect())?;
        Some(Edits::new(history).ok()?.load(exchange).ok()??.edit.path)
    };
    let folders = session
        .header
        .cwd
        .iter()
        .chain(session.worked_in.iter().rev());
    let mut places = last_edit().into_iter().chain(folders.cloned());
    places.find(|place| workplace.checkout_of(place).is_some())
}

fn of_bundle(
    session: &Session,
    origin: &Origin,
    workplace: &Workplace,
) -> Option<(Project, Relation)> {
    let folder = match &origin.folder {
        Some(within) => workplace
            .top()
            .with_former_folder(&origin.project_names, within),
        None => workplace
            .folder
            .with_former_folder(&origin.project_names, ""),
    };
    if !folder.exists() {
        return None;
    }
    let likeness = Samples::of(session).compare(&folder);
    let has_remote = match (&workplace.repository, &origin.remote) {
        (Some(repository), Some(remote)) => repository.has_remote(remote),
        _ => false,
    };
    let is_its_project = match &origin.base {
        Some(base) => {
            has_remote
                || likeness.is_same_project()
                || kinship::has_any_commit(workplace, std::slice::from_ref(base))
        }
        // Its user has brought it here, and that is all there is to go by.
        None => likeness.alike >= likeness.unlike,
    };
    is_its_project.then_some((folder, Relation::Received))
}
