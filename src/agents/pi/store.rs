//! Where Pi keeps its sessions.

use std::path::PathBuf;

use foldhash::HashSet;
use memchr::memmem::Finder;

use super::entry::{Entry, LINES};
use super::format::{self, Opening};
use super::{ROOT, VARIANT, Variant};
use crate::agents::store::glance_at_each;
use crate::agents::{Location, Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Header, Session, Turn};

pub const FOLDER_VARIABLE: &str = "PI_CODING_AGENT_SESSION_DIR";

pub struct PiStore;

impl Store for PiStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let mut paths = Vec::new();
        let folders = files::entries(&ROOT.locate(env).join("sessions"), warnings);
        for folder in scope.folders_among(folders, folder_name) {
            paths.extend(files::with_ending(&folder.path, ".jsonl", warnings));
        }
        let mut chosen: Vec<PathBuf> = match scope.project() {
            Some(project) => {
                let folders = project.folders();
                folders
                    .filter_map(|it| chosen_folder(env, Some(it)))
                    .collect()
            }
            None => Vec::from_iter(chosen_folder(env, None)),
        };
        chosen.dedup();
        for folder in chosen {
            paths.extend(files::with_ending(&folder, ".jsonl", warnings));
        }
        own_sessions(&VARIANT, paths, scope, warnings)
    }

    fn describe(&self, _: &Env, header: Header) -> Result<Option<Header>> {
        let source = Source::open(&header.path)?;
        let mut title = format::given_name(&source)?;
        if title.is_none() {
            title = sure_first_request(&VARIANT, &source)?;
        }
        if title.is_none() {
            title = format::read(source)?.header.title;
        }
        Ok(Some(Header { title, ..header }))
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        format::read(Source::open(&header.path)?)
    }

    fn chosen_location(&self, env: &Env, project: &Project) -> Option<Location> {
        let is_by_variable = env.var(FOLDER_VARIABLE).is_some();
        Some(Location {
            path: chosen_folder(env, Some(project))?,
            moved_by: Some(if is_by_variable {
                FOLDER_VARIABLE
            } else {
                "sessionDir"
            }),
        })
    }

    fn has_own_folder(&self, env: &Env, project: &Project) -> bool {
        chosen_folder(env, Some(project)) != chosen_folder(env, None)
    }

    fn is_all_in_file(&self, _: &Header) -> bool {
        true
    }
}

/// The sessions in `scope` among those files that `variant` wrote.
pub fn own_sessions(
    variant: &Variant,
    mut paths: Vec<PathBuf>,
    scope: Scope,
    warnings: &mut Warnings,
) -> Vec<Header> {
    // A chosen folder can be one of the usual ones.
    paths.sort();
    paths.dedup();
    glance_at_each(paths, warnings, |path| {
        let source = Source::open(path)?;
        let opening = Opening::read(variant, &source)?;
        if !opening.is_own || !scope.admits(&opening.header) {
            return Ok(None);
        }
        opening.dated_header(variant, &source).map(Some)
    })
}

/// Pi's name for a project's folder.
pub fn folder_name(cwd: &str) -> String {
    let path = cwd.strip_prefix(['/', '\\']).unwrap_or(cwd);
    format!("--{}--", path.replace(['/', '\\', ':'], "-"))
}

/// The one folder that holds all sessions, if the user has chosen such a folder.
pub fn chosen_folder(env: &Env, project: Option<&Project>) -> Option<PathBuf> {
    let setting = |file: PathBuf| Some(files::read_json(&file)["sessionDir"].as_str()?.to_owned());
    let chosen = env
        .var(FOLDER_VARIABLE)
        .map(str::to_owned)
        .or_else(|| setting(project?.dir().join(".pi/settings.json")))
        .or_else(|| setting(ROOT.locate(env).join("settings.json")))?;
    let chosen = env.expand(chosen);
    Some(match project {
        Some(project) => project.dir().join(chosen),
        None => chosen,
    })
}

/// The words of the file's first request, if no later branch can have left it behind.
///
/// That spares a list from reading the whole tree. A branch that passes the request by must hang
/// off one of the entries above it, so it is enough to count the children of those.
pub fn sure_first_request(variant: &Variant, source: &Source) -> Result<Option<String>> {
    let mut parents: HashSet<Option<String>> = HashSet::default();
    let request = LINES.first(source, |json| {
        let entry = Entry::parse(json)?;
        if !entry.is_header() {
            parents.insert(entry.parent_id.nonblank());
        }
        Ok((variant.turns)(&entry, None)
            .iter()
            .find_map(Turn::title_words))
    })?;

    let key = Finder::new(b"\"parentId\"");
    let mut children = 0;
    let fork = source.find_forward(|block| {
        for at in key.find_iter(block.bytes) {
            let after_key = block.bytes[at + key.needle().len()..].trim_ascii_start();
            let value = after_key
                .strip_prefix(b":")
                .unwrap_or(after_key)
                .trim_ascii_start();
            if parents
                .iter()
                .any(|parent| starts_with_id(value, parent.as_deref()))
            {
                children += 1;
            }
        }
        (children > parents.len()).then_some(())
    })?;
    Ok(if fork.is_some() { None } else { request })
}

fn starts_with_id(json: &[u8], id: Option<&str>) -> bool {
    match id {
        Some(id) => json
            .strip_prefix(b"\"")
            .is_some_and(|text| text.starts_with(id.as_bytes())),
        None => json.starts_with(b"null"),
    }
}
