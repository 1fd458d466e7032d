//! Hashes and ids that stay the same in every release, because users have stored them.

use sha2::{Digest, Sha256};

/// The fourth group of an imported session's id, where other UUIDs are random.
const IMPORT_MARK: &str = "a7e5";

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A version 5 UUID that depends only on `parts`.
pub fn uuid(parts: &[&str]) -> String {
    let hash = sha256(parts.join("\0").as_bytes());
    format!(
        "{}-{}-5{}-8{}-{}",
        &hash[..8],
        &hash[8..12],
        &hash[12..15],
        &hash[15..18],
        &hash[18..30]
    )
}

/// The same, but marked so that [`is_import_id`] knows it.
pub fn import_id(parts: &[&str]) -> String {
    let mut id = uuid(parts);
    id.replace_range(19..23, IMPORT_MARK);
    id
}

/// Clients make UUIDs of versions 4 and 7, so none of theirs passes.
pub fn is_import_id(id: &str) -> bool {
    is_uuid(id) && &id[14..15] == "5" && &id[19..23] == IMPORT_MARK
}

pub fn is_uuid(text: &str) -> bool {
    let fits = |(at, byte): (usize, u8)| match at {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    text.len() == 36 && text.bytes().enumerate().all(fits)
}
