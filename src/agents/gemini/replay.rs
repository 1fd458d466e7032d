//! Replaying a session's edits into its list of messages.
//!
//! `removeIds` is not obeyed. The client uses it for a compaction and for a cancelled turn, and the
//! work of both is still on disk. Nor is a `$set` that drops a cancelled turn.
//! Only `$rewindTo` abandons turns.

use foldhash::{HashMap, HashSet};
use serde_json::{Map, Value};

use super::line::{LINES, Line};
use crate::agents::records::{Parsed, RecordFile, RecordFiles};
use crate::base::error::Result;
use crate::base::key::Key;
use crate::io::json::Json;
use crate::io::source::Source;
use crate::model::{Ending, HistoryBuilder, Outline, Place, Voice};

/// The `file` of a place in [`MessageList::rewritten`]. The session's own file is 0.
const REWRITTEN: u16 = 1;

/// Adds the session's messages to `history`, and returns what loads their turns.
pub fn read(
    source: Source,
    cwd: Option<&str>,
    history: &mut HistoryBuilder,
) -> Result<RecordFiles> {
    let mut list = MessageList {
        cwd,
        ..MessageList::default()
    };
    let parse = |json: &str, span| Ok(Edit::of(&Line::parse(json)?, Place::from(span), cwd));
    let damage = LINES.scan(&source, parse, |edit| match edit {
        Edit::Put(message) => list.put(message),
        Edit::ReplaceAll(messages) => list.replace_all(&messages),
        Edit::Rewind(id) => list.rewind_to(id),
        Edit::Patch(patch) => list.patch(&patch, &source),
        Edit::Unknown(kind) => history.skip_unknown(kind),
        Edit::Nothing => {}
    })?;
    damage.report(&mut history.warnings);
    list.end_copying();

    for message in list.messages {
        for outline in message.outlines {
            history.push(outline);
        }
        if let Some(ending) = message.ending {
            history.end(*ending);
        }
    }
    let file = |source| RecordFile {
        source,
        folders: cwd.map(str::to_owned).into(),
        parse: |json, cwd| Ok(Parsed::turns(Line::parse(json)?.turns(cwd))),
    };
    let rewritten = Source::from_bytes(source.path(), list.rewritten);
    Ok(RecordFiles(vec![file(source), file(rewritten)]))
}

enum Edit {
    /// Adds a message, or replaces the one with its id.
    Put(Message),
    /// The messages, each as JSON.
    ReplaceAll(Vec<String>),
    Rewind(Option<Key>),
    Patch(Value),
    Unknown(String),
    Nothing,
}

impl Edit {
    fn of(line: &Line, place: Place, cwd: Option<&str>) -> Self {
        if line.rewind_to.exists() {
            Self::Rewind(line.rewind_to.key())
        } else if let Some(patch) = line.patch.parse() {
            Self::Patch(patch)
        } else if let Some(messages) = line.set.get("messages").parse::<Vec<Json>>() {
            Self::ReplaceAll(
                messages
                    .into_iter()
                    .filter_map(Json::raw)
                    .map(str::to_owned)
                    .collect(),
            )
        } else if line.set.exists() || line.session_id.exists() {
            Self::Nothing
        } else if line.is_message() {
            Self::Put(Message::of(line, place, cwd))
        } else {
            Self::Unknown(line.role.str().into())
        }
    }
}

struct Message {
    id: Option<Key>,
    place: Place,
    /// The key of its text, by which a copy of it is known.
    words: Key,
    outlines: Vec<Outline>,
    ending: Option<Box<Ending>>,
}

impl Message {
    fn of(line: &Line, place: Place, cwd: Option<&str>) -> Self {
        let turns = line.turns(cwd);
        Self {
            id: line.id.key(),
            place,
            words: Key::of(turns.first().map_or("", |turn| &turn.text)),
            outlines: Outline::of_each(&turns, place),
            ending: line.ending().map(Box::new),
        }
    }

    fn is_in(&self, voice: Voice) -> bool {
        self.outlines
            .first()
            .is_some_and(|outline| outline.voice == voice)
    }
}

