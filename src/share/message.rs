//! A history as writers take it: gated, with each call beside its result.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};

use super::MayReadThinking;
use super::images::without_images;
use super::paths::Paths;
use crate::error::Result;
use crate::inert::{Gate, Inert, strip_colours};
use crate::parallel;
use crate::session::{self, Detail, Exchange, IMAGE, Key, Outcome, Session, Turn, Voice, relay};
use crate::time::Time;

/// Opens a message in the user's role that the user did not type.
pub const NOT_TYPED: &str = "[Not typed by the user] ";
/// The members of a call's input that are a path.
const PATH_MEMBERS: [&str; 7] =
    ["file_path", "filePath", "path", "notebook_path", "target_file", "workdir", "dir_path"];
const MAX_TEXT_BYTES: usize = 200_000;
const MAX_RESULT_BYTES: usize = 100_000;
const BATCH: usize = 256;

pub struct Message {
    pub at: Time,
    pub body: Body,
}

pub enum Body {
    Request(Inert),
    /// In the user's role, but no request.
    Note(Inert),
    /// From here on, the summary stands for all that came before.
    Compaction(Inert),
    Reply {
        thinking: Inert,
        text: Inert,
        calls: Vec<Call>,
    },
}

pub struct Call {
    /// Unique in the history, and like `name` of the characters that every model's API takes.
    pub id: String,
    pub name: String,
    /// Always an object.
    pub input: Value,
    pub answer: Option<Answer>,
}

pub struct Answer {
    pub content: Inert,
    pub outcome: Outcome,
    /// The user's reason for refusing.
    pub reason: Option<Inert>,
}

impl Call {
    /// The result's text and whether it is an error. APIs refuse a call that has none.
    pub fn result(&self) -> (&str, bool) {
        let missing = ("[no result was recorded, so the effect of this call is unknown]", true);
        self.answer.as_ref().map_or(missing, |answer| (&answer.content, answer.outcome.is_error()))
    }
}

pub struct Options<'a> {
    pub gate: &'a Gate,
    pub paths: Paths,
    pub with_thinking: bool,
    /// An agent will load the text: cap its size, and defuse the tags that hosts act on.
    pub for_agent: bool,
    /// Only the last so many turns.
    pub limit: Option<usize>,
}

/// What was left out on the way.
#[derive(Default)]
pub struct Losses {
    pub images: AtomicUsize,
    pub capped: AtomicUsize,
    /// Only the thinking that shared a record with a reply.
    pub thoughts: AtomicUsize,
}

/// What one message is made from.
enum Piece {
    Own(String),
    Turn(usize),
    /// Consecutive replies, and the thoughts among them.
    Replies(Range<usize>, Vec<usize>),
    /// By its index among the asides, and whether it takes effect.
    Summary(usize, bool),
}

pub struct Messages<'a> {
    session: &'a Session,
    pub options: Options<'a>,
    pub losses: Losses,
    pieces: Vec<Piece>,
    /// By the index of their call's turn.
    exchanges: HashMap<(usize, Key), Exchange>,
    /// The results that go with a call, by the index of their turn.
    paired: HashSet<(usize, Key)>,
    /// The ids that more than one call has.
    reused: HashSet<Key>,
}

