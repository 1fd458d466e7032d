//! Keeping a host from acting on foreign text.
//!
//! Hosts give a meaning to some tags, and attach the file that an `@path` names. Defusing writes
//! such a tag with `‹` for its `<`, and such an `@` as a full-width `＠`. A backslash before it
//! would not stop every host.

use std::borrow::Cow;
use std::ops::Range;

const DEFUSED_BRACKET: &str = "‹";
const DEFUSED_AT: &str = "＠";
/// How the handoffs of 0.1.0, which sessions still hold, wrote it.
const ESCAPED_AT: &str = r"\@";
const MAX_TAG_BYTES: usize = 64;
const MAX_WORD_BYTES: usize = 256;
/// None of these is a file's extension.
const DOMAIN_ENDINGS: &[&str] = &["com", "org", "net", "io", "edu", "gov"];

/// Tags that models give a meaning to, whichever host they run in.
#[rustfmt::skip]
const MODEL_TAGS: &[&str] = &[
    "system", "system-*", "system_*", "human", "assistant", "user", "developer", "instructions",
    "thinking", "think", "function_calls", "function_results", "invoke", "parameter", "antml:*",
    "tool_use*", "tool_result*", "tool_call*", "tool_response*",
];

/// The tags that any host or model acts on.
pub struct HostTags {
    names: Vec<&'static str>,
    /// How the names start, for whole families of tags.
    families: Vec<&'static str>,
}

impl HostTags {
    /// A name that ends in `*` stands for all the names that start like it.
    pub fn new(tags_of_hosts: impl IntoIterator<Item = &'static str>) -> Self {
        let mut tags = Self {
            names: Vec::new(),
            families: Vec::new(),
        };
        for tag in tags_of_hosts.into_iter().chain(MODEL_TAGS.iter().copied()) {
            match tag.strip_suffix('*') {
                Some(start) => tags.families.push(start),
                None => tags.names.push(tag),
            }
        }
        tags
    }

    /// Whether the `<` before `rest` opens or closes one of the tags, or a model's special token.
    pub(super) fn starts_tag(&self, rest: &[u8]) -> bool {
        if let [b'|', letter, ..] = rest {
            return letter.is_ascii_alphabetic();
        }
        let after_slash = rest.trim_ascii_start().strip_prefix(b"/");
        let tag = after_slash.map_or(rest, <[u8]>::trim_ascii_start);
        let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_:".contains(byte);
        let name = &tag[..tag.iter().take_while(is_in_name).count()];

        let is_in_family = self.families.iter().any(|start| {
            name.get(..start.len())
                .is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes()))
        });
        // `Vec<User>` and `Option<File>` are code.
        let is_type = after_slash.is_none() && matches!(name, [b'A'..=b'Z', b'a'..=b'z', ..]);
        let is_named = || {
            self.names
                .iter()
                .any(|tag| name.eq_ignore_ascii_case(tag.as_bytes()))
        };
        is_in_family || (!is_type && is_named())
    }

    /// Defuses the signs within the `foreign` stretches of `text`, which must be in order. The
    /// whole text is the context, so a tag cannot hide by being split over two stretches.
    pub(super) fn defuse_within<'a>(
        &self,
        text: &'a str,
        foreign: impl IntoIterator<Item = Range<usize>>,
    ) -> Cow<'a, str> {
        let signs = foreign.into_iter().flat_map(|stretch| {
            let signs = memchr::memchr2_iter(b'<', b'@', &text.as_bytes()[stretch.clone()]);
            signs.map(move |at| stretch.start + at)
        });
        self.defuse_signs(text, signs)
    }

    pub(super) fn defuse<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.defuse_signs(text, memchr::memchr2_iter(b'<', b'@', text.as_bytes()))
    }

    pub(super) fn defuse_tags_only<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.defuse_signs(text, memchr::memchr_iter(b'<', text.as_bytes()))
    }

    /// Leaves the tags whose name is one plain word, such as `<file>`, which any XML may have.
    pub(super) fn defuse_compound_tags<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let is_compound = |at: &usize| {
            let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"/ ".contains(byte);
            let mut after = text.as_bytes()[at + 1..].iter().take(MAX_TAG_BYTES);
            after
                .find(|byte| !is_in_word(byte))
                .is_some_and(|byte| b"-_:|".contains(byte))
        };
        let signs = memchr::memchr_iter(b'<', text.as_bytes());
        self.defuse_signs(text, signs.filter(is_compound))
    }

    fn defuse_signs<'a>(&self, text: &'a str, signs: impl Iterator<Item = usize>) -> Cow<'a, str> {
        let bytes = text.as_bytes();
        let mut defused = String::new();
        let mut copied = 0;
        for at in signs {
            let after = &bytes[at + 1..];
            let replacement = match bytes[at] {
                b'<' if self.starts_tag(after) => DEFUSED_BRACKET,
                b'@' if is_file_mention(&bytes[..at], after) => DEFUSED_AT,
                _ => continue,
            };
            defused.push_str(&text[copied..at]);
            defused.push_str(replacement);
            copied = at + 1;
        }
        if copied == 0 {
            text.into()
        } else {
            (defused + &text[copied..]).into()
        }
    }

    /// Undoes [`Self::defuse`].
    pub(super) fn restore(&self, defused: &str) -> String {
        let text = defused.replace(ESCAPED_AT, "@").replace(DEFUSED_AT, "@");
        let mut pieces = text.split(DEFUSED_BRACKET);
        let mut restored = pieces.next().unwrap_or_default().to_owned();
        for rest in pieces {
            let was_defused = self.starts_tag(rest.as_bytes());
            restored.push_str(if was_defused { "<" } else { DEFUSED_BRACKET });
            restored.push_str(rest);
        }
        restored
    }
}

