//! A session's entries as they stand now: those of its snapshot, with the journal played on them.

use serde::Deserialize;

use super::folder::{Folder, Generation};
use crate::base::error::Result;
use crate::base::parallel;
use crate::base::time::Time;
use crate::io::json::{Json, Object};
use crate::io::jsonl::{Damage, JsonLines};

const JOURNAL: JsonLines = JsonLines {
    record_keys: &["recovery_journal_record_version"],
};

/// The types of journal records that change nothing that is read here.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "action_intent", "action_result", "callback_registered", "callback_resolved",
    "command_reserved", "core_input", "process_notification_submitted",
    "process_operation_dispatched", "receipt_failed", "receipt_succeeded",
];

/// Which of the snapshot's chunks are read.
#[derive(Clone, Copy)]
pub enum Reach {
    Whole,
    Start,
    End,
}

/// All of this is JSON. It is held in memory, as a running client deletes the files of old
/// snapshots.
#[derive(Default)]
pub struct Replay {
    pub generation: Option<Generation>,
    pub entries: Vec<String>,
    /// How many of the entries the snapshot had.
    pub in_snapshot: usize,
    /// The rest of the session's state, such as how its last turn ended.
    pub state: String,
    /// What the journal says of processes in the background, oldest first.
    pub processes: Vec<String>,
    pub unknown: Vec<String>,
    /// How many files are missing or torn.
    pub lost_files: usize,
    pub damage: Damage,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Record<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    payload: Object<Payload<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Payload<'a> {
    delta: Json<'a>,
    snapshot: Json<'a>,
    process: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Operation<'a> {
    op: Json<'a>,
    id: Json<'a>,
    entry: Json<'a>,
    entries: Json<'a>,
    state: Json<'a>,
}

/// What the journal does to the session.
enum Step {
    Append(String),
    Replace { id: String, entry: String },
    Remove { id: String },
    SetEntries(Vec<String>),
    SetState(String),
    Process(String),
    Unknown(String),
}

impl Replay {
    pub fn of(folder: &Folder, reach: Reach) -> Result<Self> {
        let replay = Self::read(folder, reach)?;
        // The client may have put a new snapshot in this one's place while it was being read.
        if replay.lost_files > 0 {
            return Self::read(folder, reach);
        }
        Ok(replay)
    }

    fn read(folder: &Folder, reach: Reach) -> Result<Self> {
        let mut replay = Self::default();
        let journal = match folder.generation() {
            Some(generation) => {
                replay.read_snapshot(folder, &generation, reach);
                let name = &generation.manifest["recovery_journal_segment"]["path"];
                let name = name.as_str().map(str::to_owned);
                replay.generation = Some(generation);
                name
            }
            None => {
                replay.lost_files += 1;
                folder.newest_journal()
            }
        };
        if let Some(journal) = journal.and_then(|name| folder.open(&name)) {
            let play = |steps: Vec<Step>| steps.into_iter().for_each(|step| replay.play(step));
            replay.damage = JOURNAL.scan(&journal, |json, _| steps_in(json), play)?;
        }
        Ok(replay)
    }

    fn read_snapshot(&mut self, folder: &Folder, generation: &Generation, reach: Reach) {
        let document = folder.text(&generation.file("projection-state.json"));
        let snapshot = Json::of(document.as_deref().unwrap_or_default()).get("snapshot");
        self.lost_files += usize::from(!snapshot.exists());
        self.state = owned(snapshot);
        // A snapshot that is not split into chunks has its entries in itself.
        self.entries = each_owned(snapshot.get("history").get("entries"));

        let mut chunks = generation.chunks("projection_state");
        match reach {
            Reach::Whole => {}
            Reach::Start => chunks.truncate(1),
            Reach::End => chunks = Vec::from_iter(chunks.pop()),
        }
        let read = |name: String| items_of(&folder.text(&name).unwrap_or_default());
        for (entries, is_whole) in parallel::map(chunks, 8, read) {
            self.entries.extend(entries);
            self.lost_files += usize::from(!is_whole);
        }
        self.in_snapshot = self.entries.len();
    }

