//! Credentials that are known by the name that they are assigned to.
//!
//! Source code is full of such names, so most of this is about telling a value from an expression.

use std::ops::Range;

use super::{looks_random, places, run};

/// A quoted value that runs on for longer is a sentence. The gate's margin relies on this.
pub const MAX_PHRASE_BYTES: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Chosen by a person, so it can look like anything.
    Password,
    /// Generated, and named for what it is.
    Credential,
    /// A name that is also used for other things, so the value must look generated.
    Vague,
    /// A header, whose value starts with a scheme.
    Authorization,
    Cookie,
}

/// How names end, without their separators. The first match counts.
const NAMES: [(&str, Kind); 35] = [
    ("password", Kind::Password),
    ("passwd", Kind::Password),
    ("passphrase", Kind::Password),
    ("secret", Kind::Credential),
    ("apikey", Kind::Credential),
    ("accesskey", Kind::Credential),
    ("secretkey", Kind::Credential),
    ("secretkeybase", Kind::Credential),
    ("privatekey", Kind::Credential),
    ("accountkey", Kind::Credential),
    ("masterkey", Kind::Credential),
    ("signingkey", Kind::Credential),
    ("encryptionkey", Kind::Credential),
    ("subscriptionkey", Kind::Credential),
    ("licensekey", Kind::Credential),
    ("keydata", Kind::Vague),
    ("accesstoken", Kind::Credential),
    ("authtoken", Kind::Credential),
    ("apitoken", Kind::Credential),
    ("refreshtoken", Kind::Credential),
    ("sessiontoken", Kind::Credential),
    ("token", Kind::Vague),
    ("credential", Kind::Vague),
    ("credentials", Kind::Vague),
    ("authorization", Kind::Authorization),
    ("auth", Kind::Vague),
    ("cookie", Kind::Cookie),
    ("amzsignature", Kind::Vague),
    // These only count as whole words: see `kind_of`.
    ("pass", Kind::Password),
    ("pwd", Kind::Password),
    ("pw", Kind::Password),
    ("key", Kind::Vague),
    ("sig", Kind::Vague),
    ("pat", Kind::Vague),
    ("salt", Kind::Vague),
];

pub fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let mut done = 0;
    for at in memchr::memchr3_iter(b'=', b':', b'>', text.as_bytes()) {
        if at >= done
            && let Some(span) = places::url_password(text, at).or_else(|| assigned(text, at))
        {
            done = span.end;
            found.push(span);
        }
    }
    for dash in memchr::memchr_iter(b'-', text.as_bytes()).filter(|at| text[..*at].ends_with(' ')) {
        found.extend(places::argument(text, dash));
    }
}

/// The secret in a string member of a JSON object, going by its name.
pub fn secret_member(name: &str, value: &str) -> Option<Range<usize>> {
    let kind = kind_of(name)?;
    match kind {
        Kind::Authorization | Kind::Cookie => header_value(kind, value),
        _ => is_literal_secret(kind, name, value).then_some(0..value.len()),
    }
}

