//! Finding the active branch in the tree of records. Records are given by their position in the index.

use foldhash::{HashMap, HashSet};

use super::index::{Boundary, Index, Kind, Node};
use crate::session::{Intent, Key, Voice};
use crate::warning::Warnings;

/// The records of the whole active history, in order, across compactions.
pub fn active(index: &Index, warnings: &mut Warnings) -> Vec<usize> {
    let tree = Tree { index, nodes: &index.nodes };
    let Some(leaf) = tree.leaf() else { return Vec::new() };
    let mut chain = tree.walk_up(leaf, warnings);
    chain.reverse();
    tree.rejoin_compaction(&mut chain);
    tree.with_parallel_calls(chain)
}

/// The records that a compaction left in the agent's context.
pub fn preserved(index: &Index, boundary: &Boundary, warnings: &mut Warnings) -> HashSet<usize> {
    let mut found: HashSet<usize> = boundary.preserved.iter().filter_map(|id| index.position(Some(*id))).collect();
    let mut is_whole = boundary.preserved.is_empty() || !found.is_empty();
    if let Some((head, tail)) = boundary.span.filter(|_| boundary.preserved.is_empty()) {
        let mut next = index.position(tail);
        is_whole = false;
        while let Some(at) = next.filter(|at| !is_whole && found.insert(*at)) {
            is_whole = Some(index.nodes[at].id) == head;
            next = index.position(index.nodes[at].parent);
        }
    }
    if !is_whole {
        warnings.add(
            "preserved_segment_unavailable",
            "The turns that the last compaction kept word for word could not all be found.",
        );
    }
    found
}

#[derive(Clone, Copy)]
struct Tree<'a> {
    index: &'a Index,
    nodes: &'a [Node],
}

/// Where the history goes on above a record.
enum Link {
    Parent(usize),
    /// The record that it names is not in the file.
    Missing,
    Root,
}

