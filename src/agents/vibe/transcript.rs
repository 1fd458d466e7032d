//! From a session's entries to its history, and back from a place in that to a turn.

use super::background;
use super::effect::{self, Effect};
use super::entry::Entry;
use super::event::Event;
use super::folder::Folder;
use super::replay::Replay;
use super::{ending, format, summary};
use crate::agents::jobs::Jobs;
use crate::base::error::Result;
use crate::base::parallel;
use crate::base::warning::Code;
use crate::io::json::Json;
use crate::model::{HistoryBuilder, Loader, Mark, Outline, Output, Place, Subagent, Turn, Voice};

/// A place's `part`. Its `offset` is the index of an entry, or of a turn among the `extra` ones.
const SPEECH_OR_CALL: u16 = 0;
const RESULT: u16 = 1;
const EXTRA: u16 = 2;

pub struct Transcript {
    folder: Folder,
    cwd: Option<String>,
    entries: Vec<String>,
    /// The turns that are in no entry, such as a subagent's report.
    extra: Vec<Turn>,
}

/// What the one pass keeps of an entry.
#[derive(Default)]
struct Scanned {
    millis: Option<i64>,
    speech_or_call: Option<Outline>,
    result: Option<Outline>,
    event: Option<Event>,
}

pub fn first_words(entries: &[String]) -> Option<String> {
    let mut entries = entries.iter();
    entries.find_map(|json| Entry::parse(json).speech()?.title_words())
}

pub fn read(
    folder: Folder,
    cwd: Option<String>,
    mut replay: Replay,
    history: &mut HistoryBuilder,
) -> Transcript {
    let mut transcript = Transcript {
        folder,
        cwd,
        entries: std::mem::take(&mut replay.entries),
        extra: Vec::new(),
    };
    let indexes = (0..transcript.entries.len()).collect();
    let scanned = parallel::map(indexes, 512, |index| transcript.scan(index));
    let speeches = scanned.iter().filter_map(|it| it.speech_or_call.as_ref());
    let last_speech = speeches.rev().find(|it| !it.voice.is_aside());
    let ends_in_words =
        last_speech.is_some_and(|it| it.voice == Voice::Reply && it.marks.is_empty());

    transcript.add_entries(scanned, &replay, history);
    for prompt in queued_prompts(&replay.state) {
        transcript.add_extra(prompt, history);
    }
    if let Some(ending) = ending::of(replay.last_turn(), ends_in_words) {
        history.end(ending);
    }
    transcript
}

impl Transcript {
    fn scan(&self, index: usize) -> Scanned {
        let entry = Entry::parse(&self.entries[index]);
        let mut scanned = Scanned {
            millis: entry.created_at.number(),
            ..Scanned::default()
        };
        let outline = |turn: Turn| Outline::of(&turn, place(index, SPEECH_OR_CALL));
        let Some(effect) = Effect::of(&entry, &self.folder) else {
            scanned.speech_or_call = entry.speech().map(outline);
            scanned.event = Event::of_entry(&entry);
            return scanned;
        };
        scanned.speech_or_call = Some(outline(effect.call(self.cwd.as_deref())));
        if let Some(outcome) = effect.outcome().filter(|_| !effect.is_users_command()) {
            scanned.result = Some(Outline {
                place: place(index, RESULT),
                voice: Voice::Results,
                marks: [Mark::Result(entry.id.key(), outcome)].into(),
            });
            scanned.event = Event::of_effect(&entry, &effect, outcome);
        }
        scanned
    }

    fn add_entries(
        &mut self,
        scanned: Vec<Scanned>,
        replay: &Replay,
        history: &mut HistoryBuilder,
    ) {
        let events: Vec<_> = scanned.iter().map(|it| it.event.as_ref()).collect();
        let ends = background::ends(&events, &self.folder, replay);
        let mut ends = ends.into_iter().peekable();
        let is_compaction = |it: &Scanned| matches!(it.event, Some(Event::Compaction));
        let last_compaction = scanned.iter().rposition(is_compaction);
        let mut processes = Jobs::default();
        let mut subagents = Vec::new();

        for (index, mut entry) in scanned.into_iter().enumerate() {
            while let Some(end) = ends.next_if(|end| end.is_before(index, entry.millis)) {
                self.add_extra(end.turn, history);
            }
            if let Some(outline) = entry.speech_or_call {
                history.push(outline);
            }
            if let Some(news) = entry.event.as_ref().and_then(Event::news)
                && let Some(result) = &mut entry.result
            {
                processes.take(news, result);
            }
            match entry.event {
                Some(Event::SubagentStarted(job)) => subagents.push((job.id, history.position())),
                Some(Event::Compaction) if Some(index) == last_compaction => {
                    self.add_summary(index, replay, history);
                }
                Some(Event::Copy) => history.warnings.add(
                    Code::EarlierHistoryUnavailable,
                    "It began as a copy of another session's messages. The calls of that one were \
                     not copied, so its edits, checks and todos are missing.",
                ),
                Some(Event::Instruction) => history.skip_instruction(),
                Some(Event::Unknown(kind)) => history.skip_unknown(kind),
                _ => {}
            }
            if let Some(outline) = entry.result {
                history.push(outline);
            }
        }
        for end in ends {
            self.add_extra(end.turn, history);
        }
        self.tell_of_subagents(subagents, history);
    }

