//! Loading the edit that an exchange stands for.

use foldhash::HashMap;

use crate::base::error::Result;
use crate::base::key::Key;
use crate::base::time::Time;
use crate::model::{Act, CallId, Change, Exchange, FileEdit, History, Intent};

/// A call that edits more files than this is loaded once, and not once for each of them.
const MANY_FILES: usize = 8;

#[derive(Clone)]
pub struct DatedEdit {
    /// The last edit that the call makes to the file.
    pub edit: FileEdit,
    /// What the same call did to the file before that, as a patch may remove a file and add it.
    pub earlier: Vec<Change>,
    pub at: Option<Time>,
}

pub struct Edits<'a> {
    pub history: &'a History,
    of_large_calls: HashMap<CallId, HashMap<Key, DatedEdit>>,
}

impl<'a> Edits<'a> {
    pub fn new(history: &'a History) -> Result<Self> {
        let mut of_large_calls = HashMap::default();
        for same_call in history.exchanges.chunk_by(|a, b| a.call == b.call) {
            if same_call.len() > MANY_FILES {
                let call = same_call[0].call;
                of_large_calls.insert(call, edits_by_path(history, call)?);
            }
        }
        Ok(Self {
            history,
            of_large_calls,
        })
    }

    pub fn load(&self, exchange: &Exchange) -> Result<Option<DatedEdit>> {
        let Intent::Edit(path) = exchange.intent else {
            return Ok(None);
        };
        Ok(match self.of_large_calls.get(&exchange.call) {
            Some(edits) => edits.get(&path).cloned(),
            None => edits_by_path(self.history, exchange.call)?.remove(&path),
        })
    }
}

/// What the call does to each file.
fn edits_by_path(history: &History, call: CallId) -> Result<HashMap<Key, DatedEdit>> {
    let turn = history.load_shared(call.turn)?;
    let mut by_path: HashMap<Key, DatedEdit> = HashMap::default();
    if let Some(Act::Edit { edits }) = turn.calls.get(call.order).map(|call| &call.act) {
        for edit in edits {
            let mut earlier = Vec::new();
            if let Some(known) = by_path.remove(&Key::of(&edit.path)) {
                earlier = known.earlier;
                earlier.push(known.edit.change);
            }
            let dated = DatedEdit {
                earlier,
                edit: edit.clone(),
                at: turn.at.clone(),
            };
            by_path.insert(Key::of(&edit.path), dated);
        }
    }
    Ok(by_path)
}