impl<'a> Messages<'a> {
    pub fn new(session: &'a Session, options: Options<'a>) -> Result<Self> {
        let history = &session.history;
        let exchanges: HashMap<_, _> =
            history.exchanges().into_iter().map(|exchange| ((exchange.call, exchange.id), exchange)).collect();
        let mut seen = HashSet::default();
        let reused = exchanges.keys().map(|(_, id)| *id).filter(|id| !seen.insert(*id)).collect();
        let paired = exchanges.values().filter_map(|exchange| Some((exchange.result?.0, exchange.id))).collect();
        // No cut parts a call from its result.
        let whole = |cut: usize| {
            let spans = exchanges.values().filter(|exchange| {
                exchange
                    .result
                    .is_some_and(|(result, outcome)| exchange.call < cut && cut <= result && outcome != Outcome::Report)
            });
            spans.map(|exchange| exchange.call).min().unwrap_or(cut)
        };
        let first = whole(options.limit.map_or(0, |limit| history.turns.len().saturating_sub(limit)));
        let mut pieces = Vec::new();
        if first > 0 {
            pieces.push(Piece::Own(format!("The {first} turns before this were left out.")));
        }

        // The last summary goes before the turns that it kept. One that kept the start, or that cannot
        // be read, does not take the place of anything.
        let mut summaries: Vec<(usize, usize, bool)> = Vec::new();
        for (at, (before, aside)) in
            history.asides.iter().enumerate().filter(|(_, (_, aside))| aside.voice == Voice::Summary)
        {
            summaries.extend((!history.store.load(aside.place)?.text.is_empty()).then_some((*before, at, true)));
        }
        let is_last = |at: usize| history.asides[at + 1..].iter().all(|(_, aside)| aside.voice != Voice::Summary);
        if let Some(last) = summaries.last_mut().filter(|last| is_last(last.1)) {
            let compacted = history.turns.iter().take_while(|turn| turn.compacted).count();
            let keeps_start = history.turns[compacted..].iter().any(|turn| turn.compacted);
            *last = if keeps_start { (last.0, last.1, false) } else { (whole(compacted.min(last.0)), last.1, true) };
            let place = last.0;
            summaries.iter_mut().for_each(|summary| summary.0 = summary.0.min(place));
        }
        let mut summaries = summaries.into_iter().filter(|(before, ..)| *before >= first).peekable();
        let thoughts =
            history.asides.iter().enumerate().filter(|(_, (before, aside))| {
                aside.voice == Voice::Thought && *before >= first && options.with_thinking
            });
        let mut thoughts = thoughts.peekable();
        for index in first..=history.turns.len() {
            while let Some((_, at, takes_effect)) = summaries.next_if(|(before, ..)| *before <= index) {
                pieces.push(Piece::Summary(at, takes_effect));
            }
            let own_thoughts: Vec<usize> = std::iter::from_fn(|| thoughts.next_if(|(_, (before, _))| *before <= index))
                .map(|(at, _)| at)
                .collect();
            match (history.turns.get(index), pieces.last_mut()) {
                (None, _) => {}
                (Some(turn), Some(Piece::Replies(run, thoughts)))
                    if turn.voice == Voice::Reply
                        && run.end == index
                        && (!turn.marks.is_empty() || history.turns[index - 1].marks.is_empty()) =>
                {
                    run.end += 1;
                    thoughts.extend(own_thoughts);
                }
                (Some(turn), _) if turn.voice == Voice::Reply => {
                    pieces.push(Piece::Replies(index..index + 1, own_thoughts))
                }
                (Some(_), _) => pieces.push(Piece::Turn(index)),
            }
        }
        if matches!(pieces.first(), Some(Piece::Replies(..))) {
            pieces.insert(0, Piece::Own("The conversation starts with the assistant.".into()));
        }
        pieces.extend(
            session
                .undelivered
                .iter()
                .map(|(_, prompt)| Piece::Own(format!("Queued by the user, and never delivered: {prompt}"))),
        );
        Ok(Self { session, options, losses: Losses::default(), pieces, exchanges, paired, reused })
    }

    /// In order, loaded a batch at a time. Times never go backward.
    pub fn each(&self, mut take: impl FnMut(Message) -> Result<()>) -> Result<()> {
        let mut last = self.start();
        let batches = self.pieces.chunks(BATCH).map(|batch| batch.iter().collect());
        parallel::stream(
            batches,
            64,
            |piece| self.build(piece),
            |built| {
                let Some((at, body)) = built? else { return Ok(()) };
                last = at
                    .and_then(|at| Time::from_millis(at.millis()))
                    .filter(|at| *at > last)
                    .unwrap_or_else(|| last.clone());
                take(Message { at: last.clone(), body })
            },
        )
    }

    pub fn start(&self) -> Time {
        let known = self.session.created_at.as_ref().or(self.session.header.updated_at.as_ref());
        known.and_then(|time| Time::from_millis(time.millis())).unwrap_or_else(Time::now)
    }

    pub fn text(&self, text: &str) -> Inert {
        self.capped(text, MAX_TEXT_BYTES)
    }

    fn rewritten(&self, text: &str) -> String {
        let text = without_images(text);
        self.losses.images.fetch_add(text.matches(IMAGE).count(), Relaxed);
        self.options.paths.rewrite(&text).into_owned()
    }

    fn capped(&self, text: &str, max: usize) -> Inert {
        let text = self.options.gate.whole(&self.rewritten(&strip_colours(text)));
        if !self.options.for_agent {
            return text;
        }
        let text = text.without_host_tags();
        self.losses.capped.fetch_add(usize::from(text.len() > max), Relaxed);
        text.shortened(max, max * 3 / 4)
    }

    fn note(&self, text: &str) -> Body {
        Body::Note(self.text(&format!("{NOT_TYPED}{}", text.trim_start_matches(NOT_TYPED))))
    }

