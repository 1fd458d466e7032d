//! Prompts that were typed while the agent worked. Some exist only as operations on its queue.

use std::collections::VecDeque;

use super::index::{Index, Kind};
use super::record::Record;
use crate::error::Result;
use crate::inert::one_line;
use crate::session::{Outcome, Outline, Place, Store, Turn, Voice};

/// How many waiting prompts an arrival is compared with. People queue a handful.
const MAX_WAITING: usize = 64;

pub enum Operation {
    Enqueue,
    /// The oldest prompt becomes a `user` record.
    Dequeue,
    /// A prompt was handed to the model in mid-turn, or taken back.
    Remove {
        text: Option<String>,
        absorbed: Option<bool>,
    },
    /// The user took the queue back into the editor.
    PopAll,
}

impl Operation {
    pub fn of(record: &Record) -> Option<Self> {
        Some(match &*record.operation.str() {
            "enqueue" => Self::Enqueue,
            "dequeue" => Self::Dequeue,
            "remove" => Self::Remove {
                text: record.turn().map(|turn| gist(&turn)),
                absorbed: record.reason.text().map(|reason| reason == "absorbed_mid_turn"),
            },
            "popAll" | "popOne" => Self::PopAll,
            _ => return None,
        })
    }
}

/// What became of the prompts that have no record of their own. Both lists are in file order, with
/// the offset at which each left the queue or entered it.
#[derive(Default)]
pub struct Queued {
    pub absorbed: Vec<(u64, Outline)>,
    pub undelivered: Vec<(u64, String)>,
}

struct Prompt {
    place: Place,
    turn: Option<Turn>,
    gist: String,
}

impl Prompt {
    fn is_report(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.voice == Voice::Results)
    }
}

/// What a prompt is recognised by when it arrives.
fn gist(turn: &Turn) -> String {
    one_line(turn.results.first().map_or(&turn.text, |report| &report.content))
}

pub fn replay(index: &Index, store: &dyn Store) -> Result<Queued> {
    let mut replay = Replay::default();
    let mut operations = index.queue.iter().peekable();
    for node in &index.nodes {
        while let Some((place, operation)) = operations.next_if(|(place, _)| place.offset < node.offset()) {
            replay.apply(*place, operation, index, store);
        }
        let is_report = node.outline.results().any(|(_, outcome)| outcome == Outcome::Report);
        let may_be_queued = node.says(Voice::Request)
            || node.says(Voice::Shell)
            || is_report
            || (node.shown && node.kind == Kind::Link);
        if may_be_queued && !(replay.waiting.is_empty() && replay.removed.is_empty()) {
            replay.arrive(&gist(&store.load(node.outline.place)?), node.is_prompt());
        } else if node.says(Voice::Reply) {
            replay.settle();
        }
    }
    operations.for_each(|(place, operation)| replay.apply(*place, operation, index, store));
    // With no reply after it, nothing shows that a prompt was read.
    replay.dequeued = 0;
    replay.settle();
    std::mem::take(&mut replay.waiting).into_iter().for_each(|prompt| replay.strand(prompt));
    replay.queued.undelivered.sort();
    replay.queued.absorbed.sort_by_key(|(offset, _)| *offset);
    Ok(replay.queued)
}

#[derive(Default)]
struct Replay {
    waiting: VecDeque<Prompt>,
    /// How many have left the queue for a `user` record that has not come yet.
    dequeued: usize,
    /// Removed at this offset, and whether for the model. A record of its own may still follow.
    removed: Vec<(u64, Prompt, bool)>,
    queued: Queued,
}

impl Replay {
    fn apply(&mut self, place: Place, operation: &Operation, index: &Index, store: &dyn Store) {
        match operation {
            Operation::Enqueue => {
                let turn = store.load(place).ok();
                self.waiting.push_back(Prompt { place, gist: turn.as_ref().map(gist).unwrap_or_default(), turn });
                if self.waiting.len() > MAX_WAITING
                    && let Some(oldest) = self.waiting.pop_front()
                {
                    self.strand(oldest);
                }
            }
            Operation::Dequeue => self.dequeued = self.waiting.len().min(self.dequeued + 1),
            Operation::PopAll => self.waiting.truncate(self.dequeued),
            Operation::Remove { text, absorbed } => {
                // With no text it is the oldest, but for reports, which leave the queue without a trace.
                let oldest = || self.waiting.iter().position(|prompt| !prompt.is_report()).unwrap_or(0);
                let with_text = |text: &String| self.waiting.iter().position(|prompt| prompt.gist == *text);
                let at = text.as_ref().map_or_else(|| Some(oldest()), with_text);
                // Clients that store no attachments give no reason, and remove a prompt only to deliver it.
                let absorbed = absorbed.unwrap_or(!index.has_attachments);
                let logged_here = || Some(Prompt { place, turn: store.load(place).ok(), gist: text.clone()? });
                let prompt = at.and_then(|at| self.waiting.remove(at)).or_else(logged_here);
                self.removed.extend(prompt.map(|prompt| (place.offset, prompt, absorbed)));
            }
        }
    }

    /// Several queued prompts can arrive as one record.
    fn arrive(&mut self, text: &str, is_prompt: bool) {
        let is_part = |prompt: &Prompt| !prompt.gist.is_empty() && text.contains(&prompt.gist);
        if let Some(at) = self.removed.iter().position(|(_, prompt, _)| is_part(prompt)) {
            self.removed.remove(at);
            return;
        }
        let (before, dequeued) = (self.waiting.len(), self.dequeued > 0);
        self.waiting.retain(|prompt| !(prompt.gist == text || dequeued && is_part(prompt)));
        self.dequeued = self.dequeued.saturating_sub(before - self.waiting.len());
        // It was typed at an idle client, so what still waits is left from one that was killed.
        if is_prompt && !dequeued {
            std::mem::take(&mut self.waiting).into_iter().for_each(|prompt| self.strand(prompt));
        }
    }

    /// The model has replied, so whatever was on its way has arrived, in some form.
    fn settle(&mut self) {
        self.waiting.drain(..std::mem::take(&mut self.dequeued).min(self.waiting.len()));
        for (offset, prompt, absorbed) in std::mem::take(&mut self.removed) {
            match &prompt.turn {
                Some(turn) if absorbed => self.queued.absorbed.push((offset, Outline::of(turn, prompt.place))),
                _ => self.strand(prompt),
            }
        }
    }

    /// A report is history whether or not the model read it.
    fn strand(&mut self, Prompt { place, turn, .. }: Prompt) {
        match turn {
            Some(turn) if turn.voice == Voice::Request => self.queued.undelivered.push((place.offset, turn.text)),
            Some(turn) if turn.voice == Voice::Results => {
                self.queued.absorbed.push((place.offset, Outline::of(&turn, place)))
            }
            _ => {}
        }
    }
}
