//! Symbolic links that give a project another name, as when it was moved and a link left behind.

use std::path::Path;

use super::paths;

/// No file system has longer paths, and trying each folder of one would take long.
const MAX_PATH_BYTES: usize = 4096;

/// Where a normalized path really leads. Its end need not exist any more.
pub fn resolve(path: &str) -> Option<String> {
    // A transcript must not make this machine call another one.
    if paths::is_on_network(path) || !Path::new(path).is_absolute() || path.len() > MAX_PATH_BYTES {
        return None;
    }
    Path::new(path).ancestors().find_map(|folder| {
        let rest = Path::new(path).strip_prefix(folder).ok()?;
        let real = dunce::canonicalize(folder).ok()?.join(rest);
        Some(paths::normalize(real.to_str()?))
    })
}

/// The wanted paths below `root` that go through a link, and whose slug starts a `stored` name.
///
/// A slug does not tell its path, as a dash in it can stand for many things. So this walks down
/// from the root, but only into folders that a name leads to. That spares opening any session.
pub fn find<'a>(
    root: &Path,
    stored: impl Iterator<Item = &'a str>,
    slug: &dyn Fn(&str) -> String,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    let mut names: Vec<String> = stored.map(paths::folded).collect();
    if names.is_empty() {
        return Vec::new();
    }
    names.sort();
    let first_from = |start: &str| names.get(names.partition_point(|name| name.as_str() < start));

    let mut found = Vec::new();
    let mut to_visit = vec![Step {
        folder: paths::normalize(&root.to_string_lossy()),
        slug_len: 0,
        is_behind_link: false,
    }];
    while let Some(step) = to_visit.pop() {
        let Ok(entries) = Path::new(&step.folder).read_dir() else {
            continue;
        };
        for entry in entries.flatten() {
            let path = entry.path().to_string_lossy().into_owned();
            let own = paths::folded(&slug(&path));
            let inner = format!("{own}-");
            let leads_on = first_from(&inner).is_some_and(|name| name.starts_with(&inner));
            // A link to its own folder would be followed for ever, if it added nothing to the slug.
            if own.len() <= step.slug_len || !(leads_on || first_from(&own) == Some(&own)) {
                continue;
            }
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            let is_behind_link = step.is_behind_link || is_link;
            if is_behind_link && is_wanted(&path) {
                found.push(path);
            } else if leads_on {
                to_visit.push(Step {
                    folder: path,
                    slug_len: own.len(),
                    is_behind_link,
                });
            }
        }
    }
    found
}

/// A folder that the walk has yet to look into.
struct Step {
    folder: String,
    slug_len: usize,
    is_behind_link: bool,
}
