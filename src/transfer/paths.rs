//! Rewriting the paths in a session's text: to hide whose they were, or to follow a project.

use std::borrow::Cow;

use crate::base::env::Env;
use crate::base::paths;

/// By default it changes nothing.
#[derive(Default)]
pub struct PathRewriter {
    /// Tried in order.
    folders: Vec<Renaming>,
    /// What a relative path is resolved against.
    base: Option<String>,
}

struct Renaming {
    from: String,
    to: String,
}

impl PathRewriter {
    /// The project becomes `.`, and the home folder `~`.
    pub fn anonymising(project: Option<&str>, env: &Env) -> Self {
        let mut rewriter = Self::default();
        rewriter.rename(project.unwrap_or_default(), ".");
        let mut homes = vec![env.home.to_string_lossy().into_owned()];
        // The session may come from another account or machine.
        homes.extend(project.and_then(paths::home_of));
        for home in homes.iter().filter(|home| home.len() > 1) {
            rewriter.rename(home, "~");
        }
        rewriter
    }

    /// For a project that is the folder `within` of the checkout at `top`. The checkout's other
    /// files get paths with `..`, which hold in any clone.
    pub fn add_checkout(&mut self, top: &str, within: &str) {
        let projects_count = self.folders.iter().take_while(|it| it.to == ".").count();
        let homes = self.folders.split_off(projects_count);
        let is_home = homes.iter().any(|home| home.from == top);
        if projects_count > 0 && !within.is_empty() && !is_home {
            let way_up = Vec::from_iter(within.split('/').map(|_| ".."));
            self.rename(top, &way_up.join("/"));
        }
        self.folders.extend(homes);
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
    // What follows these is an import's alias, the rest of a longer path, an address or a route.
    let others = [
        "@", "}", "file://", "GET ", "POST ", "PUT ", "PATCH ", "DELETE ",
    ];
    if others.iter().any(|other| before.ends_with(other)) && !before.ends_with(" @") {
        return false;
    }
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
                "import '@/home/dev/app/page'; GET /home/dev/app/login",
                "import '@/home/dev/app/page'; GET /home/dev/app/login",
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
