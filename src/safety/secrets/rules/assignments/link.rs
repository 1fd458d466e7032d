//! What stands between a name and its value.

use crate::safety::secrets::lines::{line_after, lines_below};
use crate::safety::secrets::names::Name;
use crate::safety::secrets::rules::Page;
use crate::safety::secrets::values::is_quote;
use crate::safety::secrets::{head, leading, tail};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// `=` with no space around it.
    Tight,
    /// `: `, ` = `, `=>` and their like.
    Sign,
    /// `${NAME:-value}`
    Default,
    /// `<name>value</name>`
    Element,
    /// `setName("value")`
    Call,
    /// `requirepass value` and `--password value`
    Space,
    /// A comma, a comparison, a table's rule, a line break or a call around the value.
    Weak,
}

/// A link, and the text from where the value starts.
type Linked<'a> = (Link, &'a str);

const SIGNS: &[&str] = &[":=", "=>", "?=", "+=", "||=", "<-", "=", ":", "：", "＝"];

#[rustfmt::skip]
const WEAK_SIGNS: &[&str] = &[
    "===", "==", "!==", "!=", "||", "??", "?:", "or ", "->", "→", "{ ", "| ", "│",
];

/// What ends a line whose value is on the next one.
#[rustfmt::skip]
const LINE_ENDS: &[&str] = &["", "|", "|-", "|+", ">", ">-", "\\", "(", "[", "\"\"\"", "```"];

pub fn after<'a>(page: &Page<'a>, name: &Name) -> Option<Linked<'a>> {
    let (mut link, mut rest) = on_same_line(page.before(name.text), name, page.after(name.text))?;
    let start = page.span_of(rest).start;
    if LINE_ENDS.contains(&line_after(page.text, start).trim_end()) {
        if link == Link::Space && !name.is_flag() {
            return None;
        }
        link = Link::Weak;
        rest = value_below(page, start)?;
    }
    if let Some(literal) = wrapped_literal(rest) {
        link = Link::Weak;
        rest = literal;
    }
    Some((link, without_string_prefix(rest)))
}

fn on_same_line<'a>(before: &str, name: &Name, after: &'a str) -> Option<Linked<'a>> {
    if before.ends_with("${") {
        return default_of_variable(after);
    }
    let closed = without_closers(after);
    let is_quoted = after[..after.len() - closed.len()].contains(is_quote);
    let rest = without_spaces(closed);

    // A name that ends a path is a file's, and `::` is part of a longer name.
    let is_file = before.ends_with('/') && rest.starts_with([':', ' ']) && !is_quoted;
    let is_in_arn = before.ends_with(':')
        && ["arn:", "urn:"]
            .iter()
            .any(|it| tail(before, 80).contains(it));
    if is_file || is_in_arn || rest.starts_with("::") || before.ends_with("::") {
        return None;
    }
    if name.is("identified") {
        return Some((Link::Space, after_by(name, rest)?));
    }
    if let Some(text) = after_attributes(before, rest) {
        return Some((Link::Element, text));
    }
    if let Some(value) = strip_any(rest, WEAK_SIGNS) {
        return Some((Link::Weak, without_spaces(value)));
    }
    if let Some(value) = strip_any(rest, SIGNS) {
        return after_sign(before, after, value);
    }
    let has_space = rest.len() < closed.len();
    match rest.as_bytes().first()? {
        b'>' if before.ends_with(['<', '"', ':']) => Some((Link::Element, &rest[1..])),
        b',' if is_quoted => Some((Link::Weak, without_spaces(&rest[1..]))),
        b'(' if !has_space && rest[1..].starts_with(is_quote) => Some((Link::Call, &rest[1..])),
        _ if has_space => match after_type(rest) {
            Some(value) => Some((Link::Sign, value)),
            None => Some((Link::Space, after_digit(rest))),
        },
        b'\n' if name.is_flag() => Some((Link::Space, rest)),
        _ => None,
    }
}

fn strip_any<'a>(text: &'a str, starts: &[&str]) -> Option<&'a str> {
    starts.iter().find_map(|start| text.strip_prefix(start))
}

/// Without the quotes, brackets and emphasis that end a name, as in `getenv("API_KEY") or "…"`.
fn without_closers(after: &str) -> &str {
    let len = leading(head(after, 6), |byte| b"\"'`[]*".contains(&byte));
    match after[len..].strip_prefix(')') {
        Some(rest) if after.starts_with(is_quote) => rest,
        _ => &after[len..],
    }
}

fn without_spaces(text: &str) -> &str {
    &text[leading(head(text, 100), |byte| matches!(byte, b' ' | b'\t'))..]
}

