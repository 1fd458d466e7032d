//! Whether a session that worked in another folder worked on the caller's project.

use std::path::Path;

use super::likeness::Samples;
use crate::base::env::Env;
use crate::base::paths;
use crate::base::project::Project;
use crate::catalog::Workplace;
use crate::facts::published;
use crate::io::git::Question;
use crate::io::repository::Repository;
use crate::model::Session;

/// What the session called the top of the caller's project, if it is the same project.
pub fn former_name(session: &Session, workplace: &Workplace, env: &Env) -> Option<String> {
    let cwd = paths::normalize(session.header.cwd.as_ref()?);
    let top = workplace.top();
    if !top.exists() || !paths::is_absolute(&cwd) {
        return None;
    }
    let has_its_commit = || has_any_commit(workplace, &published::commits(session));
    if let Some(other) = repository_at(&cwd, env)
        && other.own_checkout().dir() != top.dir()
        && (is_clone(&other, workplace) || has_its_commit())
    {
        let rest = other.own_checkout().relative(&cwd)?;
        return Some(without_end(&cwd, &rest).to_owned());
    }

    let samples = Samples::of(session);
    let mut judged = Vec::new();
    for name in possible_tops(&cwd, top) {
        let folder = top.with_former_folder(&[name.to_owned()], "");
        judged.push((samples.compare(&folder), name));
    }
    let (likeness, name) = judged.into_iter().max_by_key(|(it, _)| it.alike)?;
    let is_same = (likeness.is_same_project() && !samples.are_in_place()) || has_its_commit();
    is_same.then(|| name.to_owned())
}

pub fn is_clone(other: &Repository, workplace: &Workplace) -> bool {
    let own = workplace.repository.as_ref();
    own.is_some_and(|own| own.shares_remote_with(other))
        || has_any_commit(workplace, &other.landmarks())
}

/// The repository around a recorded folder, if that is still on this machine.
pub fn repository_at(folder: &str, env: &Env) -> Option<Repository> {
    if paths::is_on_network(folder) || !Path::new(folder).is_absolute() {
        return None;
    }
    Repository::around(&Project::new(Path::new(folder), env), env)
}

/// The session may have worked in a folder within its project. Then that folder is here too.
fn possible_tops<'a>(cwd: &'a str, top: &Project) -> Vec<&'a str> {
    let mut tops = vec![cwd];
    for (at, _) in cwd.rmatch_indices('/').filter(|(at, _)| *at > 0) {
        if top.dir().join(&cwd[at + 1..]).is_dir() {
            tops.push(&cwd[..at]);
        }
    }
    tops
}

/// `path` without as many parts at its end as `end` has.
fn without_end<'a>(path: &'a str, end: &str) -> &'a str {
    let count = end.split_terminator('/').count();
    path.rsplitn(count + 1, '/').last().unwrap_or(path)
}

pub fn has_any_commit(workplace: &Workplace, hashes: &[String]) -> bool {
    let is_hash = |it: &&str| it.len() >= 7 && it.bytes().all(|byte| byte.is_ascii_hexdigit());
    let hashes: Vec<&str> = hashes.iter().map(String::as_str).filter(is_hash).collect();
    if hashes.is_empty() || workplace.repository.is_none() {
        return false;
    }
    let arguments = [
        &["rev-list", "--no-walk", "--ignore-missing"],
        &hashes[..],
        &["--"],
    ]
    .concat();
    let found = Question::ask(workplace.top().dir(), &arguments).and_then(Question::answer);
    found.is_ok_and(|commits| !commits.is_empty())
}
