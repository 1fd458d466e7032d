//! Where dsh keeps its sessions: `sessions/<project>/<id>/session.v<format>.jsonl.zstd`.

use std::path::{Path, PathBuf};

use super::ROOT;
use super::format::{self, Opening};
use crate::agents::store::glance_at_each;
use crate::agents::{Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Header, Session};

pub struct DshStore;

/// Logs are compressed, so each question is put to the end of one first, and to all of it only if
/// that has no answer.
impl Store for DshStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        glance_at_each(logs(env, scope, warnings), warnings, |path| {
            let opening = Opening::of_file(path)?;
            if opening.parent.is_some() || !scope.admits(&opening.header) {
                return Ok(None);
            }
            let mut updated_at = format::last_activity(&Source::open_end(path)?)?;
            if updated_at.is_none() {
                updated_at = format::last_activity(&Source::open(path)?)?.or(opening.created_at);
            }
            Ok(Some(Header {
                updated_at,
                ..opening.header
            }))
        })
    }

    fn describe(&self, _: &Env, header: Header) -> Result<Option<Header>> {
        let mut title = format::given_title(&Source::open_end(&header.path)?)?;
        if title.is_none() {
            let source = Source::open(&header.path)?;
            title = match format::given_title(&source)? {
                Some(title) => Some(title),
                None => format::read(source)?.header.title,
            };
        }
        let branch = format::imported_branch(&header)?;
        Ok(Some(Header {
            title,
            branch,
            ..header
        }))
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        format::read(Source::open(&header.path)?)
    }

    fn is_all_in_file(&self, _: &Header) -> bool {
        true
    }
}

pub fn logs(env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<PathBuf> {
    let mut logs = Vec::new();
    let folders = files::entries(&ROOT.locate(env).join("sessions"), warnings);
    for folder in scope.folders_among(folders, folder_name) {
        logs.extend(logs_in(&folder.path, scope, warnings));
    }
    logs
}

/// Each session's newest log. A migration leaves the older ones where they are.
pub fn logs_in(project_folder: &Path, scope: Scope, warnings: &mut Warnings) -> Vec<PathBuf> {
    let mut logs = Vec::new();
    for session in files::entries(project_folder, warnings) {
        if scope.admits_id(&session.name) {
            let files = files::entries(&session.path, warnings).into_iter();
            let versions = files.filter_map(|log| Some((version_of(&log.path)?, log.path)));
            logs.extend(versions.max().map(|(_, newest)| newest));
        }
    }
    logs
}

pub fn log_name(version: i64) -> String {
    match version {
        0 => "session.jsonl.zstd".into(),
        _ => format!("session.v{version}.jsonl.zstd"),
    }
}

/// The format that a log's name says it has.
pub fn version_of(log: &Path) -> Option<i64> {
    let name = log.file_name()?.to_str()?.trim_end_matches(".zstd");
    match name.strip_suffix(".jsonl")?.strip_prefix("session")? {
        "" => Some(0),
        version => version.strip_prefix(".v")?.parse().ok(),
    }
}

/// dsh's name for a project's folder. It is written in JavaScript, so it escapes UTF-16 units.
pub fn folder_name(cwd: &str) -> String {
    const MAX_BYTES: usize = 251;
    let mut name = String::new();
    let mut is_after_separator = false;
    for unit in cwd.encode_utf16() {
        let c = char::from_u32(unit.into()).unwrap_or('\0');
        let is_separator = matches!(c, '/' | '\\' | ':');
        if is_separator {
            if !is_after_separator {
                name.push('-');
            }
        } else if c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-') {
            name.push(c);
        } else {
            name += &format!("~{unit:04X}");
        }
        is_after_separator = is_separator;
    }
    match name.trim_start_matches('-') {
        "" => "--root--".into(),
        name => format!("--{}--", &name[..name.len().min(MAX_BYTES)]),
    }
}
