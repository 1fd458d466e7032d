//! Paths as transcripts record them.
//!
//! A recorded path may come from another operating system, so these work on text and never ask
//! the file system.

/// Removes `.`, `..` and doubled slashes. A Windows path gets forward slashes and an upper-case
/// drive letter, which clients record in either case.
pub fn normalize(path: &str) -> String {
    let is_windows = has_drive(path) || path.starts_with(r"\\");
    let is_separator = |c| c == '/' || (is_windows && c == '\\');
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(is_separator) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    let mut normal = parts.join("/");
    if has_drive(&normal) {
        normal[..1].make_ascii_uppercase();
    } else if is_windows {
        normal.insert_str(0, "//");
    } else if path.starts_with('/') {
        normal.insert(0, '/');
    }
    normal
}

/// Resolves a path that a tool was given against the folder that it ran in.
pub fn resolve(cwd: Option<&str>, path: &str) -> String {
    let is_relative = !is_absolute(path) && !path.starts_with('~');
    match cwd {
        Some(cwd) if is_relative => normalize(&format!("{cwd}/{path}")),
        _ => normalize(path),
    }
}

/// What is left of `path` below `folder`, which is empty for the folder itself. Both must be
/// normalized.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

/// The path of a `file://` address. Any other text stays as it is.
pub fn from_file_url(text: &str) -> String {
    let Some(encoded) = text.strip_prefix("file://") else {
        return text.to_owned();
    };
    let path = percent_encoding::percent_decode_str(encoded).decode_utf8_lossy();
    match path.strip_prefix('/') {
        Some(windows_path) if has_drive(windows_path) => windows_path.to_owned(),
        _ => path.into_owned(),
    }
}

/// The home folder that `path` is in, going by where systems keep them.
pub fn home_of(path: &str) -> Option<String> {
    let path = normalize(path);
    let drive = if has_drive(&path) { &path[..2] } else { "" };
    ["/home/", "/Users/"].iter().find_map(|homes| {
        let user = path[drive.len()..].strip_prefix(homes)?.split('/').next()?;
        Some(format!("{drive}{homes}{user}"))
    })
}

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || has_drive(path)
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalizing() {
        for (path, normal) in [
            ("/a//b/./c/", "/a/b/c"),
            ("/a/b/../c", "/a/c"),
            ("../../a", "../../a"),
            ("/", "/"),
            (r"c:\Users\dev\..\app", "C:/Users/app"),
            (r"\\server\share\app", "//server/share/app"),
            (r"/a/back\slash", r"/a/back\slash"),
        ] {
            assert_eq!(normalize(path), normal, "{path}");
        }
    }

    #[test]
    fn resolving() {
        for (cwd, path, resolved) in [
            (Some("/app"), "src/../a.rs", "/app/a.rs"),
            (Some("/app"), "/etc/hosts", "/etc/hosts"),
            (Some("/app"), "~/notes", "~/notes"),
            (Some(r"C:\app"), r"src\a.rs", "C:/app/src/a.rs"),
            (None, "./a.rs", "a.rs"),
        ] {
            assert_eq!(resolve(cwd, path), resolved, "{path}");
        }
    }

    #[test]
    fn a_folder_holds_whole_names_only() {
        for (path, folder, rest) in [
            ("/app/src/a.rs", "/app", Some("src/a.rs")),
            ("/app", "/app", Some("")),
            ("/app", "/", Some("app")),
            ("/application", "/app", None),
            ("/", "/app", None),
        ] {
            assert_eq!(below(path, folder), rest, "{path} in {folder}");
        }
    }

    #[test]
    fn file_addresses() {
        for (text, path) in [
            ("file:///home/dev/my%20app", "/home/dev/my app"),
            ("file:///c%3A/app", "c:/app"),
            ("/100%25", "/100%25"),
        ] {
            assert_eq!(from_file_url(text), path);
        }
    }

    #[test]
    fn home_folders() {
        for (path, home) in [
            ("/home/dev/app", Some("/home/dev")),
            (r"c:\Users\Dev\app", Some("C:/Users/Dev")),
            ("/srv/home/dev", None),
        ] {
            assert_eq!(home_of(path).as_deref(), home);
        }
    }
}
