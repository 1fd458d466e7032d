//! Writing a rollout, in the legacy form that old and new clients both read.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::tools::SHELLS;
use super::{ROOT, names};
use crate::agents::writer::write_line;
use crate::agents::{Body, NewCall, NewSession, Writer, annotation};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::time::Time;
use crate::io::{atomic, files};
use crate::model::Header;
use crate::safety::Inert;

pub struct CodexWriter;

impl Writer for CodexWriter {
    fn path(&self, env: &Env, new: &NewSession) -> PathBuf {
        let (date, time) = new.created_at.as_str().split_once('T').unwrap_or_default();
        let mut folder = ROOT.locate(env).join("sessions");
        folder.extend(date.split('-'));
        let time = time[.."hh:mm:ss".len()].replace(':', "-");
        folder.join(format!("rollout-{date}T{time}-{}.jsonl", new.id))
    }

    /// A killed import's draft is removed by the next one, which may be for any other day.
    fn draft_folder(&self, env: &Env, _: &Path) -> PathBuf {
        ROOT.locate(env).join("sessions")
    }

    fn write(&self, env: &Env, new: &NewSession, path: &Path, out: &mut dyn Write) -> Result<()> {
        let mut write = |at: &Time, Record { kind, payload }| {
            write_line(
                out,
                path,
                &json!({"timestamp": at, "type": kind, "payload": payload}),
            )
        };
        let mut meta = json!({
            "id": new.id,
            "timestamp": new.created_at,
            "cwd": new.cwd,
            "originator": "reader",
            "cli_version": "0.0.0",
            "source": "cli",
            "model_provider": provider(env),
        });
        if let Some(branch) = &new.branch {
            meta["git"] = json!({"branch": branch});
        }
        write(
            &new.created_at,
            Record {
                kind: "session_meta",
                payload: meta,
            },
        )?;
        new.each_message(|message| {
            for record in records(&message.body) {
                write(&message.at, record)?;
            }
            Ok(())
        })
    }

    fn recorded_title(&self, header: &Header) -> Result<Option<String>> {
        Ok(header.title.clone())
    }

    fn list_title(&self, env: &Env, header: &Header, title: &Inert, now: &Time) -> Result<()> {
        let name = json!({"id": header.id, "thread_name": title, "updated_at": now});
        atomic::append_line(&ROOT.locate(env).join(names::INDEX_FILE), &name.to_string())
    }
}

/// Codex resumes a thread only with the provider that the thread names.
fn provider(env: &Env) -> String {
    let text = files::read_text(&ROOT.locate(env).join("config.toml")).unwrap_or_default();
    let config: Value = toml::from_str(&text).unwrap_or_default();
    let profile = &config["profiles"][config["profile"].as_str().unwrap_or_default()];
    let chosen = profile["model_provider"]
        .as_str()
        .or(config["model_provider"].as_str());
    chosen.unwrap_or("openai").to_owned()
}

struct Record {
    kind: &'static str,
    payload: Value,
}

/// What the screen shows.
fn event(kind: &str, text: &str) -> Record {
    Record {
        kind: "event_msg",
        payload: json!({"type": kind, "message": text}),
    }
}

/// What the model reads.
fn item(payload: Value) -> Record {
    Record {
        kind: "response_item",
        payload,
    }
}

fn records(body: &Body) -> Vec<Record> {
    match body {
        Body::Request(text) => vec![event("user_message", text), item(user_message(text))],
        Body::Note(text, retold) => {
            let mut note = user_message(text);
            annotation::add_to_note(&mut note, retold);
            vec![item(note)]
        }
        Body::Compaction(summary) => {
            let context =
                user_message(&format!("A summary of the conversation so far:\n{summary}"));
            let payload = json!({"message": summary, "replacement_history": [context]});
            vec![Record {
                kind: "compacted",
                payload,
            }]
        }
        Body::Reply { text, calls, .. } => {
            let mut records = Vec::new();
            if !text.is_empty() {
                records.push(event("agent_message", text));
                records.push(item(message("assistant", "output_text", text)));
            }
            records.extend(calls.iter().map(function_call));
            records.extend(calls.iter().map(function_call_output));
            records
        }
    }
}

fn user_message(text: &str) -> Value {
    message("user", "input_text", text)
}

fn message(role: &str, block_type: &str, text: &str) -> Value {
    json!({"type": "message", "role": role, "content": [{"type": block_type, "text": text}]})
}

fn function_call(call: &NewCall) -> Record {
    item(json!({
        "type": "function_call",
        "name": call.name,
        "arguments": call.input.to_string(),
        "call_id": call.id,
    }))
}

fn function_call_output(call: &NewCall) -> Record {
    // An output has no flag for an error, so one is told as the client tells a failed command.
    let head = if call.is_error() {
        "Exit code: 1\nWall time: unknown\nOutput:\n"
    } else if SHELLS.contains(&&*call.name) {
        "Exit code: 0\nWall time: unknown\nOutput:\n"
    } else {
        ""
    };
    let mut output = json!({
        "type": "function_call_output",
        "call_id": call.id,
        "output": format!("{head}{}", call.result_text()),
    });
    annotation::add_to_result(&mut output, call);
    item(output)
}
