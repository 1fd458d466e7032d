//! Where Claude Code keeps a project's transcripts.

use std::path::{Path, PathBuf};

use crate::agents::{Scope, files};
use crate::digest;
use crate::env::Env;
use crate::project::Project;
use crate::warning::Warnings;

const MAX_FOLDER_NAME: usize = 200;

pub fn root(env: &Env) -> PathBuf {
    env.folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// The client's name for a project's folder. It is JavaScript, so it counts UTF-16 units.
pub fn folder_name(cwd: &str) -> String {
    let name = dashed(cwd);
    if name.len() <= MAX_FOLDER_NAME {
        return name;
    }
    let hash =
        cwd.encode_utf16().fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into())).unsigned_abs();
    let digits = std::iter::successors(Some(hash), |rest| Some(rest / 36).filter(|rest| *rest > 0));
    let backward: String = digits.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{}-{}", &name[..MAX_FOLDER_NAME], backward.chars().rev().collect::<String>())
}

fn dashed(cwd: &str) -> String {
    let kept = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    cwd.encode_utf16().map(|unit| kept(unit).map_or('-', char::from)).collect()
}

/// Whether the transcript lies in the folder that is named after `cwd`.
pub fn is_filed_under(transcript: &Path, cwd: &str) -> bool {
    transcript.parent().and_then(Path::file_name).is_some_and(|name| name.eq_ignore_ascii_case(folder_name(cwd)))
}

/// Whether a folder may be the project's own, a descendant's or an ancestor's. Names collide, so the
/// records have the last word. A long name is compared without its hash, which depends on the runtime.
fn is_related(folder: &str, project: &Project) -> bool {
    let folder = &folder.as_bytes()[..folder.len().min(MAX_FOLDER_NAME)];
    project.names().iter().any(|name| {
        let name = dashed(name);
        let (short, long) =
            if name.len() <= folder.len() { (name.as_bytes(), folder) } else { (folder, name.as_bytes()) };
        long[..short.len()].eq_ignore_ascii_case(short)
            && (short.len() == MAX_FOLDER_NAME
                || short.ends_with(b"-")
                || long.get(short.len()).is_none_or(|next| *next == b'-'))
    })
}

/// What the project folders in `scope` hold.
fn entries(env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<(String, PathBuf)> {
    let mut folders = files::entries(&root(env).join("projects"), warnings);
    folders.retain(|(name, _)| match scope {
        Scope::Project(project) => is_related(name, project),
        Scope::MovedTo(project) => !is_related(name, project),
        Scope::Id(_) | Scope::All => true,
    });
    folders.iter().flat_map(|(_, folder)| files::entries(folder, warnings)).collect()
}

pub fn stored_outputs(env: &Env, scope: Scope) -> Vec<PathBuf> {
    let unheard = &mut Warnings::default();
    let sessions = entries(env, scope, unheard).into_iter().filter(|(name, _)| digest::is_uuid(name));
    sessions
        .flat_map(|(_, folder)| files::entries(&folder.join("tool-results"), unheard))
        .map(|(_, path)| path)
        .collect()
}

pub fn transcripts(env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<PathBuf> {
    let entries = entries(env, scope, warnings).into_iter();
    let is_session =
        |name: &str| name.strip_suffix(".jsonl").is_some_and(|id| digest::is_uuid(id) && scope.admits_id(id));
    entries.filter(|(name, _)| is_session(name)).map(|(_, path)| path).collect()
}

/// A running client keeps a file in `sessions/`. One that was killed leaves it behind.
pub fn is_running(env: &Env, id: &str) -> bool {
    files::entries(&root(env).join("sessions"), &mut Warnings::default()).iter().any(|(name, path)| {
        let client = if name.ends_with(".json") { files::read_json(path) } else { return false };
        client["sessionId"] == id && client["pid"].as_i64().and_then(|pid| pid.try_into().ok()).is_some_and(is_alive)
    })
}

#[cfg(unix)]
fn is_alive(pid: i32) -> bool {
    let pid = rustix::process::Pid::from_raw(pid.max(0));
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn is_alive(_pid: i32) -> bool {
    true
}
