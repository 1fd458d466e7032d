//! Rewriting the paths in a session's text: to hide whose they were, or to follow a project.

use std::borrow::Cow;

use crate::base::env::Env;
use crate::base::paths;

/// By default it changes nothing.
#[derive(Default)]
pub struct PathRewriter {
    /// Tried in order.
    folders: Vec<Renaming>,
    /// The names that become `$USER`.
    users: Vec<String>,
    /// What a relative path is resolved against.
    base: Option<String>,
}

struct Renaming {
    from: String,
    to: String,
}

impl PathRewriter {
    /// The project becomes `.`, the home folder `~`, and the user's name in other paths `$USER`.
    pub fn anonymising(project: Option<&str>, env: &Env) -> Self {
        let mut rewriter = Self::default();
        rewriter.rename(project.unwrap_or_default(), ".");
        let mut homes = vec![env.home.to_string_lossy().into_owned()];
        // The session may come from another account or machine.
        homes.extend(project.and_then(paths::home_of));
        for home in homes.iter().filter(|home| home.len() > 1) {
            rewriter.rename(home, "~");
            rewriter
                .users
                .push(paths::file_name(home.trim_end_matches(['/', '\\'])).to_owned());
        }
        for variable in ["USER", "LOGNAME", "USERNAME"] {
            rewriter.users.extend(env.var(variable).map(str::to_owned));
        }
        rewriter.users.retain(|user| !user.is_empty());
        rewriter.users.sort();
        rewriter.users.dedup();
        rewriter
    }

    /// For a project that had the `old_names`, and is now in `folder`.
    pub fn moving(old_names: &[String], folder: &str) -> Self {
        let mut rewriter = Self {
            base: Some(folder.to_owned()),
            ..Self::default()
        };
        for name in old_names.iter().filter(|name| *name != folder) {
            rewriter.rename(name, folder);
        }
        rewriter
    }

    fn rename(&mut self, folder: &str, to: &str) {
        let folder = paths::normalize(folder);
        if folder.len() > 1 && (paths::is_absolute(&folder) || folder.starts_with("~/")) {
            for from in spellings(folder) {
                self.folders.push(Renaming {
                    from,
                    to: to.to_owned(),
                });
            }
        }
    }

    /// Rewrites the paths that stand anywhere in a text. A folder such as `/app` is left alone
    /// there, as it could as well be a route or a part of an import.
    pub fn in_text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.rewrite(text, |folder| {
            folder.starts_with('~') || folder.matches(['/', '\\']).count() > 1
        })
    }

    /// The same for a text that is known to be a path.
    pub fn in_path<'a>(&self, path: &'a str) -> Cow<'a, str> {
        self.rewrite(path, |_| true)
    }

    /// For code, a command or a query, which must keep its meaning. Only what tells whose session
    /// it is changes, and the lines with which a patch names its files.
    pub fn in_code(&self, code: &str) -> String {
        self.rewrite(&self.in_patch(code), |_| false).into_owned()
    }

    fn in_patch<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !text.contains("*** Begin Patch") {
            return text.into();
        }
        let rewritten = |line: &'a str| {
            if line.starts_with("*** ") {
                self.in_path(line)
            } else {
                line.into()
            }
        };
        Cow::Owned(text.split_inclusive('\n').map(rewritten).collect())
    }

    fn rewrite<'a>(&self, text: &'a str, is_renamed: fn(&str) -> bool) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        // A home folder such as `/root` tells whose the session is, however short it is.
        let is_wanted = |renaming: &&Renaming| renaming.to == "~" || is_renamed(&renaming.from);
        for Renaming { from, to } in self.folders.iter().filter(is_wanted) {
            text = replace(text, from, to, |before, after| {
                starts_path(before) && ends_name(after)
            });
        }
        for user in &self.users {
            text = replace(text, user, "$USER", is_users_folder);
        }
        text
    }

    /// Rewrites a value that is one path and nothing else.
    pub fn whole_path(&self, path: &str) -> String {
        let path = self.in_path(path);
        let is_relative = !path.is_empty()
            && !paths::is_absolute(&path)
            && !path.starts_with(['~', '$'])
            && !path.contains("://");
        if is_relative && let Some(base) = &self.base {
            return paths::resolve(Some(base), &path);
        }
        match path.strip_prefix("./").or_else(|| path.strip_prefix(".\\")) {
            Some(rest) if !rest.is_empty() => rest.to_owned(),
            _ => path.into_owned(),
        }
    }
}

