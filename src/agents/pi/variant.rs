//! What sets one client with Pi's files apart from another.

use super::entry::Entry;
use crate::agents::Agent;
use crate::model::{Ending, Turn};

/// Pi, or a fork of it.
pub struct Variant {
    pub agent: &'static Agent,
    /// Whether its files start with a title, where Pi's have a name in a later entry. That tells
    /// the two apart, since one folder can hold both.
    pub is_titled_at_start: bool,
    /// The types of entries that it has and Pi has not.
    pub own_types: &'static [&'static str],
    /// The same for the roles of messages.
    pub own_roles: &'static [&'static str],
    /// The type of the entry after which the model's context is empty.
    pub clearing_type: Option<&'static str>,
    /// The turns that an entry holds, given the session's folder.
    pub turns: fn(&Entry, Option<&str>) -> Vec<Turn>,
    pub ending: fn(&Entry) -> Option<Ending>,
    /// Whether an entry's time counts as the session's.
    pub is_activity: fn(&Entry) -> bool,
}
