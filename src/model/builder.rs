//! The one way to make a history, so that every agent's follows the same rules.
//!
//! An adapter tells the builder what happened, in order. The builder pairs calls with results,
//! marks what was compacted, drops an ending that the session went on after, and counts what the
//! adapter did not understand.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use foldhash::HashMap;

use super::subagents::FindSubagents;
use super::{
    Answer, Aside, CallId, Ending, Exchange, Header, History, Intent, Loader, Mark, Material,
    Outcome, Outline, Place, Session, StopReason, Subagent, Turn, TurnEntry, Voice,
};
use crate::base::error::Result;
use crate::base::key::Key;
use crate::base::warning::{Code, Warnings};

#[derive(Default)]
pub struct HistoryBuilder {
    pub warnings: Warnings,
    turns: Vec<TurnEntry>,
    asides: Vec<Aside>,
    exchanges: Vec<Exchange>,
    strays: Vec<Answer>,
    /// The calls that have no final result yet, by the agent's id for them. Each is given by its
    /// first exchange. Parallel calls that share an id, or have none, are answered in order.
    waiting: HashMap<Option<Key>, VecDeque<usize>>,
    /// The index of the first of the latest replies that follow one another.
    first_parallel_reply: usize,
    ending: Option<Ending>,
    compaction: Compaction,
    presumes_calls_done: bool,
    /// How many records of each unknown type were met.
    unknown: BTreeMap<String, usize>,
    instructions: usize,
    gaps: usize,
    find_subagents: Option<Box<FindSubagents>>,
    definitions: BTreeMap<usize, String>,
    in_memory: Vec<Turn>,
}

/// Which turns the last compaction took out of the agent's context.
#[derive(Default)]
struct Compaction {
    /// It took all the turns before this one...
    end: usize,
    /// ...but for these.
    kept: Vec<Range<usize>>,
}

impl HistoryBuilder {
    /// The number of turns so far, which is also the index that the next one gets.
    pub fn position(&self) -> usize {
        self.turns.len()
    }

    /// Adds a turn that stays in its file. A summary compacts all the turns before it.
    pub fn push(&mut self, outline: Outline) {
        if matches!(outline.voice, Voice::Request | Voice::Reply) {
            self.ending = None;
        }
        self.push_late(outline);
    }

    /// The same for a turn that the client may write after the ending, although it came before.
    pub fn push_late(
        &mut self,
        Outline {
            place,
            voice,
            marks,
        }: Outline,
    ) {
        if voice.is_aside() {
            self.asides.push(Aside {
                place,
                voice,
                turns_before: self.position(),
            });
            if voice == Voice::Summary {
                self.compact_before(self.position());
            }
            return;
        }
        if self
            .turns
            .last()
            .is_none_or(|last| last.voice != Voice::Reply)
        {
            self.first_parallel_reply = self.position();
        }
        self.pair(voice, &marks);
        self.turns.push(TurnEntry {
            place,
            voice,
            has_tools: !marks.is_empty(),
            is_compacted: false,
        });
    }

    /// Adds a turn and holds all of it, unless it is empty. This is for a source that cannot be
    /// read again record by record, and goes with [`Self::finish_in_memory`].
    pub fn push_in_memory(&mut self, turn: Turn) {
        if let Some(turn) = turn.nonempty() {
            let place = Place {
                offset: self.in_memory.len() as u64,
                ..Place::default()
            };
            self.push(Outline::of(&turn, place));
            self.in_memory.push(turn);
        }
    }

    /// Notes where the skill is defined that the next turn calls.
    pub fn define_next(&mut self, path: String) {
        self.definitions.insert(self.position(), path);
    }

    /// Notes a compaction of the turns before `position`. Only the last compaction counts.
    pub fn compact_before(&mut self, position: usize) {
        self.compaction = Compaction {
            end: position,
            kept: Vec::new(),
        };
    }

    /// Notes that the last compaction left these turns in the context.
    pub fn keep_in_context(&mut self, turns: Range<usize>) {
        self.compaction.kept.push(turns);
    }

    /// Notes how the session ended. A later request or reply takes that back.
    pub fn end(&mut self, ending: Ending) {
        self.ending = Some(ending);
    }

    pub fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    /// Counts a record whose type the adapter does not know.
    pub fn skip_unknown(&mut self, kind: impl Into<String>) {
        *self.unknown.entry(kind.into()).or_default() += 1;
    }

    /// Counts a record of instructions to the model, which is no part of the conversation.
    pub fn skip_instruction(&mut self) {
        self.instructions += 1;
    }

    /// Counts a record whose parent is missing, and which was joined to the one before it.
    pub fn bridge_gap(&mut self) {
        self.gaps += 1;
    }

    /// Warns that the format has a version which the adapter was not written for.
    pub fn unknown_version(&mut self, agent: &str, version: impl std::fmt::Display) {
        self.warnings.add(
            Code::UnknownFormatVersion,
            format!(
                "{agent}'s format {version} is not known, so parts of the session may be missing."
            ),
        );
    }