#[derive(Default)]
struct MessageList<'a> {
    cwd: Option<&'a str>,
    messages: Vec<Message>,
    positions: HashMap<Key, usize>,
    /// The JSON of the messages that have no line of their own in the file.
    rewritten: Vec<u8>,
    copying: Option<Copying>,
    /// For the id of each copy, the id of its original, where that is known.
    originals: HashMap<Key, Option<Key>>,
}

/// After its summary, a compaction writes the messages that it keeps once more, with new ids.
struct Copying {
    summary_position: usize,
    earlier_words: HashSet<Key>,
    /// The ids of the copies that are requests.
    requests: Vec<Option<Key>>,
}

impl MessageList<'_> {
    fn put(&mut self, message: Message) {
        if let Some(id) = message.id {
            if self.originals.contains_key(&id) {
                return;
            }
            if let Some(at) = self.positions.get(&id) {
                self.messages[*at] = message;
                return;
            }
        }
        if self.take_as_copy(&message) {
            return;
        }
        if !message.outlines.is_empty() {
            self.end_copying();
        }
        if message.is_in(Voice::Summary) {
            self.copying = Some(Copying {
                summary_position: self.messages.len(),
                earlier_words: self.messages.iter().map(|earlier| earlier.words).collect(),
                requests: Vec::new(),
            });
        }
        self.messages.push(message);
        self.renumber_from(self.messages.len() - 1);
    }

    /// Returns whether `message` is one of a compaction's copies.
    fn take_as_copy(&mut self, message: &Message) -> bool {
        let Some(copying) = &mut self.copying else {
            return false;
        };
        let is_spoken = !message.outlines.is_empty() && !message.is_in(Voice::Summary);
        if !is_spoken || !copying.earlier_words.contains(&message.words) {
            return false;
        }
        if message.is_in(Voice::Request) {
            copying.requests.push(message.id);
        }
        if let Some(id) = message.id {
            self.originals.insert(id, None);
        }
        true
    }

    /// The copied requests were the last ones. The summary moves before their originals, which is
    /// where the client has it.
    fn end_copying(&mut self) {
        let Some(Copying {
            summary_position,
            requests: copies,
            ..
        }) = self.copying.take()
        else {
            return;
        };
        let is_request = |at: &usize| self.messages[*at].is_in(Voice::Request);
        let originals = (0..summary_position).rev().filter(is_request);
        let mut first_kept = summary_position;
        // The last copy is of the last request, and so on backward.
        for (copy, original) in copies.into_iter().rev().zip(originals) {
            if let Some(copy) = copy {
                self.originals.insert(copy, self.messages[original].id);
            }
            first_kept = original;
        }
        self.messages[first_kept..=summary_position].rotate_right(1);
        self.renumber_from(first_kept);
    }

    fn renumber_from(&mut self, first: usize) {
        for (at, message) in (first..).zip(&self.messages[first..]) {
            if let Some(id) = message.id {
                self.positions.insert(id, at);
            }
        }
    }

    /// Keeps the JSON of a message that has no line of its own.
    fn rewrite(&mut self, json: &str) -> Option<Message> {
        let offset = self.rewritten.len() as u64;
        let place = Place {
            offset,
            len: json.len() as u32,
            part: 0,
            file: REWRITTEN,
        };
        self.rewritten.extend(json.as_bytes());
        Some(Message::of(&Line::parse(json).ok()?, place, self.cwd))
    }

    fn replace_all(&mut self, messages: &[String]) {
        let messages: Vec<Message> = messages
            .iter()
            .filter_map(|json| self.rewrite(json))
            .collect();
        // With a summary among them it is a compaction, and the earlier messages stay as history.
        let is_compaction = messages.iter().any(|message| message.is_in(Voice::Summary));
        if !is_compaction && !self.is_rolled_back_by(&messages) {
            self.rewind_to(None);
        }
        for message in messages {
            self.put(message);
        }
        self.end_copying();
    }

    /// Whether `kept` is this list without a turn that was cancelled or that failed.
    fn is_rolled_back_by(&self, kept: &[Message]) -> bool {
        let mut kept_positions = HashSet::default();
        for message in kept {
            match message.id.and_then(|id| self.positions.get(&id)) {
                Some(at) => {
                    kept_positions.insert(*at);
                }
                None if message.outlines.is_empty() => {}
                None => return false,
            }
        }
        let mut all = self.messages.iter().enumerate();
        all.any(|(at, message)| message.ending.is_some() && !kept_positions.contains(&at))
    }

    /// Drops the message with this id and all after it. An unknown id drops everything, as it does
    /// in the client.
    fn rewind_to(&mut self, id: Option<Key>) {
        self.end_copying();
        let original = match id.and_then(|id| self.originals.get(&id)) {
            Some(original) => *original,
            None => id,
        };
        let len = original
            .and_then(|id| self.positions.get(&id))
            .copied()
            .unwrap_or(0);
        for dropped in self.messages.drain(len..).filter_map(|message| message.id) {
            self.positions.remove(&dropped);
        }
        if len == 0 {
            self.originals.clear();
        }
    }

    fn position(&self, id: &Value) -> Option<usize> {
        self.positions.get(&Key::of(id.as_str()?)).copied()
    }

    fn patch(&mut self, patch: &Value, source: &Source) {
        self.end_copying();
        // A patch can be a single update itself.
        for update in [patch].into_iter().chain(items(&patch["updates"])) {
            if let Some(at) = self.position(&update["id"])
                && let Some(updated) = self.updated(at, update, source)
            {
                self.messages[at] = updated;
            }
        }
        self.reorder(items(&patch["orderIds"]));
    }

    /// The message at `at` with `update` applied. Nothing if that changes nothing that matters.
    fn updated(&mut self, at: usize, update: &Value, source: &Source) -> Option<Message> {
        let Message { place, words, .. } = self.messages[at];
        // Most updates only restate the text, or mask an output to save the model's context.
        let is_masked = |call: &&Value| call.to_string().contains("<tool_output_masked");
        let new_calls: Vec<&Value> = items(&update["toolCalls"])
            .iter()
            .filter(|call| !is_masked(call))
            .collect();
        let has_new_text = update.get("content").is_some()
            && Key::of(&Line::parse(&update.to_string()).ok()?.text()) != words;
        if !has_new_text && new_calls.is_empty() {
            return None;
        }

        let mut message = self.json_at(place, source)?;
        if has_new_text {
            message.insert("content".into(), update["content"].clone());
        }
        if let Some(Value::Array(calls)) = message.get_mut("toolCalls") {
            for call in calls.iter_mut().filter(|call| call.is_object()) {
                let new_call = new_calls.iter().find(|new| new["id"] == call["id"]);
                if let Some(result) = new_call.and_then(|new| new.get("result")) {
                    call["result"] = result.clone();
                }
            }
        }
        self.rewrite(&Value::Object(message).to_string())
    }

    fn json_at(&self, place: Place, source: &Source) -> Option<Map<String, Value>> {
        if place.file == REWRITTEN {
            let json = &self.rewritten[place.offset as usize..][..place.len as usize];
            serde_json::from_slice(json).ok()
        } else {
            source
                .record(place.span(), |json| serde_json::from_str(json))
                .ok()
        }
    }

    /// The listed messages trade places to get this order. The others stay where they are.
    fn reorder(&mut self, ids: &[Value]) {
        let mut listed = HashSet::default();
        let mut order: Vec<usize> = ids.iter().filter_map(|id| self.position(id)).collect();
        order.retain(|at| listed.insert(*at));
        if order.is_sorted() {
            return;
        }
        let mut old: Vec<Option<Message>> = self.messages.drain(..).map(Some).collect();
        let mut order = order.into_iter();
        for at in 0..old.len() {
            let from = if listed.contains(&at) {
                order.next().unwrap_or(at)
            } else {
                at
            };
            self.messages.extend(old[from].take());
        }
        self.renumber_from(0);
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}
