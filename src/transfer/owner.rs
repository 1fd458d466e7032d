//! Whose session it is, so that an export can leave that out.

use crate::base::env::Env;
use crate::base::paths;
use crate::io::git::Question;
use crate::safety::Gate;

/// A gate that removes the owner's account and their identity in git. `project` is the folder that
/// the session worked in.
pub fn hidden_by(gate: &Gate, project: Option<&str>, env: &Env) -> Gate {
    let gate = gate.anonymising(&accounts(project, env));
    // Without git there is still what the session itself shows of them.
    let asked = Question::ask(
        &env.current_dir,
        &["config", "--get-regexp", r"^user\.(name|email)$"],
    );
    for line in asked.and_then(Question::answer).unwrap_or_default().lines() {
        gate.learn_from(&line.replacen(' ', "=", 1));
    }
    for variable in ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"] {
        if let Some(value) = env.var(variable) {
            gate.learn_from(&format!("{variable}={value}"));
        }
    }
    gate
}

/// The session may come from another account or machine, so its folder counts as well as ours.
fn accounts(project: Option<&str>, env: &Env) -> Vec<String> {
    let home = paths::normalize(&env.home.to_string_lossy());
    let mut names = vec![paths::file_name(&home).to_owned()];
    for variable in ["USER", "LOGNAME", "USERNAME"] {
        names.extend(env.var(variable).map(str::to_owned));
    }
    // This also finds the name in `/mnt/c/Users/NAME` and `/var/home/NAME`.
    let project = paths::normalize(project.unwrap_or_default());
    let mut folders = project.split('/');
    if folders.any(|folder| matches!(folder, "home" | "Users")) {
        names.extend(folders.next().map(str::to_owned));
    }
    names.sort();
    names.dedup();
    names
}
