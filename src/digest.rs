//! Hashes and ids that stay the same in every release.

use sha2::{Digest, Sha256};

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Stands in the ids of imported sessions where other UUIDs are random.
const IMPORT_MARK: &str = "a7e5";

/// A UUID that depends only on `parts`.
pub fn uuid(parts: &[&str]) -> String {
    let hash = sha256(parts.join("\0").as_bytes());
    format!("{}-{}-5{}-8{}-{}", &hash[..8], &hash[8..12], &hash[12..15], &hash[15..18], &hash[18..30])
}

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
    text.len() == 36
        && text
            .bytes()
            .enumerate()
            .all(|(at, byte)| if matches!(at, 8 | 13 | 18 | 23) { byte == b'-' } else { byte.is_ascii_hexdigit() })
}
