//! A history as writers take it: gated, and with each call beside its result.

use std::ops::Range;

use foldhash::HashSet;
use serde_json::{Value, json};

use super::order::Piece;
use super::rewrite::Rewriter;
use crate::agents::{Body, Message, NewAnswer, NewCall, Retold, bundle};
use crate::base::error::Result;
use crate::base::key::Key;
use crate::base::parallel;
use crate::base::text::push_line;
use crate::base::time::Time;
use crate::model::{
    Aside, Call, CallId, History, Material, NOT_KEPT, Outcome, Session, Todo, Turn, UNAVAILABLE,
    UsersWords, Voice, envelope,
};
use crate::safety::Inert;

const BATCH: usize = 256;
/// The longest id or name of a call that every model's API takes.
const MAX_NAME_CHARS: usize = 60;
const INHERITED_EDITS_RESULT: &str = "The sessions that handed this work over changed these files.";
const SUBAGENT_EDITS_RESULT: &str = "[This call was not made. It stands for a subagent that \
                                     changed these files, whose own turns were not carried over.]";
const STORED_TODOS_RESULT: &str =
    "[This call was not made. It stands for the todo list that the agent kept in its store.]";

pub struct Messages<'a> {
    pub history: &'a History,
    pub pieces: Vec<Piece>,
    pub rewriter: &'a Rewriter,
    pub with_thinking: bool,
    /// The time of the messages before the first one that has its own.
    pub start: Time,
}

/// When a session began, or else `now`.
pub fn start_of(session: &Session, now: &Time) -> Time {
    let known = session
        .created_at
        .as_ref()
        .or(session.header.updated_at.as_ref());
    known.and_then(Time::in_utc).unwrap_or(now.clone())
}

/// A message whose time may be missing, and whose calls' ids may be missing or taken.
struct Draft {
    at: Option<Time>,
    body: Body,
}

impl From<Body> for Draft {
    fn from(body: Body) -> Self {
        Self { at: None, body }
    }
}

