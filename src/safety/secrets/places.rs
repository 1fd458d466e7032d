//! Credentials that are known by their place: in an address, among a command's arguments, or a
//! few words after their name.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::names::{Kind, is_name_byte, is_variable_name, kind_of, name_at_end};
use super::values::{self, Setting, bare_len, is_placeholder};
use super::{has_digit, leading, looks_random, shifted};

/// The password in `scheme://user:password@host`, or a token in place of the user, if the sign at
/// `colon` is the one after the scheme.
pub fn in_address(text: &str, colon: usize) -> Option<Range<usize>> {
    let after_colon = text[colon..].strip_prefix(':')?;
    let Some(rest) = after_colon.strip_prefix("//") else {
        return Some(shifted(in_go_address(after_colon)?, colon + 1));
    };
    let user_start = colon + "://".len();
    let user_len = leading(rest, |byte| {
        byte.is_ascii_alphanumeric() || b"-_.%+~$".contains(&byte)
    });
    let (user, rest) = rest.split_at(user_len);
    if rest.starts_with('@') {
        let is_token = user.len() >= 20 && looks_random(user);
        return is_token.then_some(user_start..user_start + user_len);
    }
    let rest = rest.strip_prefix(':')?;
    let password = before_host(&rest[..bare_len(rest, false)])?;
    // In `localhost:8080/@me`, what follows the colon is a port.
    let digits = leading(password, |byte| byte.is_ascii_digit());
    let is_port = digits > 0 && password[digits..].starts_with(['/', '?']);
    if is_port || is_placeholder(password) {
        return None;
    }
    Some(shifted(0..password.len(), user_start + user_len + 1))
}

/// People leave `@` and `/` unescaped in passwords, so one ends at the last `@` before the path.
fn before_host(address: &str) -> Option<&str> {
    let first_at = address.find('@')?;
    let next = |ends: &[char]| {
        address[first_at..]
            .find(ends)
            .map_or(address.len(), |len| first_at + len)
    };
    let mut host_end = next(&['/', '?', ',']);
    if !address[first_at..host_end].contains(['.', ':']) {
        host_end = next(&[',']);
    }
    Some(&address[..address[..host_end].rfind('@')?])
}

/// The password in Go's `user:password@tcp(host)`, given what follows the colon.
fn in_go_address(rest: &str) -> Option<Range<usize>> {
    let near = &rest[..rest.floor_char_boundary(80)];
    let len = leading(near, |byte| {
        byte.is_ascii_graphic() && !b"@:\"".contains(&byte)
    });
    let is_secret = rest[len..].starts_with("@tcp(") && !is_placeholder(&rest[..len]);
    is_secret.then_some(0..len)
}

/// Finds the secrets in `--password value`, `curl -u user:value` and `mysql -pvalue`.
pub fn find_in_arguments(text: &str, found: &mut Vec<Range<usize>>) {
    for dash in memchr::memchr_iter(b'-', text.as_bytes()) {
        if text[..dash].ends_with(' ') {
            found.extend(after_flag(text, dash));
        }
    }
}

fn after_flag(text: &str, dash: usize) -> Option<Range<usize>> {
    let flag = &text[dash..dash + leading(&text[dash..], is_name_byte)];
    let is_argument_of = |program: &str| {
        let before = &text[text.floor_char_boundary(dash.saturating_sub(200))..dash];
        before
            .rsplit(['|', ';', '&'])
            .next()
            .is_some_and(|command| command.contains(program))
    };
    // A long flag is also met in prose, where the word after it is no value.
    let setting = Setting {
        is_data: !flag.starts_with("--"),
        is_in_list: false,
    };
    if flag.starts_with("-p") && flag.len() > 2 && is_argument_of("mysql") {
        let start = dash + 2;
        return Some(shifted(
            values::at_start(Kind::Password, "", &text[start..], setting)?,
            start,
        ));
    }

    let argument = text[dash + flag.len()..].strip_prefix(' ')?;
    if argument.starts_with('-') {
        return None;
    }
    let mut start = text.len() - argument.len();
    let kind = match flag {
        "-u" | "--user" if is_argument_of("curl") => {
            start += argument.split(' ').next()?.find(':')? + 1;
            Kind::Password
        }
        "-p" if is_argument_of("sshpass") || is_argument_of("docker login") => Kind::Password,
        "-a" if is_argument_of("redis-cli") => Kind::Password,
        "-b" | "--body" if is_argument_of("secret set") => Kind::Password,
        "--key" => return None,
        _ => kind_of(flag.strip_prefix("--")?)?,
    };
    Some(shifted(
        values::at_start(kind, flag, &text[start..], setting)?,
        start,
    ))
}

