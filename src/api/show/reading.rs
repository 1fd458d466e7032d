//! A session for a person to read: who spoke when, and each call as one line with what came of it.

use foldhash::HashMap;

use super::Show;
use crate::api::{Request, Result};
use crate::base::error;
use crate::base::parallel;
use crate::base::time::Time;
use crate::facts::{self, Identity};
use crate::model::{Act, Call, CallId, Detail, Exchange, Output, UNAVAILABLE, Voice, envelope};
use crate::safety::{Gate, Inert};
use crate::shell;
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

/// A result is given by its turn's index, and its order there.
type CallsByResult<'a> = HashMap<(usize, u32), &'a Exchange>;

impl Show<'_> {
    pub fn reading(&self, request: &Request, reader: Reader) -> Result<Reading> {
        let mut reading = self.gate.settled(|| self.read_all(self.gate))?;
        if reader == Reader::Anyone {
            let anonymiser = Anonymiser::new(self.header.cwd.as_deref(), self.gate, request.env);
            anonymiser.study(&self.history)?;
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
        let unshown_calls = self.unshown_calls();
        let turns = parallel::try_map(self.selected.clone(), 128, |it| {
            self.passage(it, label, &unshown_calls, gate)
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

    /// The calls that are before the selected turns, by the places of their results.
    fn unshown_calls(&self) -> CallsByResult<'_> {
        let first = self.selected.first().copied().unwrap_or_default();
        let earlier = self.history.calls().take_while(|it| it.call.turn < first);
        earlier
            .filter_map(|it| Some(((it.answer?.turn, it.answer?.order), it)))
            .collect()
    }

    fn passage(
        &self,
        index: usize,
        label: &'static str,
        unshown_calls: &CallsByResult,
        gate: &Gate,
    ) -> error::Result<Passage> {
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
        for (order, call) in turn.calls.iter().enumerate() {
            blocks.push(self.call(call, gate));
            let exchange = history.exchange(CallId { turn: index, order });
            match exchange.map(|it| (it.answer, it.is_presumed_done)) {
                Some((Some(answer), _)) => {
                    blocks.extend(self.result(&history.result(answer)?, gate))
                }
                Some((None, false)) => blocks.push(Block::Result {
                    text: "(no result)".into(),
                    is_error: false,
                    lines_left_out: 0,
                }),
                _ => {}
            }
        }
        for (order, result) in (0..).zip(&turn.results) {
            let place = history
                .strays
                .binary_search_by_key(&(index, order), |it| (it.turn, it.order));
            if place.is_ok() {
                blocks.extend(self.result(result, gate));
            } else if let Some(exchange) = unshown_calls.get(&(index, order)) {
                blocks.push(self.call(&history.call(exchange)?, gate));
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

    fn call(&self, call: &Call, gate: &Gate) -> Block {
        let folder = self.header.cwd.as_deref();
        Block::Call(match (self.options.limits, &call.act) {
            (Some(limits), _) => facts::describe_call(call, folder, limits.tool_chars, gate),
            (None, Act::Run { command, .. }) => gate.whole(command.trim()).after("$ "),
            (None, _) => facts::describe_call(call, folder, usize::MAX / 4, gate),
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
                let mut shown = start.part(0..breaks.nth(RESULT_LINES - 1).unwrap_or(start.len()));
                if output.outcome.is_error() && shell::first_error(&shown).is_none() {
                    let whole = gate.whole(content);
                    let error = shell::first_error(&whole).unwrap_or_default();
                    shown = Inert::joined([shown, gate.line(error, limits.tool_chars)], "\n");
                }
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