    fn play(&mut self, step: Step) {
        match step {
            Step::Append(entry) => self.entries.push(entry),
            Step::Replace { id, entry } => match self.position_of(&id) {
                Some(at) => self.entries[at] = entry,
                // The line that added it was damaged.
                None => self.entries.push(entry),
            },
            Step::Remove { id } => {
                if let Some(at) = self.position_of(&id) {
                    self.entries.remove(at);
                    self.in_snapshot -= usize::from(at < self.in_snapshot);
                }
            }
            Step::SetEntries(entries) => self.entries = entries,
            Step::SetState(state) => self.state = state,
            Step::Process(process) => self.processes.push(process),
            Step::Unknown(kind) => self.unknown.push(kind),
        }
    }

    /// The entry that changes is nearly always one of the last.
    fn position_of(&self, id: &str) -> Option<usize> {
        let has_id = |entry: &String| entry.contains(id) && Json::of(entry).get("id").is(id);
        self.entries.iter().rposition(has_id)
    }

    pub fn last_turn(&self) -> Json<'_> {
        Json::of(&self.state).get("latestTurn")
    }
}

/// When a turn that is in no snapshot yet last did something.
pub fn last_activity(folder: &Folder) -> Option<Time> {
    let journal = folder.open(&folder.newest_journal()?)?;
    let time_in = |json: &str| {
        let record: Record = serde_json::from_str(json)?;
        let operations = record.payload.delta.items().into_iter();
        let times = operations.filter_map(|it| it.get("entry").get("updatedAt").time());
        Ok(times.max())
    };
    JOURNAL.last(&journal, time_in).ok()?
}

fn steps_in(json: &str) -> serde_json::Result<Vec<Step>> {
    let Record { kind, payload } = serde_json::from_str(json)?;
    Ok(match &*kind.str() {
        "projection_delta" | "session_relocated" => {
            let operations: Vec<Object<Operation>> = payload.delta.parse().unwrap_or_default();
            operations.iter().map(|it| it.step()).collect()
        }
        "projection_advanced" => vec![
            Step::SetEntries(each_owned(payload.snapshot.get("history").get("entries"))),
            Step::SetState(owned(payload.snapshot)),
        ],
        "process_state_changed" => vec![Step::Process(owned(payload.process))],
        other if BOOKKEEPING.contains(&other) => Vec::new(),
        other => vec![Step::Unknown(other.into())],
    })
}

impl Operation<'_> {
    fn step(&self) -> Step {
        let id = self.id.str().into_owned();
        let entry = owned(self.entry);
        match &*self.op.str() {
            "append_entry" => Step::Append(entry),
            "replace_entry" => Step::Replace { id, entry },
            "remove_entry" => Step::Remove { id },
            "set_history_entries" => Step::SetEntries(each_owned(self.entries)),
            "set_envelope" => Step::SetState(owned(self.state)),
            other => Step::Unknown(other.into()),
        }
    }
}

fn owned(value: Json) -> String {
    value.raw().unwrap_or_default().to_owned()
}

fn each_owned(list: Json) -> Vec<String> {
    list.items().into_iter().map(owned).collect()
}

/// The items of a JSON list up to where it is torn, and whether those are all.
fn items_of(list: &str) -> (Vec<String>, bool) {
    let mut items = Vec::new();
    let mut rest = list.trim_start();
    while let Some(next) = rest.strip_prefix(['[', ',']) {
        let mut values = serde_json::Deserializer::from_str(next).into_iter::<Json>();
        let Some(Ok(item)) = values.next() else {
            return (items, next.trim() == "]");
        };
        items.push(owned(item));
        rest = next[values.byte_offset()..].trim_start();
    }
    (items, rest.trim_end() == "]")
}
