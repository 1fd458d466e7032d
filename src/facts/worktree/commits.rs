//! The commits that a checkout has gained and lost since some time.
//!
//! A commit's date does not tell that: a pull brings old commits, and a reset brings none. The
//! reflog does, as it has the time of each move of the checkout.

use std::path::Path;

use crate::base::error::Result;
use crate::base::time::Time;
use crate::io::git::Question;

const LOG: &[&str] = &["log", "-z", "--no-show-signature", "--max-count=1000"];

/// Each commit is its hash and its subject, newest first.
#[derive(Default)]
pub struct Changes {
    pub new: Vec<String>,
    pub gone: Vec<String>,
    pub are_known: bool,
}

impl Changes {
    pub const NONE: Self = Self {
        new: Vec::new(),
        gone: Vec::new(),
        are_known: true,
    };
}

pub fn ask_for_reflog(dir: &Path) -> Result<Question> {
    log(dir, &["--walk-reflogs", "--date=unix", "--format=%H %gd"])
}

fn log(dir: &Path, options: &[&str]) -> Result<Question> {
    Question::ask(dir, &[LOG, options].concat())
}

pub fn since(time: &Time, reflog: Question, dir: &Path) -> Result<Changes> {
    let seconds = time.millis().div_euclid(1000);
    let reflog = reflog.answer()?;
    let newest_first: Vec<Move> = reflog.split('\0').filter_map(Move::parse).collect();
    let Some(then) = newest_first.iter().find(|it| it.seconds <= seconds) else {
        let since = format!("--since=@{} +0000", seconds + 1);
        let by_date = log(dir, &["--format=%h %s", &since])?.answer()?;
        return Ok(Changes {
            new: by_date.split_terminator('\0').map(str::to_owned).collect(),
            ..Changes::default()
        });
    };
    let mut changes = Changes::NONE;
    if then.commit == newest_first[0].commit {
        return Ok(changes);
    }
    let range = format!("{}...HEAD", then.commit);
    let sides = log(dir, &["--left-right", "--format=%m%h %s", &range, "--"])?.answer()?;
    for commit in sides.split_terminator('\0') {
        match commit.split_at_checked(1) {
            Some(("<", gone)) => changes.gone.push(gone.into()),
            Some((_, new)) => changes.new.push(new.into()),
            None => {}
        }
    }
    Ok(changes)
}

/// The checkout went to a commit.
struct Move<'a> {
    commit: &'a str,
    seconds: i64,
}

impl<'a> Move<'a> {
    /// From `HASH HEAD@{SECONDS}`.
    fn parse(entry: &'a str) -> Option<Self> {
        let (commit, selector) = entry.split_once(' ')?;
        let (_, seconds) = selector.strip_suffix('}')?.rsplit_once('{')?;
        Some(Self {
            commit,
            seconds: seconds.parse().ok()?,
        })
    }
}