impl Tree<'_> {
    fn link(self, at: usize) -> Link {
        let node = &self.nodes[at];
        if let Some(boundary) = self.index.boundaries.get(&node.id).filter(|_| node.kind == Kind::Boundary) {
            return self.before_compaction(at, boundary).map_or(Link::Missing, Link::Parent);
        }
        match (node.parent, self.index.position(node.parent)) {
            (_, Some(parent)) => Link::Parent(parent),
            (Some(_), None) => Link::Missing,
            (None, None) if at > 0 && self.continues(at) => Link::Parent(at - 1),
            (None, None) => Link::Root,
        }
    }

    fn before_compaction(self, at: usize, boundary: &Boundary) -> Option<usize> {
        // What was summarised "from here" hangs off the chain like a rewind, but its work stands.
        if boundary.keeps_start || (boundary.logical_parent.is_none() && self.nodes[at].parent.is_none()) {
            return self.newest_leaf(at);
        }
        let tail = boundary.span.and_then(|(_, tail)| tail).or(boundary.preserved.last().copied());
        let named = [boundary.logical_parent, tail, self.nodes[at].parent];
        // In a fork these can point forward, at copies of the preserved records.
        named.into_iter().filter_map(|id| self.index.position(id)).filter(|parent| *parent < at).max()
    }

    /// Whether a root in mid-file carries on from what is before it, and is no rewind to the very start.
    fn continues(self, root: usize) -> bool {
        const NEAR: usize = 64;
        let mut opening = (root..self.nodes.len()).take(NEAR).filter(|at| self.nodes[*at].shown);
        let first = opening.next().unwrap_or(root);
        if self.was_rewound(root, first) {
            return false;
        }
        if !self.nodes[first].is_prompt() && !self.nodes[first].says(Voice::Shell) {
            return true;
        }
        let mut replies = self.nodes[..root].iter().rev().take(NEAR).filter(|node| node.says(Voice::Reply));
        // Accepting a plan can clear the context.
        replies.next().is_some_and(|reply| reply.outline.calls().any(|(_, intent)| intent == Intent::Plan))
    }

    fn was_rewound(self, root: usize, prompt: usize) -> bool {
        let next_marker = self.index.rewinds.partition_point(|after| *after < root);
        self.index.rewinds.get(next_marker).is_some_and(|after| *after <= prompt + 16)
    }

    fn leaf(self) -> Option<usize> {
        let newest = self.newest_leaf(self.nodes.len())?;
        // The client's word counts if nothing was written after it.
        let Some(hint) = self.index.hint.filter(|hint| hint.after == self.nodes.len()) else { return Some(newest) };
        match self.index.position(hint.leaf) {
            None if hint.explicit && hint.leaf.is_none() => None,
            Some(named) if hint.explicit => Some(named),
            Some(named) => {
                let on_branch = self.descends(newest, named, &mut HashSet::default());
                let same_prompt = || {
                    self.newest_prompt(self.nodes.len())
                        .is_none_or(|prompt| self.descends(named, prompt, &mut HashSet::default()))
                };
                Some(if on_branch || same_prompt() { newest } else { named })
            }
            None => Some(newest),
        }
    }

    fn newest_prompt(self, end: usize) -> Option<usize> {
        self.nodes[..end].iter().rposition(|node| node.is_prompt() || node.kind == Kind::Boundary)
    }

    /// The last record before `end` on the branch with the newest prompt. The very last one can be
    /// a late result on a dead branch, or progress beside the live one.
    fn newest_leaf(self, end: usize) -> Option<usize> {
        let prompt = self.newest_prompt(end);
        let mut dead = HashSet::default();
        let candidates =
            (prompt.unwrap_or(0)..end).rev().filter(|at| self.nodes[*at].kind != Kind::Link || self.nodes[*at].shown);
        candidates.into_iter().find(|at| prompt.is_none_or(|prompt| self.descends(*at, prompt, &mut dead)))
    }

    /// `passed` collects the records on the way, which a later search need not try again.
    fn descends(self, mut at: usize, ancestor: usize, passed: &mut HashSet<usize>) -> bool {
        let mut own = Vec::new();
        while at != ancestor {
            if !passed.insert(at) {
                // A loop of its own is damage, which the walk will bridge.
                return own.contains(&at) && own.iter().all(|on_way| *on_way > ancestor);
            }
            own.push(at);
            let node = &self.nodes[at];
            at = match self.index.position(node.parent) {
                Some(parent) => parent,
                None if at > ancestor
                    && (node.parent.is_some() || node.kind == Kind::Boundary || self.continues(at)) =>
                {
                    at - 1
                }
                None => return false,
            };
        }
        true
    }

    /// From the leaf to the root. A gap or a loop is bridged to the nearest earlier record in the file.
    fn walk_up(self, leaf: usize, warnings: &mut Warnings) -> Vec<usize> {
        let mut unvisited = Unvisited::new(self.nodes.len());
        let (mut chain, mut gaps, mut next) = (Vec::new(), 0, Some(leaf));
        while let Some(at) = next {
            chain.push(at);
            unvisited.remove(at);
            next = match self.link(at) {
                Link::Parent(parent) if unvisited.contains(parent) => Some(parent),
                Link::Parent(_) => {
                    warnings.add("parent_cycle", "The chain of records has a loop, which was bridged in file order.");
                    unvisited.before(at)
                }
                Link::Missing => {
                    let earlier = unvisited.before(at);
                    match earlier {
                        Some(_) => gaps += 1,
                        None => warnings.add(
                            "earlier_history_unavailable",
                            "The session carries on from history that is not in its file.",
                        ),
                    }
                    earlier
                }
                Link::Root => {
                    let dropped = (0..at).filter(|at| unvisited.contains(*at) && self.nodes[*at].is_prompt()).count();
                    if !self.was_rewound(at, at) {
                        warnings.count("restart_assumed", dropped, "The session starts again in mid-file. The {} request(s) before that were taken as rewound.");
                    }
                    None
                }
            };
        }
        warnings.bridged(gaps);
        chain
    }

    /// A branch can go on from a preserved record, and so pass the last compaction by.
    fn rejoin_compaction(self, chain: &mut Vec<usize>) {
        let Some(at) = self.nodes.iter().rposition(|node| node.kind == Kind::Boundary).filter(|at| !chain.contains(at))
        else {
            return;
        };
        let Some(boundary) = self.index.boundaries.get(&self.nodes[at].id) else { return };
        let kept = preserved(self.index, boundary, &mut Warnings::default());
        if let Some(last_kept) =
            chain.iter().rposition(|on_chain| *on_chain < at).filter(|last| kept.contains(&chain[*last]))
        {
            let is_summary = |summary: &usize| self.nodes[*summary].says(Voice::Summary) && !chain.contains(summary);
            let summary = (at..self.nodes.len()).take(4).find(is_summary);
            chain.splice(last_kept + 1..=last_kept, [at].into_iter().chain(summary));
        }
    }

    /// Parallel calls fork the tree, so the chain misses some of a reply's records and results.
    fn with_parallel_calls(self, chain: Vec<usize>) -> Vec<usize> {
        let mut on_chain = vec![false; self.nodes.len()];
        chain.iter().for_each(|at| on_chain[*at] = true);
        let mut abandoned = vec![false; self.nodes.len()];
        let mut strays = Vec::new();
        for (at, node) in self.nodes.iter().enumerate().filter(|(at, _)| !on_chain[*at]) {
            abandoned[at] =
                node.is_prompt() || self.index.position(node.parent).is_some_and(|parent| abandoned[parent]);
            strays.extend((node.shown && !abandoned[at]).then_some(at));
        }
        if strays.is_empty() {
            return chain;
        }
        // Strays go after the last record of their reply that is on the chain.
        let mut reply_ends: HashMap<Key, usize> =
            strays.iter().filter_map(|at| Some((self.nodes[*at].reply?, usize::MAX))).collect();
        let mut unanswered: HashMap<Key, usize> = HashMap::default();
        for at in &chain {
            let node = &self.nodes[*at];
            unanswered.extend(node.outline.calls().map(|(id, _)| (id, *at)));
            node.outline.results().for_each(|(id, _)| _ = unanswered.remove(&id));
            if let Some(reply) = node.reply.filter(|reply| !unanswered.is_empty() || reply_ends.contains_key(reply)) {
                reply_ends.insert(reply, *at);
            }
        }
        let reply_end = |at: usize| reply_ends.get(&self.nodes[at].reply?).copied().filter(|end| *end != usize::MAX);
        let mut joined: HashMap<usize, Vec<usize>> = HashMap::default();
        for (at, end) in strays.iter().filter_map(|at| Some((*at, reply_end(*at)?))) {
            unanswered.extend(self.nodes[at].outline.calls().map(|(id, _)| (id, at)));
            joined.entry(end).or_default().push(at);
        }
        let mut ends = HashMap::default();
        for at in strays {
            if let Some(call) = self.nodes[at].outline.results().filter_map(|(id, _)| unanswered.remove(&id)).last() {
                let end = reply_end(call).unwrap_or(call);
                joined.entry(end).or_default().push(at);
                ends.insert(at, end);
            } else if self.nodes[at].kind == Kind::Link
                && let Some(end) = self.index.position(self.nodes[at].parent).and_then(|parent| ends.get(&parent))
            {
                // A mid-turn prompt that follows such a result.
                joined.entry(*end).or_default().push(at);
            }
        }
        chain.into_iter().flat_map(|at| [at].into_iter().chain(joined.remove(&at).unwrap_or_default())).collect()
    }
}

/// The positions not yet on the chain. Finding the nearest earlier one takes constant time on
/// average, so that a file made of gaps is still read in linear time.
struct Unvisited {
    /// For position `n`, entry `n + 1`: itself if unvisited, else an earlier entry to try. Entry 0 is the end.
    earlier: Vec<u32>,
}

impl Unvisited {
    fn new(len: usize) -> Self {
        Self { earlier: (0..=len as u32).collect() }
    }

    fn contains(&self, at: usize) -> bool {
        self.earlier[at + 1] as usize == at + 1
    }

    fn remove(&mut self, at: usize) {
        self.earlier[at + 1] = at as u32;
    }

    fn before(&mut self, at: usize) -> Option<usize> {
        let mut entry = at;
        while self.earlier[entry] as usize != entry {
            self.earlier[entry] = self.earlier[self.earlier[entry] as usize];
            entry = self.earlier[entry] as usize;
        }
        entry.checked_sub(1)
    }
}