    /// For a format that may leave out all results. If this transcript did, a call is presumed done
    /// once the session went on after it. Call this after the last turn.
    pub fn presume_calls_done(&mut self) {
        self.presumes_calls_done = self.strays.is_empty()
            && self
                .exchanges
                .iter()
                .all(|exchange| exchange.answer.is_none());
    }

    /// Says how to find the subagents that this session started itself. `find` runs only if they
    /// are asked for, and those that they started in turn are found through their own histories.
    pub fn find_subagents_with(
        &mut self,
        find: impl Fn(&History, &mut Warnings) -> Vec<Subagent> + Send + Sync + 'static,
    ) {
        self.find_subagents = Some(Box::new(find));
    }

    /// The same for a store in which subagents name their parent, and not the other way round.
    /// Searching such a store is slow, so it is done only for a session that has delegated.
    pub fn find_children_with(
        &mut self,
        parent: &Header,
        children: impl Fn(&Header, &mut Warnings) -> Vec<Subagent> + Send + Sync + 'static,
    ) {
        let parent = parent.clone();
        self.find_subagents_with(move |history, warnings| {
            if history.with_intent(Intent::Delegate).next().is_none() {
                return Vec::new();
            }
            let mut found = children(&parent, warnings);
            for number in found.len()..history.delegations().count() {
                found.push(Subagent::missing(format!("{} {number}", parent.id)));
            }
            found
        });
    }

    /// `loader` must understand the places of the outlines that were pushed.
    pub fn finish(mut self, header: Header, loader: impl Loader + 'static) -> Session {
        self.mark_compacted_turns();
        if self.presumes_calls_done {
            self.mark_presumed_calls();
        }
        self.warn_of_losses();
        let history = History {
            materials: self.materials(),
            definitions: self.definitions,
            turns: self.turns,
            asides: self.asides,
            exchanges: self.exchanges,
            strays: self.strays,
            ending: self.ending,
            loader: Box::new(loader),
            find_subagents: self.find_subagents,
            kept_turns: Default::default(),
        };
        Session::new(header, history, self.warnings)
    }

    pub fn finish_in_memory(mut self, header: Header) -> Session {
        let is_all_held = self.in_memory.len() == self.turns.len() + self.asides.len();
        assert!(
            is_all_held,
            "turns that were added with `push` need `finish`"
        );
        let turns = InMemory(std::mem::take(&mut self.in_memory));
        self.finish(header, turns)
    }

    /// Opens an exchange for each call of the next turn, and closes one with each result.
    fn pair(&mut self, voice: Voice, marks: &[Mark]) {
        let turn = self.position();
        let mut calls = 0;
        let mut results = 0;
        let mut last_answer = None;
        for mark in marks {
            match *mark {
                Mark::Call(id, intent) => {
                    self.open_exchange(id, CallId { turn, order: calls }, intent);
                    calls += 1;
                }
                Mark::AlsoDoes(intent) => {
                    if let Some(same_call) = self.exchanges.last() {
                        self.exchanges.push(Exchange {
                            intent,
                            ..*same_call
                        });
                    }
                }
                Mark::Result(id, outcome) => {
                    let answer = Answer {
                        turn,
                        order: results,
                        outcome,
                    };
                    // These have no id because they belong to no call.
                    let is_unprompted =
                        id.is_none() && (voice == Voice::Shell || outcome == Outcome::Reported);
                    if is_unprompted || !self.answer_call(id, answer) {
                        self.strays.push(answer);
                    }
                    last_answer = Some(answer);
                    results += 1;
                }
                Mark::AlsoAnswers(id) => {
                    if let Some(answer) = last_answer {
                        self.answer_call(Some(id), answer);
                    }
                }
            }
        }
    }

    fn open_exchange(&mut self, id: Option<Key>, call: CallId, intent: Intent) {
        let queue = self.waiting.entry(id).or_default();
        // When the model speaks again and reuses an id, the earlier call will never be answered.
        if queue
            .back()
            .is_some_and(|earlier| self.exchanges[*earlier].call.turn < self.first_parallel_reply)
        {
            queue.clear();
        }
        queue.push_back(self.exchanges.len());
        self.exchanges.push(Exchange {
            call,
            intent,
            answer: None,
            is_presumed_done: false,
        });
    }

    /// Returns whether a call was waiting for this result.
    fn answer_call(&mut self, id: Option<Key>, answer: Answer) -> bool {
        let Some(queue) = self.waiting.get_mut(&id) else {
            return false;
        };
        let first = queue[0];
        // A call that goes on in the background still waits for its report.
        if answer.outcome != Outcome::Started {
            queue.pop_front();
        }
        if queue.is_empty() {
            self.waiting.remove(&id);
        }
        let call = self.exchanges[first].call;
        for exchange in self.exchanges[first..]
            .iter_mut()
            .take_while(|next| next.call == call)
        {
            exchange.answer = Some(answer);
        }
        true
    }

    fn materials(&self) -> Vec<(Answer, Material)> {
        let mut materials = Vec::new();
        for exchange in &self.exchanges {
            if let Intent::Read(material) | Intent::Print(material) = exchange.intent
                && let Some(answer) = exchange.answer
            {
                materials.push((answer, material));
            }
        }
        materials.sort_by_key(|(answer, _)| answer.turn);
        materials
    }

