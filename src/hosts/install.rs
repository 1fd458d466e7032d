//! Putting the skills and extensions where a host looks.
//!
//! Each installed file ends with a hash of the rest. That shows, with no record kept elsewhere and
//! for any release, whether a file is one of ours that nobody has changed.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Host;
use crate::atomic::Draft;
use crate::command;
use crate::digest;
use crate::env::Env;
use crate::error::{Error, Result};

pub struct Asset {
    path: &'static str,
    text: &'static str,
}

macro_rules! assets {
    ($($path:literal),*) => { [$(Asset { path: $path, text: include_str!(concat!("../../", $path)) }),*] };
}

const SKILLS: [Asset; 3] =
    assets!["skills/resume-claude/SKILL.md", "skills/resume-session/SKILL.md", "skills/session-share/SKILL.md"];
pub(super) const PI_EXTENSION: [Asset; 3] =
    assets!["extensions/reader/index.ts", "extensions/reader/picker.ts", "extensions/reader/program.ts"];
/// The second loads the first. dsh makes a patch file in each profile itself, so this is the one for all profiles.
pub(super) const DSH_PLUGIN: [Asset; 2] = [
    Asset { path: DSH_PLUGIN_PATH, text: include_str!("../../extensions/dsh/import-sessions.mjs") },
    Asset { path: "cordis.patch.yml", text: include_str!("../../extensions/dsh/cordis.patch.yml") },
];
const DSH_PLUGIN_PATH: &str = "plugins/reader-import-sessions.mjs";

const SEAL: &str = "Written by `reader install`, which leaves this file alone once it is edited. sha256:";

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Installed,
    Upgraded,
    Unchanged,
    Removed,
    /// It is not ours, or it was edited.
    Kept,
}

pub struct Installer<'a> {
    pub env: &'a Env,
    /// This program, by a path that needs no `PATH`.
    pub program: &'a str,
    pub dry_run: bool,
}

enum Found {
    Nothing,
    Ours(String),
    Theirs,
}

impl Installer<'_> {
    pub fn install(&self, host: &Host) -> Result<Vec<(PathBuf, Outcome)>> {
        let root = (host.root)(self.env);
        let place = |asset: &Asset| {
            let (path, text) = (root.join(asset.path), sealed(asset.path, &filled_in(asset, self.program, &root)));
            let outcome = match look_at(&path)? {
                Found::Theirs => Outcome::Kept,
                Found::Ours(old) if old == text => Outcome::Unchanged,
                Found::Ours(_) => Outcome::Upgraded,
                Found::Nothing => Outcome::Installed,
            };
            match outcome {
                Outcome::Upgraded if !self.dry_run => Draft::holding(&path, text.as_bytes())?.replace(&path)?,
                Outcome::Installed if !self.dry_run => drop(Draft::holding(&path, text.as_bytes())?.create([&path])?),
                _ => {}
            }
            Ok((path, outcome))
        };
        SKILLS.iter().chain(host.extras).map(place).collect()
    }

    /// What to add by hand to a list of plugins that is the user's own.
    pub fn advice(&self, host: &Host, kept: &Path) -> Option<String> {
        let list = host.extras.iter().find(|asset| asset.path.ends_with(".yml") && kept.ends_with(asset.path))?;
        let is_listed = fs::read_to_string(kept).is_ok_and(|text| text.contains(DSH_PLUGIN_PATH));
        (!is_listed).then(|| filled_in(list, self.program, &(host.root)(self.env)))
    }

    pub fn uninstall(&self, host: &Host) -> Result<Vec<(PathBuf, Outcome)>> {
        let (root, mut outcomes) = ((host.root)(self.env), Vec::new());
        for path in SKILLS.iter().chain(host.extras).map(|asset| root.join(asset.path)) {
            match look_at(&path)? {
                Found::Nothing => {}
                Found::Theirs => outcomes.push((path, Outcome::Kept)),
                Found::Ours(_) => {
                    if !self.dry_run {
                        fs::remove_file(&path).map_err(|cause| Error::writing(&path, cause))?;
                        // Only an empty folder can be removed.
                        let _ =
                            path.ancestors().skip(1).take_while(|folder| *folder != root).try_for_each(fs::remove_dir);
                    }
                    outcomes.push((path, Outcome::Removed));
                }
            }
        }
        Ok(outcomes)
    }
}

fn filled_in(asset: &Asset, program: &str, root: &Path) -> String {
    if asset.path.ends_with(".yml") {
        return asset
            .text
            .replace("PLUGIN", &serde_json::json!(root.join(DSH_PLUGIN_PATH).to_string_lossy()).to_string());
    }
    if !asset.path.ends_with(".md") {
        return asset.text.replacen(
            r#"PROGRAM = "reader""#,
            &format!("PROGRAM = {}", serde_json::Value::from(program)),
            1,
        );
    }
    let quoted = command::quote(program);
    let named = asset.text.replace("   reader ", &format!("   {quoted} ")).replace("`reader ", &format!("`{quoted} "));
    named.replace("handoff --note", &format!("handoff --program={quoted} --note"))
}

fn sealed(path: &str, text: &str) -> String {
    let hash = digest::sha256(text.as_bytes());
    match path.rsplit('.').next() {
        Some("md") => format!("{text}<!-- {SEAL}{hash} -->\n"),
        Some("yml") => format!("{text}# {SEAL}{hash}\n"),
        _ => format!("{text}// {SEAL}{hash}\n"),
    }
}

fn look_at(path: &Path) -> Result<Found> {
    match path.symlink_metadata() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Found::Nothing),
        Err(cause) => return Err(Error::reading(path, cause)),
        Ok(metadata) if !metadata.is_file() => return Ok(Found::Theirs),
        Ok(_) => {}
    }
    let text = String::from_utf8(fs::read(path).map_err(|cause| Error::reading(path, cause))?).unwrap_or_default();
    let body = &text[..text.trim_end().rfind('\n').map_or(0, |newline| newline + 1)];
    Ok(if text == sealed(&path.to_string_lossy(), body) { Found::Ours(text) } else { Found::Theirs })
}
