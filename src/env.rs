//! The process's surroundings as a value, so that stores and the clock are parameters.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::time::Time;

#[derive(Clone, Debug)]
pub struct Env {
    pub home: PathBuf,
    pub now: Time,
    pub vars: HashMap<OsString, OsString>,
}

impl Env {
    pub fn of_process() -> Self {
        Self { home: std::env::home_dir().unwrap_or_default(), now: Time::now(), vars: std::env::vars_os().collect() }
    }

    /// A variable's value. An empty one counts as unset, as it does for the agents.
    pub fn var(&self, name: &str) -> Option<&str> {
        let value = self.vars.get(OsStr::new(name))?.to_str()?;
        (!value.is_empty()).then_some(value)
    }

    /// The folder that `variable` names, or else `default` below the home folder.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        self.var(variable).map_or_else(|| self.home.join(default), |path| self.expand(path))
    }

    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        // Windows spells it `Path`.
        let path = self.vars.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"))?.1;
        which::which_in_global(name, Some(path)).ok()?.next()
    }

    /// This program's full path. One on `PATH` that leads here is preferred, as it outlasts an upgrade.
    pub fn own_program(&self) -> Result<String> {
        let own = std::env::current_exe().and_then(dunce::canonicalize);
        let own = own.map_err(|cause| Error::new(format!("cannot tell where this program is: {cause}")))?;
        let linked = self
            .find_program("reader")
            .filter(|link| link.is_absolute() && dunce::canonicalize(link).is_ok_and(|real| real == own));
        Ok(linked.unwrap_or(own).to_string_lossy().into_owned())
    }

    /// Reads a leading `~` as the home folder.
    pub fn expand(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| self.home.join(rest))
    }
}
