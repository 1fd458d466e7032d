//! Credentials that are known by how they start.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{has_digit, leading, looks_random, shifted};

/// What must follow a token's start.
#[derive(Clone, Copy)]
enum Body {
    /// At least this many letters, digits, `_` and `-`.
    Word(usize),
    /// The same, with dots, slashes and base 64's signs.
    Dotted(usize),
    /// A word that must also look generated, as ordinary names start this way too.
    Random(usize),
    /// Sixteen capitals and digits.
    AwsKeyId,
    Jwt,
    /// The lines of a key, whose header stays.
    Pem,
    /// A credential whose scheme stays.
    Bearer,
}
use Body::{AwsKeyId, Bearer, Dotted, Jwt, Pem, Random, Word};

/// How tokens start. With at most 64 of them, the library searches with vector instructions.
const TOKENS: &[(&str, Body)] = &[
    ("sk-ant-", Word(16)),  // Anthropic
    ("sk-proj-", Word(16)), // OpenAI
    ("sk-", Random(20)),    // OpenAI, OpenRouter, DeepSeek
    ("sk_live_", Word(10)), // Stripe
    ("sk_test_", Word(16)),
    ("rk_live_", Word(10)),
    ("rk_test_", Word(16)),
    ("whsec_", Word(20)),
    ("ghp_", Word(20)), // GitHub
    ("gho_", Word(20)),
    ("ghu_", Word(20)),
    ("ghs_", Random(20)),
    ("ghr_", Word(20)),
    ("github_pat_", Word(22)),
    ("glpat-", Dotted(16)), // GitLab
    ("glrt-", Dotted(16)),
    ("gldt-", Dotted(16)),
    ("xoxb-", Word(10)), // Slack
    ("xoxp-", Word(10)),
    ("xoxa-", Word(10)),
    ("xoxs-", Word(10)),
    ("xoxc-", Word(10)),
    ("xoxe", Dotted(30)),
    ("xapp-1-", Word(10)),
    ("hooks.slack.com/services/", Dotted(20)),
    (".com/api/webhooks/", Dotted(50)), // Discord
    ("AKIA", AwsKeyId),
    ("ASIA", AwsKeyId),
    ("AIza", Word(30)), // Google
    ("ya29.", Dotted(20)),
    ("GOCSPX-", Word(20)),
    ("npm_", Random(30)),
    ("pypi-Ag", Word(30)),
    ("rubygems_", Random(40)),
    ("hf_", Random(30)),  // Hugging Face
    ("gsk_", Random(30)), // Groq
    ("xai-", Random(30)),
    ("pplx-", Random(30)), // Perplexity
    ("r8_", Random(30)),   // Replicate
    ("dop_v1_", Word(30)), // DigitalOcean
    ("doo_v1_", Word(30)),
    ("SG.", Dotted(60)),  // SendGrid
    ("shpat_", Word(30)), // Shopify
    ("shpss_", Word(30)),
    ("lin_api_", Word(30)), // Linear
    ("ntn_", Random(30)),   // Notion
    ("sbp_", Random(30)),   // Supabase
    ("sb_secret_", Word(20)),
    ("dapi", Random(32)),    // Databricks
    ("dckr_pat_", Word(20)), // Docker Hub
    ("hvs.", Random(24)),    // Vault
    ("glsa_", Word(30)),     // Grafana
    ("sntry", Dotted(40)),   // Sentry
    ("PMAK-", Word(40)),     // Postman
    ("ATATT", Dotted(60)),   // Atlassian
    ("AGE-SECRET-KEY-1", Word(40)),
    ("tskey-", Random(20)), // Tailscale
    ("figd_", Word(30)),    // Figma
    ("dp.pt.", Word(30)),   // Doppler
    ("eyJ", Jwt),
    ("PRIVATE KEY", Pem),
    ("Bearer ", Bearer),
    ("bearer ", Bearer),
];

pub fn find(text: &str, found: &mut Vec<Range<usize>>) {
    static STARTS: LazyLock<AhoCorasick> =
        LazyLock::new(|| super::searcher(TOKENS.iter().map(|(start, _)| *start)));
    let mut from = 0;
    while let Some(hit) = STARTS.find(&text[from..]) {
        let start = shifted(hit.range(), from);
        let (_, body) = TOKENS[hit.pattern().as_usize()];
        from = start.end;
        if let Some(secret) = secret_at(text, start, body) {
            from = secret.end;
            found.push(secret);
        }
    }
}

