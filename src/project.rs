//! The folder that a command is about, and whether a recorded path lies in it.
//!
//! Recorded paths may come from another operating system, so they are compared as text.

use std::path::{Path, PathBuf};

use crate::env::Env;

#[derive(Clone, Debug)]
pub struct Project {
    /// The folder as it was named and, if that differs, with its symbolic links resolved.
    names: Vec<String>,
}

impl Project {
    /// The folder need not exist.
    pub fn new(dir: &Path, env: &Env) -> Self {
        let mut dir = env.expand(dir);
        if !is_absolute(&dir.to_string_lossy()) {
            dir = std::env::current_dir().unwrap_or_default().join(dir);
        }
        let mut names = vec![normalize(&dir.to_string_lossy())];
        names.extend(dunce::canonicalize(&dir).map(|real| normalize(&real.to_string_lossy())));
        names.dedup();
        Self { names }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The name that an agent started here would record.
    pub fn real_name(&self) -> &str {
        &self.names[self.names.len() - 1]
    }

    pub fn dir(&self) -> &Path {
        Path::new(self.real_name())
    }

    /// Whether `path` is this folder or lies below it.
    pub fn holds(&self, path: &str) -> bool {
        self.relative(path).is_some()
    }

    pub fn relative(&self, path: &str) -> Option<String> {
        let path = normalize(path);
        self.names.iter().find_map(|name| below(&path, name)).map(str::to_owned)
    }
}

/// The real path of `path`, unless a link or a `..` leads it out of `folder`.
pub fn confined(folder: &Path, path: &Path) -> Option<PathBuf> {
    let real = dunce::canonicalize(folder.join(path)).ok()?;
    real.starts_with(dunce::canonicalize(folder).ok()?).then_some(real)
}

/// What is left of a normalized `path` below a normalized `folder`.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Resolves a path that a tool was given against the folder it ran in.
pub fn resolve(cwd: Option<&str>, path: &str) -> String {
    match cwd {
        Some(cwd) if !is_absolute(path) && !path.starts_with('~') => normalize(&format!("{cwd}/{path}")),
        _ => normalize(path),
    }
}

/// A `file://` address as a path. Anything else stays as it is.
pub fn from_file_url(text: &str) -> String {
    let Some(encoded) = text.strip_prefix("file://") else { return text.to_owned() };
    let path = percent_encoding::percent_decode_str(encoded).decode_utf8_lossy();
    path.strip_prefix('/').filter(|rest| has_drive(rest)).unwrap_or(&path).to_owned()
}

/// Removes `.`, `..` and doubled slashes. A Windows path gets forward slashes and an upper-case
/// drive letter, which clients record in either case.
pub fn normalize(path: &str) -> String {
    let windows = has_drive(path) || path.starts_with(r"\\");
    let is_separator = |c| c == '/' || (windows && c == '\\');
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(is_separator) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let mut normal = parts.join("/");
    if has_drive(&normal) {
        normal[..1].make_ascii_uppercase();
    } else if windows {
        normal.insert_str(0, "//");
    } else if path.starts_with('/') {
        normal.insert(0, '/');
    }
    normal
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || has_drive(path)
}
