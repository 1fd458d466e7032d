//! Credentials that are known by their place: in an address, among a command's arguments, or a few words after their name.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::named::{Kind, bare_len, is_env_name, is_name_byte, is_placeholder, kind_of, name_at_end, value};
use super::{looks_random, run};

/// The password in `scheme://user:password@host`, given the first colon.
pub fn url_password(text: &str, colon: usize) -> Option<Range<usize>> {
    let Some(rest) = text[colon..].strip_prefix("://") else {
        // Go's `user:password@tcp(host)`.
        let after = &text[colon + 1..];
        let password = &after[..run(&after[..after.floor_char_boundary(80)], |byte| {
            byte.is_ascii_graphic() && !b"@:\"".contains(&byte)
        })];
        let is_secret =
            text[colon..].starts_with(':') && after[password.len()..].starts_with("@tcp(") && !is_placeholder(password);
        return is_secret.then(|| colon + 1..colon + 1 + password.len());
    };
    let user = run(rest, |byte| byte.is_ascii_alphanumeric() || b"-_.%+~$".contains(&byte));
    let start = colon + 3 + user + 1;
    if rest[user..].starts_with('@') {
        return (user >= 20 && looks_random(&rest[..user])).then(|| colon + 3..start - 1);
    }
    let rest = rest[user..].strip_prefix(':')?;
    let address = &rest[..bare_len(rest, false)];
    // People leave `@` and `/` unescaped in passwords, so it ends at the last `@` before the host's path.
    let first = address.find('@')?;
    let up_to = |ends: &[char]| address[first..].find(ends).map_or(address.len(), |len| first + len);
    let host = &address[first..up_to(&['/', '?', ','])];
    let host_end = if host.contains(['.', ':']) { first + host.len() } else { up_to(&[',']) };
    let password = &address[..address[..host_end].rfind('@')?];
    let is_port = password[run(password, |byte| byte.is_ascii_digit())..].starts_with(['/', '?'])
        && password.starts_with(|c: char| c.is_ascii_digit());
    (!is_port && !is_placeholder(password)).then(|| start..start + password.len())
}

/// The secret in `--password value`, `curl -u user:value` or `mysql -pvalue`, given the first dash.
pub fn argument(text: &str, dash: usize) -> Option<Range<usize>> {
    let flag = &text[dash..dash + run(&text[dash..], is_name_byte)];
    let follows = |program: &str| {
        let before = &text[text.floor_char_boundary(dash.saturating_sub(200))..dash];
        before.rsplit(['|', ';', '&']).next().is_some_and(|command| command.contains(program))
    };
    if flag.starts_with("-p") && flag.len() > 2 && follows("mysql") {
        return value(Kind::Password, "", &text[dash + 2..], true, false)
            .map(|span| dash + 2 + span.start..dash + 2 + span.end);
    }
    let mut start = dash + flag.len() + 1;
    let mut rest = text[dash + flag.len()..].strip_prefix(' ').filter(|rest| !rest.starts_with('-'))?;
    let kind = match flag {
        "-u" | "--user" if follows("curl") => {
            let user = rest[..rest.find(' ').unwrap_or(rest.len())].find(':')? + 1;
            (start, rest) = (start + user, &rest[user..]);
            Kind::Password
        }
        "-p" if follows("sshpass") || follows("docker login") => Kind::Password,
        "-a" if follows("redis-cli") => Kind::Password,
        "-b" | "--body" if follows("secret set") => Kind::Password,
        "--key" => return None,
        _ => kind_of(flag.strip_prefix("--")?)?,
    };
    value(kind, flag, rest, !flag.starts_with("--"), false).map(|span| start + span.start..start + span.end)
}

/// What can stand between a name and its value, when no plain sign does.
#[rustfmt::skip]
const LINKS: [&str; 16] = [
    " is: ", " is ", " was ", " to ", "\", ", "', ", "\",", "',", " || ", " ?? ", "\") or ", "\"), ", "\" ", ": ", " = ", " ",
];

/// Finds "the password is …", `getenv("API_KEY", "…")`, `PASSWORD '…'` and a `name` with its `value` below.
pub fn find_near_names(text: &str, found: &mut Vec<Range<usize>>) {
    static ENDINGS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let endings = [
            "assword",
            "ASSWORD",
            "_KEY",
            "_key",
            " key",
            " Key",
            "SECRET",
            "secret",
            "TOKEN",
            "token",
            "IDENTIFIED BY",
        ];
        super::searcher(&endings)
    });
    for ending in ENDINGS.find_iter(text) {
        let (before, rest) = text.split_at(ending.end());
        let name = name_at_end(before);
        let is_api_key = before.len() >= 7 && before.as_bytes()[before.len() - 7..].eq_ignore_ascii_case(b"api key");
        let kind = match name {
            _ if rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_') => continue,
            "BY" => Kind::Password,
            _ if is_api_key => Kind::Credential,
            "key" | "Key" => continue,
            _ => match kind_of(name) {
                Some(kind) => kind,
                None => continue,
            },
        };
        let member = value_member(rest);
        let Some(link) = member.or_else(|| LINKS.iter().find(|link| rest.starts_with(**link)).map(|link| link.len()))
        else {
            continue;
        };
        let Some(span) = value(kind, name, &rest[link..], member.is_some(), false) else { continue };
        let word = &rest[link..][span.clone()];
        let is_mixed =
            word.bytes().any(|byte| byte.is_ascii_digit()) && word.bytes().any(|byte| byte.is_ascii_alphabetic());
        let is_sql = span.start > 0 && link == 1 && kind == Kind::Password && is_env_name(name);
        let is_likely = word.len() >= 7 && !word.contains([' ', '/', '=']) && is_mixed && kind == Kind::Password;
        if member.is_some() || is_sql || is_likely || (word.len() >= 12 && looks_random(word)) {
            found.push(ending.end() + link + span.start..ending.end() + link + span.end);
        }
    }
}

/// The distance to the value in `name: X` then `value: …`, in YAML or JSON.
fn value_member(rest: &str) -> Option<usize> {
    let gap = rest.bytes().take(40).take_while(|byte| b" \n\"',".contains(byte)).count();
    let after = rest[gap..].strip_prefix("value")?.trim_start_matches('"').strip_prefix(':')?;
    rest[..gap].contains(['\n', ',']).then(|| rest.len() - after.trim_start_matches(' ').len())
}
