//! The branch and the uncommitted files, from `git status`.

use std::path::Path;

use crate::base::error::Result;
use crate::io::git::Question;

#[rustfmt::skip]
const STATUS: &[&str] = &[
    "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
    "--untracked-files=all", "--ignore-submodules=none", "--", ".",
];
/// Each takes a question of its own. Any more are listed as a whole.
const MAX_SUBMODULES: usize = 8;

pub struct Status {
    /// Nothing on a detached head.
    pub branch: Option<String>,
    pub has_commit: bool,
    pub files: Vec<File>,
}

pub struct File {
    /// From the top of the checkout.
    pub path: String,
    pub is_conflicted: bool,
    /// Its mode has changed, or what is staged differs from its content.
    pub has_hidden_change: bool,
}

pub fn ask(dir: &Path) -> Result<Question> {
    Question::ask(dir, STATUS)
}

impl Status {
    pub fn read(question: Question, checkout: &Path) -> Result<Self> {
        let answer = question.answer()?;
        let header = |name: &str| answer.split('\0').find_map(|it| it.strip_prefix(name));
        let mut files = Vec::new();
        let mut submodules = Vec::new();
        for entry in answer.split('\0').filter_map(Entry::parse) {
            let is_opened = entry.has_changes_within() && submodules.len() < MAX_SUBMODULES;
            if is_opened {
                submodules.push((entry.path, ask(&checkout.join(entry.path))?));
            }
            if !is_opened || entry.is_itself_changed() {
                files.push(File {
                    path: entry.path.into(),
                    is_conflicted: entry.is_conflicted,
                    has_hidden_change: entry.has_hidden_change,
                });
            }
        }
        for (folder, question) in submodules {
            for file in Self::read(question, &checkout.join(folder))?.files {
                let path = format!("{folder}/{}", file.path);
                files.push(File { path, ..file });
            }
        }
        let branch = header("# branch.head ").filter(|name| *name != "(detached)");
        Ok(Self {
            branch: branch.map(str::to_owned),
            has_commit: header("# branch.oid ") != Some("(initial)"),
            files,
        })
    }
}

/// An untracked, changed or unmerged file.
struct Entry<'a> {
    path: &'a str,
    is_conflicted: bool,
    is_staged: bool,
    has_hidden_change: bool,
    /// For a submodule, `S` and then a letter or a dot each for: another commit, changed files and
    /// untracked files.
    submodule: &'a str,
}

impl<'a> Entry<'a> {
    fn parse(entry: &'a str) -> Option<Self> {
        let fields_before_path = match entry.as_bytes().first()? {
            b'?' => 1,
            b'1' => 8,
            b'u' => 10,
            _ => return None,
        };
        let fields: Vec<&str> = entry.splitn(fields_before_path + 1, ' ').collect();
        let (path, fields) = fields.split_last()?;
        let has_hidden_change = match fields {
            [_, state, _, mode_then, _, mode_now, ..] => {
                let is_there = |mode: &&str| *mode != "000000";
                let has_new_mode =
                    is_there(mode_then) && is_there(mode_now) && mode_then != mode_now;
                has_new_mode || !state.contains('.')
            }
            _ => false,
        };
        Some(Self {
            path,
            has_hidden_change,
            is_conflicted: entry.starts_with('u'),
            is_staged: fields.get(1).is_some_and(|state| !state.starts_with('.')),
            submodule: fields.get(2).copied().unwrap_or_default(),
        })
    }

    fn has_changes_within(&self) -> bool {
        self.submodule.starts_with('S') && !self.submodule.ends_with("..")
    }

    fn is_itself_changed(&self) -> bool {
        self.is_staged || self.submodule.starts_with("SC")
    }
}