pub(super) fn kind_of(name: &str) -> Option<Kind> {
    // `API_KEY_PROD` is a key, and `API_KEY_FILE` is not.
    const STAGES: [&str; 11] =
        ["prod", "production", "dev", "test", "staging", "live", "old", "new", "value", "b64", "base64"];
    let staged = name.rsplit_once('_').filter(|(_, last)| STAGES.iter().any(|stage| last.eq_ignore_ascii_case(stage)));
    let name = staged.map_or(name, |(name, _)| name).trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let letters = || name.bytes().rev().filter(u8::is_ascii_alphabetic).map(|byte| byte.to_ascii_lowercase());
    let last = letters().next()?;
    let ends =
        |ending: &str| ending.as_bytes().last() == Some(&last) && letters().take(ending.len()).eq(ending.bytes().rev());
    let (ending, kind) = NAMES.iter().find(|(ending, _)| ends(ending))?;
    let stem = name.get(..name.len() - ending.len())?;
    let is_variable = is_env_name(name);
    let is_word = stem.ends_with(['_', '-', '.']);
    match *ending {
        "pass" | "pw" => {
            let owners = ["db", "smtp", "user", "admin", "root", "mail", "sql", "redis", "ftp", "ssh", "auth", "key"];
            is_word && (is_variable || owners.iter().any(|owner| stem[..stem.len() - 1].ends_with(owner)))
        }
        "pwd" => is_word || name == "Pwd" || name == "pwd",
        "key" => (is_word && is_variable && !name.contains("PUBLI") && !name.contains("CACHE")) || stem.is_empty(),
        "pat" | "salt" => is_word && is_variable,
        "sig" => stem.is_empty(),
        _ => true,
    }
    .then_some(if *ending == "token" && is_variable { Kind::Credential } else { *kind })
}

