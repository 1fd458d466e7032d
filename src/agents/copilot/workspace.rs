//! `workspace.yaml`, the small file beside a log. It is one flat mapping of names to texts.

use std::path::Path;

use crate::io::files;
use crate::io::json::Json;

pub const LOG: &str = "events.jsonl";

pub struct Workspace(String);

impl Workspace {
    /// It is empty if the file is missing, or if the log has been taken out of its folder.
    pub fn beside(log: &Path) -> Self {
        if !log.ends_with(LOG) {
            return Self(String::new());
        }
        let mut text = files::read_text(&log.with_file_name("workspace.yaml")).unwrap_or_default();
        // A line that is torn would give half an id or half a path.
        text.truncate(text.rfind('\n').unwrap_or(0));
        Self(text)
    }

    pub fn get(&self, name: &str) -> Option<String> {
        let mut lines = self.0.lines();
        let first = lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
        let is_more = |line: &&str| line.is_empty() || line.starts_with(' ');
        let more: Vec<&str> = lines.take_while(is_more).map(str::trim).collect();
        let value = match first.trim() {
            "null" => return None,
            block if block.starts_with('|') => more.join("\n"),
            folded if folded.starts_with('>') => more.join(" "),
            first => unquoted(format!("{first} {}", more.join(" ")).trim()),
        };
        Some(value).filter(|value| !value.trim().is_empty())
    }
}

fn unquoted(value: &str) -> String {
    if let Some(inner) = value.strip_prefix('\'') {
        return inner.strip_suffix('\'').unwrap_or(inner).replace("''", "'");
    }
    // YAML's double quotes are near enough to JSON's.
    Json::of(value).text().unwrap_or(value.into()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values() {
        for (yaml, name) in [
            ("name_x: a\nname: Fix it\nb: c", Some("Fix it")),
            ("name: 'Fix: the user''s'", Some("Fix: the user's")),
            ("name: \"a\\tb\"", Some("a\tb")),
            ("name: |-\n  a\n\n  cwd: b\nc: d", Some("a\n\ncwd: b")),
            ("name: a\n  b\nc: d", Some("a b")),
            ("name:\nb: c", None),
        ] {
            assert_eq!(Workspace(yaml.into()).get("name").as_deref(), name);
        }
    }
}
