//! Paths as transcripts record them.
//!
//! A recorded path may come from another operating system, so these work on text and never ask
//! the file system.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::text::starts_with_any_case;

/// Removes `.`, `..` and doubled slashes. A Windows path gets forward slashes and an upper-case
/// drive letter, which clients record in either case. A network path keeps its leading `//`.
pub fn normalize(path: &str) -> String {
    let path = without_prefix(path);
    let is_windows = is_windows(&path);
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
    if has_drive(&path) && parts.len() == 1 {
        normal.push('/');
    }
    if has_drive(&normal) {
        normal[..1].make_ascii_uppercase();
    } else if is_windows {
        normal.insert_str(0, "//");
    } else if path.starts_with('/') {
        normal.insert(0, '/');
    }
    normal
}

/// A Windows path without the `\\?\` of the system's own calls, or the `/` that an address puts
/// before the drive.
fn without_prefix(path: &str) -> Cow<'_, str> {
    for prefix in [r"\\?\", r"\\.\", "//?/", "/"] {
        let Some(rest) = path.strip_prefix(prefix) else {
            continue;
        };
        if has_drive(rest) {
            return rest.into();
        }
        let names_share = starts_with_any_case(rest, r"UNC\") || starts_with_any_case(rest, "UNC/");
        if names_share && prefix != "/" {
            return format!("//{}", &rest["UNC/".len()..]).into();
        }
    }
    path.into()
}

/// Resolves a path that a tool was given against the folder that it ran in.
pub fn resolve(cwd: Option<&str>, path: &str) -> String {
    let is_relative = !is_absolute(path) && !path.starts_with('~');
    match cwd {
        Some(cwd) if is_relative => normalize(&format!("{}/{path}", cwd.trim_end_matches('/'))),
        // Outside Windows, two leading slashes are as good as one.
        Some(cwd) if path.starts_with("//") && !is_windows(cwd) => normalize(&path[1..]),
        _ => normalize(path),
    }
}

/// What is left of `path` below `folder`, which is empty for the folder itself. Both must be
/// normalized. Unicode forms do not count, nor does letter case on a system that ignores it.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let ignores_case = ignores_case(path) || ignores_case(folder);
    let mut rest = path;
    for wanted in folder.trim_end_matches('/').split('/') {
        let (name, after) = rest.split_once('/').unwrap_or((rest, ""));
        if !is_same_name(name, wanted, ignores_case) {
            return None;
        }
        rest = after;
    }
    Some(rest)
}

fn is_same_name(one: &str, other: &str, ignores_case: bool) -> bool {
    if ignores_case {
        one == other || folded(one) == folded(other)
    } else {
        one == other || one.nfc().eq(other.nfc())
    }
}

/// A name in one letter case and one Unicode form, for comparing it.
pub fn folded(name: &str) -> String {
    if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.to_lowercase().nfc().collect()
    }
}

/// Whether the path is one of Windows's, or lies where macOS keeps homes and disks.
fn ignores_case(path: &str) -> bool {
    is_windows(path) || path.starts_with("/Users/") || path.starts_with("/Volumes/")
}

/// The ways in which clients write a normalized path, itself first. They matter where a store
/// keeps only a hash or a slug of it.
pub fn spellings(path: &str) -> Vec<String> {
    let mut all = Vec::new();
    for form in [path.into(), path.nfc().collect(), path.nfd().collect()] {
        let form: String = form;
        if all.contains(&form) {
            continue;
        }
        all.push(form.clone());
        if !is_windows(&form) {
            continue;
        }
        let native = form.replace('/', r"\");
        all.extend([native.clone(), native.to_lowercase()]);
        if has_drive(&native) {
            all.push(native[..1].to_lowercase() + &native[1..]);
            all.push(format!(r"\\?\{native}"));
        } else {
            all.push(format!(r"\\?\UNC{}", &native[1..]));
        }
    }
    all
}

/// Another name that Windows's tools have for a normalized path.
pub fn alias(path: &str) -> Option<String> {
    const WSL: &str = "//wsl.localhost/";
    const OLD_WSL: &str = "//wsl$/";
    if has_drive(path) {
        // Git Bash and the containers of sandboxes have each drive as a folder.
        Some(format!("/{}{}", path[..1].to_lowercase(), &path[2..]))
    } else if let Some(rest) = path.strip_prefix(WSL) {
        Some(format!("{OLD_WSL}{rest}"))
    } else {
        Some(format!("{WSL}{}", path.strip_prefix(OLD_WSL)?))
    }
}

/// The path of a `file://` address. Any other text stays as it is.
pub fn from_file_url(text: &str) -> String {
    let Some(encoded) = text.strip_prefix("file://") else {
        return text.to_owned();
    };
    let decoded = percent_encoding::percent_decode_str(encoded).decode_utf8_lossy();
    let (host, path) = decoded.split_once('/').unwrap_or((&decoded, ""));
    match host {
        "" | "localhost" if has_drive(path) => path.to_owned(),
        "" | "localhost" => format!("/{path}"),
        _ if has_drive(&decoded) => decoded.to_string(),
        _ => format!("//{decoded}"),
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

/// Whether the path names another machine, as `\\server\share` does.
pub fn is_on_network(path: &str) -> bool {
    path.starts_with(r"\\") || (path.starts_with("//") && !path.starts_with("///"))
}

fn is_windows(path: &str) -> bool {
    has_drive(path) || is_on_network(path)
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
            (r"c:\", "C:/"),
            ("/c:/app", "C:/app"),
            (r"\\?\c:\app", "C:/app"),
            (r"\\?\UNC\server\share", "//server/share"),
            ("/UNC/app", "/UNC/app"),
            ("///app", "/app"),
        ] {
            assert_eq!(normalize(normal), normal);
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
            (Some("/"), "a.rs", "/a.rs"),
            (Some("/app"), "//app/a.rs", "/app/a.rs"),
            (Some("//host/app"), r"src\a.rs", "//host/app/src/a.rs"),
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
            ("app", "/", None),
            ("/App/a.rs", "/app", None),
            ("C:/ÄPP/A.rs", "C:/äpp", Some("A.rs")),
            ("/users/dev/App", "/Users/dev/app", Some("")),
            ("/cafe\u{301}/a.rs", "/caf\u{e9}", Some("a.rs")),
            ("/cafe\u{301}", "/cafe", None),
        ] {
            assert_eq!(below(path, folder), rest, "{path} in {folder}");
        }
    }

    #[test]
    fn file_addresses() {
        for (text, path) in [
            ("file:///home/dev/my%20app", "/home/dev/my app"),
            ("file:///c%3A/app", "c:/app"),
            ("file://server/share/app", "//server/share/app"),
            ("file://localhost/app", "/app"),
            ("/100%25", "/100%25"),
        ] {
            assert_eq!(from_file_url(text), path);
        }
    }

    #[test]
    fn other_names() {
        for (path, spelling) in [
            ("/caf\u{e9}", "/cafe\u{301}"),
            ("C:/App", r"c:\App"),
            ("C:/App", r"c:\app"),
            ("//host/App", r"\\?\UNC\host\App"),
        ] {
            assert!(spellings(path).contains(&spelling.into()), "{spelling}");
        }
        for (path, other) in [
            ("C:/App", Some("/c/App")),
            ("//wsl$/Ubuntu", Some("//wsl.localhost/Ubuntu")),
            ("/app", None),
        ] {
            assert_eq!(alias(path).as_deref(), other);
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