/// A Windows folder is written with its drive in either case, with either slash, and within JSON
/// with its backslashes doubled.
fn spellings(folder: String) -> Vec<String> {
    if folder.as_bytes()[1] != b':' {
        return vec![folder];
    }
    let with_small_drive = folder[..1].to_lowercase() + &folder[1..];
    let mut spellings = Vec::new();
    for name in [folder, with_small_drive] {
        spellings.extend(["/", r"\", r"\\"].map(|slash| name.replace('/', slash)));
    }
    spellings
}

/// Replaces `from` wherever `is_meant` says so, given the text before it and after it.
fn replace<'a>(
    text: Cow<'a, str>,
    from: &str,
    to: &str,
    is_meant: impl Fn(&str, &str) -> bool,
) -> Cow<'a, str> {
    let mut replaced = String::new();
    let mut copied = 0;
    for at in memchr::memmem::find_iter(text.as_bytes(), from) {
        if is_meant(&text[..at], &text[at + from.len()..]) {
            replaced.push_str(&text[copied..at]);
            replaced.push_str(to);
            copied = at + from.len();
        }
    }
    if copied == 0 {
        text
    } else {
        (replaced + &text[copied..]).into()
    }
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// Whether a path can start after `before`, as opposed to going on from it.
fn starts_path(before: &str) -> bool {
    let (lead, word) = before.split_at(before.trim_end_matches(is_name_char).len());
    let ends_escape_or_colour = lead.ends_with(['\\', '[', ';']);
    // As in `-I/usr/include`.
    let is_option = word.len() == 2 && word.starts_with('-');
    let is_ellipsis = word.len() > 2 && word.chars().all(|c| c == '.');
    word.is_empty() || ends_escape_or_colour || is_option || is_ellipsis
}

/// `/home/dev` is not the start of `/home/developer`, but it can end a sentence.
fn ends_name(after: &str) -> bool {
    !after.trim_start_matches('.').starts_with(is_name_char)
}

/// Whether the user's name between these texts is a whole part of an absolute path, or of a folder
/// that an agent named after one. It is not in `/dev/null` or `src/dev`, even if the user is `dev`.
fn is_users_folder(before: &str, after: &str) -> bool {
    if before.ends_with("-home-") || before.ends_with("-Users-") {
        return !after.starts_with(char::is_alphanumeric);
    }
    let near = &before[before.floor_char_boundary(before.len().saturating_sub(300))..];
    let ends_path = |c: char| c.is_whitespace() || "\"'`=(,<>[".contains(c);
    let path = near.rsplit(ends_path).next().unwrap_or_default();
    let is_rooted = paths::is_absolute(path)
        || path.starts_with("~/")
        || path.starts_with("file://")
        || path.contains(":/home/");
    // pytest names a folder `pytest-of-NAME`.
    let starts_part = path.ends_with(['/', '\\']) || path.ends_with("-of-");
    is_rooted && path.len() > 1 && starts_part && ends_name(after)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anonymising() {
        let env = Env {
            home: "/home/dev".into(),
            ..Env::default()
        };
        let rewriter = PathRewriter::anonymising(Some("/home/dev/app"), &env);
        for (text, expected) in [
            ("cat /home/dev/app/a.rs.", "cat ./a.rs."),
            (
                "cc -I/home/dev/lib /home/dev/application",
                "cc -I~/lib ~/application",
            ),
            (
                "/tmp/pytest-of-dev/x -home-dev-app",
                "/tmp/pytest-of-$USER/x -home-$USER-app",
            ),
            (
                "/dev/null src/dev /home/developer",
                "/dev/null src/dev /home/developer",
            ),
        ] {
            assert_eq!(rewriter.in_text(text), expected);
        }
    }

    #[test]
    fn moving() {
        let rewriter = PathRewriter::moving(&[r"C:\old".into()], "/new");
        for (path, expected) in [
            ("c:/old/a.rs", "/new/a.rs"),
            ("./src/a.rs", "/new/src/a.rs"),
            ("~/notes", "~/notes"),
            ("https://example.com/a", "https://example.com/a"),
        ] {
            assert_eq!(rewriter.whole_path(path), expected);
        }
    }
}