/// The secret whose known start is at `start`, if what follows is its `body`.
fn secret_at(text: &str, start: Range<usize>, body: Body) -> Option<Range<usize>> {
    let before = &text[..start.start];
    let rest = &text[start.end..];
    // Only the body's beginning is judged, so that a long run of near misses takes linear time.
    let sample = &rest[..rest.floor_char_boundary(256)];
    let word = &sample[..leading(sample, is_word_byte)];
    let dotted = || &sample[..leading(sample, is_dotted_byte)];
    let body_len = match body {
        Word(min) if word.len() >= min && !is_filler(word) => leading(rest, is_word_byte),
        Random(min) if word.len() >= min && starts_word(before) && looks_random(word) => {
            leading(rest, is_word_byte)
        }
        Dotted(min) if dotted().len() >= min && starts_word(before) && !is_filler(word) => {
            dotted_len(rest)
        }
        Jwt if starts_word(before) && is_jwt(word, sample) => dotted_len(rest),
        AwsKeyId => {
            let len = leading(sample, |byte| {
                byte.is_ascii_uppercase() || byte.is_ascii_digit()
            });
            let may_be_longer = &text[start.clone()] == "AKIA" && starts_word(before);
            if len < 16 || (len > 16 && !may_be_longer) {
                return None;
            }
            len
        }
        Pem => return Some(shifted(pem_body(before, rest)?, start.end)),
        Bearer if is_bearer_token(dotted().trim_end_matches('.')) => {
            return Some(start.end..start.end + dotted_len(rest));
        }
        _ => return None,
    };
    Some(start.start..start.end + body_len)
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

fn is_dotted_byte(byte: u8) -> bool {
    is_word_byte(byte) || matches!(byte, b'.' | b'/' | b'+' | b'=' | b'~')
}

/// A dot at the end belongs to the sentence.
fn dotted_len(text: &str) -> usize {
    text[..leading(text, is_dotted_byte)]
        .trim_end_matches('.')
        .len()
}

/// Whether a word is like the `xxxxxxxx` of a manual.
fn is_filler(word: &str) -> bool {
    word.len() > 8 && word.bytes().all(|byte| byte.eq_ignore_ascii_case(&b'x'))
}

/// `header` is the first part of `sample`. The second is JSON too, is empty, or lies further on.
fn is_jwt(header: &str, sample: &str) -> bool {
    let after = &sample[header.len()..];
    let fills_sample = after.is_empty() && header.len() > 200;
    header.len() >= 10 && (fills_sample || after.starts_with(".ey") || after.starts_with(".."))
}

fn is_bearer_token(word: &str) -> bool {
    word.len() >= 12 && (looks_random(word) || has_digit(word))
}

/// Whether a new word starts after `before`. An escape such as `\n` or `%3D` ends a word too, and
/// so does the host's name in a webhook's address.
fn starts_word(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', _] | [.., b'%', _, _] | [] => true,
        [.., last] => {
            !last.is_ascii_alphanumeric()
                || before.ends_with("discord")
                || before.ends_with("discordapp")
        }
    }
}

/// What follows `-----BEGIN … PRIVATE KEY-----`, up to its end line. If the output was cut before
/// that line, it is as many lines as still look like a key.
fn pem_body(before: &str, rest: &str) -> Option<Range<usize>> {
    const MAX_KEY_BYTES: usize = 16 << 10;
    /// How much else may stand before the key's first line, and between two of its lines.
    const MAX_LEAD: usize = 160;
    const MAX_GAP: usize = 100;
    let header_start = &before[before.floor_char_boundary(before.len().saturating_sub(30))..];
    if !header_start.contains("BEGIN") {
        return None;
    }
    let body_start = rest.len()
        - rest
            .trim_start_matches(" BLOCK")
            .strip_prefix("-----")?
            .len();
    let body = &rest[body_start..rest.floor_char_boundary(MAX_KEY_BYTES)];
    let end_line = body.find("-----");
    let body = &body[..end_line.unwrap_or(body.len())];

    // Lines may be numbered, indented, quoted or escaped, so only their long runs of base 64 count.
    let mut key: Option<Range<usize>> = None;
    let mut at = 0;
    while at < body.len() && at <= key.as_ref().map_or(MAX_LEAD, |key| key.end + MAX_GAP) {
        let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
        let len = leading(&body[at..], is_base64);
        if len >= 24 || (len >= 8 && looks_random(&body[at..at + len])) {
            key.get_or_insert(at..at).end = at + len;
        }
        at = body.ceil_char_boundary(at + len + 1);
    }
    let mut key = key?;
    // The last line can be too short to be known by its looks.
    if end_line.is_some_and(|end| end <= key.end + MAX_GAP) {
        key.end = body.trim_end().len();
    }
    Some(shifted(key, body_start))
}