    fn mark_compacted_turns(&mut self) {
        let Compaction { end, kept } = &self.compaction;
        for (index, turn) in self.turns.iter_mut().enumerate().take(*end) {
            turn.is_compacted = !kept.iter().any(|range| range.contains(&index));
        }
    }

    fn mark_presumed_calls(&mut self) {
        let has_finished = self
            .ending
            .as_ref()
            .is_some_and(|ending| ending.reason != StopReason::Interrupted);
        for exchange in &mut self.exchanges {
            exchange.is_presumed_done = has_finished || exchange.call.turn + 1 < self.turns.len();
        }
    }

    fn warn_of_losses(&mut self) {
        let kinds = self.unknown.keys().take(5);
        let names: Vec<&str> = kinds
            .map(|kind| if kind.is_empty() { "(none)" } else { kind })
            .collect();
        self.warnings.add_count(
            Code::UnknownRecordsSkipped,
            self.unknown.values().sum(),
            &format!(
                "Skipped {{}} record(s) of unknown type without interpreting them: {}.",
                names.join(", ")
            ),
        );
        self.warnings.add_count(
            Code::UnsafeRecordsSkipped,
            self.instructions,
            "Skipped {} record(s) of instructions to the model.",
        );
        self.warnings.add_count(
            Code::MissingParentBridged,
            self.gaps,
            "{} record(s) name a parent that is not in the file. The gaps were bridged in file \
             order.",
        );
    }
}

struct InMemory(Vec<Turn>);

impl Loader for InMemory {
    fn load(&self, place: Place) -> Result<Turn> {
        Ok(self.0[place.offset as usize].clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Call, Output};

    fn calls(ids: &[Option<&str>]) -> Turn {
        let call = |id: &Option<&str>| Call {
            id: id.map(Into::into),
            ..Call::default()
        };
        Turn {
            calls: ids.iter().map(call).collect(),
            ..Turn::saying(Voice::Reply, "")
        }
    }

    fn result(id: Option<&str>, outcome: Outcome) -> Turn {
        Turn::answering([Output::new(id.map(Into::into), "", outcome)])
    }

    fn outcomes(turns: Vec<Turn>) -> Vec<Outcome> {
        let mut builder = HistoryBuilder::default();
        for turn in turns {
            builder.push_in_memory(turn);
        }
        let history = builder.finish_in_memory(Header::default()).history;
        history.exchanges.iter().map(Exchange::outcome).collect()
    }

    #[test]
    fn pairing() {
        use Outcome::{Failed, Reported, Started, Succeeded, Unknown};
        let a = Some("a");
        let b = Some("b");
        let users_command = Turn::shell("ls", "", Succeeded);
        for (turns, expected) in [
            (
                vec![calls(&[a, b]), result(b, Failed)],
                vec![Unknown, Failed],
            ),
            (
                vec![
                    calls(&[None, None]),
                    result(None, Failed),
                    result(None, Succeeded),
                ],
                vec![Failed, Succeeded],
            ),
            (
                vec![
                    calls(&[a]),
                    calls(&[a]),
                    result(a, Succeeded),
                    result(a, Failed),
                ],
                vec![Succeeded, Failed],
            ),
            (
                vec![
                    calls(&[a]),
                    Turn::saying(Voice::Request, "Again"),
                    calls(&[a]),
                    result(a, Succeeded),
                ],
                vec![Unknown, Succeeded],
            ),
            (
                vec![calls(&[a]), result(a, Started), result(a, Reported)],
                vec![Reported],
            ),
            (
                vec![calls(&[a]), result(a, Failed), result(a, Succeeded)],
                vec![Failed],
            ),
            (
                vec![calls(&[None]), users_command, result(None, Reported)],
                vec![Unknown],
            ),
        ] {
            assert_eq!(outcomes(turns), expected);
        }
    }

    #[test]
    fn only_the_last_compaction_counts() {
        let mut builder = HistoryBuilder::default();
        for voice in [Voice::Request, Voice::Summary, Voice::Reply, Voice::Request] {
            builder.push_in_memory(Turn::saying(voice, "words"));
        }
        builder.keep_in_context(0..1);
        builder.push_in_memory(Turn::saying(Voice::Summary, "words"));
        builder.keep_in_context(2..3);
        builder.push_in_memory(Turn::saying(Voice::Reply, "words"));
        let turns = builder.finish_in_memory(Header::default()).history.turns;
        let compacted: Vec<bool> = turns.iter().map(|turn| turn.is_compacted).collect();
        assert_eq!(compacted, [true, true, false, false]);
    }

    #[test]
    fn only_a_request_or_a_reply_takes_an_ending_back() {
        for (voice, stands) in [
            (Voice::Request, false),
            (Voice::Reply, false),
            (Voice::Note, true),
        ] {
            let mut builder = HistoryBuilder::default();
            builder.end(Ending::by_user());
            builder.push_in_memory(Turn::saying(voice, "words"));
            assert_eq!(builder.has_ended(), stands, "{voice:?}");
        }
    }
}
