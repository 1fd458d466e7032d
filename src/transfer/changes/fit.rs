//! How each file of a patch fits a checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::disk::OnDisk;
use super::merge::{Merged, Ours, merge};
use super::names;
use super::patch::{ChangeKind, FilePatch};
use crate::base::error::Result;
use crate::base::warning::Warnings;
use crate::io::checkout::{Checkout, Ids, Index, Tree};
use crate::io::files;

/// Its name in snake case is a file's `state` in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum FileFit {
    /// The change is not here, and can be applied.
    Applicable,
    Applied,
    AlreadyThere,
    LocalChanges,
    /// The file that the patch changes is not here.
    Missing,
    Conflicts,
    Ignored,
    Symlink,
    OtherRepository,
    OutsideProject,
    /// There is no checkout to compare it with.
    Unknown,
}

impl FileFit {
    /// What keeps the patch from being applied, in words that follow the file's path.
    pub fn obstacle(self) -> Option<&'static str> {
        match self {
            Self::Applicable | Self::Applied | Self::AlreadyThere | Self::Unknown => None,
            Self::LocalChanges => Some("has local changes"),
            Self::Missing => Some("is not in this checkout"),
            Self::Conflicts => Some("differs from the file that the patch was made for"),
            Self::Ignored => Some("is ignored by git here"),
            Self::Symlink => Some("is a symbolic link or lies behind one"),
            Self::OtherRepository => Some("belongs to another repository or to git itself"),
            Self::OutsideProject => Some("is outside the project"),
        }
    }
}

pub struct Fitted {
    pub fit: FileFit,
    /// What to apply in place of the file's own section, if it had to be merged.
    pub merged: Option<String>,
}

/// The fit of each of `files`, which must lie `within` a folder. `head` is the last commit's tree,
/// and `shared` that of the last of the session's commits that the checkout has.
pub fn fits(
    files: &[&FilePatch],
    checkout: &Checkout,
    head: &Tree,
    shared: &Tree,
    within: &Path,
) -> Result<Vec<Fitted>> {
    let judge = Judge::new(files, checkout, head, shared, within)?;
    let mut fits: Vec<Fitted> = files.iter().map(|file| judge.fit_of(file)).collect();

    // Git tries them all at once, and only if that fails one by one.
    let mut applicable = Vec::new();
    for (file, Fitted { fit, merged }) in files.iter().zip(&mut fits) {
        if *fit == FileFit::Applicable {
            applicable.push((merged.as_deref().unwrap_or(&file.text), fit));
        }
    }
    if !checkout.can_apply(&String::from_iter(applicable.iter().map(|(text, _)| *text))) {
        for (text, fit) in applicable {
            if !checkout.can_apply(text) {
                *fit = FileFit::Conflicts;
            }
        }
    }
    Ok(fits)
}

struct Judge<'a> {
    checkout: &'a Checkout,
    head: &'a Tree,
    shared: &'a Tree,
    within: &'a Path,
    index: Index,
    has_modes: bool,
    kinds: BTreeMap<&'a str, ChangeKind>,
    on_disk: BTreeMap<&'a str, OnDisk>,
    ids: BTreeMap<String, Ids>,
    ignored: BTreeSet<String>,
}

