//! Finding the active branch in the tree of records. A record is given by its node's position.

use foldhash::HashSet;

use super::index::{Boundary, Index, Kind, Node, Segment};
use super::parallel_calls;
use crate::base::warning::Code;
use crate::model::{HistoryBuilder, Intent, Voice};

/// How far to look around a root for what it means.
const NEAR: usize = 64;
/// How many nodes can lie between a prompt and the marker of the rewind that led to it.
const MAX_NODES_TO_MARKER: usize = 16;

/// The records of the whole active history, in order, across compactions.
pub fn active(index: &Index, history: &mut HistoryBuilder) -> Vec<usize> {
    let tree = Tree {
        index,
        nodes: &index.nodes,
    };
    let Some(leaf) = tree.leaf() else {
        return Vec::new();
    };
    let mut chain = tree.walk_up(leaf, history);
    chain.reverse();
    tree.rejoin_compaction(&mut chain);
    parallel_calls::add_to(chain, index)
}

/// The records that a compaction left in the agent's context.
pub struct Preserved {
    pub records: HashSet<usize>,
    pub is_whole: bool,
}

pub fn preserved(index: &Index, boundary: &Boundary) -> Preserved {
    if !boundary.preserved.is_empty() {
        let ids = boundary.preserved.iter();
        let records: HashSet<usize> = ids.filter_map(|id| index.position(Some(*id))).collect();
        return Preserved {
            is_whole: !records.is_empty(),
            records,
        };
    }
    let mut records = HashSet::default();
    let Some(Segment { head, tail }) = boundary.segment else {
        return Preserved {
            records,
            is_whole: true,
        };
    };
    let mut next = index.position(tail);
    while let Some(at) = next
        && records.insert(at)
    {
        if Some(index.nodes[at].id) == head {
            return Preserved {
                records,
                is_whole: true,
            };
        }
        next = index.parent_of(at);
    }
    Preserved {
        records,
        is_whole: false,
    }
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
    /// The record that the active branch ends with. There is none after a rewind to the start.
    fn leaf(self) -> Option<usize> {
        let end = self.nodes.len();
        let newest = self.newest_leaf_before(end)?;
        // The client's own word counts only if nothing was written after it.
        let Some(hint) = self.index.leaf_hint.filter(|hint| hint.nodes_before == end) else {
            return Some(newest);
        };
        if hint.is_explicit && hint.leaf.is_none() {
            return None;
        }
        let Some(named) = self.index.position(hint.leaf) else {
            return Some(newest);
        };
        if hint.is_explicit {
            return Some(named);
        }
        // A hint that the client wrote by itself can lag behind on the same branch.
        let descends = |at, ancestor| self.descends(at, ancestor, &mut HashSet::default());
        let is_same_branch = descends(newest, named)
            || self
                .newest_prompt_before(end)
                .is_none_or(|prompt| descends(named, prompt));
        Some(if is_same_branch { newest } else { named })
    }

    fn newest_prompt_before(self, end: usize) -> Option<usize> {
        self.nodes[..end]
            .iter()
            .rposition(|node| node.is_prompt() || node.kind == Kind::Boundary)
    }

    /// The last record before `end` on the branch that has the newest prompt. The very last record
    /// will not do: it can be a late result on a dead branch, or progress beside the live one.
    fn newest_leaf_before(self, end: usize) -> Option<usize> {
        let can_be_leaf =
            |at: &usize| self.nodes[*at].kind != Kind::Link || self.nodes[*at].is_shown;
        let Some(prompt) = self.newest_prompt_before(end) else {
            return (0..end).rfind(can_be_leaf);
        };
        let mut passed = HashSet::default();
        (prompt..end)
            .filter(can_be_leaf)
            .rfind(|at| self.descends(*at, prompt, &mut passed))
    }

    /// `passed` collects the records on the way, which a later search need not try again.
    fn descends(self, mut at: usize, ancestor: usize, passed: &mut HashSet<usize>) -> bool {
        let mut way = Vec::new();
        while at != ancestor {
            if !passed.insert(at) {
                // A loop that lies below the ancestor is damage, which the walk will bridge.
                return way.contains(&at) && way.iter().all(|on_way| *on_way > ancestor);
            }
            way.push(at);
            at = match self.index.parent_of(at) {
                Some(parent) => parent,
                None if at > ancestor && self.follows_previous(at) => at - 1,
                None => return false,
            };
        }
        true
    }

    /// Whether a record that has no parent in the file goes on from the one before it.
    fn follows_previous(self, at: usize) -> bool {
        let node = &self.nodes[at];
        node.parent.is_some() || node.kind == Kind::Boundary || self.is_continuation(at)
    }

    /// Whether a root in mid-file carries on from what is before it. Otherwise it is a rewind to
    /// the very start.
    fn is_continuation(self, root: usize) -> bool {
        let first_shown = (root..self.nodes.len())
            .take(NEAR)
            .find(|at| self.nodes[*at].is_shown);
        let first = first_shown.unwrap_or(root);
        if self.has_rewind_marker(root, first) {
            return false;
        }
        if !self.nodes[first].is_prompt() && !self.nodes[first].says(Voice::Shell) {
            return true;
        }
        // Accepting a plan can clear the context, and the work then goes on from a new root.
        let mut earlier = self.nodes[..root].iter().rev().take(NEAR);
        let last_reply = earlier.find(|node| node.says(Voice::Reply));
        last_reply.is_some_and(|reply| reply.outline.calls().any(|(_, does)| does == Intent::Plan))
    }

    fn has_rewind_marker(self, root: usize, prompt: usize) -> bool {
        let rewinds = &self.index.rewinds;
        let next_marker = rewinds.get(rewinds.partition_point(|marker| *marker < root));
        next_marker.is_some_and(|marker| *marker <= prompt + MAX_NODES_TO_MARKER)
    }

    /// From the leaf to the root. A gap or a loop is bridged to the nearest earlier record.
    fn walk_up(self, leaf: usize, history: &mut HistoryBuilder) -> Vec<usize> {
        let mut unvisited = Unvisited::new(self.nodes.len());
        let mut chain = Vec::new();
        let mut next = Some(leaf);
        while let Some(at) = next {
            chain.push(at);
            unvisited.remove(at);
            next = match self.link_above(at) {
                Link::Parent(parent) if unvisited.contains(parent) => Some(parent),
                Link::Parent(_) => {
                    history.warnings.add(
                        Code::ParentCycle,
                        "The chain of records has a loop, which was bridged in file order.",
                    );
                    unvisited.nearest_before(at)
                }
                Link::Missing => {
                    let earlier = unvisited.nearest_before(at);
                    match earlier {
                        Some(_) => history.bridge_gap(),
                        None => history.warnings.add(
                            Code::EarlierHistoryUnavailable,
                            "The session carries on from history that is not in its file.",
                        ),
                    }
                    earlier
                }
                Link::Root => {
                    self.warn_of_restart(at, &unvisited, history);
                    None
                }
            };
        }
        chain
    }

    fn warn_of_restart(self, root: usize, unvisited: &Unvisited, history: &mut HistoryBuilder) {
        if self.has_rewind_marker(root, root) {
            return;
        }
        let is_dropped = |at: &usize| unvisited.contains(*at) && self.nodes[*at].is_prompt();
        history.warnings.add_count(
            Code::RestartAssumed,
            (0..root).filter(is_dropped).count(),
            "The session starts again in mid-file. The {} request(s) before that were taken as \
             rewound.",
        );
    }

    fn link_above(self, at: usize) -> Link {
        if let Some(boundary) = self.index.boundary_at(at) {
            return self
                .before_compaction(at, boundary)
                .map_or(Link::Missing, Link::Parent);
        }
        match self.index.parent_of(at) {
            Some(parent) => Link::Parent(parent),
            None if self.nodes[at].parent.is_some() => Link::Missing,
            None if at > 0 && self.is_continuation(at) => Link::Parent(at - 1),
            None => Link::Root,
        }
    }

    /// The last record of the history that the compaction at `at` summarised.
    fn before_compaction(self, at: usize, boundary: &Boundary) -> Option<usize> {
        let parent = self.nodes[at].parent;
        // What was summarised "from here" hangs off the chain like a rewind, but its work stands.
        if boundary.keeps_start || (boundary.logical_parent.is_none() && parent.is_none()) {
            return self.newest_leaf_before(at);
        }
        let tail = boundary.segment.and_then(|segment| segment.tail);
        let last_preserved = tail.or(boundary.preserved.last().copied());
        let named = [boundary.logical_parent, last_preserved, parent];
        // In a fork these can point forward, at copies of the preserved records.
        named
            .into_iter()
            .filter_map(|id| self.index.position(id))
            .filter(|named| *named < at)
            .max()
    }

    /// A branch can go on from a preserved record, and so pass the last compaction by. This puts
    /// the compaction and its summary back into the chain.
    fn rejoin_compaction(self, chain: &mut Vec<usize>) {
        let Some(at) = self
            .nodes
            .iter()
            .rposition(|node| node.kind == Kind::Boundary)
        else {
            return;
        };
        if chain.contains(&at) {
            return;
        }
        let Some(boundary) = self.index.boundary_at(at) else {
            return;
        };
        let Some(last_before) = chain.iter().rposition(|on_chain| *on_chain < at) else {
            return;
        };
        if !preserved(self.index, boundary)
            .records
            .contains(&chain[last_before])
        {
            return;
        }
        let is_summary = |at: &usize| self.nodes[*at].says(Voice::Summary) && !chain.contains(at);
        if let Some(summary) = (at..self.nodes.len()).take(4).find(is_summary) {
            chain.insert(last_before + 1, summary);
        }
        chain.insert(last_before + 1, at);
    }
}

/// The positions that are not on the chain yet. Finding the nearest earlier one takes constant
/// time on average, so that a file made of gaps is still read in linear time.
struct Unvisited {
    /// Position `n` has entry `n + 1`. That holds itself while the position is unvisited, and then
    /// an earlier entry to try. Entry 0 is the end of the search.
    earlier: Vec<u32>,
}

impl Unvisited {
    fn new(len: usize) -> Self {
        Self {
            earlier: (0..=len as u32).collect(),
        }
    }

    fn contains(&self, at: usize) -> bool {
        self.earlier[at + 1] as usize == at + 1
    }

    fn remove(&mut self, at: usize) {
        self.earlier[at + 1] = at as u32;
    }

    fn nearest_before(&mut self, at: usize) -> Option<usize> {
        let mut entry = at;
        while self.earlier[entry] as usize != entry {
            // Skipping every other entry shortens the way for the next search.
            self.earlier[entry] = self.earlier[self.earlier[entry] as usize];
            entry = self.earlier[entry] as usize;
        }
        entry.checked_sub(1)
    }
}
