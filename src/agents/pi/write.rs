//! Writing a Pi session.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::entry::{Entry, LINES};
use super::format::{self, NEWEST_VERSION};
use super::{ROOT, store};
use crate::agents::writer::write_line;
use crate::agents::{Body, Message, NewCall, NewSession, Writer, annotation};
use crate::base::digest;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::time::Time;
use crate::io::atomic;
use crate::io::source::Source;
use crate::model::Header;
use crate::safety::Inert;

pub struct PiWriter;

impl Writer for PiWriter {
    fn path(&self, env: &Env, new: &NewSession) -> PathBuf {
        let project = Project::new(new.cwd.as_ref(), env);
        let folder = store::chosen_folder(env, Some(&project)).unwrap_or_else(|| {
            ROOT.locate(env)
                .join("sessions")
                .join(store::folder_name(new.cwd))
        });
        let time = new.created_at.as_str().replace([':', '.'], "-");
        folder.join(format!("{time}_{}.jsonl", new.id))
    }

    fn write(&self, _: &Env, new: &NewSession, path: &Path, out: &mut dyn Write) -> Result<()> {
        let mut header = json!({
            "type": "session",
            "version": NEWEST_VERSION,
            "id": new.id,
            "timestamp": new.created_at,
            "cwd": new.cwd,
        });
        annotation::add_to_header(&mut header, new);
        write_line(out, path, &header)?;

        let mut chain = Chain {
            count: 0,
            at: new.created_at.clone(),
        };
        new.each_message(|message| {
            chain.at = message.at.clone();
            for entry in entries(&message, &chain.next_id()) {
                write_line(out, path, &chain.link(entry))?;
            }
            Ok(())
        })?;
        write_line(
            out,
            path,
            &chain.link(json!({"type": "session_info", "name": new.title})),
        )
    }

    fn recorded_title(&self, header: &Header) -> Result<Option<String>> {
        format::given_name(&Source::open(&header.path)?)
    }

    fn append_title(&self, header: &Header, title: &Inert, now: &Time) -> Result<()> {
        let source = Source::open(&header.path)?;
        let parent = LINES.last(&source, |json| Ok(Entry::parse(json)?.id.id()))?;
        let parent = parent.unwrap_or_default();
        let rename = json!({
            "type": "session_info",
            "id": digest::uuid(&[&parent, title])[..8],
            "parentId": parent,
            "timestamp": now,
            "name": title,
        });
        atomic::append_line(&header.path, &rename.to_string())
    }
}

/// Numbers the entries, and makes each the child of the one before it.
struct Chain {
    count: usize,
    at: Time,
}

impl Chain {
    fn next_id(&self) -> String {
        format!("{:08x}", self.count + 1)
    }

    fn link(&mut self, mut entry: Value) -> Value {
        entry["parentId"] = match self.count {
            0 => Value::Null,
            count => format!("{count:08x}").into(),
        };
        entry["id"] = self.next_id().into();
        entry["timestamp"] = self.at.as_str().into();
        self.count += 1;
        entry
    }
}

/// `first_id` is the id that the first of the entries will get.
fn entries(Message { at, body }: &Message, first_id: &str) -> Vec<Value> {
    match body {
        Body::Request(text) => {
            vec![message_entry(
                json!({"role": "user", "content": [text_block(text)]}),
                at,
            )]
        }
        Body::Note(text, retold) => {
            let mut note = json!({
                "type": "custom_message",
                "customType": "reader-import",
                "content": text,
                "display": true,
            });
            annotation::add_to_note(&mut note, retold);
            vec![note]
        }
        // By naming itself as the first kept entry, it keeps nothing from before itself.
        Body::Compaction(summary) => vec![json!({
            "type": "compaction",
            "summary": summary,
            "firstKeptEntryId": first_id,
            "tokensBefore": 0,
        })],
        Body::Reply { text, calls, .. } => {
            let mut entries = vec![message_entry(reply(text, calls), at)];
            entries.extend(calls.iter().map(|call| result_entry(call, at)));
            entries
        }
    }
}

fn reply(text: &str, calls: &[NewCall]) -> Value {
    let mut content = Vec::new();
    if !text.is_empty() {
        content.push(text_block(text));
    }
    for NewCall {
        id, name, input, ..
    } in calls
    {
        content.push(json!({"type": "toolCall", "id": id, "name": name, "arguments": input}));
    }
    json!({
        "role": "assistant",
        "content": content,
        // Pi resumes with the model of the last reply, and warns if it has no such model. It passes
        // over the replies of this API.
        "api": "pi-virtual",
        "provider": "imported",
        "model": "imported",
        // Without this, the terminal client crashes.
        "usage": {
            "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0,
            "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0},
        },
        "stopReason": if calls.is_empty() { "stop" } else { "toolUse" },
    })
}

fn result_entry(call: &NewCall, at: &Time) -> Value {
    let result = json!({
        "role": "toolResult",
        "toolCallId": call.id,
        "toolName": call.name,
        "content": [text_block(call.result_text())],
        "isError": call.is_error(),
    });
    let mut entry = message_entry(result, at);
    annotation::add_to_result(&mut entry, call);
    entry
}

fn message_entry(mut message: Value, at: &Time) -> Value {
    message["timestamp"] = at.millis().into();
    json!({"type": "message", "message": message})
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}
