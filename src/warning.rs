//! What was lost or guessed on the way to an answer.

use std::collections::{BTreeMap, BTreeSet};

/// Sorted by code and message, without repeats.
#[derive(Clone, Debug, Default)]
pub struct Warnings(BTreeSet<(&'static str, String)>);

impl Warnings {
    pub fn add(&mut self, code: &'static str, message: impl Into<String>) {
        self.0.insert((code, message.into()));
    }

    /// Warns only if there was something to count. `{}` in the message stands for the count.
    pub fn count(&mut self, code: &'static str, count: usize, message: &str) {
        if count > 0 {
            self.add(code, message.replacen("{}", &count.to_string(), 1));
        }
    }

    /// `kinds` counts the records of each unknown type.
    pub fn unknown_records(&mut self, kinds: &BTreeMap<String, usize>) {
        let names: Vec<&str> = kinds.keys().take(5).map(|kind| if kind.is_empty() { "(none)" } else { kind }).collect();
        let message =
            format!("Skipped {{}} record(s) of unknown type without interpreting them: {}.", names.join(", "));
        self.count("unknown_records_skipped", kinds.values().sum(), &message);
    }

    pub fn malformed_records(&mut self, count: usize) {
        self.count("malformed_records_skipped", count, "Skipped {} malformed transcript record(s).");
    }

    pub fn old_layout(&mut self, layout: &str, folder: &std::path::Path, remedy: &str) {
        self.add(
            "old_layout_not_read",
            format!("{} holds only {layout}, which is not read. {remedy}", folder.display()),
        );
    }

    pub fn other_sessions(&mut self, count: usize) {
        self.count("other_sessions_in_file", count, "The file holds {} more session(s). This is the newest one.");
    }

    pub fn unknown_version(&mut self, agent: &str, version: impl std::fmt::Display, is_known: bool) {
        if !is_known {
            self.add(
                "unknown_format_version",
                format!("{agent}'s format {version} is not known, so parts of the session may be missing."),
            );
        }
    }

    pub fn bridged(&mut self, gaps: usize) {
        let message = "{} record(s) name a parent that is not in the file. The gaps were bridged in file order.";
        self.count("missing_parent_bridged", gaps, message);
    }

    pub fn missing_subagents(&mut self, count: usize) {
        let message =
            "The transcripts of {} subagent(s) are not in the store, so any files that they changed are not listed.";
        self.count("subagent_transcript_unavailable", count, message);
    }

    /// One bad session among many is a warning.
    pub fn skip_session<T>(&mut self, result: crate::error::Result<T>) -> Option<T> {
        result.map_err(|error| self.add("unreadable_session", error.to_string())).ok()
    }

    pub fn has(&self, code: &str) -> bool {
        self.iter().any(|(own, _)| own == code)
    }

    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.0.iter().map(|(code, message)| (*code, message.as_str()))
    }
}
