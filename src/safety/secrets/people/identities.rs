//! People's names and e-mail addresses, as git prints and takes them.

use super::{EMAIL, NAME};
use crate::base::text::starts_with_one_of;
use crate::model::Material;
use crate::safety::secrets::lines::{line_after, line_before, without_gutter};
use crate::safety::secrets::values::Value;
use crate::safety::secrets::{Secret, head, is_one_of, leading, span_of, tail, trailing};

/// Mailboxes that are nobody's own.
const SHARED_MAILBOXES: &[&str] = &["git", "noreply", "no-reply", "test", "user", "you", "root"];

/// In source code an address is a fixture or a contact, so none is learnt from there.
pub fn find(text: &str, material: Material) -> Vec<Secret> {
    let mut found = Vec::new();
    if matches!(material, Material::Code | Material::Identifier) {
        return found;
    }
    let mut add = |part: &str, kind| {
        found.push(Secret {
            span: span_of(part, text),
            kind,
            is_self_evident: false,
        });
    };
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        let Some(address) = address_around(text, at) else {
            continue;
        };
        let span = span_of(address, text);
        let line = line_before(text, span.start);
        if let Some(before) = line.strip_suffix('<') {
            add(address, EMAIL);
            if let Some(name) = name_at_end(before).filter(|name| !is_tool(name)) {
                add(name, NAME);
            }
        } else if is_labelled_as_own(line)
            || address == text.trim()
            || address.contains("@users.noreply.")
        {
            add(address, EMAIL);
        }
    }
    for label in [
        "user.name",
        "GIT_AUTHOR_NAME",
        "GIT_COMMITTER_NAME",
        "Author: ",
        "Committer: ",
    ] {
        for (at, _) in text.match_indices(label) {
            if let Some(name) = name_after(label, line_after(text, at + label.len())) {
                add(name, NAME);
            }
        }
    }
    for line in text.lines() {
        if let Some(name) = name_in_blame(line) {
            add(name, NAME);
        }
    }
    if let Some((_, section)) = text.split_once("[user]")
        && let Some((_, rest)) = head(section, 200).split_once("name =")
        && let Some(name) = name_after("name = ", rest.lines().next().unwrap_or_default())
    {
        add(name, NAME);
    }
    found
}

/// The name in `3f9a1c07 (Ada Byron 2024-05-04 09:00:00 +0000 12) …`.
fn name_in_blame(line: &str) -> Option<&str> {
    let line = head(line, 200).trim_start_matches('^');
    if leading(line, |byte| byte.is_ascii_hexdigit()) < 7 {
        return None;
    }
    let (_, rest) = line.split_once(" (")?;
    let date = rest
        .find(" 20")
        .filter(|at| rest.get(at + 5..at + 6) == Some("-"))?;
    name_after("Author: ", &rest[..date]).filter(|name| *name != "Not Committed Yet")
}

/// A service's name is an ordinary term elsewhere.
fn is_tool(name: &str) -> bool {
    name.contains("[bot]") || starts_with_one_of(name, &["Claude", "GitHub", "Test", "test"])
}

fn address_around(text: &str, at: usize) -> Option<&str> {
    let is_in_mailbox = |byte: u8| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte);
    let start = at - trailing(tail(&text[..at], 64), is_in_mailbox);
    let host = line_after(text, at + 1);
    let host = host[..leading(host, is_in_mailbox)].trim_end_matches('.');
    let mailbox = &text[start..at];
    let has_domain = host.starts_with(char::is_alphabetic)
        && (host.contains('.') || text[..start].ends_with('<'));
    let is_personal = !mailbox.is_empty() && !is_one_of(mailbox, SHARED_MAILBOXES);
    (has_domain && is_personal).then(|| &text[start..at + 1 + host.len()])
}

/// Whether the start of a line says that the address after it is a committer's.
fn is_labelled_as_own(line: &str) -> bool {
    let label = tail(line, 30).to_ascii_lowercase();
    ["user.email", "author", "committer"]
        .iter()
        .any(|it| label.contains(it))
        || without_gutter(line).trim() == "email ="
}

/// The name in `Author: Ada Byron <`: all after a label, or else the last capitalised words.
fn name_at_end(before: &str) -> Option<&str> {
    let before = before.trim_end();
    let field = before
        .rsplit([':', '"', '=', '(', ',', '|', '\t', '→', '>'])
        .next()?
        .trim();
    let is_labelled = before[..before.len() - field.len()]
        .trim_end()
        .ends_with([':', '"']);
    let words = field.split(' ').rev().take(4);
    let first = words
        .take_while(|word| is_labelled || word.starts_with(char::is_uppercase) || !word.is_ascii())
        .last()?;
    let name = &field[span_of(first, field).start..];
    (!name.is_empty() && (is_labelled || name.contains(' '))).then_some(name)
}

/// The name in `user.name=Ada Byron`, `user.name "Ada Byron"` or `Author: Ada Byron`.
fn name_after<'a>(label: &str, rest: &'a str) -> Option<&'a str> {
    let has_sign = rest.starts_with('=') || label.ends_with(' ');
    let rest = rest.strip_prefix(['=', ' ']).unwrap_or(rest).trim_start();
    let value = Value::at_start(rest, true);
    let name = match rest.split(['<', '(', ',', '"']).next()?.trim() {
        _ if value.is_quoted => value.text,
        unquoted if has_sign => unquoted,
        _ => return None,
    };
    let is_name = name.split(' ').count() <= 4
        && name.starts_with(char::is_alphabetic)
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || " .-'".contains(c));
    (is_name && !is_tool(name)).then_some(name)
}
