//! A stand-in for a text that only needs to be compared.

use std::hash::BuildHasher;
use std::num::NonZeroU64;

/// The hash of an id, a path or a command. A large session has hundreds of thousands of ids, and
/// keeping eight bytes of each is what keeps memory low.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(NonZeroU64);

impl Key {
    pub fn of(text: &str) -> Self {
        let hash = foldhash::quality::FixedState::default().hash_one(text);
        // Ruling out zero lets an `Option<Key>` take no more room than a `Key`.
        Self(NonZeroU64::new(hash).unwrap_or(NonZeroU64::MIN))
    }
}