/// What follows `:?` is a message, and what follows `:+` is not the variable's value.
fn default_of_variable(after: &str) -> Option<Linked<'_>> {
    let default = strip_any(after, &[":-", ":=", ":", "-"])?;
    if default.starts_with(['?', '+']) {
        return None;
    }
    Some((Link::Default, default))
}

/// `after` is all that follows the name, and `value` all that follows the sign.
fn after_sign<'a>(before: &str, after: &str, value: &'a str) -> Option<Linked<'a>> {
    let sign = &after[..after.len() - value.len()];
    // In `grep "password=" file`, the quote after the sign ends a string.
    let is_closing = |quote: char| before.ends_with(quote) && value.starts_with(quote);
    if !sign.contains(is_quote) && (is_closing('"') || is_closing('\'')) {
        return None;
    }
    if sign == "=" && !value.starts_with(' ') {
        return Some((Link::Tight, value));
    }
    // Markdown's emphasis may end after the sign.
    let value = without_spaces(value.strip_prefix("** ").unwrap_or(value));
    Some((Link::Sign, after_type(value).unwrap_or(value)))
}

/// The string in `name: &str = "…"`, given the text from its type on.
fn after_type(rest: &str) -> Option<&str> {
    let is_in_type = |byte: u8| byte.is_ascii_alphanumeric() || b"&<>[]().?|'_ ".contains(&byte);
    let len = leading(head(rest, 32), is_in_type);
    let value = strip_any(&rest[len..], &["= ", ":= "])?;
    let is_string = without_string_prefix(value).starts_with(is_quote);
    (len > 0 && is_string).then_some(value)
}

/// What follows SQL's `IDENTIFIED WITH … BY`, if that is no sentence.
fn after_by<'a>(name: &Name, rest: &'a str) -> Option<&'a str> {
    let at = head(rest, 60).to_ascii_lowercase().find("by ")?;
    let value = &rest[at + "by ".len()..];
    (name.is_variable() || value.starts_with(['"', '\''])).then_some(value)
}

/// Passes over the digit of Cisco's `secret 5 …` and of Vault's `Unseal Key 1: …`.
fn after_digit(rest: &str) -> &str {
    match rest.as_bytes() {
        [b'0'..=b'9', b' ', ..] => &rest[2..],
        [b'0'..=b'9', b':', b' ', ..] => &rest[3..],
        _ => rest,
    }
}

/// The text of an element such as `<wsse:Password Type="…">`.
fn after_attributes<'a>(before: &str, rest: &'a str) -> Option<&'a str> {
    let before = match tail(before, 16).strip_suffix(':') {
        Some(namespace) => namespace.trim_end_matches(char::is_alphanumeric),
        None => before,
    };
    if !before.ends_with('<') {
        return None;
    }
    let end = head(rest, 200).find('>')?;
    rest[..end].ends_with('"').then_some(&rest[end + 1..])
}

/// The text from the next line that has anything, unless that is an assignment of its own.
fn value_below<'a>(page: &Page<'a>, at: usize) -> Option<&'a str> {
    let mut lines = lines_below(page.text, at).take(3).map(str::trim);
    let line = lines.find(|line| !line.is_empty() && !line.starts_with("```"))?;
    let line = line.strip_prefix("- ").unwrap_or(line);
    let is_string = line.starts_with(is_quote) && !line.contains("\":");
    let is_one_word = !line.trim_end_matches('=').contains([' ', '=', ':', '(']);
    (is_string || is_one_word).then_some(page.from(line))
}

/// The first string in `["…"]`, `Some("…")` or `ConvertTo-SecureString "…"`.
fn wrapped_literal(rest: &str) -> Option<&str> {
    let is_in_call = |byte: u8| byte.is_ascii_alphanumeric() || b"_.:-[]()".contains(&byte);
    let rest = rest.strip_prefix("new ").unwrap_or(rest);
    let (wrapper, inner) = rest.split_at(leading(head(rest, 40), is_in_call));
    // Any other `[` starts a subscript, whose string is a key.
    let inner = if wrapper == "[" || wrapper.ends_with('(') {
        inner
    } else if wrapper.ends_with("SecureString") {
        inner.trim_start_matches(' ')
    } else {
        return None;
    };
    inner.starts_with(is_quote).then_some(inner)
}

/// Without the `b` of `b"…"` and its like.
fn without_string_prefix(rest: &str) -> &str {
    let len = leading(head(rest, 2), |byte| b"bruLN@8#".contains(&byte));
    if rest[len..].starts_with(['"', '\'']) && !rest[len + 1..].starts_with([' ', '\n']) {
        &rest[len..]
    } else {
        rest
    }
}
