//! A git repository and its checkouts, from git's own files. No program is run, so it is safe to
//! ask about any folder.

use std::path::{Path, PathBuf};

use super::{files, git};
use crate::base::env::Env;
use crate::base::project::Project;
use crate::base::warning::Warnings;

#[derive(Clone)]
pub struct Repository {
    /// The top folder of each. The first is the one that was asked about.
    checkouts: Vec<Project>,
    /// Where git keeps what all the checkouts share.
    shared: PathBuf,
}

impl Repository {
    /// The repository that `folder` is in. One that keeps the settings in the home folder does not
    /// make one project of all that lies below it.
    pub fn around(folder: &Project, env: &Env) -> Option<Self> {
        if !folder.exists() {
            return None;
        }
        let top = git::checkout_of(folder.dir())?;
        if top != folder.dir() && dunce::canonicalize(&env.home).is_ok_and(|home| home == top) {
            return None;
        }
        let state = git::state_folder(top);
        let shared = path_in(&state, "commondir").unwrap_or(state);
        let shared = dunce::canonicalize(&shared).unwrap_or(shared);

        // The main checkout has the shared folder as its `.git`. A note names each other one's.
        let mut links = vec![shared.clone()];
        for worktree in files::entries(&shared.join("worktrees"), &mut Warnings::default()) {
            links.extend(path_in(&worktree.path, "gitdir"));
        }
        links.retain(|link| link.ends_with(".git"));
        let mut checkouts = vec![Project::new(top, env)];
        for other in links.iter().filter_map(|link| link.parent()) {
            let other = Project::new(other, env);
            if checkouts.iter().all(|known| known.dir() != other.dir()) {
                checkouts.push(other);
            }
        }
        Some(Self { checkouts, shared })
    }

    pub fn own_checkout(&self) -> &Project {
        &self.checkouts[0]
    }

    pub fn checkouts(&self) -> &[Project] {
        &self.checkouts
    }

    /// The checkout that a recorded path lies in. One checkout can lie within another.
    pub fn checkout_of(&self, path: &str) -> Option<&Project> {
        let holders = self.checkouts.iter().filter(|it| it.holds(path));
        holders.max_by_key(|checkout| checkout.real_name().len())
    }

    pub fn checkout_on(&self, branch: &str) -> Option<&Project> {
        let head = format!("ref: refs/heads/{branch}");
        self.checkouts.iter().find(|checkout| {
            let path = git::state_folder(checkout.dir()).join("HEAD");
            files::read_text(&path).is_ok_and(|text| text.trim_end() == head)
        })
    }

    /// Whether one of its remotes has this address, by whichever protocol or account.
    pub fn has_remote(&self, address: &str) -> bool {
        self.remotes().contains(&host_and_path(address))
    }

    pub fn shares_remote_with(&self, other: &Self) -> bool {
        let others = other.remotes();
        self.remotes().iter().any(|remote| others.contains(remote))
    }

    fn remotes(&self) -> Vec<String> {
        let settings = files::read_text(&self.shared.join("config")).unwrap_or_default();
        let mut addresses = Vec::new();
        let mut is_of_remote = false;
        for line in settings.lines().map(str::trim) {
            if line.starts_with('[') {
                is_of_remote = line.starts_with("[remote ");
            } else if is_of_remote && let Some(address) = line.strip_prefix("url = ") {
                addresses.push(host_and_path(address));
            }
        }
        addresses
    }

    /// The first and the last commit that its own checkout remembers having been at.
    pub fn landmarks(&self) -> Vec<String> {
        let path = git::state_folder(self.own_checkout().dir()).join("logs/HEAD");
        let reflog = files::read_text(&path).unwrap_or_default();
        let ends = [reflog.lines().next(), reflog.lines().next_back()];
        let commit_of = |entry: &str| entry.split(' ').nth(1).map(str::to_owned);
        ends.into_iter().flatten().filter_map(commit_of).collect()
    }
}

/// The path that a file in `folder` holds, which may be relative to that folder.
fn path_in(folder: &Path, file: &str) -> Option<PathBuf> {
    let text = files::read_text(&folder.join(file)).ok()?;
    Some(folder.join(text.trim_end_matches(['\r', '\n'])))
}

fn host_and_path(address: &str) -> String {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let rest = rest.rsplit_once('@').map_or(rest, |(_, rest)| rest);
    let rest = rest.trim_end_matches('/').trim_end_matches(".git");
    rest.replace(':', "/").to_lowercase()
}
