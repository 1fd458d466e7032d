//! The names that a file may have had after a session moved it.

use std::collections::BTreeSet;
use std::path::Path;

use super::left_out::MAX_FILE_BYTES;
use super::names;
use super::section::Section;
use crate::base::paths;

/// Both are from the top of the checkout, and name a file or a folder.
pub struct Move {
    pub source: String,
    pub target: String,
}

/// Whether `moves`, in their order, took the file at `old` to one of `places`, or into one.
pub fn leads_to(old: &str, moves: &[Move], places: &[&str]) -> bool {
    let mut known = vec![old.to_owned()];
    for Move { source, target } in moves {
        for name in known.clone() {
            if name == *source || names::is_within(&name, source) {
                let rest = &name[source.len()..];
                known.push(format!("{target}{rest}"));
                // If the target was a folder already, the source went into it.
                let nested = format!("{target}/{}{rest}", paths::file_name(source));
                known.push(nested.trim_start_matches('/').to_owned());
            }
        }
    }
    let is_at_place = |name: &String| {
        places
            .iter()
            .any(|it| it == name || names::is_within(name, it))
    };
    known[1..].iter().any(is_at_place)
}

/// Whether one of `new_files` has the name of the file that `deletion` removes, or half its lines.
pub fn lives_on(deletion: &Section, new_files: &[&String], top: &Path) -> bool {
    let old_lines = BTreeSet::from_iter(deletion.texts[0].lines());
    let has_its_lines = |path: &Path| {
        let is_small = |file: std::fs::Metadata| file.is_file() && file.len() <= MAX_FILE_BYTES;
        if !path.symlink_metadata().is_ok_and(is_small) {
            return false;
        }
        let text = std::fs::read_to_string(path).unwrap_or_default();
        let shared = BTreeSet::from_iter(text.lines())
            .intersection(&old_lines)
            .count();
        shared > 0 && shared * 2 >= old_lines.len()
    };
    let name = paths::file_name(&deletion.path);
    new_files
        .iter()
        .any(|new| paths::file_name(new) == name || has_its_lines(&top.join(new)))
}
