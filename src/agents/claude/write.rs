//! Writing Claude Code's records, for its store and for bundles.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Claude, row, store};
use crate::agents::writer::{Writer, append_line, write_line};
use crate::digest;
use crate::env::Env;
use crate::error::Result;
use crate::inert::Inert;
use crate::jsonl::Source;
use crate::session::{Header, Outcome, relay};
use crate::share::import::{Each, NewSession};
use crate::share::message::{Body, Call, Message};

/// Chains records with all that clients 1.0 to 2.1 need to resume: real UUIDs, times, and an id for each reply.
pub struct Records {
    shared: Value,
    /// All but the end of each record's UUID.
    stem: String,
    count: usize,
    parent: Option<String>,
    /// A bundle keeps a call that has no result as it is. A client would drop its whole record.
    is_bundle: bool,
}

impl Records {
    pub fn new(id: &str, cwd: &str, branch: Option<&str>, is_bundle: bool) -> Self {
        let mut shared =
            json!({"isSidechain": false, "userType": "external", "entrypoint": "cli", "cwd": cwd, "sessionId": id});
        branch.into_iter().for_each(|branch| shared["gitBranch"] = branch.into());
        Self { shared, stem: digest::uuid(&[id])[..28].to_owned(), count: 0, parent: None, is_bundle }
    }

    pub fn of(&mut self, Message { at, body }: &Message) -> Vec<Value> {
        let user = |content: Value| json!({"role": "user", "content": content});
        let records = match body {
            Body::Request(text) => {
                vec![json!({"type": "user", "message": user(json!(text)), "origin": {"kind": "human"}})]
            }
            Body::Note(text) => {
                vec![
                    json!({"type": "user", "message": user(json!(text)), "isMeta": relay::imported_from(text).is_some(), "origin": {"kind": "import"}}),
                ]
            }
            Body::Compaction(summary) => {
                let text =
                    format!("This session is being continued from a previous conversation.\n\nSummary:\n{summary}");
                let metadata = json!({"trigger": "manual", "preTokens": 0});
                vec![
                    json!({"type": "system", "subtype": "compact_boundary", "content": "Conversation compacted", "level": "info",
                        "logicalParentUuid": self.parent.take(), "compactMetadata": metadata}),
                    json!({"type": "user", "message": user(text.into()), "isCompactSummary": true, "isVisibleInTranscriptOnly": true}),
                ]
            }
            Body::Reply { thinking, text, calls } => {
                let id = format!("msg_imported_{}", self.count);
                let reply = |block| {
                    let usage = json!({"input_tokens": 0, "output_tokens": 0});
                    let message = json!({"id": id, "type": "message", "role": "assistant", "model": "imported", "content": [block],
                        "stop_reason": null, "stop_sequence": null, "usage": usage});
                    json!({"type": "assistant", "message": message})
                };
                let thinking = (!thinking.is_empty()).then(|| json!({"type": "thinking", "thinking": thinking}));
                let text = (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}));
                let uses = calls
                    .iter()
                    .map(|call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.input}));
                let results = calls.iter().filter(|call| call.answer.is_some() || !self.is_bundle).map(result);
                thinking.into_iter().chain(text).chain(uses).map(reply).chain(results).collect()
            }
        };
        records.into_iter().map(|record| self.chained(record, at.as_str())).collect()
    }

    fn chained(&mut self, mut record: Value, at: &str) -> Value {
        self.count += 1;
        let uuid = format!("{}{:08x}", self.stem, self.count);
        (record["parentUuid"], record["uuid"], record["timestamp"]) =
            (self.parent.replace(uuid.clone()).into(), uuid.into(), at.into());
        self.shared.as_object().into_iter().flatten().for_each(|(name, value)| record[name] = value.clone());
        record
    }
}

fn result(call: &Call) -> Value {
    let (content, is_error) = call.result();
    let block = json!({"type": "tool_result", "tool_use_id": call.id, "content": content, "is_error": is_error});
    let mut record = json!({"type": "user", "message": {"role": "user", "content": [block]}});
    match &call.answer {
        Some(answer) if answer.outcome == Outcome::Refused => {
            (record["toolDenialKind"], record["userFeedback"]) = ("user-rejected".into(), json!(answer.reason))
        }
        Some(answer) if answer.outcome == Outcome::Stopped => record["toolCallEnded"] = "stopped_during_run".into(),
        _ => {}
    }
    record
}

fn title_record(id: &str, title: &Inert) -> Value {
    json!({"type": "custom-title", "customTitle": title, "sessionId": id})
}

impl Writer for Claude {
    fn path(&self, env: &Env, new: &NewSession) -> PathBuf {
        store::root(env).join("projects").join(store::folder_name(new.cwd)).join(format!("{}.jsonl", new.id))
    }

    fn write(&self, _: &Env, new: &NewSession, path: &Path, each: Each, out: &mut dyn Write) -> Result<()> {
        let mut records = Records::new(new.id, new.cwd, None, false);
        each(&mut |message| records.of(&message).iter().try_for_each(|record| write_line(out, path, record)))?;
        write_line(out, path, &title_record(new.id, new.title))
    }

    fn recorded_title(&self, _: &Env, header: &Header) -> Result<Option<String>> {
        row::given_title(&Source::open(&header.path)?)
    }

    fn append_title(&self, header: &Header, title: &Inert) -> Result<()> {
        append_line(&header.path, &title_record(&header.id, title))
    }
}
