//! A session for a person to read: who spoke when, and each call as one line with what came of it.

use super::Show;
use crate::api::{Request, Result};
use crate::base::error;
use crate::base::parallel;
use crate::base::time::Time;
use crate::facts::{self, Identity};
use crate::model::{CallId, Detail, Output, UNAVAILABLE, Voice, envelope};
use crate::safety::{Gate, Inert};
use crate::transfer::Anonymiser;

/// How much of a result is shown, unless all of it is asked for.
const RESULT_LINES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Owner,
    /// The owner's home folder and name are left out too.
    Anyone,
}

pub struct Reading {
    pub identity: Identity,
    pub turn_count: usize,
    pub passages: Vec<Passage>,
}

/// What one speaker said and did before the next spoke.
pub struct Passage {
    pub speaker: &'static str,
    pub is_users: bool,
    pub first_turn: usize,
    pub at: Option<Time>,
    pub blocks: Vec<Block>,
}

pub enum Block {
    Words(Inert),
    Call(Inert),
    Result {
        text: Inert,
        is_error: bool,
        lines_left_out: usize,
    },
}

impl Show<'_> {
    pub fn reading(&self, request: &Request, reader: Reader) -> Result<Reading> {
        let mut reading = self.gate.settled(|| self.read_all(self.gate))?;
        if reader == Reader::Anyone {
            let anonymiser = Anonymiser::new(self.header.cwd.as_deref(), self.gate, request.env);
            let blocks = reading.passages.iter_mut().flat_map(|it| &mut it.blocks);
            let texts = blocks.map(|block| match block {
                Block::Words(text) | Block::Call(text) | Block::Result { text, .. } => text,
            });
            let Identity { title, branch, .. } = &mut reading.identity;
            anonymiser.rewrite(texts.chain(title).chain(branch).collect());
        }
        Ok(reading)
    }

    fn read_all(&self, gate: &Gate) -> error::Result<Reading> {
        let identity = Identity::of(&self.header, gate);
        let label = identity.agent.label;
        let turns = parallel::try_map(self.selected.clone(), 128, |it| {
            self.passage(it, label, gate)
        })?;
        let mut passages: Vec<Passage> = Vec::new();
        for turn in turns.into_iter().filter(|turn| !turn.blocks.is_empty()) {
            match passages.last_mut() {
                Some(last) if last.speaker == label && turn.speaker == label => {
                    last.blocks.extend(turn.blocks)
                }
                _ => passages.push(turn),
            }
        }
        let words = gate.reading(Voice::Undelivered.material());
        passages.extend(self.undelivered.iter().map(|prompt| Passage {
            speaker: "User, queued and never delivered",
            is_users: true,
            first_turn: prompt.turns_before,
            at: None,
            blocks: vec![Block::Words(words.whole(&prompt.text))],
        }));
        Ok(Reading {
            identity,
            turn_count: self.history.turns.len(),
            passages,
        })
    }

    fn passage(&self, index: usize, label: &'static str, gate: &Gate) -> error::Result<Passage> {
        let turn = self.load(index)?;
        let mut blocks = Vec::new();
        let mut text = turn.text.trim().into();
        if turn.voice == Voice::Request {
            text = envelope::own_words(turn.text.trim());
            if text.is_empty() {
                text = turn.title_words().unwrap_or_default().into();
            }
        }
        if !text.is_empty() {
            blocks.push(Block::Words(
                gate.reading(turn.voice.material()).whole(&text),
            ));
        }

        // A result stands under its call, though a client may record it some turns later.
        let history = &self.history;
        let call_chars = self
            .options
            .limits
            .map_or(usize::MAX / 4, |limits| limits.tool_chars);
        for (order, call) in turn.calls.iter().enumerate() {
            let folder = self.header.cwd.as_deref();
            blocks.push(Block::Call(facts::describe_call(
                call, folder, call_chars, gate,
            )));
            let exchange = history.exchange(CallId { turn: index, order });
            if let Some(answer) = exchange.and_then(|exchange| exchange.answer) {
                blocks.extend(self.result(&history.result(answer)?, gate));
            }
        }
        for (order, result) in (0..).zip(&turn.results) {
            let place = history
                .strays
                .binary_search_by_key(&(index, order), |it| (it.turn, it.order));
            if place.is_ok() {
                blocks.extend(self.result(result, gate));
            }
        }
        Ok(Passage {
            speaker: match turn.voice {
                Voice::Request | Voice::Shell => "User",
                Voice::Note => "Added by the client",
                _ => label,
            },
            is_users: matches!(turn.voice, Voice::Request | Voice::Shell),
            first_turn: index + 1,
            at: turn.at,
            blocks,
        })
    }

    fn result(&self, output: &Output, gate: &Gate) -> Option<Block> {
        let gate = gate.reading(output.material);
        let mut lines_left_out = 0;
        let text = match self.options.limits {
            None => gate.whole(
                self.history
                    .whole_text(output)
                    .unwrap_or(UNAVAILABLE.into())
                    .trim_end(),
            ),
            Some(_) if output.detail == Detail::Elsewhere => UNAVAILABLE.into(),
            Some(limits) => {
                let content = output.content.trim_end().trim_start_matches(['\r', '\n']);
                let (start, _) = gate.truncated(content, limits.tool_chars);
                let mut breaks = start.match_indices('\n').map(|(at, _)| at);
                let shown = start.part(0..breaks.nth(RESULT_LINES - 1).unwrap_or(start.len()));
                lines_left_out = content
                    .lines()
                    .count()
                    .saturating_sub(shown.lines().count());
                shown
            }
        };
        let is_error = output.outcome.is_error();
        (is_error || !text.is_empty()).then_some(Block::Result {
            text,
            is_error,
            lines_left_out,
        })
    }
}
