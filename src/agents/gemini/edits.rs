//! Replaying a session's edits into its list of messages.
//!
//! `removeIds` is not obeyed. The client uses it for a compaction and for a cancelled turn, and the
//! work of both is still on disk. Only `$rewindTo` abandons turns.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde_json::Value;

use super::FORMAT;
use super::message::Line;
use crate::agents::stores::{self, Records};
use crate::error::Result;
use crate::json::Json;
use crate::jsonl::Source;
use crate::session::{Ending, History, Key, Outline, Place, Store, Turn, Voice};
use crate::warning::Warnings;

/// The `file` of a place in `List::rewritten`.
const REWRITTEN: u16 = 1;

enum Edit {
    Put(Message),
    ReplaceAll(Vec<String>),
    Rewind(Option<Key>),
    Patch(Value),
    Unknown(String),
    Nothing,
}

struct Message {
    id: Option<Key>,
    place: Place,
    /// Its text, for knowing a copy.
    words: Key,
    outlines: Vec<Outline>,
    ending: Option<Box<Ending>>,
}

impl Message {
    fn new(line: &Line, place: Place, cwd: Option<&str>) -> Self {
        let turns = line.turns(cwd);
        let words = Key::of(turns.first().map_or("", |turn| &turn.text));
        Self {
            id: line.id.key(),
            place,
            words,
            outlines: stores::outlines(&turns, place),
            ending: line.ending().map(Box::new),
        }
    }

    fn is(&self, voice: Voice) -> bool {
        self.outlines.first().is_some_and(|outline| outline.voice == voice)
    }
}

fn edit(json: &str, place: Place, cwd: Option<&str>) -> serde_json::Result<Edit> {
    let line = Line::parse(json)?;
    Ok(if line.rewind_to.exists() {
        Edit::Rewind(line.rewind_to.key())
    } else if let Some(patch) = line.patch.parse() {
        Edit::Patch(patch)
    } else if let Some(messages) = line.set.get("messages").parse::<Vec<Json>>() {
        Edit::ReplaceAll(messages.iter().filter_map(|message| Some(message.raw()?.into())).collect())
    } else if line.set.exists() || line.session_id.exists() {
        Edit::Nothing
    } else if ["user", "gemini", "info", "error", "warning"].contains(&&*line.role.str()) {
        Edit::Put(Message::new(&line, place, cwd))
    } else {
        Edit::Unknown(line.role.str().into())
    })
}

#[derive(Default)]
struct List<'a> {
    cwd: Option<&'a str>,
    messages: Vec<Message>,
    by_id: HashMap<Key, usize>,
    /// The messages that stand in the file as no line of their own.
    rewritten: Vec<u8>,
    /// While a compaction writes its kept tail again: the originals' places, by their words.
    originals: Option<HashMap<Key, usize>>,
    /// How many requests the last compaction kept.
    kept_requests: usize,
}