impl<'a> Judge<'a> {
    fn new(
        files: &[&'a FilePatch],
        checkout: &'a Checkout,
        head: &'a Tree,
        shared: &'a Tree,
        within: &'a Path,
    ) -> Result<Self> {
        let index = checkout.index()?;
        let mut on_disk = BTreeMap::new();
        for FilePatch { path, .. } in files {
            on_disk.insert(&**path, OnDisk::at(checkout.top(), path, &index.files)?);
        }
        let paths_where = |is_wanted: fn(OnDisk) -> bool| -> Vec<&str> {
            let wanted = on_disk.iter().filter(|(_, it)| is_wanted(**it));
            wanted.map(|(path, _)| *path).collect()
        };
        let is_reachable = |it| !matches!(it, OnDisk::Link | OnDisk::OtherRepository);
        Ok(Self {
            ids: checkout.ids_of_files(&paths_where(OnDisk::is_file))?,
            ignored: checkout.ignored(&paths_where(is_reachable))?,
            kinds: files.iter().map(|it| (&*it.path, it.kind)).collect(),
            has_modes: checkout.has_modes(),
            checkout,
            head,
            shared,
            within,
            index,
            on_disk,
        })
    }

    fn fit_of(&self, file: &FilePatch) -> Fitted {
        let path = file.path.as_str();
        let on_disk = self.on_disk[path];
        let unmerged = |fit| Fitted { fit, merged: None };
        if !self.checkout.top().join(path).starts_with(self.within) {
            return unmerged(FileFit::OutsideProject);
        } else if on_disk == OnDisk::Link {
            return unmerged(FileFit::Symlink);
        } else if on_disk == OnDisk::OtherRepository {
            return unmerged(FileFit::OtherRepository);
        } else if self.is_already_there(file) {
            return unmerged(FileFit::AlreadyThere);
        }
        let other = self.other_version(file);
        let merged = match other.as_ref().and_then(|it| merge(file, it, self.checkout)) {
            Some(Merged::Unchanged) => return unmerged(FileFit::AlreadyThere),
            Some(Merged::Section(section)) => Some(section),
            None => None,
        };
        let fit = if self.ignored.contains(path) && !self.index.files.contains_key(path) {
            FileFit::Ignored
        } else if self.has_local_changes(path) {
            FileFit::LocalChanges
        } else if file.kind != ChangeKind::Added && !on_disk.is_file() {
            FileFit::Missing
        } else if self.has_no_room(path) || (other.is_some() && merged.is_none()) {
            FileFit::Conflicts
        } else {
            FileFit::Applicable
        };
        Fitted { fit, merged }
    }

    /// The file that is here, if the patch was made for other content.
    fn other_version(&self, file: &FilePatch) -> Option<Ours<'_>> {
        let path = file.path.as_str();
        let (OnDisk::File { mode, .. }, Some(ids)) = (self.on_disk[path], self.ids.get(path))
        else {
            return None;
        };
        let only_sets_mode = file.kind == ChangeKind::Changed && !file.has_hunks;
        (!only_sets_mode && !ids.has(&file.old_id)).then(|| Ours {
            mode,
            ids,
            shared_id: self.shared.get(path).map(|entry| &*entry.id),
        })
    }

    fn is_already_there(&self, file: &FilePatch) -> bool {
        let path = file.path.as_str();
        let (OnDisk::File { mode, .. }, Some(ids)) = (self.on_disk[path], self.ids.get(path))
        else {
            return file.kind == ChangeKind::Deleted && !self.index.skipped.contains(path);
        };
        let lacks_mode = self.has_modes && file.new_mode.as_ref().is_some_and(|new| new != mode);
        if file.kind == ChangeKind::Deleted || lacks_mode {
            false
        } else if file.kind == ChangeKind::Changed && !file.has_hunks {
            file.new_mode.as_deref() == Some(mode)
        } else {
            ids.has(&file.new_id)
        }
    }

    /// The content is compared, because `git status` can be told to overlook a file.
    fn has_local_changes(&self, path: &str) -> bool {
        let staged = self.index.files.get(path);
        if staged != self.head.get(path) || self.index.conflicted.contains(path) {
            return true;
        }
        match (staged, self.on_disk[path], self.ids.get(path)) {
            (Some(staged), OnDisk::File { mode, .. }, Some(ids)) => {
                !ids.has(&staged.id) || (self.has_modes && mode != staged.mode)
            }
            (None, on_disk, _) => on_disk.is_file(),
            (Some(_), ..) => true,
        }
    }

    /// Whether a folder is where the file must be, or a file where one of its folders must be, and
    /// the patch does not clear that away.
    fn has_no_room(&self, path: &str) -> bool {
        if self.on_disk[path] == OnDisk::Folder && !self.is_cleared(path) {
            return true;
        }
        names::folders_above(path).any(|folder| match self.kinds.get(folder) {
            Some(_) if self.kinds[path] == ChangeKind::Deleted => false,
            Some(kind) => *kind != ChangeKind::Deleted,
            None => self.checkout.top().join(folder).is_file(),
        })
    }

    /// Whether the patch deletes the file at `path`, or all that is in the folder there.
    fn is_cleared(&self, path: &str) -> bool {
        let place = self.checkout.top().join(path);
        if !place.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            return self.kinds.get(path) == Some(&ChangeKind::Deleted);
        }
        let entries = files::entries(&place, &mut Warnings::default());
        let is_cleared = |entry: &files::Entry| self.is_cleared(&format!("{path}/{}", entry.name));
        !entries.is_empty() && entries.iter().all(is_cleared)
    }
}
