//! Where in a repository a session's work stands: its branch, its remote and its base.

use std::collections::BTreeSet;

use super::names;
use super::work::Work;
use crate::base::error::Result;
use crate::base::time::Time;
use crate::io::checkout::{Checkout, Departure, Remote};

pub struct Position {
    pub branch: Option<String>,
    pub remote: Option<Remote>,
    /// Nothing before the first commit.
    pub base: Option<String>,
    pub switch: Option<Switch>,
}

/// The checkout has gone to another branch since the session's last change.
pub struct Switch {
    /// A branch, or the commit of a detached head.
    pub from: String,
    /// Uncommitted changes go along with a switch. Committed and stashed ones stay behind.
    pub has_work_followed: bool,
}

impl Position {
    /// `paths` are the files and folders that `work` changed.
    pub fn of(work: &Work, paths: &[String], checkout: &Checkout) -> Result<Self> {
        let branch = checkout.branch();
        let head = checkout.head();
        let mut here = Self::at(branch.clone(), head.as_deref(), work, paths, checkout)?;
        let Some(last_change) = &work.last_change else {
            return Ok(here);
        };
        let departure = checkout.first_departure_since(last_change);
        let is_back = |it: &Departure| Some(&it.from) == branch.as_ref().or(head.as_ref());
        let Some(Departure { from, commit }) = departure.filter(|it| !is_back(it)) else {
            return Ok(here);
        };
        let own_branch = Some(from.clone()).filter(|from| *from != commit);
        let mut there = Self::at(own_branch, Some(&commit), work, paths, checkout)?;

        let has_any = |files: BTreeSet<String>| files.iter().any(|it| is_among(it, paths));
        let fork = checkout.fork_point(&commit);
        let has_commits_there = has_any(checkout.changed_between(there.base.as_deref(), &commit)?)
            || has_any(checkout.changed_between(fork.as_deref(), &commit)?);
        let differs_here = head.is_none() || has_any(checkout.changed_since(Some(&commit))?);
        let has_stayed = (has_commits_there && differs_here)
            || checkout.has_stashed_on(there.branch.as_deref(), last_change);
        let switch = Some(Switch {
            from,
            has_work_followed: !has_stayed,
        });
        if has_stayed {
            there.switch = switch;
            return Ok(there);
        }
        here.switch = switch;
        Ok(here)
    }

    pub fn is_on_other_branch(&self) -> bool {
        self.switch.as_ref().is_some_and(|it| !it.has_work_followed)
    }

    fn at(
        branch: Option<String>,
        tip: Option<&str>,
        work: &Work,
        paths: &[String],
        checkout: &Checkout,
    ) -> Result<Self> {
        let remote = checkout.remotes(branch.as_deref())?.into_iter().next();
        let mut base = None;
        if let (Some(tip), Some(remote)) = (tip, &remote) {
            base = checkout.last_pushed(tip, remote)?;
        }
        if let (Some(tip), None) = (tip, &base) {
            base = before_own_commits(tip, work.started.as_ref(), paths, checkout)?;
        }
        Ok(Self {
            branch,
            remote,
            base,
            switch: None,
        })
    }
}

/// The work's commits are those that changed its files after it began.
fn before_own_commits(
    tip: &str,
    started: Option<&Time>,
    paths: &[String],
    checkout: &Checkout,
) -> Result<Option<String>> {
    let Some(started) = started.filter(|_| !paths.is_empty()) else {
        return Ok(Some(tip.to_owned()));
    };
    Ok(match checkout.first_commit_to(paths, started, tip)? {
        Some(first) => checkout.parent_of(&first),
        None => Some(tip.to_owned()),
    })
}

fn is_among(file: &str, paths: &[String]) -> bool {
    paths
        .iter()
        .any(|it| it == file || names::is_within(file, it))
}
