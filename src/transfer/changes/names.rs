//! Which paths a patch may name, going by their text alone.

use crate::base::paths;

/// Why no patch may name this path, in words that follow it in a sentence.
pub fn fault_of(path: &str) -> Option<&'static str> {
    let parts = || path.split('/');
    if paths::is_absolute(path) {
        Some("is an absolute path")
    } else if parts().any(|part| part == "..") {
        Some("climbs out of its folder with `..`")
    } else if path.split(['/', '\\']).any(means_dot_git) {
        Some("is within .git")
    } else if parts().any(|part| matches!(part, "" | ".")) || path.contains(is_unusual) {
        Some("is not a plain path")
    } else {
        None
    }
}

/// Whether `path` lies below `folder`.
pub fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.starts_with('/'))
}

/// The folders that lead to `path`, the outermost first.
pub fn folders_above(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// macOS passes over joiners in a name. Windows passes over dots and spaces at its end and all that
/// follows a colon, and has a short name for each long one.
fn means_dot_git(name: &str) -> bool {
    let name = name.replace(
        |c| is_invisible(c) || matches!(c, '\u{200C}' | '\u{200D}'),
        "",
    );
    let (name, _) = name.split_once(':').unwrap_or((&name, ""));
    let name = name.trim_end_matches(['.', ' ']).to_lowercase();
    name == ".git" || name == "git~1"
}

/// Git would quote it, or a list of the files would not show it.
fn is_unusual(c: char) -> bool {
    c.is_control() || matches!(c, '"' | '\\') || is_invisible(c) || (cfg!(windows) && c == ':')
}

fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{061C}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}'
        | '\u{2060}'..='\u{206F}' | '\u{FEFF}' | '\u{FFF9}'..='\u{FFFB}'
        | '\u{E0000}'..='\u{E007F}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_paths_have_no_fault() {
        for path in [
            "a",
            "my docs/ré.md",
            ".github/ci",
            ".gitignore",
            "a..b",
            "-x",
        ] {
            assert_eq!(fault_of(path), None, "{path}");
        }
        for (path, fault) in [
            ("/etc/x", "absolute"),
            ("C:/x", "absolute"),
            ("a/../b", "climbs"),
            ("lib/.GIT/config", ".git"),
            (".git. /config", ".git"),
            (".git::$INDEX_ALLOCATION/config", ".git"),
            ("GIT~1/config", ".git"),
            (".g\u{200C}it/config", ".git"),
            (r"a\.git\config", ".git"),
            ("", "plain"),
            ("a//b", "plain"),
            ("./a", "plain"),
            ("a\tb", "plain"),
            ("a\u{202E}sr.sh", "plain"),
        ] {
            assert!(fault_of(path).unwrap().contains(fault), "{path}");
        }
    }
}
