//! Holding a bundle's branch, base and files against the checkout that it is imported into.

use std::path::{Path, PathBuf};

use super::disk::OnDisk;
use super::fit::{FileFit, fits};
use super::patch::{self, ChangeKind, FilePatch};
use super::{names, remote};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::facts;
use crate::io::checkout::{Checkout, Tree};
use crate::io::git;
use crate::model::{Origin, Session};
use crate::transfer::paths::PathRewriter;

const MAX_OBSTACLES_NAMED: usize = 10;
/// Every repository may have an empty file. These are its ids, in SHA-1 and in SHA-256.
const EMPTY_FILE_IDS: [&str; 2] = [
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
];

pub struct Comparison {
    /// Nothing outside git.
    pub here: Option<Here>,
    /// The patch's files.
    pub files: Vec<(FilePatch, FileFit)>,
    /// Other files that the session changed, and that are not here.
    pub missing: Vec<String>,
    /// The session's files that may have changes in the base, if the checkout lacks that.
    pub not_in_patch: Vec<String>,
    /// Why the patch cannot be applied.
    pub refusal: Option<Error>,
}

pub struct Here {
    pub(super) checkout: Checkout,
    pub branch: Option<String>,
    /// Nothing if the bundle names no base.
    pub base: Option<BaseState>,
    /// This checkout's counterpart of the session's folder, if it is of the same repository.
    pub session_folder: Option<PathBuf>,
}

/// Where a bundle's base commit is. Its name in snake case is `base` in JSON.
#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum BaseState {
    CheckedOut,
    /// The checkout has it, and later commits.
    Ancestor,
    /// The repository has it, but the current branch does not.
    Elsewhere,
    Missing,
}

