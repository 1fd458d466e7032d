//! The folder that a command is about, and whether a recorded path lies in it.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::env::Env;
use super::{links, paths};

#[derive(Clone, Debug)]
pub struct Project {
    /// The folder as it was named and, if that differs, last, with its symbolic links resolved.
    names: Vec<String>,
    spellings: Vec<String>,
    exists: bool,
    /// More folders that belong to it, such as a repository's other worktrees.
    others: Vec<Project>,
    former: Option<FormerFolder>,
    /// Where recorded paths really lead. Thousands of sessions share a few folders.
    real_paths: Arc<Mutex<HashMap<String, Option<String>>>>,
}

/// A folder that a session knew under other names, and that now lies in the project.
#[derive(Clone, Debug)]
struct FormerFolder {
    names: Vec<String>,
    /// Its path within the project, which is empty for the project's own folder.
    within: String,
}

impl FormerFolder {
    /// A relative path starts at this folder, as those of a bundle do.
    fn in_project(&self, path: &str) -> Option<String> {
        let rest = match self.names.iter().find_map(|name| paths::below(path, name)) {
            Some(rest) => rest,
            None if paths::is_absolute(path) || path.starts_with('~') => return None,
            None => path,
        };
        let joined = paths::normalize(&format!("./{}/{rest}", self.within));
        let leaves_project = joined.split('/').next() == Some("..");
        (!leaves_project).then_some(joined)
    }
}

impl Project {
    /// The folder need not exist.
    pub fn new(dir: &Path, env: &Env) -> Self {
        let mut dir = env.expand(dir);
        if !paths::is_absolute(&dir.to_string_lossy()) {
            dir = env.current_dir.join(dir);
        }
        let mut names = vec![paths::normalize(&dir.to_string_lossy())];
        let real = dunce::canonicalize(&dir).ok();
        if let Some(real) = &real {
            names.push(paths::normalize(&real.to_string_lossy()));
            names.dedup();
        }
        let mut spellings = Vec::new();
        for name in &names {
            spellings.extend(paths::spellings(name));
            spellings.extend(
                paths::alias(name)
                    .iter()
                    .flat_map(|it| paths::spellings(it)),
            );
        }
        Self {
            names,
            spellings,
            exists: real.is_some(),
            others: Vec::new(),
            former: None,
            real_paths: Arc::default(),
        }
    }

    /// The same project, which also holds what these folders hold.
    pub fn with_folders<'a>(&self, folders: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut project = self.clone();
        for folder in folders {
            if project.folders().all(|known| known.names != folder.names) {
                project.spellings.extend_from_slice(&folder.spellings);
                project.others.push(Self {
                    real_paths: Arc::clone(&self.real_paths),
                    ..folder.clone()
                });
            }
        }
        project
    }

    /// The same project, whose folder `within` was once known by `names`.
    pub fn with_former_folder(&self, names: &[String], within: &str) -> Self {
        let names = names.iter().map(|name| paths::normalize(name));
        let former = FormerFolder {
            names: names.filter(|name| !name.is_empty()).collect(),
            within: within.into(),
        };
        Self {
            former: Some(former),
            ..self.clone()
        }
    }

    /// Its own folder, and then the others.
    pub fn folders(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.others)
    }

    pub fn exists(&self) -> bool {
        self.exists
    }

    /// Every way in which a client may have written this folder's path.
    pub fn spellings(&self) -> &[String] {
        &self.spellings
    }

    /// The same project, also spelled by each link into it that a store has a folder for. `stored`
    /// has the names of the store's folders, and `slug` makes such a name of a path.
    pub fn with_links<'a>(
        &self,
        stored: impl Iterator<Item = &'a str>,
        slug: impl Fn(&str) -> String,
    ) -> Self {
        let mut project = self.clone();
        if self.exists
            && let Some(root) = self.dir().ancestors().last()
        {
            let own: Vec<String> = self.spellings.iter().map(|path| slug(path)).collect();
            let others = stored.filter(|name| !own.iter().any(|own| own == name));
            let found = links::find(root, others, &slug, &|path| self.holds(path));
            project.spellings.extend(found);
        }
        project
    }

    /// The name that an agent would record if it were started here.
    pub fn real_name(&self) -> &str {
        &self.names[self.names.len() - 1]
    }

    pub fn dir(&self) -> &Path {
        Path::new(self.real_name())
    }

    /// Whether `path` is one of its folders or lies below one.
    pub fn holds(&self, path: &str) -> bool {
        self.folders().any(|folder| folder.relative(path).is_some())
    }

    /// `path` as seen from its own folder, if it lies in it, be it by way of a link.
    pub fn relative(&self, path: &str) -> Option<String> {
        let path = paths::normalize(path);
        if let Some(former) = &self.former
            && let Some(rest) = former.in_project(&path)
        {
            return Some(rest);
        }
        for name in &self.names {
            let below_alias = || paths::below(&path, &paths::alias(name)?);
            if let Some(rest) = paths::below(&path, name).or_else(below_alias) {
                return Some(rest.to_owned());
            }
        }
        if !self.exists {
            return None;
        }
        let mut real_paths = self
            .real_paths
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let real = real_paths
            .entry(path)
            .or_insert_with_key(|path| links::resolve(path));
        paths::below(real.as_ref()?, self.real_name()).map(str::to_owned)
    }
}