    fn add_summary(&mut self, index: usize, replay: &Replay, history: &mut HistoryBuilder) {
        // The snapshot has an older summary, if any, of a compaction that came after it.
        let generation = replay.generation.as_ref();
        let generation = generation.filter(|_| index < replay.in_snapshot);
        let text = generation.and_then(|it| summary::last(&self.folder, it));
        if text.is_none() {
            let message = "The summary of the last compaction could not be read.";
            history.warnings.add(Code::SummaryUnavailable, message);
        }
        let summary = Turn::saying(Voice::Summary, text.unwrap_or_default());
        self.add_extra(summary, history);
    }

    fn add_extra(&mut self, turn: Turn, history: &mut HistoryBuilder) {
        history.push(Outline::of(&turn, place(self.extra.len(), EXTRA)));
        self.extra.push(turn);
    }

    /// Each subagent is given by its id, and the turn that says it has started.
    fn tell_of_subagents(&self, subagents: Vec<(String, usize)>, history: &mut HistoryBuilder) {
        let (parent, cwd) = (self.folder.clone(), self.cwd.clone());
        history.find_subagents_with(move |_, _| {
            let subagent = |(id, turn): &(String, usize)| {
                let Some(folder) = parent.sibling(id) else {
                    return Subagent::missing(id);
                };
                let cwd = cwd.clone();
                Subagent::found(id, move || format::read(folder, cwd)).under_turn(*turn)
            };
            subagents.iter().map(subagent).collect()
        });
    }

    fn with_effect<T>(&self, place: Place, ask: impl FnOnce(&Effect) -> T) -> Option<T> {
        if place.part == EXTRA {
            return None;
        }
        let entry = Entry::parse(&self.entries[place.offset as usize]);
        Effect::of(&entry, &self.folder).map(|effect| ask(&effect))
    }
}

impl Loader for Transcript {
    fn load(&self, place: Place) -> Result<Turn> {
        let index = place.offset as usize;
        if place.part == EXTRA {
            return Ok(self.extra[index].clone());
        }
        let entry = Entry::parse(&self.entries[index]);
        Ok(match Effect::of(&entry, &self.folder) {
            Some(effect) if place.part == RESULT => effect.answer(),
            Some(effect) => effect.call(self.cwd.as_deref()),
            None => entry.speech().unwrap_or_default(),
        })
    }

    fn stored_output(&self, stub: &Output) -> Option<String> {
        effect::stored_result(stub, &self.folder)
    }

    fn file_before_edit(&self, place: Place) -> Option<String> {
        self.with_effect(place, |effect| effect.file_before_edit())?
    }

    fn has_created_file(&self, place: Place) -> bool {
        self.with_effect(place, |effect| effect.has_created_file()) == Some(true)
    }
}

fn place(index: usize, part: u16) -> Place {
    Place {
        offset: index as u64,
        part,
        ..Place::default()
    }
}

/// The prompts that were still waiting for their turn.
fn queued_prompts(state: &str) -> Vec<Turn> {
    let mut prompts = Vec::new();
    for item in Json::of(state).get("turnQueue").get("items").items() {
        for entry in item
            .get("entries")
            .parse::<Vec<Entry>>()
            .unwrap_or_default()
        {
            if entry.role.is("user")
                && let Some(prompt) = entry.prompt().and_then(Turn::nonempty)
                && prompt.voice == Voice::Request
            {
                prompts.push(Turn::saying(Voice::Undelivered, prompt.text));
            }
        }
    }
    prompts
}