impl List<'_> {
    fn put(&mut self, message: Message) {
        if let Some(at) =
            message.id.and_then(|id| self.by_id.get(&id)).filter(|at| self.messages[**at].id == message.id)
        {
            self.messages[*at] = message;
            return;
        }
        if message.is(Voice::Summary) {
            let originals = self.messages.iter().enumerate().filter(|(_, message)| !message.outlines.is_empty());
            (self.originals, self.kept_requests) =
                (Some(originals.map(|(at, message)| (message.words, at)).collect()), 0);
        } else if !message.outlines.is_empty() {
            match self.originals.as_ref().and_then(|originals| originals.get(&message.words)) {
                Some(original) => {
                    self.kept_requests += usize::from(message.is(Voice::Request));
                    return self.by_id.extend(message.id.map(|id| (id, *original)));
                }
                None => self.originals = None,
            }
        }
        self.by_id.extend(message.id.map(|id| (id, self.messages.len())));
        self.messages.push(message);
    }

    fn rewrite(&mut self, json: &str) -> Option<Message> {
        let place = Place { offset: self.rewritten.len() as u64, len: json.len() as u32, part: 0, file: REWRITTEN };
        self.rewritten.extend(json.as_bytes());
        Some(Message::new(&Line::parse(json).ok()?, place, self.cwd))
    }

    fn replace_all(&mut self, messages: &[String]) {
        let messages: Vec<Message> = messages.iter().filter_map(|json| self.rewrite(json)).collect();
        if !messages.iter().any(|message| message.is(Voice::Summary)) {
            self.truncate(0);
        }
        messages.into_iter().for_each(|message| self.put(message));
        self.originals = None;
    }

    fn truncate(&mut self, len: usize) {
        if self.messages.drain(len..).any(|message| message.is(Voice::Summary)) {
            self.kept_requests = 0;
        }
        self.by_id.retain(|_, at| *at < len);
        self.originals = None;
    }

    fn position(&self, id: &Value) -> Option<usize> {
        self.by_id.get(&Key::of(id.as_str()?)).copied()
    }

    fn patch(&mut self, patch: &Value, source: &Source) {
        self.originals = None;
        for update in std::iter::once(patch).chain(patch["updates"].as_array().into_iter().flatten()) {
            self.update(update, source);
        }
        let mut order: Vec<usize> =
            patch["orderIds"].as_array().into_iter().flatten().filter_map(|id| self.position(id)).collect();
        let mut seen = foldhash::HashSet::default();
        order.retain(|at| seen.insert(*at));
        if !order.is_sorted() {
            // The listed messages trade places, and the removed ones stay where they were.
            let mut listed = order.into_iter();
            let mut old: Vec<Option<Message>> = self.messages.drain(..).map(Some).collect();
            let from = |at| if seen.contains(&at) { listed.next() } else { Some(at) };
            self.messages = (0..old.len()).filter_map(from).filter_map(|at| old[at].take()).collect();
            self.by_id.extend(self.messages.iter().enumerate().filter_map(|(at, message)| Some((message.id?, at))));
        }
    }

    fn update(&mut self, update: &Value, source: &Source) -> Option<()> {
        let at = self.position(&update["id"])?;
        let Message { id, place, words, .. } = self.messages[at];
        // Most updates only restate the text, or mask an output to save the model's context.
        let results = update["toolCalls"].as_array().into_iter().flatten();
        let results: Vec<&Value> = results.filter(|call| !call.to_string().contains("<tool_output_masked")).collect();
        let has_new_text =
            update.get("content").is_some() && Key::of(&Line::parse(&update.to_string()).ok()?.text()) != words;
        if (!has_new_text && results.is_empty()) || id != update["id"].as_str().map(Key::of) {
            return None;
        }
        let mut message: serde_json::Map<String, Value> = match place.file {
            REWRITTEN => serde_json::from_slice(&self.rewritten[place.offset as usize..][..place.len as usize]).ok()?,
            _ => source.record(place, |json| serde_json::from_str(json)).ok()?,
        };
        message.extend(has_new_text.then(|| ("content".into(), update["content"].clone())));
        for call in message
            .get_mut("toolCalls")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
            .filter(|call| call.is_object())
        {
            if let Some(new) = results.iter().find(|new| new["id"] == call["id"]).and_then(|new| new.get("result")) {
                call["result"] = new.clone();
            }
        }
        self.messages[at] = self.rewrite(&Value::Object(message).to_string())?;
        Some(())
    }
}

struct Messages([Records; 2]);

impl Store for Messages {
    fn load(&self, place: Place) -> Result<Turn> {
        self.0[usize::from(place.file)].load(place)
    }
}

pub fn history(source: Source, cwd: Option<&str>, warnings: &mut Warnings) -> Result<History> {
    let (mut list, mut unknown) = (List { cwd, ..List::default() }, BTreeMap::new());
    let apply = |edit| match edit {
        Edit::Put(message) => list.put(message),
        Edit::ReplaceAll(messages) => list.replace_all(&messages),
        Edit::Rewind(id) => match id.and_then(|id| list.by_id.get(&id)) {
            Some(at) => list.truncate(*at),
            None => list.truncate(0),
        },
        Edit::Patch(patch) => list.patch(&patch, &source),
        Edit::Unknown(kind) => *unknown.entry(kind).or_insert(0) += 1,
        Edit::Nothing => {}
    };
    FORMAT.scan(&source, |json, place| edit(json, place, cwd), apply)?.report(warnings);
    warnings.unknown_records(&unknown);

    let summary = list.messages.iter().rposition(|message| message.is(Voice::Summary)).unwrap_or(0);
    let requests = (0..summary).rev().filter(|at| list.messages[*at].is(Voice::Request));
    let first_kept = requests.take(list.kept_requests).last().unwrap_or(summary);
    let rewritten = Source::from_bytes(source.path(), list.rewritten);
    let turns_of = |json: &str, cwd: Option<&str>| Ok(Line::parse(json)?.turns(cwd));
    let mut history = History::new(Messages([source, rewritten].map(|source| Records {
        source,
        cwd: cwd.map(Into::into),
        turns_of,
    })));
    for (at, message) in list.messages.into_iter().enumerate() {
        for outline in message.outlines {
            history.push(Outline { compacted: at < first_kept, ..outline });
        }
        history.ending = message.ending.map(|ending| *ending).or(history.ending);
    }
    Ok(history)
}