pub(super) fn is_env_name(name: &str) -> bool {
    !name.bytes().any(|byte| byte.is_ascii_lowercase())
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

pub(super) fn name_at_end(text: &str) -> &str {
    &text[text.len() - text.bytes().rev().take(80).take_while(|byte| is_name_byte(*byte)).count()..]
}

/// The value in `name = value`, `"name": "value"`, `name => value` or `<name>value<`, given its sign.
fn assigned(text: &str, sign: usize) -> Option<Range<usize>> {
    let before = &text[..sign];
    let closers = before.bytes().rev().take(24).take_while(|byte| b" \t\"'\\]`*".contains(byte)).count();
    let before = &before[..sign - closers];
    let name = name_at_end(before);
    let kind = kind_of(name)?;
    let before = &before[..before.len() - name.len()];
    let sign_len = match &text.as_bytes()[sign..] {
        [b'>', ..] if before.ends_with('<') && text[sign..].get(1..).is_some_and(|rest| closes_soon(rest, name)) => 1,
        [b'>', ..] | [b':', b':', ..] | [b'=', b'=', b' ' | b'=', ..] => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => 2,
        _ => 1,
    };
    let start = sign + sign_len + run(&text[sign + sign_len..], |byte| matches!(byte, b' ' | b'\t'));
    let start = start + text[start..].strip_prefix("** ").map_or(0, |_| 3);
    // In `grep "password=" file`, that quote ends a string.
    if closers == 0 && before.ends_with(['"', '\'']) && text[start..].starts_with(&before[before.len() - 1..]) {
        return None;
    }
    let start = start + before_value(&text[start..]);
    // With no spaces it is a shell, a `.env` file or an address, where nothing is an expression.
    let tight = closers == 0 && start == sign + 1;
    let verbatim = text.as_bytes()[sign] == b'>'
        || (is_env_name(name) && name.contains('_'))
        || (tight && (is_env_name(name) || before.ends_with(['?', '&', ';']) || name.starts_with('-')));
    let in_list = before.ends_with(['?', '&', ';']) || text.as_bytes()[sign] == b'>';
    // A bare `key` is only a credential in an address.
    if name.eq_ignore_ascii_case("key") && !before.ends_with(['?', '&']) {
        return None;
    }
    let span = value(kind, name, &text[start..], verbatim, in_list)?;
    Some(start + span.start..start + span.end)
}

/// The length of a type annotation or a YAML block's opening, which stand between a name and its value.
fn before_value(rest: &str) -> usize {
    let typed = ["str", "string", "String", "&str", "Optional[str]"]
        .iter()
        .find_map(|kind| rest.strip_prefix(kind)?.strip_prefix(" = "));
    let block = || {
        ["|\n", "|-\n", ">\n", ">-\n"]
            .iter()
            .find_map(|opening| rest.strip_prefix(opening))
            .map(|block| block.trim_start_matches(' '))
    };
    typed.or_else(block).map_or(0, |value| rest.len() - value.len())
}

fn closes_soon(rest: &str, name: &str) -> bool {
    let len = rest.bytes().take(1024).take_while(|byte| *byte != b'<').count();
    rest.get(len..).and_then(|rest| rest.strip_prefix("</")).is_some_and(|rest| rest.starts_with(name))
}

/// The secret that `rest` starts with, quoted or bare.
pub(super) fn value(kind: Kind, name: &str, rest: &str, verbatim: bool, in_list: bool) -> Option<Range<usize>> {
    let escapes = run(rest, |byte| byte == b'\\').min(7);
    let quote = rest.as_bytes().get(escapes).filter(|byte| b"\"'`".contains(byte)).map(|_| &rest[..=escapes]);
    let start = quote.map_or(0, str::len);
    let body = &rest[start..];
    let span = if matches!(kind, Kind::Authorization | Kind::Cookie) {
        header_value(kind, body)?
    } else if let Some(len) = quote.and_then(|quote| quoted_len(body, quote)) {
        is_literal_secret(kind, name, &body[..len]).then_some(0..len)?
    } else {
        let len = bare_len(body, in_list || kind != Kind::Password);
        let word = body[..len].trim_end_matches([',', ';', '.', ')', '}', ']']);
        let is_secret = is_literal_secret(kind, name, word)
            && !is_code(kind, word, &body[word.len()..], verbatim || quote.is_some());
        is_secret.then_some(0..word.len())?
    };
    Some(start + span.start..start + span.end)
}

fn quoted_len(body: &str, quote: &str) -> Option<usize> {
    let reach = bare_len(body, false).max(MAX_PHRASE_BYTES) + quote.len();
    let line = body[..body.floor_char_boundary(reach)].split('\n').next()?;
    line.match_indices(quote).map(|(at, _)| at).find(|at| !line[..*at].ends_with('\\'))
}

/// A value is judged on this much at most, so that a line of near misses takes linear time.
const MAX_VALUE_BYTES: usize = 8 << 10;

pub(super) fn bare_len(text: &str, ends_at_separator: bool) -> usize {
    let ends = |(at, c): &(usize, char)| {
        *at >= MAX_VALUE_BYTES
            || c.is_whitespace()
            || matches!(c, '"' | '\'' | '`')
            || (*c == '\\' && text[at + 1..].starts_with(['n', 'r', '"', '\\']))
            || (ends_at_separator && matches!(c, '&' | ';' | '<' | ','))
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

fn header_value(kind: Kind, value: &str) -> Option<Range<usize>> {
    if kind == Kind::Cookie {
        let len = value
            .bytes()
            .take(MAX_VALUE_BYTES)
            .take_while(|byte| byte.is_ascii() && !b"\n\"'\\".contains(byte))
            .count();
        let mut values = value[..len].split(';').filter_map(|pair| pair.split_once('='));
        return values.any(|(_, value)| value.len() >= 12 && looks_random(value)).then_some(0..len);
    }
    let scheme = run(value, |byte| byte.is_ascii_alphabetic());
    let has_scheme = ["bearer", "basic", "token", "bot", "apikey", "key"]
        .iter()
        .any(|known| value[..scheme].eq_ignore_ascii_case(known));
    let start = if has_scheme && value[scheme..].starts_with(' ') { scheme + 1 } else { 0 };
    let token = &value[start..start + bare_len(&value[start..], true)];
    let is_name = token.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_.".contains(&byte))
        || is_env_name(token) && !looks_random(token);
    let is_secret =
        token.len() >= 8 && !is_placeholder(token) && if start > 0 { !is_name } else { looks_random(token) };
    is_secret.then_some(start..start + token.len())
}

/// Whether a string that is given for `name` is the secret itself.
fn is_literal_secret(kind: Kind, name: &str, value: &str) -> bool {
    if is_placeholder(value) {
        return false;
    }
    let words = value.split(' ').count();
    let has_digit = value.bytes().any(|byte| byte.is_ascii_digit());
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit() || b"_,.".contains(&byte));
    match kind {
        Kind::Password => {
            value.len() >= 4 && (words == 1 || !names_a_secret(value)) && !name.eq_ignore_ascii_case(value)
        }
        Kind::Credential => {
            let is_variable_name = is_env_name(value) && value.contains('_') && !has_digit;
            value.len() >= 8
                && words == 1
                && !is_variable_name
                && (has_digit || is_env_name(name) || !names_a_secret(value) || looks_random(value))
        }
        _ => {
            value.len() >= 12
                && words == 1
                && !is_number
                && (looks_random(value) || (has_digit && value.len() >= 24 && !value.contains(['_', '-', '/'])))
        }
    }
}

fn names_a_secret(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    ["pass", "pwd", "secret", "token", "key", "cred"].iter().any(|word| lower.contains(word))
}

pub(super) fn is_placeholder(value: &str) -> bool {
    #[rustfmt::skip]
    const WORDS: [&str; 24] = [
        "enabled", "disabled", "true", "false", "null", "none", "nil", "undefined", "string", "str", "bool",
        "boolean", "required", "optional", "password", "redacted", "hidden", "text", "example", "placeholder",
        "inherit", "include", "same-origin", "bytes",
    ];
    let is_variable = value
        .strip_prefix('$')
        .is_some_and(|name| name.starts_with(['{', '(']) || (name.bytes().all(is_name_byte) && !looks_random(name)));
    let is_path =
        ["./", "../", "~/", "/home/", "/Users/", "/etc/", "/run/", "/var/", "/tmp/", "/path/", "http://", "https://"]
            .iter()
            .any(|start| value.starts_with(start));
    let lower = value[..value.floor_char_boundary(16)].to_ascii_lowercase();
    is_variable
        || is_path
        || value.contains("REDACTED")
        || ["{{", "{", "<", "%s", "%(", "#{", "...", "your"].iter().any(|start| {
            lower.starts_with(start)
                && (start.len() > 1 || value.contains(['}', '>']) || value.bytes().skip(1).all(is_name_byte))
        })
        || value.bytes().all(|byte| matches!(byte, b'x' | b'X' | b'*' | b'.' | b'-' | b' '))
        || WORDS.contains(&lower.as_str())
}

/// Whether an unquoted word is an expression, a type or the start of a sentence.
fn is_code(kind: Kind, word: &str, after: &str, verbatim: bool) -> bool {
    let word = word.trim_start_matches(['&', '*', '!', '(', '[']);
    let name = &word[..run(word, |byte| byte.is_ascii_alphanumeric() || byte == b'_')];
    let rest = &word[name.len()..];
    let is_plain =
        |name: &str| !name.is_empty() && !looks_random(name) && !name.starts_with(|c: char| c.is_ascii_digit());
    let is_member = rest.strip_prefix('.').is_some_and(|member| {
        member.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && !looks_random(member)
    });
    if is_plain(name)
        && (is_member || ["(", "[", "::", "<", "?.", "->", "!("].iter().any(|sign| rest.starts_with(sign)))
    {
        return true;
    }
    if verbatim || !rest.is_empty() && word.bytes().any(|byte| byte.is_ascii_digit()) || looks_random(word) {
        return false;
    }
    if rest.is_empty() && names_a_secret(word) && word.len() < 12 && !word.ends_with(|c: char| c.is_ascii_digit()) {
        return true;
    }
    let has_digit = name.bytes().any(|byte| byte.is_ascii_digit());
    let ends_line = after
        .trim_start_matches([' ', '\t'])
        .chars()
        .next()
        .is_none_or(|c| matches!(c, '\n' | '#' | '"' | '\'' | '\\'));
    match kind {
        Kind::Password => !has_digit && (names_a_secret(word) && rest.is_empty() || !ends_line || word.len() < 6),
        _ => !has_digit,
    }
}