    fn build(&self, piece: &Piece) -> Result<Option<(Option<Time>, Body)>> {
        let history = &self.session.history;
        let aside = |at: usize| history.store.load(history.asides[at].1.place);
        Ok(match piece {
            Piece::Own(text) => Some((None, self.note(text))),
            Piece::Summary(at, true) => Some((None, Body::Compaction(self.text(&aside(*at)?.text)))),
            Piece::Summary(at, false) => {
                Some((None, self.note(&format!("A summary of the last turns:\n{}", aside(*at)?.text))))
            }
            Piece::Turn(index) => self.users_turn(*index)?,
            Piece::Replies(run, thoughts) => {
                let (mut thinking, mut text, mut calls, mut at) = (String::new(), String::new(), Vec::new(), None);
                for thought in thoughts {
                    session::push_line(&mut thinking, aside(*thought)?.thinking.read(MayReadThinking(())));
                }
                for index in run.clone() {
                    let turn = history.load(index)?;
                    session::push_line(&mut text, &turn.text);
                    session::push_line(&mut thinking, turn.thinking.read(MayReadThinking(())));
                    self.losses.thoughts.fetch_add(usize::from(!turn.thinking.is_empty()), Relaxed);
                    for (order, call) in turn.calls.iter().enumerate() {
                        calls.push(self.call(call, index, order, &turn)?);
                    }
                    at = at.or(turn.at);
                }
                let thinking = if self.options.with_thinking { self.text(&thinking) } else { Inert::default() };
                Some((at, Body::Reply { thinking, text: self.text(&text), calls }))
            }
        })
    }

    /// A request, or as text whatever no call takes.
    fn users_turn(&self, index: usize) -> Result<Option<(Option<Time>, Body)>> {
        let outline = &self.session.history.turns[index];
        let is_paired = |id: Key| self.paired.contains(&(index, id));
        if outline.voice == Voice::Results
            && outline.results().all(|(id, outcome)| is_paired(id) || outcome == Outcome::Started)
        {
            return Ok(None);
        }
        let Turn { voice, at, mut text, results, .. } = self.session.history.load(index)?;
        if voice == Voice::Request {
            return Ok(Some((at, Body::Request(self.text(&text)))));
        }
        for result in results.iter().filter(|result| !is_paired(Key::of_id(result.call_id.as_deref()))) {
            session::push_line(
                &mut text,
                &format!("Output:\n{}", self.capped(&result.whole().unwrap_or_default(), MAX_RESULT_BYTES)),
            );
        }
        // The new session gets a notice of its own.
        Ok((!text.is_empty() && relay::imported_from(&text).is_none()).then(|| (at, self.note(&text))))
    }

    fn call(&self, call: &session::Call, index: usize, order: usize, turn: &Turn) -> Result<Call> {
        let key = Key::of_id(call.id.as_deref());
        let is_first = turn.calls.iter().position(|other| other.id == call.id) == Some(order);
        let exchange = self.exchanges.get(&(index, key)).filter(|exchange| is_first && exchange.result.is_some());
        let answer = exchange.map(|exchange| self.session.history.output(exchange)).transpose()?.map(|output| Answer {
            content: self
                .capped(&output.whole().unwrap_or("[output summarized/stored elsewhere]".into()), MAX_RESULT_BYTES),
            outcome: output.outcome,
            reason: if let Detail::UserSaid(words) = &output.detail { Some(self.text(words)) } else { None },
        });
        let is_past = self.exchanges.get(&(index, key)).is_some_and(|exchange| exchange.is_past);
        let answer = answer.or_else(|| {
            is_past.then(|| Answer { content: session::NOT_KEPT.into(), outcome: Outcome::Done, reason: None })
        });
        let mut input = match serde_json::from_str(&call.input) {
            Ok(object @ Value::Object(_)) => object,
            other => json!({"input": other.unwrap_or_else(|_| call.input.as_str().into())}),
        };
        self.rewrite_strings("", &mut input);
        self.options.gate.json(&mut input);
        let gated = |text: &str| self.options.gate.line(text, 60).to_string();
        let is_word = |text: &str| {
            (1..=60).contains(&text.len())
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        };
        let id = call.id.as_deref().map(gated).filter(|id| is_word(id) && is_first && !self.reused.contains(&key));
        let name = gated(&call.name).replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        Ok(Call {
            id: id.unwrap_or_else(|| format!("imported_{index}_{order}")),
            name: if name.is_empty() { "unknown".into() } else { name },
            input,
            answer,
        })
    }

    fn rewrite_strings(&self, name: &str, value: &mut Value) {
        match value {
            Value::String(path) if PATH_MEMBERS.contains(&name) => *path = self.options.paths.rewrite_path(path),
            Value::String(text) if self.options.for_agent => *text = self.text(text).to_string(),
            Value::String(text) => *text = self.rewritten(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.rewrite_strings(name, item)),
            Value::Object(members) => {
                // A patch has paths for names.
                *members = std::mem::take(members)
                    .into_iter()
                    .map(|(name, member)| (self.options.paths.rewrite(&name).into_owned(), member))
                    .collect();
                members.iter_mut().for_each(|(name, member)| self.rewrite_strings(name, member));
            }
            _ => {}
        }
    }
}
