//! Where Vibe keeps its sessions: `logs/session/unified/<id>/`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::folder::{Folder, POINTER};
use super::replay::{Reach, Replay};
use super::{ROOT, format, transcript};
use crate::agents::store::{glance_at_each, warn_of_old_layout};
use crate::agents::{Location, Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::model::{Header, Session};

pub struct VibeStore;

impl Store for VibeStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let sessions = chosen_folder(env).unwrap_or_else(|| ROOT.locate(env).join("logs/session"));
        if has_old_sessions(&sessions, scope) {
            let layout = "Mistral Vibe 2's session_* folders";
            let remedy = "Mistral Vibe itself can still resume them.";
            warn_of_old_layout(layout, &sessions, remedy, warnings);
        }
        let mut paths = Vec::new();
        for folder in files::entries(&sessions.join("unified"), warnings) {
            // Subagents are read through their parents, unless one is asked for by its id.
            let is_wanted = !format::is_child(&folder.name) || matches!(scope, Scope::Id(_));
            if is_wanted && scope.admits_id(&folder.name) {
                paths.push(folder.path.join(POINTER));
            }
        }
        glance_at_each(paths, warnings, |path| {
            let folder = Folder::around(path);
            let meta = folder.meta();
            if !scope.admits_cwd(format::cwd_in(&meta)) || !path.is_file() {
                return Ok(None);
            }
            Ok(Some(format::header(&folder, &meta)))
        })
    }

    fn describe(&self, env: &Env, mut header: Header) -> Result<Option<Header>> {
        if header.title.is_none() {
            let start = Replay::of(&Folder::around(&header.path), Reach::Start)?;
            header.title = transcript::first_words(&start.entries);
        }
        if header.title.is_none() {
            header = self.open(env, header)?.header;
        }
        Ok(Some(header))
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        format::read(Folder::around(&header.path), None)
    }

    fn chosen_location(&self, env: &Env, _: &Project) -> Option<Location> {
        Some(Location {
            path: chosen_folder(env)?,
            moved_by: Some("save_dir"),
        })
    }

    fn first_records(&self, header: &Header) -> Option<String> {
        let start = Replay::of(&Folder::around(&header.path), Reach::Start).ok()?;
        Some(start.entries.concat())
    }
}

/// The folder that the user's settings give in place of `logs/session`.
fn chosen_folder(env: &Env) -> Option<PathBuf> {
    let text = files::read_text(&ROOT.locate(env).join("config.toml")).ok()?;
    let settings: Value = toml::from_str(&text).ok()?;
    let folder = settings["session_logging"]["save_dir"].as_str()?;
    if folder.is_empty() {
        return None;
    }
    Some(env.current_dir.join(env.expand(folder)))
}

/// Whether the old layout has a session in `scope` that the new one lacks.
fn has_old_sessions(sessions: &Path, scope: Scope) -> bool {
    let is_unread = |folder: &files::Entry| {
        let meta = files::read_json(&folder.path.join("meta.json"));
        let Some(id) = meta["session_id"].as_str() else {
            return false;
        };
        scope.admits_id(id)
            && scope.admits_cwd(format::cwd_in(&meta))
            && Folder::among(&sessions.join("unified"), id).is_none()
    };
    files::entries(sessions, &mut Warnings::default())
        .iter()
        .any(|folder| folder.name.starts_with("session_") && is_unread(folder))
}
