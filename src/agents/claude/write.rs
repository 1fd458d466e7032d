//! Writing Claude Code's records, for its store and for bundles.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::{ROOT, folders, titles, words};
use crate::agents::writer::write_line;
use crate::agents::{Body, Message, NewCall, NewSession, Retold, Writer, annotation};
use crate::base::digest;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::time::Time;
use crate::io::atomic;
use crate::io::source::Source;
use crate::model::{Header, Outcome, envelope};
use crate::safety::Inert;

pub struct ClaudeWriter;

impl Writer for ClaudeWriter {
    fn path(&self, env: &Env, new: &NewSession) -> PathBuf {
        let folder = ROOT
            .locate(env)
            .join("projects")
            .join(folders::name_for(new.cwd));
        folder.join(format!("{}.jsonl", new.id))
    }

    fn write(&self, _: &Env, new: &NewSession, path: &Path, out: &mut dyn Write) -> Result<()> {
        let mut chain =
            RecordChain::new(new.id, new.cwd, new.branch.as_deref(), Destination::Store);
        new.each_message(|message| {
            for record in chain.records_of(&message) {
                write_line(out, path, &record)?;
            }
            Ok(())
        })?;
        write_line(out, path, &title_record(new.id, new.title))
    }

    fn recorded_title(&self, header: &Header) -> Result<Option<String>> {
        titles::given_title(&Source::open(&header.path)?)
    }

    fn append_title(&self, header: &Header, title: &Inert, _: &Time) -> Result<()> {
        atomic::append_line(&header.path, &title_record(&header.id, title).to_string())
    }
}

fn title_record(id: &str, title: &Inert) -> Value {
    json!({"type": "custom-title", "customTitle": title, "sessionId": id})
}

#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    /// A call with no result is given one, or the client would drop its whole record.
    Store,
    /// A call with no result stays as it is.
    Bundle,
}

/// Makes records with all that clients 1.0 to 2.1 need to resume them: real UUIDs, times, and an
/// id for each reply.
pub struct RecordChain {
    /// The members that every record has.
    shared: Map<String, Value>,
    /// All but the last eight digits of each record's UUID.
    uuid_start: String,
    count: usize,
    parent: Option<String>,
    destination: Destination,
}

impl RecordChain {
    pub fn new(id: &str, cwd: &str, branch: Option<&str>, destination: Destination) -> Self {
        let mut shared = Map::new();
        shared.insert("isSidechain".into(), false.into());
        shared.insert("userType".into(), "external".into());
        // Without this, the client's picker hides the session once it was resumed with `-p`.
        shared.insert("entrypoint".into(), "cli".into());
        shared.insert("cwd".into(), cwd.into());
        shared.insert("sessionId".into(), id.into());
        if let Some(branch) = branch {
            shared.insert("gitBranch".into(), branch.into());
        }
        let uuid_start = digest::uuid(&[id])[..28].to_owned();
        Self {
            shared,
            uuid_start,
            count: 0,
            parent: None,
            destination,
        }
    }

    pub fn records_of(&mut self, Message { at, body }: &Message) -> Vec<Value> {
        let records = match body {
            Body::Request(text) => {
                let mut request = user_record(json!(text));
                request["origin"] = json!({"kind": "human"});
                if !words::reads_back_unchanged(text) {
                    annotation::mark_as_typed(&mut request);
                }
                vec![request]
            }
            Body::Note(text, retold) => vec![note(text, retold)],
            Body::Compaction(summary) => self.compaction(summary),
            Body::Reply {
                thinking,
                text,
                calls,
            } => self.reply(thinking, text, calls),
        };
        records
            .into_iter()
            .map(|record| self.link(record, at))
            .collect()
    }

    fn compaction(&mut self, summary: &str) -> Vec<Value> {
        // A boundary has no parent. It names the record before it in a member of its own.
        let boundary = json!({
            "type": "system",
            "subtype": "compact_boundary",
            "content": "Conversation compacted",
            "level": "info",
            "logicalParentUuid": self.parent.take(),
            "compactMetadata": {"trigger": "manual", "preTokens": 0},
        });
        let opening = "This session is being continued from a previous conversation.";
        let mut summary = user_record(format!("{opening}\n\nSummary:\n{summary}").into());
        summary["isCompactSummary"] = true.into();
        summary["isVisibleInTranscriptOnly"] = true.into();
        vec![boundary, summary]
    }

    /// The client writes a record for each block of a reply, and then one for each result.
    fn reply(&self, thinking: &str, text: &str, calls: &[NewCall]) -> Vec<Value> {
        let mut blocks = Vec::new();
        if !thinking.is_empty() {
            blocks.push(json!({"type": "thinking", "thinking": thinking}));
        }
        if !text.trim().is_empty() {
            blocks.push(json!({"type": "text", "text": text}));
        }
        for NewCall {
            id, name, input, ..
        } in calls
        {
            blocks.push(json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        }
        let reply_id = format!("msg_imported_{}", self.count);
        let mut records: Vec<Value> = blocks
            .into_iter()
            .map(|block| assistant_record(&reply_id, block))
            .collect();
        for call in calls {
            if call.answer.is_some() || self.destination == Destination::Store {
                records.push(result(call));
            }
        }
        records
    }

    fn link(&mut self, mut record: Value, at: &Time) -> Value {
        self.count += 1;
        let uuid = format!("{}{:08x}", self.uuid_start, self.count);
        record["parentUuid"] = self.parent.replace(uuid.clone()).into();
        record["uuid"] = uuid.into();
        record["timestamp"] = at.as_str().into();
        for (name, value) in &self.shared {
            record[name] = value.clone();
        }
        record
    }
}

fn user_record(content: Value) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content}})
}

/// It names no model, because the client would try to resume with that one.
fn assistant_record(reply_id: &str, block: Value) -> Value {
    json!({
        "type": "assistant",
        "message": {
            "id": reply_id,
            "type": "message",
            "role": "assistant",
            "content": [block],
            "stop_reason": null,
            "stop_sequence": null,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        },
    })
}

fn note(text: &str, retold: &Option<Retold>) -> Value {
    let mut record = user_record(text.into());
    // The notice that ends an import is for the model, and not for the screen.
    record["isMeta"] = envelope::imported_from(text).is_some().into();
    record["origin"] = json!({"kind": "import"});
    annotation::add_to_note(&mut record, retold);
    record
}

fn result(call: &NewCall) -> Value {
    let mut record = user_record(json!([{
        "type": "tool_result",
        "tool_use_id": call.id,
        "content": call.result_text(),
        "is_error": call.is_error(),
    }]));
    match &call.answer {
        Some(answer) if answer.outcome == Outcome::Refused => {
            record["toolDenialKind"] = "user-rejected".into();
            record["userFeedback"] = json!(answer.user_said);
        }
        Some(answer) if answer.outcome == Outcome::Stopped => {
            record["toolCallEnded"] = "stopped_during_run".into();
        }
        _ => annotation::add_to_result(&mut record, call),
    }
    record
}
