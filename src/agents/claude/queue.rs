//! Prompts that were typed while the agent worked. Some exist only as operations on its queue.

use std::collections::VecDeque;

use super::index::{Index, Kind, Moment, Node};
use super::record::Record;
use crate::base::error::Result;
use crate::base::text::one_line;
use crate::model::{Loader, Outcome, Outline, Turn, Voice};

/// How many waiting prompts an arrival is compared with. People queue only a handful.
const MAX_WAITING: usize = 64;

pub enum Operation {
    Enqueue,
    /// The oldest prompt becomes a `user` record.
    Dequeue,
    /// A prompt was handed to the model in mid-turn, or was taken back.
    Remove {
        gist: Option<String>,
        is_absorbed: Option<bool>,
    },
    /// The user took the queue back into the editor.
    TakeBack,
}

impl Operation {
    pub fn of(record: &Record) -> Option<Self> {
        Some(match &*record.operation.str() {
            "enqueue" => Self::Enqueue,
            "dequeue" => Self::Dequeue,
            "remove" => Self::Remove {
                gist: record.turn().as_ref().map(gist),
                is_absorbed: record
                    .reason
                    .text()
                    .map(|reason| reason == "absorbed_mid_turn"),
            },
            "popAll" | "popOne" => Self::TakeBack,
            _ => return None,
        })
    }
}

/// A turn that has no record in the chain, and the moment that it belongs to.
pub struct Queued {
    pub moment: Moment,
    pub outline: Outline,
}

/// What became of the queue's prompts that have no record of their own, in the file's order.
#[derive(Default)]
pub struct Leftovers {
    /// The model read these in mid-turn.
    pub absorbed: Vec<Queued>,
    pub undelivered: Vec<Queued>,
}

/// Plays the queue's operations again, beside the records that came of them.
pub fn replay(index: &Index, loader: &dyn Loader) -> Result<Leftovers> {
    let mut queue = Queue {
        loader,
        // The clients that store attachments are those that say why a prompt left the queue.
        gives_reasons: index.has_attachments,
        waiting: VecDeque::new(),
        dequeued: 0,
        removed: Vec::new(),
        leftovers: Leftovers::default(),
    };
    let mut operations = index.queue.iter().peekable();
    for node in &index.nodes {
        let is_earlier = |(moment, _): &&(Moment, Operation)| moment.place.offset < node.offset();
        while let Some((moment, operation)) = operations.next_if(is_earlier) {
            queue.apply(*moment, operation);
        }
        if !queue.is_empty() && may_come_from_queue(node) {
            queue.note_arrival(&gist(&loader.load(node.outline.place)?), node.is_prompt());
        } else if node.says(Voice::Reply) {
            queue.settle();
        }
    }
    for (moment, operation) in operations {
        queue.apply(*moment, operation);
    }
    // With no reply after it, nothing shows that a dequeued prompt was read.
    queue.dequeued = 0;
    queue.settle();
    queue.strand_all_waiting();

    let mut leftovers = queue.leftovers;
    leftovers
        .absorbed
        .sort_by_key(|queued| queued.moment.place.offset);
    leftovers
        .undelivered
        .sort_by_key(|queued| queued.moment.place.offset);
    Ok(leftovers)
}

fn may_come_from_queue(node: &Node) -> bool {
    node.says(Voice::Request)
        || node.says(Voice::Shell)
        || node
            .outline
            .results()
            .any(|(_, outcome)| outcome == Outcome::Reported)
        || (node.is_shown && node.kind == Kind::Link)
}

/// What a prompt is known by when it arrives.
fn gist(turn: &Turn) -> String {
    match turn.results.first() {
        Some(report) => one_line(&report.content),
        None => one_line(&turn.text),
    }
}

struct Prompt {
    /// The record that has its text.
    moment: Moment,
    turn: Option<Turn>,
    gist: String,
}

impl Prompt {
    fn is_report(&self) -> bool {
        self.turn
            .as_ref()
            .is_some_and(|turn| turn.voice == Voice::Results)
    }

    fn is_part_of(&self, arrival: &str) -> bool {
        !self.gist.is_empty() && arrival.contains(&self.gist)
    }
}

/// A prompt that has left the queue. A record of its own may still follow.
struct Removed {
    prompt: Prompt,
    moment: Moment,
    is_absorbed: bool,
}

