//! Tokens that are known by their shape: a vendor's, a password's hash, and a webhook's address.

use std::sync::LazyLock;

use super::Page;
use super::long_words::is_word_byte;
use crate::safety::secrets::random::{is_hex, is_pattern, is_random, pieces};
use crate::safety::secrets::stand_ins::is_masked;
use crate::safety::secrets::vendors::{Body, FORMATS, Format};
use crate::safety::secrets::{head, leading, tail, trailing};

/// Whoever has an address with one of these in it, and the generated part after that, can use it.
#[rustfmt::skip]
const OPEN_ADDRESSES: &[&str] = &[
    "hook", "infura.io", "alchemy.com", "alchemyapi.io", "quiknode.pro", "hc-ping.com", "/token/",
    "/key/", "/secret/", "reset", "/invite", "/magic", "/verify", "rtmp",
];

/// How the hashes of passwords start, in `/etc/shadow` and in databases.
#[rustfmt::skip]
const HASH_STARTS: &[&str] = &[
    "$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$8$", "$9$", "$y$", "$apr1$", "$argon2",
    "$scrypt$", "$pbkdf2", "pbkdf2_sha256$", "$P$", "SCRAM-SHA-256$",
];

/// Looks in one long word, and says whether it found anything.
pub(super) fn find(page: &mut Page, word: &str) -> bool {
    let found_before = page.found.len();
    of_vendors(page, word);
    if page.found.len() == found_before {
        if let Some((token, kind)) = by_surroundings(page, word) {
            page.add_self_evident(token, kind);
        } else if let Some(token) = in_open_address(page, word) {
            page.add(token, "secret address");
        }
    }
    page.found.len() > found_before
}

fn of_vendors(page: &mut Page, word: &str) {
    static BY_FIRST_BYTE: LazyLock<Vec<Vec<&Format>>> = LazyLock::new(|| {
        let mut lists = vec![Vec::new(); 128];
        for format in FORMATS {
            lists[usize::from(format.start.as_bytes()[0])].push(format);
        }
        lists
    });
    let word_start = page.span_of(word).start;
    let mut at = 0;
    while at < word.len() {
        let rest = &page.text[word_start + at..];
        let mut formats = BY_FIRST_BYTE[usize::from(rest.as_bytes()[0])].iter();
        let token = formats.find_map(|format| {
            let body = rest.strip_prefix(format.start)?;
            // Base 64 has any few letters after one of its signs, sooner or later.
            if format.start.len() <= 4
                && format.start.bytes().all(|it| it.is_ascii_alphanumeric())
                && word[..at].ends_with(['/', '+'])
                && word.len() > 200
            {
                return None;
            }
            Some((
                &rest[..format.start.len() + body_len(format.body, body)?],
                format.kind,
            ))
        });
        if let Some((token, kind)) = token {
            page.add_self_evident(token, kind);
            at += token.len();
        } else {
            // A token starts a word, or follows a sign.
            at += 1 + leading(&word[at..], |byte| byte.is_ascii_alphanumeric());
        }
    }
}

/// The length of the body that `rest` starts with, if it is one of this kind.
fn body_len(body: Body, rest: &str) -> Option<usize> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let is_dotted = |byte: u8| is_word_byte(byte) || byte == b'=';
    // Only the body's beginning is judged, so that a long run of near misses takes linear time.
    let sample = head(rest, 256);
    let word = &sample[..leading(sample, is_plain)];
    let dotted = &sample[..leading(sample, is_dotted)];
    let is_generated = |part: &str| {
        pieces(part).any(|it| it.len() >= 12 && (is_hex(it) || is_random(it) || word.len() == 12))
    };
    let fits = match body {
        Body::Word(min) => word.len() >= min,
        Body::Random(min) => word.len() >= min && is_generated(word),
        Body::Dotted(min) => dotted.len() >= min && is_generated(dotted),
        Body::Digits(min) => {
            let digits = leading(word, |byte| byte.is_ascii_digit());
            word.len() >= min && digits > 0 && word[digits..].starts_with(['_', '-'])
        }
        Body::Hex(len) => word.len() == len && is_hex(word),
        Body::IdAndHex(id_len, hex_len) => {
            let key = sample[word.len()..].strip_prefix('.').unwrap_or_default();
            word.len() == id_len && leading(key, |byte| byte.is_ascii_hexdigit()) >= hex_len
        }
        Body::AwsKeyId => {
            let len = leading(word, |it| it.is_ascii_uppercase() || it.is_ascii_digit());
            len >= 16 && len == leading(word, |byte| byte.is_ascii_alphanumeric()) && len <= 20
        }
        // The second part is JSON too, is empty, or lies further on.
        Body::Jwt => {
            let after = &sample[word.len()..];
            word.len() >= 10 && (after.starts_with(".ey") || after.starts_with(".."))
        }
    };
    if !fits || is_masked(dotted) || is_pattern(word) {
        return None;
    }
    Some(match body {
        // A dot at the end belongs to the sentence.
        Body::Dotted(_) | Body::IdAndHex(..) | Body::Jwt => {
            rest[..leading(rest, is_dotted)].trim_end_matches('.').len()
        }
        _ => leading(rest, is_plain),
    })
}

