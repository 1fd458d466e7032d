//! What could make a handoff's view of the files wrong.

use std::path::{Path, PathBuf};

use crate::agents;
use crate::base::env::Env;
use crate::base::project::Project;
use crate::base::warning::{Code, Warnings};
use crate::io::git;
use crate::model::Session;

pub fn worked_in(session: &Session, project: &Project) -> bool {
    session.worked_in.iter().any(|folder| project.holds(folder))
}

pub fn warn(session: &Session, project: Option<&Project>, env: &Env, warnings: &mut Warnings) {
    let agent = agents::of(&session.header);
    if agent
        .store
        .is_some_and(|store| store.is_running(env, &session.header))
    {
        let message = format!(
            "By its own records, {} still has this session open, and may go on changing files.",
            agent.label
        );
        warnings.add(Code::ClientRunning, message);
    }
    let (Some(project), Some(cwd)) = (project, &session.header.cwd) else {
        return;
    };
    if session.origin.is_some() && !worked_in(session, project) {
        let message = "The session is from a bundle, so its files were not compared.";
        warnings.add(Code::OtherProject, message);
    } else if !worked_in(session, project) {
        let here = project.real_name();
        warnings.add(
            Code::OtherProject,
            format!("The session worked in {cwd}, not in {here}, so its files were not compared."),
        );
    } else if project.holds(cwd)
        && Path::new(cwd).is_dir()
        && checkout_of(Path::new(cwd)) != checkout_of(project.dir())
    {
        warnings.add(
            Code::OtherWorktree,
            format!(
                "The session worked in {cwd}, a checkout of its own. Go on there: the state below \
                 is this one's."
            ),
        );
    }
}

fn checkout_of(folder: &Path) -> Option<PathBuf> {
    git::checkout_of(&folder.canonicalize().ok()?).map(Path::to_owned)
}
