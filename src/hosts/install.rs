//! Putting the skills and extensions where a host looks for them.
//!
//! Each installed file ends with a seal, which is a hash of the rest. The seal shows whether a file
//! is one of ours that nobody has changed, whichever release wrote it, with no record elsewhere.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::HostAgent;
use crate::agents::{HostFile, HostFileKind};
use crate::base::digest;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::io::atomic::{self, Draft};
use crate::io::files::folder_of;
use crate::safety::Trusted;
use crate::shell;

const SEAL: &str =
    "Written by `reader install`, which leaves this file alone once it is edited. sha256:";

const SKILLS: &[HostFile] = &[
    HostFile {
        path: "skills/resume-claude/SKILL.md",
        text: include_str!("../../skills/resume-claude/SKILL.md"),
        kind: HostFileKind::Skill,
    },
    HostFile {
        path: "skills/resume-session/SKILL.md",
        text: include_str!("../../skills/resume-session/SKILL.md"),
        kind: HostFileKind::Skill,
    },
    HostFile {
        path: "skills/session-share/SKILL.md",
        text: include_str!("../../skills/session-share/SKILL.md"),
        kind: HostFileKind::Skill,
    },
];

pub struct InstalledFile {
    pub path: PathBuf,
    pub status: FileStatus,
    /// What the user has to add to a list of plugins that is their own.
    pub add_by_hand: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum FileStatus {
    Installed,
    Upgraded,
    Unchanged,
    Removed,
    /// It is not ours, or it was edited.
    Kept,
}

/// How a file that `install` would write is now.
#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Health {
    Current,
    /// Another release wrote it.
    Stale,
    /// The program that it names is no longer there.
    ProgramGone(PathBuf),
    OtherProgram(PathBuf),
    /// It is not ours, or it was edited.
    Edited,
    Missing,
    Unreadable,
}

pub struct Installer<'a> {
    pub env: &'a Env,
    /// This program, by a path that needs no `PATH`.
    pub program: &'a Trusted,
    pub is_dry_run: bool,
}

impl Installer<'_> {
    pub fn install(&self, host: HostAgent) -> Result<Vec<InstalledFile>> {
        let root = host.host.config.locate(self.env);
        files_of(host)
            .map(|file| self.install_file(file, &root))
            .collect()
    }

    fn install_file(&self, file: &HostFile, root: &Path) -> Result<InstalledFile> {
        let path = root.join(file.path);
        self.remove_drafts_beside(&path);
        let body = self.filled_in(file, root);
        let text = sealed(&body, file.kind);
        let status = match Existing::at(&path, file.kind)? {
            Existing::Nothing => FileStatus::Installed,
            Existing::Ours(old) if old == text => FileStatus::Unchanged,
            Existing::Ours(_) => FileStatus::Upgraded,
            Existing::Theirs => FileStatus::Kept,
        };
        if !self.is_dry_run && status == FileStatus::Installed {
            Draft::holding(&path, text.as_bytes())?.create([path.clone()])?;
        } else if !self.is_dry_run && status == FileStatus::Upgraded {
            Draft::holding(&path, text.as_bytes())?.replace(&path)?;
        }

        let mut add_by_hand = None;
        if let HostFileKind::PluginList { plugin } = file.kind
            && status == FileStatus::Kept
            && !fs::read_to_string(&path).is_ok_and(|theirs| theirs.contains(plugin))
        {
            add_by_hand = Some(body);
        }
        Ok(InstalledFile {
            path,
            status,
            add_by_hand,
        })
    }

    /// Each of a host's files, unless it has none of them.
    pub fn inspect(&self, host: HostAgent) -> Vec<(PathBuf, Health)> {
        let root = host.host.config.locate(self.env);
        let inspected =
            files_of(host).map(|file| (root.join(file.path), self.health_of(file, &root)));
        let files: Vec<(PathBuf, Health)> = inspected.collect();
        if files
            .iter()
            .all(|(_, health)| matches!(health, Health::Missing))
        {
            return Vec::new();
        }
        files
    }

    fn health_of(&self, file: &HostFile, root: &Path) -> Health {
        let path = root.join(file.path);
        let existing = Existing::at(&path, file.kind);
        let named = program_in(&fs::read_to_string(&path).unwrap_or_default(), file.kind);
        match (existing, named) {
            (Err(_), _) => Health::Unreadable,
            (Ok(Existing::Nothing), _) => Health::Missing,
            (_, Some(program)) if !program.exists() => Health::ProgramGone(program),
            (Ok(Existing::Theirs), _) => Health::Edited,
            (_, Some(program)) if program != Path::new(&**self.program) => {
                Health::OtherProgram(program)
            }
            (Ok(Existing::Ours(text)), _)
                if text == sealed(&self.filled_in(file, root), file.kind) =>
            {
                Health::Current
            }
            (Ok(Existing::Ours(_)), _) => Health::Stale,
        }
    }

    pub fn uninstall(&self, host: HostAgent) -> Result<Vec<InstalledFile>> {
        let root = host.host.config.locate(self.env);
        let mut files = Vec::new();
        for file in files_of(host) {
            let path = root.join(file.path);
            self.remove_drafts_beside(&path);
            let status = match Existing::at(&path, file.kind)? {
                Existing::Nothing => continue,
                Existing::Ours(_) => FileStatus::Removed,
                Existing::Theirs => FileStatus::Kept,
            };
            if status == FileStatus::Removed && !self.is_dry_run {
                remove_with_empty_folders(&path, &root)?;
            }
            files.push(InstalledFile {
                path,
                status,
                add_by_hand: None,
            });
        }
        Ok(files)
    }

    /// An install that was killed may have left one.
    fn remove_drafts_beside(&self, path: &Path) {
        if !self.is_dry_run {
            atomic::remove_abandoned_drafts(folder_of(path));
        }
    }

    /// In the repository, the files call this program `reader` and expect it on `PATH`.
    fn filled_in(&self, file: &HostFile, root: &Path) -> String {
        match file.kind {
            HostFileKind::Skill => {
                let program = self.program.for_shell();
                file.text
                    .replace("   reader ", &format!("   {program} "))
                    .replace("Bash(reader ", &format!("Bash({program} "))
                    .replace("`reader ", &format!("`{program} "))
                    .replace(
                        "handoff --note",
                        &format!("handoff --program={program} --note"),
                    )
            }
            HostFileKind::Script => {
                let constant = format!("PROGRAM = {}", Value::from(&**self.program));
                file.text.replacen(r#"PROGRAM = "reader""#, &constant, 1)
            }
            HostFileKind::PluginList { plugin } => {
                let path = Value::from(root.join(plugin).to_string_lossy());
                file.text.replace("PLUGIN", &path.to_string())
            }
        }
    }
}

