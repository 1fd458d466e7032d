//! Reading what a session's files were at the base commit, and what they are now.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::disk::OnDisk;
use super::left_out::{MAX_FILE_BYTES, Reason};
use super::patch::ChangeKind;
use super::position::{Position, Switch};
use super::renames::{self, Move};
use super::section::{Section, Version};
use super::touched::{Touched, named, touched};
use super::work::Work;
use super::{names, remote};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::{parallel, paths};
use crate::catalog::Workplace;
use crate::facts::{Relation, Site};
use crate::io::checkout::{
    Checkout, EXECUTABLE_MODE, Entry, Ids, Index, PLAIN_MODE, SUBMODULE_MODE, Tree,
};
use crate::io::git;
use crate::model::Session;

/// The checkout of the caller's repository that has the session's work. Another clone has not, and
/// a folder that only a transcript names is never one to run git in.
pub fn checkout_of_session(session: &Session, workplace: &Workplace, env: &Env) -> Option<Project> {
    workplace.repository.as_ref()?;
    let whole_repository = Workplace {
        is_named: false,
        ..workplace.clone()
    };
    let Site {
        folder, relation, ..
    } = Site::of(session, &whole_repository, env);
    let top = folder.dir();
    let is_not_in_repository_below = |cwd: &String| {
        let within = folder.relative(cwd);
        within.is_none_or(|within| git::checkout_of(&top.join(within)) == Some(top))
    };
    let has_its_work = match relation {
        Relation::Own => session.worked_in.iter().any(is_not_in_repository_below),
        Relation::OtherCheckout => true,
        Relation::SameProjectAs(former) => {
            !paths::is_on_network(&former) && !Path::new(&former).exists()
        }
        Relation::Received | Relation::Foreign => false,
    };
    has_its_work.then_some(folder)
}

/// None of it has passed the gate.
pub struct Gathered {
    /// Nothing before the first commit.
    pub base: Option<String>,
    pub branch: Option<String>,
    pub remote: Option<String>,
    /// The session's folder, from the top.
    pub folder: Option<String>,
    /// All of the checkout's files that are uncommitted, or changed by commits since the base.
    pub changed: BTreeSet<String>,
    pub switch: Option<Switch>,
    pub(super) moves: Vec<Move>,
    pub(super) sections: Vec<Section>,
    pub(super) left_out: Vec<(String, Reason)>,
}

impl Gathered {
    /// Reads where `work` stands in the checkout at `top`, and with `with_changes` how its files
    /// differ from its base.
    pub fn read(
        top: &Project,
        session: &Session,
        work: &Work,
        with_changes: bool,
        env: &Env,
    ) -> Result<Self> {
        let checkout = Checkout::at(top.dir())?;
        let paths = named(&work.files, top, env);
        let position = Position::of(work, &paths, &checkout)?;
        let is_on_other_branch = position.is_on_other_branch();
        let cwd = session.header.cwd.as_deref();
        let mut gathered = Self {
            branch: position.branch,
            remote: position
                .remote
                .and_then(|it| remote::without_credentials(&it.address)),
            folder: cwd.and_then(|cwd| top.relative(cwd)),
            changed: BTreeSet::new(),
            base: position.base,
            switch: position.switch,
            moves: Vec::new(),
            sections: Vec::new(),
            left_out: Vec::new(),
        };
        if is_on_other_branch {
            // What is on the disk is another branch's work.
            let paths = BTreeSet::from_iter(paths).into_iter();
            gathered.left_out = paths.map(|it| (it, Reason::OtherBranch)).collect();
            return Ok(gathered);
        }
        gathered.changed = checkout.changed_since(gathered.base.as_deref())?;
        if with_changes {
            gathered.add(work, top, &checkout, env)?;
        }
        Ok(gathered)
    }

    fn add(&mut self, work: &Work, top: &Project, checkout: &Checkout, env: &Env) -> Result<()> {
        let reader = Reader {
            base: checkout.tree(self.base.as_deref())?,
            index: checkout.index()?,
            has_modes: checkout.has_modes(),
            checkout,
        };
        let Touched {
            paths,
            removed,
            outside,
            moves,
        } = touched(work, top, &reader.base, env);
        self.moves = moves;
        for path in outside {
            self.left_out.push((path, Reason::OutsideRepository));
        }
        let mut found = BTreeMap::new();
        for path in &paths {
            match reader.find(path) {
                Ok(on_disk) => found.extend(on_disk.map(|it| (path.as_str(), it))),
                Err(reason) => self.left_out.push((path.clone(), reason)),
            }
        }
        for path in checkout.ignored(&Vec::from_iter(found.keys().copied()))? {
            // To git, a file that it tracks is not ignored, and neither is its removal.
            let is_kept = reader.index.files.contains_key(&path) || !found[&*path].is_file();
            if !(reader.base.contains_key(&path) && is_kept) {
                found.remove(&*path);
                self.left_out.push((path, Reason::Ignored));
            }
        }
        let present = found.iter().filter(|(_, it)| it.is_file());
        let ids = checkout.ids_of_files(&Vec::from_iter(present.map(|(path, _)| *path)))?;
        let read = |(path, on_disk)| (path, reader.section(path, on_disk, ids.get(path)));
        for (path, section) in parallel::map(Vec::from_iter(found), 4, read) {
            match section {
                Ok(section) => self.sections.extend(section),
                Err(reason) => self.left_out.push((path.into(), reason)),
            }
        }
        self.leave_out_unseen_renames(&removed, &reader);
        if let Some(time) = &work.last_change {
            let stashed = checkout.files_stashed_since(time);
            for path in paths.intersection(&stashed) {
                if !self.changed.contains(path) {
                    self.left_out.push((path.clone(), Reason::Stashed));
                }
            }
        }
        Ok(())
    }

