//! What stands where a secret could, and is none: a placeholder, a reference, a path or a type.

use super::looks::words;
use super::random::{is_hex, is_pattern, is_random, oddness, pieces};
use super::{has_digit, has_lowercase, has_uppercase, is_capitalised, is_one_of, leading};
use crate::base::text::starts_with_one_of;

/// Keywords, types, states, and the passwords of every tutorial.
#[rustfmt::skip]
const COMMON_VALUES: &[&str] = &[
    "admin", "any", "argument", "auto", "basic", "bearer", "bool", "boolean", "bytes", "changeit",
    "changeme", "default", "development", "disabled", "empty", "enabled", "encrypted", "false",
    "incorrect", "guest", "hashed", "hidden", "include", "inherit", "integer", "keyring",
    "localhost", "masked", "missing", "mysql", "nil", "none", "null", "nullptr", "number", "object",
    "omit", "option", "optional", "pass", "passwd", "password", "postgres", "production", "prompt",
    "required", "root", "same-origin", "secret", "sensitive", "str", "string", "text", "todo",
    "token", "true", "undefined", "unknown", "unset", "user", "username", "value", "varchar",
];

/// Words by which a value says that it is made up.
#[rustfmt::skip]
const MADE_UP_WORDS: &[&str] = &[
    "bad", "bar", "change", "changeme", "dummy", "example", "fake", "foo", "here", "insert",
    "invalid", "mock", "placeholder", "redacted", "replace", "sample", "some", "test",
    "testing", "wrong", "xxx", "xxxx", "xxxxx", "your",
];

#[rustfmt::skip]
const REFERENCE_STARTS: &[&str] = &[
    "${", "$(", "{{", "{%", "#{", "<%", "%(", "%s", "%v", "%q", "%{", "@{", "@Microsoft.KeyVault",
    "arn:", "vault:", "env:", "file:", "ssm:", "ref+", "ENC[", "ENC(", "!Ref", "!Sub", "!GetAtt",
    "!vault", "!secret", "$env:", "./", "../", "~/", "...",
];

pub fn is_stand_in(value: &str) -> bool {
    is_masked(value)
        || is_reference(value)
        || is_version(value)
        || is_path(value)
        || is_one_of(value.trim_end_matches(['!', '?']), COMMON_VALUES)
        || is_made_up(value)
}

/// As in `xxxxxxxx`, `sk-ant-...`, `ghp_****` and what this program leaves.
pub fn is_masked(value: &str) -> bool {
    let masks = [
        "REDACTED", "EXAMPLE", "***", "...", "…", "••", "xxxxxx", "XXXXXX",
    ];
    value.bytes().all(|byte| b"xX*.-_# ".contains(&byte))
        || masks.iter().any(|mask| value.contains(mask))
}

fn is_reference(value: &str) -> bool {
    let is_bracketed = match value.as_bytes() {
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'(', .., b')'] => true,
        [b'%', .., b'%'] | [b'@', .., b'@'] | [b'_', b'_', .., b'_', b'_'] => true,
        // The rest of it lies behind a space.
        [b'<' | b'{' | b'[' | b'(', rest @ ..] => !rest.iter().any(u8::is_ascii_digit),
        _ => false,
    };
    let is_address = value.contains("://") && !value.starts_with("://");
    is_bracketed
        || is_address
        || starts_with_one_of(value, REFERENCE_STARTS)
        || value.contains("${")
        || value.contains("{{")
        || value
            .strip_prefix(['$', '@', ':', '*', '&'])
            .is_some_and(is_variable)
}

/// `$DB_PASS` and `$this->hash` are variables, but `$Marlin77` is a password.
fn is_variable(name: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_.->[]:/".contains(c);
    let is_generated = name.len() > 8 && oddness(name) > 30;
    let is_like_password = has_digit(name) && (is_capitalised(name) || is_generated);
    name.chars().all(is_in_name) && !is_like_password
}

/// A version or a range of them, and also a date, a time, a port's mapping or an IP address.
fn is_version(value: &str) -> bool {
    let number = value.trim_start_matches(['^', '~', '>', '<', '=', 'v', ' ']);
    let len = leading(number, |byte| byte.is_ascii_digit());
    let rest = &number[len..];
    let goes_on = rest.starts_with(['.', ':', '-', '/'])
        && rest[1..].starts_with(|c: char| c.is_ascii_digit() || c == 'x');
    (1..=5).contains(&len) && value.len() <= 40 && goes_on && !is_random(rest)
}

/// Base 64 has slashes too, but no words between them.
pub fn is_path(value: &str) -> bool {
    if value.get(1..2) == Some(":") && value[2..].starts_with(['\\', '/']) {
        return true;
    }
    let parts = || value.split(['/', '\\']).filter(|part| !part.is_empty());
    if !value.contains(['/', '\\']) {
        return has_extension(value);
    }
    let is_rooted = value.starts_with(['/', '\\']);
    let has_many_parts = parts().count() > 2;
    if is_rooted || has_many_parts || has_extension(value) {
        parts().any(is_wordy)
    } else {
        parts().all(is_wordy)
    }
}

/// Whether a part of a path is made of words, with few digits.
fn is_wordy(part: &str) -> bool {
    let is_word =
        |word: &str| word.len() >= 3 && word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    let in_words: usize = words(part).filter(|it| is_word(it)).map(str::len).sum();
    let is_like_password = part.starts_with(char::is_uppercase) && has_digit(part);
    in_words * 10 >= part.len() * 7 && !is_like_password && oddness(part) < 40
}

#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "asc", "cfg", "com", "conf", "cpp", "crt", "cs", "css", "csv", "dat", "der", "enc", "env",
    "gif", "go", "gpg", "gz", "html", "ini", "java", "jks", "jpeg", "jpg", "js", "json", "jsonl",
    "jsx", "key", "keystore", "kt", "log", "md", "mjs", "mp4", "p12", "p8", "pdf", "pem", "pfx",
    "php", "png", "ppk", "pub", "py", "rb", "rs", "sh", "sql", "svg", "swift", "tmp", "toml", "ts",
    "tsx", "txt", "vue", "webp", "woff", "woff2", "xml", "yaml", "yml", "zip",
];

fn has_extension(value: &str) -> bool {
    let without_line = value.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
    [value, without_line].iter().any(|name| {
        name.rsplit_once('.')
            .is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
    })
}

/// As in `test-api-key`, `YOUR_TOKEN_HERE` and `abcdefghijklmnop`. People do choose `Test1234!`.
fn is_made_up(value: &str) -> bool {
    let is_plain = value
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_-. ".contains(c));
    let is_like_password = has_uppercase(value) && has_lowercase(value) && has_digit(value);
    // Whoever writes more than `my-api-key` has made a secret of their own.
    let says_made_up = |word| {
        is_one_of(word, MADE_UP_WORDS) || (is_one_of(word, &["my"]) && words(value).count() <= 3)
    };
    let says_so = is_plain
        && !is_like_password
        && words(value).count() * 3 <= value.len()
        && words(value).any(says_made_up)
        && !is_random(value)
        && !pieces(value).any(is_hex);
    says_so || is_pattern(value)
}
