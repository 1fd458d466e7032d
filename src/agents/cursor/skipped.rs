//! Counting the messages of a database that could not be read.

use crate::base::warning::{Code, Warnings};
use crate::io::jsonl::Damage;

#[derive(Default)]
pub struct Skipped {
    pub binary: usize,
    /// Messages that the database names, but does not have.
    pub missing: usize,
    pub damage: Damage,
}

impl Skipped {
    pub fn report(self, warnings: &mut Warnings) {
        warnings.add_count(
            Code::BinaryContentUnavailable,
            self.binary,
            "{} message(s) are binary and cannot be decoded.",
        );
        warnings.add_count(
            Code::TranscriptContentUnavailable,
            self.missing,
            "{} message(s) are named but not in the store.",
        );
        self.damage.report(warnings);
    }
}