struct Queue<'a> {
    loader: &'a dyn Loader,
    /// Older clients give no reason for a removal, and remove a prompt only to deliver it.
    gives_reasons: bool,
    waiting: VecDeque<Prompt>,
    /// How many of the waiting prompts have left for a `user` record that has not come yet.
    dequeued: usize,
    removed: Vec<Removed>,
    leftovers: Leftovers,
}

impl Queue<'_> {
    fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.removed.is_empty()
    }

    fn apply(&mut self, moment: Moment, operation: &Operation) {
        match operation {
            Operation::Enqueue => {
                self.waiting.push_back(self.prompt_at(moment));
                if self.waiting.len() > MAX_WAITING
                    && let Some(oldest) = self.waiting.pop_front()
                {
                    self.strand(oldest);
                }
            }
            Operation::Dequeue => self.dequeued = self.waiting.len().min(self.dequeued + 1),
            Operation::TakeBack => self.waiting.truncate(self.dequeued),
            Operation::Remove { gist, is_absorbed } => {
                if let Some(prompt) = self.take_removed(gist.as_deref(), moment) {
                    let is_absorbed = is_absorbed.unwrap_or(!self.gives_reasons);
                    self.removed.push(Removed {
                        prompt,
                        moment,
                        is_absorbed,
                    });
                }
            }
        }
    }

    fn prompt_at(&self, moment: Moment) -> Prompt {
        let turn = self.loader.load(moment.place).ok();
        Prompt {
            moment,
            gist: turn.as_ref().map(gist).unwrap_or_default(),
            turn,
        }
    }

    fn take_removed(&mut self, gist: Option<&str>, removal: Moment) -> Option<Prompt> {
        let Some(gist) = gist else {
            // Then it is the oldest, except that reports leave the queue without a trace.
            let oldest = self.waiting.iter().position(|prompt| !prompt.is_report());
            return self.waiting.remove(oldest.unwrap_or(0));
        };
        match self.waiting.iter().position(|prompt| prompt.gist == gist) {
            Some(at) => self.waiting.remove(at),
            // Its enqueueing is not in the file, but the removal has its text too.
            None => Some(self.prompt_at(removal)),
        }
    }

    /// A record with this text was written. Several queued prompts can arrive as one record.
    fn note_arrival(&mut self, text: &str, is_prompt: bool) {
        if let Some(at) = self
            .removed
            .iter()
            .position(|removed| removed.prompt.is_part_of(text))
        {
            self.removed.remove(at);
            return;
        }
        let was_expected = self.dequeued > 0;
        let count_before = self.waiting.len();
        let has_arrived =
            |prompt: &Prompt| prompt.gist == text || (was_expected && prompt.is_part_of(text));
        self.waiting.retain(|prompt| !has_arrived(prompt));
        self.dequeued = self
            .dequeued
            .saturating_sub(count_before - self.waiting.len());
        // It was typed at an idle client, so whatever still waits was left by one that was killed.
        if is_prompt && !was_expected {
            self.strand_all_waiting();
        }
    }

    /// The model has replied, so whatever was on its way has arrived in some form.
    fn settle(&mut self) {
        self.waiting.drain(..self.dequeued.min(self.waiting.len()));
        self.dequeued = 0;
        for Removed {
            prompt,
            moment,
            is_absorbed,
        } in std::mem::take(&mut self.removed)
        {
            match &prompt.turn {
                Some(turn) if is_absorbed => {
                    let outline = Outline::of(turn, prompt.moment.place);
                    self.leftovers.absorbed.push(Queued { moment, outline });
                }
                _ => self.strand(prompt),
            }
        }
    }

    fn strand_all_waiting(&mut self) {
        for prompt in std::mem::take(&mut self.waiting) {
            self.strand(prompt);
        }
    }

    /// Gives up on a prompt that never reached the model.
    fn strand(&mut self, Prompt { moment, turn, .. }: Prompt) {
        let Some(turn) = turn else {
            return;
        };
        let mut outline = Outline::of(&turn, moment.place);
        match turn.voice {
            Voice::Request => {
                outline.voice = Voice::Undelivered;
                self.leftovers.undelivered.push(Queued { moment, outline });
            }
            // A report is history whether or not the model read it.
            Voice::Results => self.leftovers.absorbed.push(Queued { moment, outline }),
            _ => {}
        }
    }
}
