//! What a value looks like, whatever it is called.

use super::random::{is_hex, is_random, pieces};
use super::{has_digit, has_lowercase, has_uppercase, is_capitalised, is_one_of, stand_ins};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Looks {
    /// A placeholder, a reference, a path, a version or a type. It is never a secret.
    StandIn,
    /// Several words with spaces between them.
    Phrase,
    /// `sunshine`
    Word,
    /// `registry-login` or `base64Decoded`
    Name,
    Number,
    /// `strict=False` or `doesn't`, whose signs are those of code or prose.
    Syntax,
    /// `hunter2` or `pw_hash2`, which could be a password as well as a name.
    Numbered,
    /// `Marlin4821` or `p@ssw0rd`, as people make up passwords.
    Chosen,
    /// A checksum, a UUID or a key. Only its name can tell.
    Hex,
    Random,
}

/// Words whose digits are part of a technical term, as in `sha256` and `argon2id`.
#[rustfmt::skip]
const TERMS: &[&str] = &[
    "aes", "amd", "argon", "arm", "auth", "b", "base", "blake", "chacha", "crc", "curve", "cve",
    "ec", "ed", "es", "f", "fido", "float", "gpt", "h", "hs", "html", "http", "i", "int", "ipv",
    "iso", "java", "k", "latin", "log", "md", "node", "oauth", "p", "pbkdf", "php", "pkcs", "poly",
    "python", "rfc", "rs", "rsa", "s", "secp", "sha", "sqlite", "ssl", "tls", "u", "uint", "utf",
    "uuid", "uuidv", "v", "win", "windows", "wpa", "x",
];

/// Units and other words that follow a number, as in `256-bit` and `2FA`.
#[rustfmt::skip]
const UNITS: &[&str] = &[
    "bit", "bits", "byte", "bytes", "char", "chars", "character", "characters", "d", "day", "days",
    "digit", "digits", "fa", "h", "hour", "hours", "kb", "m", "mb", "min", "minute", "ms", "nd",
    "password", "px", "rd", "s", "st", "th", "x",
];

impl Looks {
    pub fn of(value: &str) -> Self {
        if stand_ins::is_stand_in(value) {
            Self::StandIn
        } else if value.contains(char::is_whitespace) {
            Self::Phrase
        } else if value.bytes().all(|byte| byte.is_ascii_digit()) {
            Self::Number
        } else if is_hex(value) {
            Self::Hex
        } else if has_symbol(value) {
            Self::with_symbols(value)
        } else if is_random(value) && !is_technical_name(value) {
            Self::Random
        } else if value.chars().all(char::is_alphabetic) && !changes_case(value) {
            Self::Word
        } else if has_only_terms(value) {
            Self::Name
        } else {
            Self::with_digits(value)
        }
    }

    fn with_symbols(value: &str) -> Self {
        if value.len() >= 12 && is_random(value) && !is_pattern_or_setting(value) {
            return Self::Random;
        }
        let is_favourite = |c: char| "!@#$%^&*?~".contains(c);
        let has_syntax = value.contains(['=', '|', '(', '[', '{', ',', '\'', '"', '`', '\\']);
        let has_inner_symbol =
            !has_syntax && value.trim_matches(is_favourite).contains(is_favourite);
        let is_chosen = if !has_digit(value) {
            has_inner_symbol && !value.contains(['.', '/', ':'])
        } else if is_colour(value) || has_only_terms(value) {
            has_inner_symbol
        } else {
            !has_syntax || is_capitalised(value)
        };
        if is_chosen && value.contains(char::is_alphabetic) {
            Self::Chosen
        } else {
            Self::Syntax
        }
    }

    fn with_digits(value: &str) -> Self {
        let is_one_piece = value.chars().all(char::is_alphanumeric);
        let digits = value.bytes().filter(u8::is_ascii_digit).count();
        let is_chosen = pieces(value).any(is_capitalised)
            || is_capitalised(value)
            || (is_one_piece && digits >= 2 && value.len() >= 8);
        if is_chosen {
            Self::Chosen
        } else {
            Self::Numbered
        }
    }

