//! Parallel calls fork the tree, so the chain of parents misses some of a reply's records and
//! some of its results. This puts them back.

use foldhash::{HashMap, HashSet};

use super::index::{Index, Kind};
use crate::base::key::Key;

pub fn add_to(chain: Vec<usize>, index: &Index) -> Vec<usize> {
    let siblings = off_chain(&chain, index);
    if siblings.is_empty() {
        return chain;
    }
    let mut joins = Joins::along(&chain, &siblings, index);
    for at in &siblings {
        joins.add_reply_part(*at);
    }
    for at in &siblings {
        joins.add_result(*at);
    }
    let mut whole = Vec::with_capacity(chain.len() + siblings.len());
    for at in chain {
        whole.push(at);
        whole.extend(joins.after.remove(&at).unwrap_or_default());
    }
    whole
}

/// The shown records that are neither on the chain nor below a prompt that was rewound.
fn off_chain(chain: &[usize], index: &Index) -> Vec<usize> {
    let mut is_on_chain = vec![false; index.nodes.len()];
    for at in chain {
        is_on_chain[*at] = true;
    }
    let mut is_rewound = vec![false; index.nodes.len()];
    let mut siblings = Vec::new();
    for (at, node) in index.nodes.iter().enumerate() {
        if is_on_chain[at] {
            continue;
        }
        is_rewound[at] = node.is_prompt() || index.parent_of(at).is_some_and(|up| is_rewound[up]);
        if node.is_shown && !is_rewound[at] {
            siblings.push(at);
        }
    }
    siblings
}

struct Joins<'a> {
    index: &'a Index,
    /// The last record on the chain of each reply that may be missing something.
    reply_ends: HashMap<Key, usize>,
    /// The record of each call that has no result yet, by the call's id.
    unanswered: HashMap<Option<Key>, usize>,
    /// The records that go after each record of the chain.
    after: HashMap<usize, Vec<usize>>,
    /// The record of the chain that each joined result goes after.
    result_places: HashMap<usize, usize>,
}

impl<'a> Joins<'a> {
    fn along(chain: &[usize], siblings: &[usize], index: &'a Index) -> Self {
        let split_replies: HashSet<Key> = siblings
            .iter()
            .filter_map(|at| index.nodes[*at].reply)
            .collect();
        let mut reply_ends = HashMap::default();
        let mut unanswered = HashMap::default();
        for at in chain {
            let node = &index.nodes[*at];
            for (id, _) in node.outline.calls() {
                unanswered.insert(id, *at);
            }
            for (id, _) in node.outline.results() {
                unanswered.remove(&id);
            }
            if let Some(reply) = node.reply
                && (!unanswered.is_empty()
                    || split_replies.contains(&reply)
                    || reply_ends.contains_key(&reply))
            {
                reply_ends.insert(reply, *at);
            }
        }
        Self {
            index,
            reply_ends,
            unanswered,
            after: HashMap::default(),
            result_places: HashMap::default(),
        }
    }

    fn end_of_reply(&self, at: usize) -> Option<usize> {
        self.reply_ends.get(&self.index.nodes[at].reply?).copied()
    }

    /// Joins the record at `at` if it is part of a reply on the chain.
    fn add_reply_part(&mut self, at: usize) {
        let Some(end) = self.end_of_reply(at) else {
            return;
        };
        for (id, _) in self.index.nodes[at].outline.calls() {
            self.unanswered.insert(id, at);
        }
        self.after.entry(end).or_default().push(at);
    }

    /// Joins it if it answers an open call, or is a mid-turn prompt that follows such an answer.
    fn add_result(&mut self, at: usize) {
        let node = &self.index.nodes[at];
        let answered = node
            .outline
            .results()
            .filter_map(|(id, _)| self.unanswered.remove(&id));
        if let Some(call) = answered.last() {
            let place = self.end_of_reply(call).unwrap_or(call);
            self.after.entry(place).or_default().push(at);
            self.result_places.insert(at, place);
        } else if node.kind == Kind::Link
            && let Some(parent) = self.index.parent_of(at)
            && let Some(place) = self.result_places.get(&parent)
        {
            self.after.entry(*place).or_default().push(at);
        }
    }
}
