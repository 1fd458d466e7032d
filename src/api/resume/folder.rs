//! The folder that a host starts in.

use std::path::Path;

use crate::api::Request;
use crate::base::paths;
use crate::base::project::Project;
use crate::facts::{Relation, Site};
use crate::model::{Header, Session};

/// Where a new session can start.
pub enum Folder {
    Here,
    /// The session's own, in the caller's repository.
    Own(Project),
    /// The session's own, which is not the caller's project or is another clone of it.
    OwnOrHere(Project),
}

pub fn folder_for(request: &Request, session: &Session) -> Folder {
    let Site {
        folder,
        relation,
        here,
    } = Site::of(session, &request.workplace(), request.env);
    let own = own_folder(request, &session.header);
    match (relation, own) {
        (Relation::Own, Some(own))
            if folder.holds(own.real_name()) && !here.holds(own.real_name()) =>
        {
            Folder::Own(own)
        }
        (Relation::OtherCheckout, Some(own)) if folder.holds(own.real_name()) => Folder::Own(own),
        (Relation::OtherCheckout, _) => Folder::Own(folder),
        (Relation::Foreign | Relation::SameProjectAs(_), Some(own)) if session.origin.is_none() => {
            Folder::OwnOrHere(own)
        }
        _ => Folder::Here,
    }
}

pub(super) fn own_folder(request: &Request, session: &Header) -> Option<Project> {
    let cwd = session.cwd.as_ref()?;
    let folder = Path::new(cwd);
    let is_here = folder.is_absolute() && !paths::is_on_network(cwd) && folder.is_dir();
    is_here.then(|| Project::new(folder, request.env))
}