    /// Whether it could not be taken for a word of a sentence or a name in code.
    pub fn stands_out(self) -> bool {
        matches!(self, Self::Chosen | Self::Random)
    }
}

/// As `PBKDF2WithHmacSHA256` is, which its acronyms make look random.
fn is_technical_name(value: &str) -> bool {
    has_digit(value)
        && has_only_terms(value)
        && words(value).any(|word| word.len() >= 3 && is_one_of(word, TERMS))
}

fn is_colour(value: &str) -> bool {
    let digits = value.strip_prefix('#').unwrap_or_default();
    (3..=8).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// As in `[a-z0-9]|x` and `id=…`.
fn is_pattern_or_setting(value: &str) -> bool {
    let name = value
        .trim_end_matches('=')
        .split_once('=')
        .map(|(name, _)| name);
    let is_name =
        |name: &str| name.len() > 1 && name.bytes().all(|it| it.is_ascii_lowercase() || it == b'_');
    value.contains("0-9") || name.is_some_and(is_name)
}

/// Whether it has a character that names do not have.
fn has_symbol(value: &str) -> bool {
    let is_symbol = |byte: u8| byte.is_ascii_punctuation() && !b"_-.:/".contains(&byte);
    value.bytes().any(is_symbol)
}

fn changes_case(word: &str) -> bool {
    has_lowercase(word) && has_uppercase(word.get(1..).unwrap_or_default())
}

/// Whether each number in it belongs to a term, or has a unit.
fn has_only_terms(value: &str) -> bool {
    let all: Vec<&str> = words(value).collect();
    let numbers = all.iter().filter(|word| has_digit(word)).count();
    let is_explained = |at: usize| {
        let follows_term = at > 0 && is_one_of(all[at - 1], TERMS);
        let has_unit = at == 0 && all.get(1).is_some_and(|next| is_one_of(next, UNITS));
        follows_term || has_unit
    };
    // In `p4s5w0rd` every other letter would pass for a term.
    let letters = all
        .iter()
        .filter(|word| word.len() == 1 && !has_digit(word));
    let may_be_disguised = numbers >= 2 && pieces(value).count() == 1 && letters.count() > 0;
    !may_be_disguised && (0..all.len()).all(|at| !has_digit(all[at]) || is_explained(at))
}

/// The words and numbers of a name, in any of the ways to join them: `DB_PASS2` or `myAPIKey`.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let bytes = rest.as_bytes();
        let len = (1..=bytes.len()).find(|at| ends_word(bytes, *at))?;
        let (word, after) = rest.split_at(len);
        rest = after;
        Some(word)
    })
}

fn ends_word(bytes: &[u8], at: usize) -> bool {
    let last = bytes[at - 1];
    match bytes[at..] {
        [next, ..] if !next.is_ascii_alphanumeric() => true,
        [next, ..] if next.is_ascii_digit() != last.is_ascii_digit() => true,
        [b'A'..=b'Z', b'a'..=b'z', ..] | [] => true,
        [next, ..] => next.is_ascii_uppercase() && last.is_ascii_lowercase(),
    }
}

#[cfg(test)]
mod tests {
    use super::Looks::{self, *};

    #[test]
    fn looks() {
        for (expected, values) in [
            (StandIn, "$DB_PASS <key> ****** ^4.0.1 certs/a.pem None"),
            (Word, "sunshine Contraseña FAILED"),
            (
                Name,
                "registry-login base64Decoded argon2id AES-256-GCM 2FA",
            ),
            (Numbered, "hunter2 pw_hash2 blue-falcon-42"),
            (Chosen, "Marlin4821 p@ssw0rd Brisk.heron77 tr0ub4dor"),
            (Hex, "550e8400-e29b-41d4-a716-446655440000"),
            (
                Random,
                "Zx9Qw3Er7Ty1 qzkvxjwpfhgmbtyd your-8f3K2m9Qx7Lp4Zr1",
            ),
        ] {
            for value in values.split(' ') {
                assert_eq!(Looks::of(value), expected, "{value}");
            }
        }
    }
}