    /// A file that is gone, although the session did not remove it, may live on under a name that
    /// the session does not show. Its deletion alone would lose it.
    fn leave_out_unseen_renames(&mut self, removed: &BTreeSet<String>, reader: &Reader) {
        let sent = BTreeSet::from_iter(self.sections.iter().map(|it| it.path.clone()));
        let new_files = self.changed.difference(&sent);
        let new_files = Vec::from_iter(new_files.filter(|it| !reader.base.contains_key(*it)));
        let is_renamed = |section: &mut Section| {
            section.kind == ChangeKind::Deleted
                && !removed.contains(&section.path)
                && renames::lives_on(section, &new_files, reader.checkout.top())
        };
        for section in self.sections.extract_if(.., is_renamed) {
            self.left_out.push((section.path, Reason::Renamed));
        }
    }
}

/// What a file gives, or why it has to stay behind.
type OrLeftOut<T> = std::result::Result<T, Reason>;

struct Reader<'a> {
    checkout: &'a Checkout,
    base: Tree,
    index: Index,
    has_modes: bool,
}

impl Reader<'_> {
    /// Nothing if there is plainly no change at `path`.
    fn find(&self, path: &str) -> OrLeftOut<Option<OnDisk>> {
        if names::fault_of(path).is_some() {
            return Err(Reason::UnusualName);
        }
        let top = self.checkout.top();
        let on_disk = OnDisk::at(top, path, &self.index.files).or(Err(Reason::Unreadable))?;
        let was_file = self.base.contains_key(path);
        match on_disk {
            _ if self.index.conflicted.contains(path) => Err(Reason::Unmerged),
            OnDisk::Link => Err(Reason::Symlink),
            OnDisk::OtherRepository => Err(Reason::Submodule),
            OnDisk::Folder if !was_file => Err(Reason::Folder),
            OnDisk::Nothing if !was_file || self.index.skipped.contains(path) => Ok(None),
            OnDisk::File { size, .. } if size > MAX_FILE_BYTES => Err(Reason::TooLarge),
            // Git would fail on it, and so on all the others.
            OnDisk::File { .. } if std::fs::File::open(top.join(path)).is_err() => {
                Err(Reason::Unreadable)
            }
            _ => Ok(Some(on_disk)),
        }
    }

    /// Nothing if the file is as it was.
    fn section(
        &self,
        path: &str,
        on_disk: OnDisk,
        ids: Option<&Ids>,
    ) -> OrLeftOut<Option<Section>> {
        let entry = self.base.get(path);
        let (OnDisk::File { mode, .. }, Some(ids)) = (on_disk, ids) else {
            let old = entry.map(|it| self.old_version(it)).transpose()?;
            return Ok(old.map(|old| Section::new(path, Some(old), None)));
        };
        let mode = match self.index.files.get(path) {
            _ if self.has_modes => mode,
            Some(staged) if staged.mode == EXECUTABLE_MODE => EXECUTABLE_MODE,
            _ => PLAIN_MODE,
        };
        if entry.is_some_and(|it| ids.has(&it.id) && it.mode == mode) {
            return Ok(None);
        }
        let old = entry.map(|it| self.old_version(it)).transpose()?;
        let keeps_crlf = old.as_ref().is_some_and(|it| it.text.contains("\r\n"));
        let (id, text) = self.new_content(path, ids, keeps_crlf)?;
        let entry = Entry::new(mode, id);
        Ok(Some(Section::new(path, old, Some(Version { entry, text }))))
    }

    fn old_version(&self, entry: &Entry) -> OrLeftOut<Version> {
        if entry.mode != PLAIN_MODE && entry.mode != EXECUTABLE_MODE {
            return Err(if entry.mode == SUBMODULE_MODE {
                Reason::Submodule
            } else {
                Reason::Symlink
            });
        }
        let blob = self.checkout.blob(&entry.id, MAX_FILE_BYTES);
        let bytes = blob.or(Err(Reason::Unreadable))?.ok_or(Reason::TooLarge)?;
        Ok(Version {
            entry: entry.clone(),
            text: as_text(bytes)?,
        })
    }

    /// The id and the text that git would commit. Git leaves the CRLF of a file that it has so.
    fn new_content<'i>(
        &self,
        path: &str,
        ids: &'i Ids,
        keeps_crlf: bool,
    ) -> OrLeftOut<(&'i str, String)> {
        let bytes = std::fs::read(self.checkout.top().join(path)).or(Err(Reason::Unreadable))?;
        let text = as_text(bytes)?;
        if ids.converted == ids.of_bytes {
            return Ok((&ids.of_bytes, text));
        }
        let in_lf = text.replace("\r\n", "\n");
        // Any other conversion may be one that encrypts the file.
        if self.checkout.id_of_text(&in_lf).ok().as_ref() != Some(&ids.converted) {
            Err(Reason::Filtered)
        } else if keeps_crlf {
            Ok((&ids.of_bytes, text))
        } else {
            Ok((&ids.converted, in_lf))
        }
    }
}

fn as_text(bytes: Vec<u8>) -> OrLeftOut<String> {
    let text = String::from_utf8(bytes).ok();
    text.filter(|it| !it.contains('\0')).ok_or(Reason::Binary)
}
