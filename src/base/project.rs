//! The folder that a command is about, and whether a recorded path lies in it.

use std::path::Path;

use super::env::Env;
use super::paths;

#[derive(Clone, Debug)]
pub struct Project {
    /// The folder as it was named and, if that differs, with its symbolic links resolved.
    names: Vec<String>,
}

impl Project {
    /// The folder need not exist.
    pub fn new(dir: &Path, env: &Env) -> Self {
        let mut dir = env.expand(dir);
        if !paths::is_absolute(&dir.to_string_lossy()) {
            dir = env.current_dir.join(dir);
        }
        let mut names = vec![paths::normalize(&dir.to_string_lossy())];
        if let Ok(real) = dunce::canonicalize(&dir) {
            names.push(paths::normalize(&real.to_string_lossy()));
            names.dedup();
        }
        Self { names }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The name that an agent would record if it were started here.
    pub fn real_name(&self) -> &str {
        &self.names[self.names.len() - 1]
    }

    pub fn dir(&self) -> &Path {
        Path::new(self.real_name())
    }

    /// Whether `path` is this folder or lies below it.
    pub fn holds(&self, path: &str) -> bool {
        self.relative(path).is_some()
    }

    /// `path` as seen from this folder, if it lies in it.
    pub fn relative(&self, path: &str) -> Option<String> {
        let path = paths::normalize(path);
        let rest = self
            .names
            .iter()
            .find_map(|name| paths::below(&path, name))?;
        Some(rest.to_owned())
    }
}