impl Comparison {
    /// With `is_confined`, the patch must stay in the project's folder. Else its checkout will do.
    pub fn new(
        session: &Session,
        origin: &Origin,
        project: &Project,
        is_confined: bool,
        env: &Env,
    ) -> Result<Self> {
        let mut comparison = Self {
            here: None,
            files: Vec::new(),
            missing: Vec::new(),
            not_in_patch: Vec::new(),
            refusal: None,
        };
        let (files, damage) = match patch::parse(origin.patch.as_deref().unwrap_or_default()) {
            Ok(files) => (files, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        let has_files = !files.is_empty();
        comparison.files = files.into_iter().map(|it| (it, FileFit::Unknown)).collect();
        let within = is_confined.then(|| project.dir());
        let problem = comparison
            .look_at(project.dir(), within, session, origin, env)
            .err();
        let cause = damage.or(problem.filter(|_| has_files));
        comparison.refusal = cause.map(|cause| Error {
            message: format!("the patch cannot be applied: {}", cause.message),
            ..cause
        });
        comparison.add_other_files(session, origin, project, env)?;
        Ok(comparison)
    }

    /// Whether the patch can be applied, and would change anything.
    pub fn is_applicable(&self) -> bool {
        self.refusal.is_none() && self.files.iter().any(|(_, it)| *it == FileFit::Applicable)
    }

    /// The session's folder, if it is here, or with `is_patched` if the patch makes it.
    pub fn usable_session_folder(&self, is_patched: bool) -> Option<&Path> {
        let here = self.here.as_ref()?;
        let (top, folder) = (here.checkout.top(), here.session_folder.as_deref()?);
        let within = paths::normalize(&folder.strip_prefix(top).ok()?.to_string_lossy());
        let is_made = self.files.iter().any(|(file, _)| {
            file.kind == ChangeKind::Added && names::is_within(&file.path, &within)
        });
        let is_usable = match OnDisk::at(top, &within, &Tree::new()).ok()? {
            OnDisk::Folder => true,
            OnDisk::Nothing => is_patched && is_made,
            _ => false,
        };
        is_usable.then_some(folder)
    }

    fn base(&self) -> Option<BaseState> {
        self.here.as_ref()?.base
    }

    /// Finds out as much as it can. An error says why the patch cannot be applied in `folder`.
    fn look_at(
        &mut self,
        folder: &Path,
        within: Option<&Path>,
        session: &Session,
        origin: &Origin,
        env: &Env,
    ) -> Result<()> {
        let Some(top) = git::checkout_of(folder).filter(|_| folder.is_dir()) else {
            let error = Error::bad_input(format!("{} is not a git checkout", folder.display()));
            return Err(error.with_hint("Import it in a clone, or name one with --project."));
        };
        let checkout = Checkout::at(top)?;
        let head = checkout.head();
        let head_files = checkout.tree(head.as_deref())?;
        let base = origin.base.as_ref().map(|base| match &head {
            Some(head) if head == base => BaseState::CheckedOut,
            _ if !checkout.has_commit(base) => BaseState::Missing,
            _ if checkout.head_descends_from(base) => BaseState::Ancestor,
            _ => BaseState::Elsewhere,
        });
        let shared_commit = last_shared_commit(session, origin, &checkout);
        let is_same_repository = base.is_some_and(|base| base != BaseState::Missing)
            || shares_remote(origin, &checkout, env)?
            || self.shares_file(&head_files)
            || shared_commit.is_some();
        let own_folder = origin.folder.as_deref().filter(|_| is_same_repository);
        let own_folder = own_folder.filter(|it| it.is_empty() || names::fault_of(it).is_none());
        let here = self.here.insert(Here {
            branch: checkout.branch(),
            base,
            session_folder: own_folder.map(|it| top.join(it).components().collect()),
            checkout,
        });
        if self.files.is_empty() {
            return Ok(());
        }
        // Work from before the first commit has nothing to be known by.
        let are_both_new = origin.base.is_none() && head.is_none();
        if !is_same_repository && !are_both_new {
            let error = Error::bad_input(
                "nothing shows that this is the same repository: it has neither the base commit, \
                 nor the remote, nor any of the files as they were",
            );
            return Err(error.with_hint("Run `git fetch`, or name a clone with --project."));
        }
        let patches = Vec::from_iter(self.files.iter().map(|(file, _)| file));
        let checkout = &here.checkout;
        let shared = checkout.tree(shared_commit.as_deref())?;
        let fits = fits(
            &patches,
            checkout,
            &head_files,
            &shared,
            within.unwrap_or(top),
        )?;
        for ((file, fit), found) in self.files.iter_mut().zip(fits) {
            *fit = found.fit;
            if let Some(merged) = found.merged {
                file.text = merged;
                file.is_merged = true;
            }
        }
        self.obstacles().map_or(Ok(()), Err)
    }

    fn shares_file(&self, head_files: &Tree) -> bool {
        self.files.iter().any(|(file, _)| {
            let is_as_it_was = head_files
                .get(&file.path)
                .is_some_and(|it| it.id == file.old_id);
            is_as_it_was && !EMPTY_FILE_IDS.contains(&&*file.old_id)
        })
    }

    fn obstacles(&self) -> Option<Error> {
        let mut causes = Vec::new();
        for (file, fit) in &self.files {
            causes.extend(fit.obstacle().map(|it| format!("{} {it}", file.path)));
        }
        if causes.len() > MAX_OBSTACLES_NAMED {
            let more = causes.split_off(MAX_OBSTACLES_NAMED).len();
            causes.push(format!("and {more} more"));
        }
        let hint = self.files.iter().find_map(|(_, fit)| match fit {
            FileFit::LocalChanges => Some(
                "Put the local changes aside with `git stash --include-untracked`, and import \
                 again. If an earlier bundle of this work made them, this one replaces them.",
            ),
            FileFit::Missing | FileFit::Conflicts if self.base() == Some(BaseState::Missing) => {
                Some(
                    "Run `git fetch`, and check out the bundle's base commit. An import without \
                 --apply names it.",
                )
            }
            FileFit::Missing | FileFit::Conflicts => Some(
                "Check out the bundle's base commit first. An import without --apply names it.",
            ),
            FileFit::Ignored => {
                Some("If it belongs in the repository, first commit a .gitignore that lets it in.")
            }
            FileFit::OutsideProject => {
                Some("Without --project, the whole checkout is the project.")
            }
            _ => None,
        });
        (!causes.is_empty()).then(|| Error {
            hint: hint.map(str::to_owned),
            ..Error::bad_input(causes.join("; "))
        })
    }

    /// Only paths within the project or its checkout are looked at.
    fn add_other_files(
        &mut self,
        session: &Session,
        origin: &Origin,
        project: &Project,
        env: &Env,
    ) -> Result<()> {
        let here = self.here.as_ref();
        let top = here.map_or(project.dir(), |here| here.checkout.top());
        let folder = here.and_then(|here| here.session_folder.as_deref());
        let folder = folder.unwrap_or(project.dir()).to_string_lossy();
        let rewriter = PathRewriter::moving(&origin.project_names, &folder);
        let whole = Project::new(top, env);
        let in_patch = self.files.iter().map(|(file, _)| &file.path);
        let told = Vec::from_iter(in_patch.chain(origin.left_out.iter().map(|it| &it.path)));

        let is_told = |path: &str| {
            told.iter()
                .any(|it| *it == path || names::is_within(it, path))
        };
        let lacks_base = matches!(self.base(), Some(BaseState::Missing | BaseState::Elsewhere));

        for file in facts::edited_files(session, &mut Warnings::default())? {
            let path = whole.relative(&rewriter.whole_path(&file.path));
            let Some(path) = path.filter(|path| !is_told(path)) else {
                continue;
            };
            let is_here = top.join(&path).symlink_metadata().is_ok();
            if !is_here && !file.is_removed {
                self.missing.push(path);
            } else if is_here && lacks_base {
                self.not_in_patch.push(path);
            }
        }
        if lacks_base {
            let merged = self.files.iter().filter(|(file, _)| file.is_merged);
            self.not_in_patch
                .extend(merged.map(|(file, _)| file.path.clone()));
        }
        self.missing.sort();
        self.not_in_patch.sort();
        Ok(())
    }
}

/// The last of the session's commits since the base that the checkout has. A merge from there does
/// not take the session's own earlier changes for someone else's.
fn last_shared_commit(session: &Session, origin: &Origin, checkout: &Checkout) -> Option<String> {
    facts::commits(session).into_iter().find(|id| {
        id.bytes().all(|it| it.is_ascii_hexdigit())
            && checkout.head_descends_from(id)
            && origin
                .base
                .as_ref()
                .is_none_or(|base| checkout.descends_from(id, base))
    })
}

fn shares_remote(origin: &Origin, checkout: &Checkout, env: &Env) -> Result<bool> {
    let Some(theirs) = &origin.remote else {
        return Ok(false);
    };
    let ours = checkout.remotes(None)?;
    Ok(ours
        .iter()
        .any(|ours| remote::is_same(&ours.address, theirs, env)))
}