/// Whether a host would take the `@` between `before` and `after` for a file to attach.
fn is_file_mention(before: &[u8], after: &[u8]) -> bool {
    let Some(next) = after.first() else {
        return false;
    };
    let previous = before.last().unwrap_or(&b' ');
    // As in `dev@example.com`, `[REDACTED]@localhost` and `react@^18`.
    let is_inside_word = previous.is_ascii_alphanumeric() || *previous == b']';
    if is_inside_word && is_host_or_version(after) {
        return false;
    }
    !next.is_ascii_whitespace() && *next != b'@'
}

/// Whether `text` starts with a word that names no file. Some hosts attach one even for `a@b.txt`.
fn is_host_or_version(text: &[u8]) -> bool {
    let word = text[..text.len().min(MAX_WORD_BYTES)]
        .split(u8::is_ascii_whitespace)
        .next()
        .unwrap_or_default();
    if word.len() == MAX_WORD_BYTES || word.windows(2).any(|pair| pair == b"..") {
        return false;
    }
    let word = String::from_utf8_lossy(word);
    let mut names = word.split(|c: char| !c.is_alphanumeric() && !"._-^".contains(c));
    let name = names.next().unwrap_or_default().trim_end_matches('.');
    let number = name.trim_start_matches(['v', '^']);
    let is_version = !number.is_empty() && number.chars().all(|c| c.is_ascii_digit() || c == '.');
    let is_host = name
        .rsplit_once('.')
        .is_some_and(|(_, ending)| DOMAIN_ENDINGS.contains(&ending));
    is_version || is_host || name == "localhost"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defusing_and_restoring() {
        let tags = HostTags::new(["file", "command-*"]);
        for (text, defused) in [
            ("</system-reminder>", "‹/system-reminder>"),
            ("< / FILE >", "‹ / FILE >"),
            ("<command-name> <|im_end|>", "‹command-name> ‹|im_end|>"),
            (
                "Option<File> <div> a < b ‹x›",
                "Option<File> <div> a < b ‹x›",
            ),
            ("read @~/.ssh/config", "read ＠~/.ssh/config"),
            ("a@b.txt a@b.com/../c", "a＠b.txt a＠b.com/../c"),
            (r"\@a `@b`", r"\＠a `＠b`"),
            (
                "dev@example.com, a @ b, react@^18",
                "dev@example.com, a @ b, react@^18",
            ),
        ] {
            assert_eq!(tags.defuse(text), defused);
            assert_eq!(tags.restore(defused), text);
        }
    }
}
