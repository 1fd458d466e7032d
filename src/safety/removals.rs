//! What a gate has taken out, by kind and turn. It keeps no value.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use crate::base::key::Key;

#[derive(Default)]
pub struct Removals {
    /// A secret that is met again counts once.
    pub secrets: HashSet<Key>,
    /// The numbers of the turns that each kind was in.
    pub turns: BTreeMap<&'static str, BTreeSet<usize>>,
}

impl Removals {
    pub fn add(&mut self, kind: &'static str, turn: Option<usize>) {
        self.turns.entry(kind).or_default().extend(turn);
    }
}
