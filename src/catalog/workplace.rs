//! Where the caller is, and which project that makes it a part of.

use std::path::Path;

use super::answers::Answers;
use crate::base::env::Env;
use crate::base::project::Project;
use crate::io::repository::Repository;

#[derive(Clone)]
pub struct Workplace {
    pub folder: Project,
    /// Whether the user named the folder. Otherwise it is the current one.
    pub is_named: bool,
    pub repository: Option<Repository>,
    pub answers: Answers,
}

impl Workplace {
    pub fn new(named: Option<&Path>, env: &Env) -> Self {
        let folder = Project::new(named.unwrap_or(&env.current_dir), env);
        Self {
            is_named: named.is_some(),
            repository: Repository::around(&folder, env),
            folder,
            answers: Answers::default(),
        }
    }

    /// The folders whose sessions are listed.
    pub fn project(&self) -> Project {
        if self.is_named {
            self.folder.clone()
        } else {
            self.with_all_checkouts()
        }
    }

    /// The folder itself stays among them, as some stores can only be asked about an exact path.
    pub fn with_all_checkouts(&self) -> Project {
        let checkouts = self.repository.iter().flat_map(Repository::checkouts);
        self.folder.with_folders(checkouts)
    }

    /// The top of the caller's checkout or, outside git, the folder.
    pub fn top(&self) -> &Project {
        match &self.repository {
            Some(repository) => repository.own_checkout(),
            None => &self.folder,
        }
    }

    /// The repository's checkout that a recorded path lies in.
    pub fn checkout_of(&self, path: &str) -> Option<&Project> {
        self.repository.as_ref()?.checkout_of(path)
    }

    /// The same, unless that is the caller's own.
    pub fn other_checkout_of(&self, path: &str) -> Option<&Project> {
        self.checkout_of(path)
            .filter(|checkout| checkout.dir() != self.top().dir())
    }
}