/// How the names end that are worth a closer look.
#[rustfmt::skip]
const NAME_ENDINGS: &[&str] = &[
    "assword", "ASSWORD", "_KEY", "_key", " key", " Key", "SECRET", "secret", "TOKEN", "token",
    "IDENTIFIED BY",
];

/// What can stand between a name and its value, when no plain sign does.
#[rustfmt::skip]
const LINKS: &[&str] = &[
    " is: ", " is ", " was ", " to ", "\", ", "', ", "\",", "',", " || ", " ?? ", "\") or ",
    "\"), ", "\" ", ": ", " = ", " ",
];

/// Finds the secrets in "the password is …", `getenv("API_KEY", "…")` and `PASSWORD '…'`, and in
/// a `name` that has its `value` below it.
pub fn find_near_names(text: &str, found: &mut Vec<Range<usize>>) {
    static ENDINGS: LazyLock<AhoCorasick> =
        LazyLock::new(|| super::searcher(NAME_ENDINGS.iter().copied()));
    for ending in ENDINGS.find_iter(text) {
        let (before, rest) = text.split_at(ending.end());
        if let Some(span) = after_name(before, rest) {
            found.push(shifted(span, ending.end()));
        }
    }
}

fn after_name(before: &str, rest: &str) -> Option<Range<usize>> {
    if rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_') {
        return None;
    }
    let name = name_at_end(before);
    let last_words = &before.as_bytes()[before.len().saturating_sub("api key".len())..];
    let kind = match name {
        "BY" => Kind::Password,
        _ if last_words.eq_ignore_ascii_case(b"api key") => Kind::Credential,
        "key" | "Key" => return None,
        _ => kind_of(name)?,
    };

    let member_start = value_member(rest);
    let start = match member_start {
        Some(start) => start,
        None => LINKS.iter().find(|link| rest.starts_with(**link))?.len(),
    };
    let setting = Setting {
        is_data: member_start.is_some(),
        is_in_list: false,
    };
    let span = shifted(
        values::at_start(kind, name, &rest[start..], setting)?,
        start,
    );

    // Most words that follow such a name are just the rest of a sentence.
    let word = &rest[span.clone()];
    let is_quoted_in_sql = span.start > start && start == 1 && is_variable_name(name);
    let is_likely_password = word.len() >= 7
        && !word.contains([' ', '/', '='])
        && has_digit(word)
        && word.bytes().any(|byte| byte.is_ascii_alphabetic());
    let is_secret = member_start.is_some()
        || (kind == Kind::Password && (is_quoted_in_sql || is_likely_password))
        || (word.len() >= 12 && looks_random(word));
    is_secret.then_some(span)
}

/// Where the value starts, if `rest` goes on with a `value:` member in YAML or JSON.
fn value_member(rest: &str) -> Option<usize> {
    let gap = rest
        .bytes()
        .take(40)
        .take_while(|byte| b" \n\"',".contains(byte))
        .count();
    if !rest[..gap].contains(['\n', ',']) {
        return None;
    }
    let value = rest[gap..]
        .strip_prefix("value")?
        .trim_start_matches('"')
        .strip_prefix(':')?;
    Some(rest.len() - value.trim_start_matches(' ').len())
}
