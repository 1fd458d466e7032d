//! From a session's folder to a session.

use std::path::Path;

use serde_json::Value;

use super::folder::{Folder, POINTER};
use super::replay::{self, Reach, Replay};
use super::{AGENT, transcript};
use crate::agents::Format;
use crate::agents::format::not_a_transcript;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::time::Time;
use crate::base::warning::Code;
use crate::io::files;
use crate::io::json::Json;
use crate::io::source::Source;
use crate::model::{Header, HistoryBuilder, Session};

const STORE_FORMAT: &str = "mistral.vibe.unified-session-store/";
const KNOWN_VERSION: &str = "v1";

pub struct VibeFormat;

impl Format for VibeFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        let path = source.path();
        let is_its_file = path.ends_with(POINTER) || path.ends_with("meta.json");
        Ok(is_its_file && version_of(&Folder::around(path)).is_some())
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        // The folder's name is the id, and a relative path may leave that out.
        let real = dunce::canonicalize(path).map_err(|cause| Error::reading(path, cause))?;
        if !real.with_file_name(POINTER).is_file() {
            return Err(not_a_transcript(AGENT.label, path));
        }
        read(Folder::around(&real), None)
    }

    fn endings(&self) -> &'static [&'static str] {
        &[POINTER]
    }
}

fn version_of(folder: &Folder) -> Option<String> {
    let pointer = folder.pointer();
    let format = pointer["store_format"].as_str()?;
    Some(format.strip_prefix(STORE_FORMAT)?.to_owned())
}

/// Only its id tells a subagent. A parent's id in `meta.json` marks a fork.
pub fn is_child(id: &str) -> bool {
    id.starts_with("child-")
}

pub fn cwd_in(meta: &Value) -> Option<&str> {
    meta["environment"]["working_directory"].as_str()
}

pub fn header(folder: &Folder, meta: &Value) -> Header {
    let text = |name: &str| meta[name].as_str().filter(|it| !it.trim().is_empty());
    let saved_at = text("end_time").or(text("start_time"));
    let saved_at = saved_at.and_then(Time::parse);
    let id = folder.id();
    let path = folder.path.join(POINTER);
    let updated_at = replay::last_activity(folder).max(saved_at);
    Header {
        title: text("title").map(str::to_owned),
        cwd: cwd_in(meta).map(str::to_owned),
        branch: text("git_branch").map(str::to_owned),
        updated_at: updated_at.or_else(|| files::modified(&path)),
        is_hidden: is_child(&id) || !meta["archived_at"].is_null(),
        ..Header::new(id, &path)
    }
}

/// A subagent records no folder of its own, and works in `parents_cwd`.
pub fn read(folder: Folder, parents_cwd: Option<String>) -> Result<Session> {
    let meta = folder.meta();
    let mut header = header(&folder, &meta);
    header.cwd = header.cwd.or(parents_cwd);

    let mut history = HistoryBuilder::default();
    if let Some(version) = version_of(&folder).filter(|it| it != KNOWN_VERSION) {
        history.unknown_version(AGENT.label, version);
    }
    let replay = Replay::of(&folder, Reach::Whole)?;
    replay.damage.report(&mut history.warnings);
    history.warnings.add_count(
        Code::TranscriptContentUnavailable,
        replay.lost_files,
        "{} of the session's files are missing or torn, so parts of it may be missing.",
    );
    for kind in &replay.unknown {
        history.skip_unknown(kind);
    }
    let recorded_start = Json::of(&replay.state).get("session").get("createdAt");
    let created_at = meta["start_time"].as_str().and_then(Time::parse);
    let created_at = created_at.or(recorded_start.time());

    let loader = transcript::read(folder, header.cwd.clone(), replay, &mut history);
    let mut session = history.finish(header, loader);
    session.created_at = created_at;
    session.is_subagent = is_child(&session.header.id);
    session.titled_by_first_request()
}
