//! Whose session it is, so that an export can leave that out.

use crate::agents;
use crate::base::env::Env;
use crate::base::paths;
use crate::io::git::Question;
use crate::safety::Gate;

/// A gate that removes the owner's account and their identity in git. `project` is the folder that
/// the session worked in.
pub fn hidden_by(gate: &Gate, project: Option<&str>, env: &Env) -> Gate {
    let settings = identity_in_git(env);
    let mut names = accounts(project, env);
    // This finds them in any letter case, and with a dash for a space.
    let values = settings.iter().filter_map(|it| it.split_once('='));
    names.extend(
        values
            .map(|(_, value)| value.to_owned())
            .filter(|it| it.contains([' ', '@'])),
    );
    let gate = gate.anonymising(&names);
    for setting in settings {
        gate.learn_from(&setting);
    }
    gate
}

/// Lines such as `user.name=Ada Byron`. Without git there is still what the session shows.
fn identity_in_git(env: &Env) -> Vec<String> {
    let arguments = ["config", "--get-regexp", r"^user\.(name|email)$"];
    let asked = Question::ask(&env.current_dir, &arguments);
    let answer = asked.and_then(Question::answer).unwrap_or_default();
    let mut settings: Vec<String> = answer.lines().map(|it| it.replacen(' ', "=", 1)).collect();
    for variable in ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"] {
        settings.extend(env.var(variable).map(|value| format!("{variable}={value}")));
    }
    settings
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
    // A sandbox may name its account after the agent.
    names.retain(|name| agents::named(name).is_none());
    names.sort();
    names.dedup();
    names
}
