//! The process's surroundings as a value, so that nothing else has to ask the system for them.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct Env {
    pub home: PathBuf,
    pub current_dir: PathBuf,
    pub vars: HashMap<OsString, OsString>,
}

impl Env {
    pub fn of_process() -> Self {
        Self {
            home: std::env::home_dir().unwrap_or_default(),
            current_dir: std::env::current_dir().unwrap_or_default(),
            vars: std::env::vars_os().collect(),
        }
    }

    /// A variable's value. An empty one counts as unset, as it does for the agents.
    pub fn var(&self, name: &str) -> Option<&str> {
        let value = self.vars.get(OsStr::new(name))?.to_str()?;
        if value.is_empty() { None } else { Some(value) }
    }

    /// Reads a leading `~` as the home folder.
    pub fn expand(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        match path.strip_prefix("~") {
            Ok(below_home) => self.home.join(below_home),
            Err(_) => path.to_owned(),
        }
    }

    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        // Windows spells the variable `Path`.
        let is_path = |variable: &OsString| variable.eq_ignore_ascii_case("PATH");
        let (_, folders) = self.vars.iter().find(|(variable, _)| is_path(variable))?;
        which::which_in_global(name, Some(folders)).ok()?.next()
    }
}
