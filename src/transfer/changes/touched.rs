//! Which of a checkout's files a session changed.

use std::collections::BTreeSet;
use std::path::Path;

use super::names;
use super::renames::Move;
use super::work::Work;
use crate::base::env::Env;
use crate::base::paths;
use crate::base::project::Project;
use crate::facts::EditedFile;
use crate::io::checkout::Tree;

#[derive(Default)]
pub struct Touched {
    /// From the top of the checkout.
    pub paths: BTreeSet<String>,
    /// Those of them that the session is seen to have removed.
    pub removed: BTreeSet<String>,
    /// As the session names them.
    pub outside: BTreeSet<String>,
    pub moves: Vec<Move>,
}

/// The files and folders of the checkout that `files` name, as far as git can be asked of them.
pub fn named(files: &[EditedFile], project: &Project, env: &Env) -> Vec<String> {
    let paths = files
        .iter()
        .filter_map(|it| in_checkout(&it.path, project, env));
    paths.filter(|it| names::fault_of(it).is_none()).collect()
}

fn in_checkout(path: &str, project: &Project, env: &Env) -> Option<String> {
    project.relative(&env.expand(path).to_string_lossy())
}

/// A folder that was removed or moved stands for those files of `base` that went with it. Whatever
/// else lies in such a folder is not known to be the session's.
pub fn touched(work: &Work, project: &Project, base: &Tree, env: &Env) -> Touched {
    let top = project.dir();
    let in_checkout = |path: &str| in_checkout(path, project, env);
    let mut touched = Touched::default();
    for folder in &work.emptied_folders {
        let Some(source) = in_checkout(&folder.path) else {
            continue;
        };
        let gone = gone_from(&source, top, base);
        touched.removed.extend(gone.clone());
        touched.paths.extend(gone);
        if let Some(target) = folder.moved_to.as_deref().and_then(in_checkout) {
            touched
                .paths
                .extend(moved_files(&source, &target, top, base));
            touched.moves.push(Move { source, target });
        }
    }
    for file in &work.files {
        let Some(path) = in_checkout(&file.path) else {
            if !file.is_removed {
                touched.outside.insert(file.path.clone());
            }
            continue;
        };
        // A file that stands where a folder was shows that the folder is gone.
        if file.is_removed || top.join(&path).is_file() {
            let gone = gone_from(&path, top, base);
            touched.removed.extend(gone.clone());
            touched.paths.extend(gone);
        }
        let mut arrived = Vec::new();
        if let Some(source) = file.moved_from.as_deref().and_then(in_checkout) {
            arrived = moved_files(&source, &path, top, base);
            let target = path.clone();
            touched.moves.push(Move { source, target });
        }
        if arrived.is_empty() && !path.is_empty() {
            touched.paths.insert(path);
        }
        touched.paths.extend(arrived);
    }
    touched
}

/// The files of `base` at or below `path` that are no longer on the disk.
fn gone_from(path: &str, top: &Path, base: &Tree) -> Vec<String> {
    let from_path = base.range(path.to_owned()..).map(|(file, _)| file);
    from_path
        .take_while(|file| file.starts_with(path))
        .filter(|file| *file == path || names::is_within(file, path))
        .filter(|file| top.join(file).symlink_metadata().is_err())
        .cloned()
        .collect()
}

/// Where the files are now that left `source` with `mv source target`.
fn moved_files(source: &str, target: &str, top: &Path, base: &Tree) -> Vec<String> {
    let gone = gone_from(source, top, base);
    let found_in = |place: &str| -> Vec<String> {
        let moved = gone
            .iter()
            .map(|it| format!("{place}{}", &it[source.len()..]));
        let is_there = |it: &String| top.join(it).symlink_metadata().is_ok_and(|it| !it.is_dir());
        moved.filter(is_there).collect()
    };
    // If the target was a folder already, the source went into it.
    let within = format!("{target}/{}", paths::file_name(source));
    let (renamed, nested) = (found_in(target), found_in(within.trim_start_matches('/')));
    if renamed.len() > nested.len() && !target.is_empty() {
        renamed
    } else {
        nested
    }
}
