//! Where oh-my-pi keeps its sessions.

use std::path::PathBuf;

use super::{DATA, ROOT, VARIANT, format};
use crate::agents::pi::store::{FOLDER_VARIABLE, own_sessions, sure_first_request};
use crate::agents::{Location, Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::paths;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Header, Session};

pub struct OmpStore;

impl Store for OmpStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let mut folders = Vec::new();
        for root in roots(env) {
            folders.extend(files::entries(&root.join("sessions"), warnings));
        }
        if let Some(project) = scope.project() {
            folders.retain(|folder| may_be_for(project, &folder.name, env));
        }
        let folders = folders.into_iter().map(|folder| folder.path);
        let mut paths = Vec::new();
        for folder in folders.chain(chosen_folder(env, scope.project())) {
            paths.extend(files::with_ending(&folder, ".jsonl", warnings));
        }
        own_sessions(&VARIANT, paths, scope, warnings)
    }

    fn describe(&self, _: &Env, mut header: Header) -> Result<Option<Header>> {
        if header.title.is_none() {
            let source = Source::open(&header.path)?;
            header.title = match sure_first_request(&VARIANT, &source)? {
                Some(request) => Some(request),
                None => format::read(source)?.header.title,
            };
        }
        Ok(Some(header))
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        format::read(Source::open(&header.path)?)
    }

    fn chosen_location(&self, env: &Env, project: &Project) -> Option<Location> {
        let (variable, path) = match chosen_folder(env, Some(project)) {
            Some(folder) => (FOLDER_VARIABLE, folder),
            None => moved_root(env)?,
        };
        Some(Location {
            path,
            moved_by: Some(variable),
        })
    }

    fn is_all_in_file(&self, _: &Header) -> bool {
        true
    }
}

/// The folders that may have a `sessions`.
fn roots(env: &Env) -> [PathBuf; 2] {
    let own = moved_root(env).map_or_else(|| ROOT.locate(env), |(_, path)| path);
    match profile(env) {
        Some((_, name)) => [own, DATA.locate(env).join("profiles").join(name)],
        None => [own, DATA.locate(env)],
    }
}

/// The root that a profile or another name for `.omp` gives, with the variable that chose it.
fn moved_root(env: &Env) -> Option<(&'static str, PathBuf)> {
    const NAME_VARIABLE: &str = "PI_CONFIG_DIR";
    let name = env.var(NAME_VARIABLE);
    let config = || env.home.join(name.unwrap_or(".omp"));
    if let Some((variable, profile)) = profile(env) {
        return Some((
            variable,
            config().join("profiles").join(profile).join("agent"),
        ));
    }
    if name.is_none() || env.var(ROOT.variable?).is_some() {
        return None;
    }
    Some((NAME_VARIABLE, config().join("agent")))
}

/// The variable that names the profile, and that name.
fn profile(env: &Env) -> Option<(&'static str, &str)> {
    let mut variables = ["OMP_PROFILE", "PI_PROFILE"].into_iter();
    let chosen = variables.find_map(|variable| Some((variable, env.var(variable)?)));
    chosen.filter(|(_, name)| *name != "default")
}

/// The one folder that holds all sessions, if the user has chosen such a folder.
fn chosen_folder(env: &Env, project: Option<&Project>) -> Option<PathBuf> {
    let chosen = env.expand(env.var(FOLDER_VARIABLE)?);
    Some(match project {
        Some(project) => project.dir().join(chosen),
        None => chosen,
    })
}

/// A folder is named by its path from the home folder, the temporary one or the root, and releases
/// spell that differently. Each spelling has the project's own name, unless the path starts below.
fn may_be_for(project: &Project, folder_name: &str, env: &Env) -> bool {
    let letters = |name: &str| {
        name.to_lowercase()
            .replace(|c: char| !c.is_ascii_alphabetic(), "")
    };
    let temporary = env.var("TMPDIR").unwrap_or("/tmp");
    if project.holds(&env.home.to_string_lossy()) || project.holds(temporary) {
        return true;
    }
    let folder_name = letters(folder_name);
    project.spellings().iter().any(|path| {
        let is_a_home = paths::home_of(path).as_ref() == Some(path);
        is_a_home || folder_name.contains(&letters(paths::file_name(path)))
    })
}
