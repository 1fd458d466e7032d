//! How Claude Code names the folder that holds a project's transcripts.

use std::path::Path;

use crate::agents::store::dashed;
use crate::base::project::Project;
use crate::io::files::Entry;

/// A longer name is cut, and a hash of the path is put after it.
const MAX_NAME_BYTES: usize = 200;

pub fn name_for(cwd: &str) -> String {
    let name = dashed(cwd);
    if name.len() <= MAX_NAME_BYTES {
        return name;
    }
    format!("{}-{}", &name[..MAX_NAME_BYTES], base36(hash(cwd)))
}

/// Java's `String.hashCode`, without its sign.
fn hash(cwd: &str) -> u32 {
    let step = |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
    cwd.encode_utf16().fold(0, step).unsigned_abs()
}

fn base36(mut number: u32) -> String {
    let mut digits = String::new();
    loop {
        digits.insert(
            0,
            char::from_digit(number % 36, 36).expect("it is below 36"),
        );
        number /= 36;
        if number == 0 {
            return digits;
        }
    }
}

/// Whether the transcript lies in the folder that is named after `cwd`.
pub fn is_filed_under(transcript: &Path, cwd: &str) -> bool {
    let folder = transcript.parent().and_then(Path::file_name);
    folder.is_some_and(|name| name.eq_ignore_ascii_case(name_for(cwd)))
}

/// Whether a folder is named after a path. `CLAUDE_CODE_PROJECT_DIR_NAME` can give it any name.
pub fn is_named_after_path(folder: &str) -> bool {
    matches!(folder.as_bytes(), [b'-', ..] | [_, b'-', b'-', ..])
}

/// First the folders that may be the project's own, or those of a folder above or below it, and
/// then all others.
///
/// Names collide, so the records have the last word. A long name is compared without its hash,
/// which depends on the runtime that the client ran in.
pub fn split_by_relation(folders: Vec<Entry>, project: &Project) -> (Vec<Entry>, Vec<Entry>) {
    let project = project.with_links(folders.iter().map(|folder| folder.name.as_str()), dashed);
    let own_names: Vec<String> = project
        .spellings()
        .iter()
        .map(|path| dashed(path))
        .collect();
    folders.into_iter().partition(|Entry { name, .. }| {
        let name = &name.as_bytes()[..name.len().min(MAX_NAME_BYTES)];
        own_names.iter().any(|own| {
            is_same_or_above(own.as_bytes(), name) || is_same_or_above(name, own.as_bytes())
        })
    })
}

fn is_same_or_above(upper: &[u8], lower: &[u8]) -> bool {
    let Some((start, rest)) = lower.split_at_checked(upper.len()) else {
        return false;
    };
    let ends_at_separator = upper.ends_with(b"-") || rest.is_empty() || rest.starts_with(b"-");
    start.eq_ignore_ascii_case(upper) && (ends_at_separator || upper.len() == MAX_NAME_BYTES)
}
