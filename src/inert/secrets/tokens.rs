//! Credentials that are known by how they start.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{looks_random, run};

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

/// At most 64, which is what the library searches for with vector instructions.
const TOKENS: [(&str, Body); 63] = [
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
    static STARTS: LazyLock<AhoCorasick> = LazyLock::new(|| super::searcher(&TOKENS.map(|(start, _)| start)));
    let mut from = 0;
    while let Some(start) = STARTS.find(&text[from..]) {
        let span = secret_at(text, from + start.start()..from + start.end(), TOKENS[start.pattern()].1);
        from = span.as_ref().map_or(from + start.end(), |span| span.end);
        found.extend(span);
    }
}

fn secret_at(text: &str, start: Range<usize>, body: Body) -> Option<Range<usize>> {
    let (before, rest) = (&text[..start.start], &text[start.end..]);
    // Judged by its start alone, so that a long run of near misses takes linear time.
    let sample = &rest[..rest.floor_char_boundary(256)];
    let word = &sample[..run(sample, is_word)];
    let is_secret = match body {
        Word(min) => word.len() >= min && !is_filler(word),
        Dotted(min) => run(sample, is_dotted) >= min && starts_word(before) && !is_filler(word),
        Random(min) => word.len() >= min && starts_word(before) && looks_random(word),
        AwsKeyId => {
            let len = run(sample, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
            return (len == 16 || (len > 16 && text[start.start..].starts_with("AKIA") && starts_word(before)))
                .then(|| start.start..start.end + len);
        }
        Jwt => {
            word.len() >= 10
                && starts_word(before)
                && (word.len() == sample.len() && word.len() > 200
                    || sample[word.len()..].starts_with(".ey")
                    || sample[word.len()..].starts_with(".."))
        }
        Pem => return pem_body(before, rest).map(|body| start.end + body.start..start.end + body.end),
        Bearer => {
            let token = sample[..run(sample, is_dotted)].trim_end_matches('.');
            let is_token =
                token.len() >= 12 && (looks_random(token) || token.bytes().any(|byte| byte.is_ascii_digit()));
            return is_token.then(|| start.end..start.end + dotted_len(rest));
        }
    };
    is_secret.then(|| {
        let len = if matches!(body, Dotted(_) | Jwt) { dotted_len(rest) } else { run(rest, is_word) };
        start.start..start.end + len
    })
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

fn is_dotted(byte: u8) -> bool {
    is_word(byte) || matches!(byte, b'.' | b'/' | b'+' | b'=' | b'~')
}

fn dotted_len(text: &str) -> usize {
    text[..run(text, is_dotted)].trim_end_matches('.').len()
}

/// Such as the `xxxxxxxx` of a manual.
fn is_filler(word: &str) -> bool {
    word.len() > 8 && word.bytes().all(|byte| byte.eq_ignore_ascii_case(&b'x'))
}

/// An escape such as `\n` or `%3D` ends a word too, and so does the host name in a webhook's address.
fn starts_word(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', _] | [.., b'%', _, _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric() || before.ends_with("discord") || before.ends_with("discordapp"),
    }
}

/// What follows `-----BEGIN … PRIVATE KEY-----`, up to its end line. If output was cut before that
/// line, as many lines as still look like a key.
fn pem_body(before: &str, rest: &str) -> Option<Range<usize>> {
    const MAX_KEY_BYTES: usize = 16 << 10;
    if !before[before.floor_char_boundary(before.len().saturating_sub(30))..].contains("BEGIN") {
        return None;
    }
    let header_end = rest.len() - rest.trim_start_matches(" BLOCK").strip_prefix("-----")?.len();
    let body = &rest[header_end..rest.floor_char_boundary(MAX_KEY_BYTES)];
    let closed = body.find("-----");
    let body = &body[..closed.unwrap_or(body.len())];
    // Lines may be numbered, indented, quoted or escaped, so only their long runs of base 64 count.
    let mut span: Option<Range<usize>> = None;
    let mut at = 0;
    while at < body.len() && at <= span.as_ref().map_or(160, |span| span.end + 100) {
        let len = run(&body[at..], |byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
        if len >= 24 || (len >= 8 && looks_random(&body[at..at + len])) {
            span = Some(span.map_or(at, |span| span.start)..at + len);
        }
        at = body.ceil_char_boundary(at + len + 1);
    }
    let mut span = span?;
    if closed.is_some_and(|end| end <= span.end + 100) {
        span.end = body.trim_end().len();
    }
    Some(header_end + span.start..header_end + span.end)
}
