//! Rewriting the paths in a session's text: to hide whose they were, or to follow a project.

use std::borrow::Cow;

use crate::env::Env;
use crate::project;

#[derive(Default)]
pub struct Paths {
    /// Each folder and what it becomes, tried in order.
    folders: Vec<(String, String)>,
    users: Vec<String>,
    /// What a relative path is resolved against, where a call's input is just a path.
    base: Option<String>,
}

impl Paths {
    /// The project becomes `.`, the home folder `~`, and the user's name in other paths `$USER`.
    pub fn anonymous(project: Option<&str>, env: &Env) -> Self {
        let mut paths = Self::default();
        paths.add(project.unwrap_or_default(), ".");
        // The session may come from another account or machine.
        let homes = [env.home.to_string_lossy().into_owned()].into_iter().chain(project.and_then(home_of));
        for home in homes.filter(|home| home.len() > 1) {
            paths.add(&home, "~");
            paths.users.extend(home.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().map(str::to_owned));
        }
        paths.users.extend(["USER", "LOGNAME", "USERNAME"].iter().filter_map(|name| env.var(name)).map(str::to_owned));
        paths.users.sort();
        paths.users.dedup();
        paths
    }

    /// `from` are the names that the project had.
    pub fn moved(from: &[String], to: &str) -> Self {
        let mut paths = Self { base: Some(to.to_owned()), ..Self::default() };
        from.iter().filter(|from| *from != to).for_each(|from| paths.add(from, to));
        paths
    }

    fn add(&mut self, folder: &str, becomes: &str) {
        let normal = project::normalize(folder);
        if normal.len() > 1 && (project::is_absolute(&normal) || normal.starts_with("~/")) {
            let mut spellings = vec![normal.clone()];
            if normal.as_bytes()[1] == b':' {
                let lower = normal[..1].to_lowercase() + &normal[1..];
                spellings = [normal, lower]
                    .iter()
                    .flat_map(|name| ["/", r"\", r"\\"].map(|slash| name.replace('/', slash)))
                    .collect();
            }
            self.folders.extend(spellings.into_iter().map(|spelling| (spelling, becomes.to_owned())));
        }
    }

    pub fn rewrite<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for (folder, becomes) in &self.folders {
            text = replace(text, folder, becomes, |before, after| starts_path(before) && ends_name(after));
        }
        for user in &self.users {
            text = replace(text, user, "$USER", |before, after| names_user(before, user, after));
        }
        text
    }

    /// For a value that is one path and nothing else.
    pub fn rewrite_path(&self, path: &str) -> String {
        let path = self.rewrite(path);
        match &self.base {
            Some(base)
                if !path.is_empty()
                    && !project::is_absolute(&path)
                    && !path.starts_with(['~', '$'])
                    && !path.contains("://") =>
            {
                project::resolve(Some(base), &path)
            }
            _ => path
                .strip_prefix("./")
                .or_else(|| path.strip_prefix(".\\"))
                .filter(|rest| !rest.is_empty())
                .unwrap_or(&path)
                .to_owned(),
        }
    }
}

/// The home folder that `path` is in, going by where systems keep them.
pub fn home_of(path: &str) -> Option<String> {
    let path = project::normalize(path);
    let (before, rest) = ["/home/", "/Users/"]
        .iter()
        .find_map(|homes| path.find(homes).filter(|at| *at <= 2).map(|at| path.split_at(at + homes.len())))?;
    Some(format!("{before}{}", rest.split('/').next()?))
}

fn replace<'a>(text: Cow<'a, str>, from: &str, to: &str, is_meant: impl Fn(&str, &str) -> bool) -> Cow<'a, str> {
    let (mut replaced, mut copied) = (String::new(), 0);
    for at in
        memchr::memmem::find_iter(text.as_bytes(), from).filter(|at| is_meant(&text[..*at], &text[at + from.len()..]))
    {
        replaced.extend([&text[copied..at], to]);
        copied = at + from.len();
    }
    if copied == 0 { text } else { (replaced + &text[copied..]).into() }
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// A path can follow an escape, a colour code or an option, as in `-I/usr/include`.
fn starts_path(before: &str) -> bool {
    let word = &before[before.trim_end_matches(is_name_char).len()..];
    let lead = &before[..before.len() - word.len()];
    word.is_empty()
        || lead.ends_with(['\\', '[', ';'])
        || (word.len() == 2 && word.starts_with('-'))
        || word.chars().all(|c| c == '.' && word.len() > 2)
}

/// `/home/dev` does not start `/home/developer`, but can end a sentence.
fn ends_name(after: &str) -> bool {
    !after.trim_start_matches('.').starts_with(is_name_char)
}

/// Whether the name is a whole part of an absolute path, or of a folder that an agent named after one.
/// It is not in `/dev/null` or `src/dev`, even if the user is `dev`.
fn names_user(before: &str, user: &str, after: &str) -> bool {
    if ["-home-", "-Users-"].iter().any(|homes| before.ends_with(homes)) {
        return !after.starts_with(char::is_alphanumeric);
    }
    let near = &before[before.floor_char_boundary(before.len().saturating_sub(300))..];
    let path = near.rsplit(|c: char| c.is_whitespace() || "\"'`=(,<>[".contains(c)).next().unwrap_or_default();
    let is_rooted =
        project::is_absolute(path) || path.starts_with("~/") || path.starts_with("file://") || path.contains(":/home/");
    let is_part = path.ends_with(['/', '\\']) || path.ends_with("-of-");
    !user.is_empty() && is_rooted && path.len() > 1 && is_part && ends_name(after)
}
