//! What looks random and is meant to be seen: ids, checksums, public keys and encoded media.

use super::names::is_of_something_public;
use super::{head, is_one_of, tail, trailing};
use crate::base::text::starts_with_one_of;

/// How ids start, with a `_` or a `-`: those of models' APIs, of Stripe, of GitHub and others.
#[rustfmt::skip]
const ID_STARTS: &[&str] = &[
    "acct_", "agent_", "asst_", "batch_", "bpc_", "call_", "ch_", "chatcmpl_", "cs_", "cse_",
    "cus_", "dpl_", "env_", "evt_", "fc_", "file_", "ftjob_", "i_", "ic_", "in_", "job_",
    "mcptoolu_", "msg_", "msgbatch_", "org_", "phc_", "pi_", "pk_", "pm_", "pr_", "prc_", "price_",
    "prj_", "prod_", "proj_", "prr_", "prrc_", "prrt_", "prt_", "req_", "resp_", "rs_", "run_",
    "ses_", "sess_", "session_", "seti_", "si_", "sha1_", "sha256_", "sha384_", "sha512_",
    "srvtoolu_", "sub_", "task_", "team_", "thread_", "tool_", "toolu_", "tooluse_", "txn_",
    "user_", "vs_", "ws_",
];

/// How other things start that look random.
#[rustfmt::skip]
const PUBLIC_STARTS: &[&str] = &[
    // Media and archives in base 64: PNG, JPEG, GIF, RIFF, PDF, gzip, zip, fonts,
    // WebAssembly.
    "iVBOR", "/9j/", "R0lGOD", "UklGR", "JVBER", "H4sI", "UEsDB", "d09G", "AGFzbQ",
    // Media that starts with zeros, and SSH's public keys.
    "AAAA", "AAAB",
    // Public keys in DER, and those of age, Nostr and Supabase.
    "MFkwEw", "MFww", "MCowBQ", "MIGf", "age1", "npub1", "sb_publishable_",
    // Addresses of content and of wallets, and symbols as compilers mangle them.
    "bafy", "bafk", "bc1", "_ZN", "__ZN", "_RN",
];

/// What is near the start of a private key in DER. A certificate starts with `MII` too.
const PRIVATE_DER: &[&str] = &["IBAAK", "IBADAN"];

/// The members of a JSON Web Key that are its public part.
const WEB_KEY_MEMBERS: &[&str] = &["\"n", "\"x", "\"y", "\"x5c", "\"x5t"];

pub fn has_public_start(word: &str) -> bool {
    if word.starts_with("MII") {
        return !PRIVATE_DER.iter().any(|mark| head(word, 16).contains(mark));
    }
    // IPFS's ids and zlib's streams. Two letters are chance, unless the length is right too.
    if starts_with_one_of(word, &["Qm", "eJ", "eN"]) {
        return word.len() == 46 || word.len() > 100;
    }
    let (start, _) = word.split_once(['_', '-']).unwrap_or_default();
    let is_id = is_one_of(&format!("{start}_"), ID_STARTS) && !word.contains("_secret_");
    is_id || starts_with_one_of(word, PUBLIC_STARTS)
}

/// Whether the words before it call it an id, a checksum, a public key or a picture.
pub fn has_public_label(before: &str) -> bool {
    let before = tail(before, 120);
    // The first line of a certificate or a signature.
    if let Some((_, header)) = before.rsplit_once("-----BEGIN ") {
        return !header.contains("PRIVATE") && !header.contains("-----END");
    }
    let label = before.trim_end_matches(|c: char| c.is_whitespace() || "\"'`:=[(*>/".contains(c));
    // A line's last word is a label only if a sign follows it.
    let gap = &before[label.len()..];
    if gap.contains('\n') && !gap.contains([':', '=']) {
        return false;
    }
    let line = before.rsplit('\n').next().unwrap_or_default();
    line.contains("public-key")
        || before.ends_with("base64,")
        || WEB_KEY_MEMBERS.iter().any(|member| label.ends_with(member))
        || is_of_something_public(last_name(label.strip_suffix(" is").unwrap_or(label)))
}

/// The last word, or two as in "public key" and "page token".
fn last_name(text: &str) -> &str {
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    let mut start = text.len() - trailing(text, is_in_name);
    if is_one_of(&text[start..], &["key", "token"])
        && let Some(earlier) = text[..start].strip_suffix(' ')
    {
        start = earlier.len() - trailing(earlier, is_in_name);
    }
    &text[start..]
}