/// The path by which an installed skill or script calls this program.
fn program_in(text: &str, kind: HostFileKind) -> Option<PathBuf> {
    let in_line = |line: &str| match kind {
        HostFileKind::Skill => shell::first_word(line.strip_prefix("   ")?),
        HostFileKind::Script => {
            let (_, constant) = line.split_once("PROGRAM = ")?;
            serde_json::from_str(constant.trim_end_matches(';')).ok()
        }
        HostFileKind::PluginList { .. } => None,
    };
    text.lines()
        .filter_map(in_line)
        .map(PathBuf::from)
        .find(|path| path.is_absolute())
}

fn files_of(host: HostAgent) -> impl Iterator<Item = &'static HostFile> {
    SKILLS.iter().chain(host.host.files)
}

fn remove_with_empty_folders(path: &Path, root: &Path) -> Result<()> {
    fs::remove_file(path).map_err(|cause| Error::writing(path, cause))?;
    for folder in path
        .ancestors()
        .skip(1)
        .take_while(|folder| *folder != root)
    {
        // This fails for a folder that still holds something.
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}

/// `body` with its seal, in a comment on a line of its own.
fn sealed(body: &str, kind: HostFileKind) -> String {
    let hash = digest::sha256(body.as_bytes());
    match kind {
        HostFileKind::Skill => format!("{body}<!-- {SEAL}{hash} -->\n"),
        HostFileKind::Script => format!("{body}// {SEAL}{hash}\n"),
        HostFileKind::PluginList { .. } => format!("{body}# {SEAL}{hash}\n"),
    }
}

/// What is already where a file should go.
enum Existing {
    Nothing,
    Ours(String),
    Theirs,
}

impl Existing {
    fn at(path: &Path, kind: HostFileKind) -> Result<Self> {
        match path.symlink_metadata() {
            Ok(metadata) if metadata.is_file() => {}
            Ok(_) => return Ok(Self::Theirs),
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Self::Nothing),
            Err(cause) => return Err(Error::reading(path, cause)),
        }
        let bytes = fs::read(path).map_err(|cause| Error::reading(path, cause))?;
        let text = String::from_utf8(bytes).unwrap_or_default();
        let last_line_start = text.trim_end().rfind('\n').map_or(0, |newline| newline + 1);
        if text == sealed(&text[..last_line_start], kind) {
            Ok(Self::Ours(text))
        } else {
            Ok(Self::Theirs)
        }
    }
}
