//! Finding the active branch in the tree of entries. An entry is given by its node's position.

use foldhash::HashMap;

use super::format::Node;
use crate::agents::torn::TornRecords;
use crate::base::key::Key;
use crate::model::HistoryBuilder;

struct Branch {
    /// From the leaf to the root.
    positions: Vec<usize>,
    gaps: usize,
}

/// From the root to the leaf.
pub fn active(nodes: &[Node], torn: &TornRecords, history: &mut HistoryBuilder) -> Vec<usize> {
    let mut tree = Tree {
        nodes,
        torn,
        positions: HashMap::default(),
    };
    for (at, node) in nodes.iter().enumerate() {
        if let Some(id) = node.id {
            tree.positions.entry(id).or_insert(at);
        }
    }
    let mut branch = tree.walk_up(nodes.len().checked_sub(1));
    // A second client with a stale view can hang a name or a setting off any early entry.
    let last_message = nodes.iter().rposition(|node| !node.outlines.is_empty());
    if last_message.is_some_and(|last| !branch.positions.contains(&last)) {
        branch = tree.walk_up(last_message);
    }
    for _ in 0..branch.gaps {
        history.bridge_gap();
    }
    branch.positions.reverse();
    branch.positions
}

struct Tree<'a> {
    nodes: &'a [Node],
    torn: &'a TornRecords,
    positions: HashMap<Key, usize>,
}

impl Tree<'_> {
    fn walk_up(&self, leaf: Option<usize>) -> Branch {
        let mut branch = Branch {
            positions: Vec::new(),
            gaps: 0,
        };
        let mut next = leaf;
        while let Some(at) = next {
            branch.positions.push(at);
            next = match (self.nodes[at].id, self.nodes[at].parent) {
                // In version 1, entries have no ids and follow one another.
                (None, _) => at.checked_sub(1),
                (Some(_), None) => None,
                (Some(_), Some(parent)) => self.parent_of(at, parent).or_else(|| {
                    branch.gaps += 1;
                    at.checked_sub(1)
                }),
            };
        }
        branch
    }

    /// If that parent was torn, this gives the parent's own.
    fn parent_of(&self, at: usize, parent: Key) -> Option<usize> {
        // A parent is always written first, so one that comes later is damage too.
        let earlier = |id| self.positions.get(&id).copied().filter(|it| *it < at);
        earlier(parent).or_else(|| {
            let between = self.nodes[at.checked_sub(1)?].offset..self.nodes[at].offset;
            earlier(
                self.torn
                    .parent_within(between, |id| earlier(id).is_some())?,
            )
        })
    }
}
