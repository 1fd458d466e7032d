//! The active branch in the tree of entries. An entry is given by its node's position.

use super::format::Node;
use crate::agents::branch::{self, Link};
use crate::agents::torn::TornRecords;
use crate::model::HistoryBuilder;

/// From the root to the leaf.
pub fn active(nodes: &[Node], torn: &TornRecords, history: &mut HistoryBuilder) -> Vec<usize> {
    let link = |node: &Node| Link {
        id: node.id,
        parent: node.parent,
        offset: node.offset,
        is_step: !node.outlines.is_empty(),
    };
    branch::active(&Vec::from_iter(nodes.iter().map(link)), torn, history)
}
