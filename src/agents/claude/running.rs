//! Whether a client has a session open.
//!
//! A running client keeps a note in `sessions/`, but one that was killed leaves it behind.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::base::warning::Warnings;
use crate::io::files;

pub fn has_client(root: &Path, session_id: &str) -> bool {
    let paths = files::with_ending(&root.join("sessions"), ".json", &mut Warnings::default());
    paths.iter().any(|path| {
        let note = files::read_json(path);
        if note["sessionId"] != session_id {
            return false;
        }
        if is_out_of_sight(&note) {
            // The note is all that there is to go by, but no client outlives a restart.
            return files::modified(path).map(|time| time.millis()) >= boot_millis();
        }
        let pid = note["pid"].as_u64().and_then(|pid| pid.try_into().ok());
        pid.is_some_and(is_alive)
    })
}

/// Whether the client runs in another namespace. A sandbox on Linux, such as Codex's, numbers its
/// processes anew and hides all others.
fn is_out_of_sight(note: &Value) -> bool {
    if let Some(domain) = note["pidDomain"].as_str()
        && let Ok(own) = fs::read_link("/proc/self/ns/pid")
        && domain.contains("pid:[")
    {
        return !domain.ends_with(&*own.to_string_lossy());
    }
    // Older clients name no namespace, but nothing in ours is older than its first process.
    match (
        note["startedAt"].as_i64(),
        boot_millis(),
        first_process_millis(),
    ) {
        (Some(started), Some(boot), Some(first)) => (boot..first).contains(&started),
        _ => false,
    }
}

/// When the machine started. Only Linux tells.
fn boot_millis() -> Option<i64> {
    let status = fs::read_to_string("/proc/stat").ok()?;
    let seconds = status
        .lines()
        .find_map(|line| line.strip_prefix("btime "))?;
    Some(seconds.parse::<i64>().ok()? * 1000)
}

/// When the first process of this namespace started. Only Linux tells.
fn first_process_millis() -> Option<i64> {
    const START_AFTER_NAME: usize = 19;
    const MILLIS_PER_TICK: i64 = 10;
    let status = fs::read_to_string("/proc/1/stat").ok()?;
    let (_, after_name) = status.rsplit_once(')')?;
    let ticks = after_name.split_whitespace().nth(START_AFTER_NAME)?;
    Some(boot_millis()? + ticks.parse::<i64>().ok()? * MILLIS_PER_TICK)
}

#[cfg(unix)]
fn is_alive(pid: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// If the system cannot be asked, the note is believed.
#[cfg(windows)]
fn is_alive(pid: u32) -> bool {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
    let pid = Pid::from_u32(pid);
    let Ok(mut system) = System::new() else {
        return true;
    };
    let only_this = ProcessesToUpdate::Some(&[pid]);
    system.refresh_processes_specifics(only_this, true, ProcessRefreshKind::nothing());
    system.process(pid).is_some()
}
