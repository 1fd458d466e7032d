//! Replaying a session's edits into its list of messages.
//!
//! `removeIds` is not obeyed. The client uses it for a compaction and for a cancelled turn, and the
//! work of both is still on disk. Only `$rewindTo` abandons turns.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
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
    /// While a compaction writes its kept tail again.
    copying: Option<Copying>,
    /// The id of each copy's original.
    originals: HashMap<Key, Option<Key>>,
}

struct Copying {
    summary: usize,
    earlier_words: HashSet<Key>,
    requests: Vec<Option<Key>>,
}

impl List<'_> {
    fn put(&mut self, message: Message) {
        if message.id.is_some_and(|id| self.originals.contains_key(&id)) {
            return;
        }
        if let Some(at) = message.id.and_then(|id| self.by_id.get(&id)) {
            self.messages[*at] = message;
            return;
        }
        match &mut self.copying {
            _ if message.outlines.is_empty() => {}
            Some(copying) if !message.is(Voice::Summary) && copying.earlier_words.contains(&message.words) => {
                copying.requests.extend(message.is(Voice::Request).then_some(message.id));
                return self.originals.extend(message.id.map(|id| (id, None)));
            }
            _ => self.end_copying(),
        }
        if message.is(Voice::Summary) {
            let earlier_words = self.messages.iter().map(|message| message.words).collect();
            self.copying = Some(Copying { summary: self.messages.len(), earlier_words, requests: Vec::new() });
        }
        self.by_id.extend(message.id.map(|id| (id, self.messages.len())));
        self.messages.push(message);
    }

    /// The copied requests were the last ones. The summary goes before them, as it does for the client.
    fn end_copying(&mut self) {
        let Some(Copying { summary, requests: copies, .. }) = self.copying.take() else { return };
        let requests = (0..summary).rev().filter(|at| self.messages[*at].is(Voice::Request));
        let mut first_kept = summary;
        for (copy, at) in copies.into_iter().rev().zip(requests) {
            self.originals.extend(copy.map(|copy| (copy, self.messages[at].id)));
            first_kept = at;
        }
        self.messages[first_kept..=summary].rotate_right(1);
        self.renumber(first_kept);
    }

    fn renumber(&mut self, from: usize) {
        self.by_id
            .extend(self.messages.iter().enumerate().skip(from).filter_map(|(at, message)| Some((message.id?, at))));
    }

    fn rewrite(&mut self, json: &str) -> Option<Message> {
        let place = Place { offset: self.rewritten.len() as u64, len: json.len() as u32, part: 0, file: REWRITTEN };
        self.rewritten.extend(json.as_bytes());
        Some(Message::new(&Line::parse(json).ok()?, place, self.cwd))
    }

    fn replace_all(&mut self, messages: &[String]) {
        let messages: Vec<Message> = messages.iter().filter_map(|json| self.rewrite(json)).collect();
        if !messages.iter().any(|message| message.is(Voice::Summary)) {
            self.rewind(None);
        }
        messages.into_iter().for_each(|message| self.put(message));
        self.end_copying();
    }

    /// An unknown id drops everything, as it does for the client.
    fn rewind(&mut self, id: Option<Key>) {
        self.end_copying();
        let original = id.and_then(|id| self.originals.get(&id).copied().unwrap_or(Some(id)));
        let len = original.and_then(|id| self.by_id.get(&id)).copied().unwrap_or(0);
        for dropped in self.messages.drain(len..).filter_map(|message| message.id) {
            self.by_id.remove(&dropped);
        }
        if len == 0 {
            self.originals.clear();
        }
    }

    fn position(&self, id: &Value) -> Option<usize> {
        self.by_id.get(&Key::of(id.as_str()?)).copied()
    }

    fn patch(&mut self, patch: &Value, source: &Source) {
        self.end_copying();
        for update in std::iter::once(patch).chain(patch["updates"].as_array().into_iter().flatten()) {
            self.update(update, source);
        }
        let mut order: Vec<usize> =
            patch["orderIds"].as_array().into_iter().flatten().filter_map(|id| self.position(id)).collect();
        let mut seen = HashSet::default();
        order.retain(|at| seen.insert(*at));
        if !order.is_sorted() {
            // The listed messages trade places, and the removed ones stay where they were.
            let mut listed = order.into_iter();
            let mut old: Vec<Option<Message>> = self.messages.drain(..).map(Some).collect();
            let from = |at| if seen.contains(&at) { listed.next() } else { Some(at) };
            self.messages = (0..old.len()).filter_map(from).filter_map(|at| old[at].take()).collect();
            self.renumber(0);
        }
    }

    fn update(&mut self, update: &Value, source: &Source) -> Option<()> {
        let at = self.position(&update["id"])?;
        let Message { place, words, .. } = self.messages[at];
        // Most updates only restate the text, or mask an output to save the model's context.
        let results = update["toolCalls"].as_array().into_iter().flatten();
        let results: Vec<&Value> = results.filter(|call| !call.to_string().contains("<tool_output_masked")).collect();
        let has_new_text =
            update.get("content").is_some() && Key::of(&Line::parse(&update.to_string()).ok()?.text()) != words;
        if !has_new_text && results.is_empty() {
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
        Edit::Rewind(id) => list.rewind(id),
        Edit::Patch(patch) => list.patch(&patch, &source),
        Edit::Unknown(kind) => *unknown.entry(kind).or_insert(0) += 1,
        Edit::Nothing => {}
    };
    FORMAT.scan(&source, |json, place| edit(json, place, cwd), apply)?.report(warnings);
    warnings.unknown_records(&unknown);

    list.end_copying();
    let first_kept = list.messages.iter().rposition(|message| message.is(Voice::Summary)).unwrap_or(0);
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