/// Tokens that have signs in them which end a word, or whose mark is not at their start.
fn by_surroundings<'a>(page: &Page<'a>, word: &str) -> Option<(&'a str, &'static str)> {
    let span = page.span_of(word);
    let before = tail(page.before(word), 120);
    let from = |len_before: usize, end: usize| &page.text[span.start - len_before..end];

    if let Some(id) = before.strip_suffix(':')
        && let digits @ 8..=10 = trailing(id, |byte| byte.is_ascii_digit())
        && word.starts_with("AA")
        && let len @ 33..=36 = leading(word, |byte| is_word_byte(byte) && !b"/.".contains(&byte))
    {
        return Some((from(digits + 1, span.start + len), "Telegram token"));
    }
    if word.get(4..6) == Some("Q~") && (37..=41).contains(&word.len()) {
        return Some((from(0, span.end), "Azure token"));
    }
    if let Some((key, centre)) = word.split_once("-us")
        && key.len() == 32
        && is_hex(key)
        && centre.trim_end_matches('.').parse::<u8>().is_ok()
    {
        return Some((from(0, span.end), "Mailchimp token"));
    }
    // Twilio's account is `AC` and 32 digits, and its token the 32 digits after that.
    let earlier = before.trim_end_matches([' ', '\n', '"', '\'', ',', ':']);
    if word.len() == 32 && is_hex(word) && tail(earlier, 34).strip_prefix("AC").is_some_and(is_hex)
    {
        return Some((from(0, span.end), "Twilio token"));
    }
    if before.ends_with("::server:") && is_hex(word) {
        return Some((from(0, span.end), "K3s token"));
    }
    if before.ends_with('$') {
        let is_in_hash = |byte: u8| is_word_byte(byte) || b"$=,:".contains(&byte);
        let lead = &before[before.len() - trailing(before, is_in_hash)..];
        let start = HASH_STARTS.iter().filter_map(|it| lead.find(it)).min()?;
        let rest = leading(page.after(word), |byte| {
            is_word_byte(byte) || b"$=".contains(&byte)
        });
        return Some((from(lead.len() - start, span.end + rest), "password hash"));
    }
    None
}

/// The generated part of an address, and all of the path after it.
fn in_open_address<'a>(page: &Page, word: &'a str) -> Option<&'a str> {
    let span = page.span_of(word);
    let before = tail(&page.lower[..span.start], 200);
    let lead = trailing(before, |byte| {
        byte.is_ascii_graphic() && !b"\"'?".contains(&byte)
    });
    let address = head(&page.lower[span.start - lead..span.end], 600);
    let after_scheme = address
        .find("://")
        .or(address.starts_with("hooks.").then_some(0))?;
    let marks = OPEN_ADDRESSES
        .iter()
        .filter_map(|it| address[after_scheme..].find(it));
    let mark = span.start - lead + after_scheme + marks.min()?;
    // A repository may have any folder, and a commit after it.
    if ["/blob/", "/commit/", "/tree/"]
        .iter()
        .any(|it| address.contains(it))
    {
        return None;
    }
    let is_token = |part: &&str| {
        part.len() >= 16
            && page.span_of(part).start > mark
            && !part.trim_end_matches('.').contains('.')
            && !part.bytes().all(|it| it.is_ascii_digit())
            && !is_masked(part)
            && (is_hex(part) || is_random(part))
    };
    let token = word.split('/').find(is_token)?;
    Some(word[page.span_of(token).start - span.start..].trim_end_matches('.'))
}
