//! Finding the active branch in a file whose records form a tree. A record is given by its
//! position in the file.

use foldhash::HashMap;

use super::torn::TornRecords;
use crate::base::key::Key;
use crate::model::HistoryBuilder;

/// How a record hangs in the tree.
pub struct Link {
    pub id: Option<Key>,
    pub parent: Option<Key>,
    pub offset: u64,
    /// It shows where the conversation stands, as a message does and a setting does not.
    pub is_step: bool,
}

struct Branch {
    /// From the leaf to the root.
    positions: Vec<usize>,
    gaps: usize,
}

/// From the root to the leaf.
pub fn active(links: &[Link], torn: &TornRecords, history: &mut HistoryBuilder) -> Vec<usize> {
    let mut tree = Tree {
        links,
        torn,
        positions: HashMap::default(),
    };
    for (at, link) in links.iter().enumerate() {
        if let Some(id) = link.id {
            tree.positions.entry(id).or_insert(at);
        }
    }
    let mut branch = tree.walk_up(links.len().checked_sub(1));
    // A second client with a stale view can hang a name or a setting off any early record.
    let last_step = links.iter().rposition(|link| link.is_step);
    if last_step.is_some_and(|last| !branch.positions.contains(&last)) {
        branch = tree.walk_up(last_step);
    }
    for _ in 0..branch.gaps {
        history.bridge_gap();
    }
    branch.positions.reverse();
    branch.positions
}

struct Tree<'a> {
    links: &'a [Link],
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
            next = match (self.links[at].id, self.links[at].parent) {
                // Records that have no ids follow one another.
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
            let between = self.links[at.checked_sub(1)?].offset..self.links[at].offset;
            earlier(
                self.torn
                    .parent_within(between, |id| earlier(id).is_some())?,
            )
        })
    }
}