impl Messages<'_> {
    /// Hands `take` the messages in order. They are made a batch at a time, on all cores.
    pub fn each(&self, mut take: impl FnMut(Message) -> Result<()>) -> Result<()> {
        let mut clock = self.start.clone();
        let mut ids = CallIds::default();
        let batches = self
            .pieces
            .chunks(BATCH)
            .map(|batch| batch.iter().collect());
        let finish = |draft: Result<Option<Draft>>| {
            let Some(Draft { at, mut body }) = draft? else {
                return Ok(());
            };
            // Clients sort by time, so it must never go backward.
            if let Some(at) = at.as_ref().and_then(Time::in_utc)
                && at > clock
            {
                clock = at;
            }
            if let Body::Reply { calls, .. } = &mut body {
                for call in calls {
                    ids.make_unique(&mut call.id);
                }
            }
            take(Message {
                at: clock.clone(),
                body,
            })
        };
        parallel::stream(batches, 64, |piece| self.draft(piece), finish)
    }

    /// About how many bytes of a model's context the piece's message takes.
    pub fn size_of(&self, piece: &Piece) -> Result<usize> {
        /// What an API adds around each message and each call.
        const FRAME_BYTES: usize = 100;
        let Some(Draft { body, .. }) = self.draft(piece)? else {
            return Ok(0);
        };
        let content = match body {
            Body::Request(text) | Body::Note(text, _) | Body::Compaction(text) => text.len(),
            Body::Reply {
                thinking,
                text,
                calls,
            } => {
                let size = |call: &NewCall| {
                    call.input.to_string().len() + call.result_text().len() + FRAME_BYTES
                };
                thinking.len() + text.len() + calls.iter().map(size).sum::<usize>()
            }
        };
        Ok(content + FRAME_BYTES)
    }

    fn draft(&self, piece: &Piece) -> Result<Option<Draft>> {
        let text_of = |aside| Ok(self.history.load_aside(aside)?.text);
        // An aside has no number, so a report gives the turn before it.
        let beside = |aside: &Aside| {
            self.rewriter
                .at(aside.turns_before.saturating_sub(1), aside.voice.material())
        };
        let body = match piece {
            Piece::Turn(index) => return self.users_turn(*index),
            Piece::Replies { turns, thoughts } => {
                return self.reply(turns.clone(), thoughts).map(Some);
            }
            Piece::Notice(text) => note(text, None, self.rewriter),
            Piece::Compaction(summary) => {
                Body::Compaction(beside(summary).text(&text_of(summary)?))
            }
            Piece::Handoff(prompt) => Body::Compaction(self.rewriter.text(prompt)),
            Piece::Summary(summary) => note(
                &format!("A summary of the last turns:\n{}", text_of(summary)?),
                None,
                &beside(summary),
            ),
            Piece::SubagentEdits(paths) => self.edits_of_others(paths, SUBAGENT_EDITS_RESULT),
            Piece::InheritedEdits(paths) => self.edits_of_others(paths, INHERITED_EDITS_RESULT),
            Piece::StoredTodos(todos) => self.stored_todos(todos),
            Piece::Undelivered(prompt) => {
                let text = format!("{}{}", envelope::UNDELIVERED, text_of(prompt)?);
                note(&text, Some(Retold::Undelivered), &beside(prompt))
            }
        };
        Ok(Some(body.into()))
    }

    /// A request, or else a note with the turn's text and the results that answer no call.
    fn users_turn(&self, index: usize) -> Result<Option<Draft>> {
        let Turn {
            voice,
            at,
            mut text,
            results,
            ..
        } = self.history.load(index)?;
        let rewriter = self.rewriter.at(index, voice.material());
        if voice == Voice::Request {
            return Ok(Some(Draft {
                at,
                body: Body::Request(rewriter.text(&text)),
            }));
        }
        let strays = &self.history.strays;
        let own_strays = &strays[strays.partition_point(|stray| stray.turn < index)..];
        for stray in own_strays.iter().take_while(|stray| stray.turn == index) {
            if let Some(result) = results.get(stray.order as usize) {
                let output = self.history.whole_text(result).unwrap_or_default();
                let output = self.rewriter.at(index, result.material).result(&output);
                push_line(&mut text, &format!("Output:\n{output}"));
            }
        }
        // The notice of an earlier import is left out, because the new one gets its own.
        if text.is_empty() || envelope::imported_from(&text).is_some() {
            return Ok(None);
        }
        Ok(Some(Draft {
            at,
            body: note(&text, None, &rewriter),
        }))
    }

    fn reply(&self, turns: Range<usize>, thoughts: &[Aside]) -> Result<Draft> {
        let mut thinking = String::new();
        if self.with_thinking {
            for thought in thoughts {
                self.add_thinking(&self.history.load_aside(thought)?, &mut thinking);
            }
        }
        let mut at = None;
        let mut first_with_text = None;
        let mut text = String::new();
        let mut calls = Vec::new();
        for index in turns.clone() {
            let turn = self.history.load(index)?;
            self.add_thinking(&turn, &mut thinking);
            if !turn.text.is_empty() {
                first_with_text.get_or_insert(index);
            }
            push_line(&mut text, &turn.text);
            for (order, call) in turn.calls.iter().enumerate() {
                calls.push(self.call(call, CallId { turn: index, order })?);
            }
            at = at.or(turn.at);
        }
        let rewriter = self
            .rewriter
            .at(first_with_text.unwrap_or(turns.start), Material::Unknown);
        let thinking = rewriter.text(&thinking);
        Ok(Draft {
            at,
            body: Body::Reply {
                thinking,
                text: rewriter.reply(&text),
                calls,
            },
        })
    }

    #[expect(
        clippy::disallowed_methods,
        reason = "writing a session out is what thinking is kept for"
    )]
    fn add_thinking(&self, turn: &Turn, thinking: &mut String) {
        if self.with_thinking {
            push_line(thinking, turn.thinking.reveal());
        } else if !turn.thinking.is_empty() {
            self.rewriter.losses.thoughts.add(1);
        }
    }

    fn call(&self, call: &Call, id: CallId) -> Result<NewCall> {
        let gate = self.rewriter.gate.reading(Material::Identifier);
        let is_word_char = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
        let own_id = gate.line(call.id.as_deref().unwrap_or_default(), MAX_NAME_CHARS);
        let name = gate
            .line(&call.name, MAX_NAME_CHARS)
            .replace(|c| !is_word_char(c), "_");
        let input = match serde_json::from_str(&call.input) {
            Ok(object @ Value::Object(_)) => object,
            Ok(other) => json!({"input": other}),
            Err(_) => json!({"input": call.input}),
        };
        Ok(NewCall {
            id: if own_id.chars().all(is_word_char) {
                own_id.to_string()
            } else {
                String::new()
            },
            name: if name.is_empty() {
                "unknown".into()
            } else {
                name
            },
            input: self
                .rewriter
                .at(id.turn, Material::Unknown)
                .input(&call.name, input),
            answer: self.answer(id)?,
        })
    }

    fn answer(&self, call: CallId) -> Result<Option<NewAnswer>> {
        let Some(exchange) = self.history.exchange(call) else {
            return Ok(None);
        };
        let Some(answer) = exchange.answer else {
            return Ok(exchange.is_presumed_done.then(|| success(NOT_KEPT.into())));
        };
        let output = self.history.result(answer)?;
        let text = self
            .history
            .whole_text(&output)
            .unwrap_or(UNAVAILABLE.into());
        let (outcome, user_said) = match self.history.users_words(exchange, &output)? {
            UsersWords::Said(words) => (answer.outcome, Some(words)),
            UsersWords::Absent => (answer.outcome, None),
            UsersWords::Unconfirmed => (Outcome::Failed, None),
        };
        Ok(Some(NewAnswer {
            content: self.rewriter.at(answer.turn, output.material).result(&text),
            outcome,
            user_said: user_said
                .map(|words| self.rewriter.at(answer.turn, Material::Words).text(&words)),
        }))
    }

    fn edits_of_others(&self, paths: &[String], result: &'static str) -> Body {
        let input = json!({bundle::SUBAGENT_EDITS_KEY: paths});
        self.stand_in_call(bundle::SUBAGENT_EDITS_TOOL, input, result)
    }

    fn stored_todos(&self, todos: &[Todo]) -> Body {
        let item = |todo: &Todo| json!({"content": todo.text, "status": <&str>::from(todo.status)});
        let input = json!({"todos": todos.iter().map(item).collect::<Vec<_>>()});
        self.stand_in_call(bundle::STORED_TODOS_TOOL, input, STORED_TODOS_RESULT)
    }

    fn stand_in_call(&self, name: &str, input: Value, result: &'static str) -> Body {
        let call = NewCall {
            id: String::new(),
            name: name.into(),
            input: self.rewriter.input(name, input),
            answer: Some(success(result.into())),
        };
        Body::Reply {
            thinking: Inert::default(),
            text: Inert::default(),
            calls: vec![call],
        }
    }
}

fn note(text: &str, retold: Option<Retold>, rewriter: &Rewriter) -> Body {
    // A note from an earlier import has the marker already.
    let text = text.trim_start_matches(envelope::NOT_TYPED);
    Body::Note(
        rewriter.text(&format!("{}{text}", envelope::NOT_TYPED)),
        retold,
    )
}

fn success(content: Inert) -> NewAnswer {
    NewAnswer {
        content,
        outcome: Outcome::Succeeded,
        user_said: None,
    }
}

/// Models' APIs refuse a call that has no id, or the id of another.
#[derive(Default)]
struct CallIds {
    taken: HashSet<Key>,
    made: usize,
}

impl CallIds {
    fn make_unique(&mut self, id: &mut String) {
        while id.is_empty() || !self.taken.insert(Key::of(id)) {
            self.made += 1;
            *id = format!("imported_{}", self.made);
        }
    }
}
