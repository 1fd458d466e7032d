//! Writing a rollout, in the legacy form that old and new clients both read.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Codex, store};
use crate::agents::writer::{Writer, append_line, write_line};
use crate::env::Env;
use crate::error::Result;
use crate::inert::Inert;
use crate::jsonl::Source;
use crate::session::Header;
use crate::share::import::{Each, NewSession};
use crate::share::message::Body;

/// Each record's type and payload. The model reads the items, and the screen shows the events.
fn records(body: &Body) -> Vec<(&'static str, Value)> {
    let message =
        |role, kind, text: &str| json!({"type": "message", "role": role, "content": [{"type": kind, "text": text}]});
    match body {
        Body::Request(text) => vec![
            ("event_msg", json!({"type": "user_message", "message": text})),
            ("response_item", message("user", "input_text", text)),
        ],
        Body::Note(text) => vec![("response_item", message("user", "input_text", text))],
        Body::Compaction(summary) => {
            let replacement =
                message("user", "input_text", &format!("A summary of the conversation so far:\n{summary}"));
            vec![("compacted", json!({"message": summary, "replacement_history": [replacement]}))]
        }
        Body::Reply { text, calls, .. } => {
            let mut records = Vec::new();
            if !text.is_empty() {
                records.push(("event_msg", json!({"type": "agent_message", "message": text})));
                records.push(("response_item", message("assistant", "output_text", text)));
            }
            let uses = calls.iter().map(|call| json!({"type": "function_call", "name": call.name, "arguments": call.input.to_string(), "call_id": call.id}));
            let results = calls.iter().map(|call| {
                // An output has no flag for an error, so it is told in the client's own form.
                let (content, is_error) = call.result();
                let head = if is_error { "Exit code: 1\nWall time: unknown\nOutput:\n" } else { "" };
                json!({"type": "function_call_output", "call_id": call.id, "output": format!("{head}{content}")})
            });
            records.extend(uses.chain(results).map(|item| ("response_item", item)));
            records
        }
    }
}

/// Codex resumes a thread only with the provider that it names.
fn provider(env: &Env) -> String {
    let text = Source::open(&store::root(env).join("config.toml")).and_then(|source| source.text());
    let config: Value = text.ok().and_then(|text| toml::from_str(&text).ok()).unwrap_or_default();
    let of_profile =
        config["profile"].as_str().and_then(|profile| config["profiles"][profile]["model_provider"].as_str());
    of_profile.or(config["model_provider"].as_str()).unwrap_or("openai").to_owned()
}

impl Writer for Codex {
    fn path(&self, env: &Env, new: &NewSession) -> PathBuf {
        let time = &new.created_at.as_str()[..19];
        let folder = time[..10].split('-').fold(store::root(env).join("sessions"), |folder, part| folder.join(part));
        folder.join(format!("rollout-{}-{}.jsonl", time.replace(':', "-"), new.id))
    }

    fn write(&self, env: &Env, new: &NewSession, path: &Path, each: Each, out: &mut dyn Write) -> Result<()> {
        let meta = json!({"id": new.id, "timestamp": new.created_at, "cwd": new.cwd, "originator": "reader", "cli_version": "0.0.0",
            "source": "cli", "model_provider": provider(env)});
        write_line(out, path, &json!({"timestamp": new.created_at, "type": "session_meta", "payload": meta}))?;
        each(&mut |message| {
            let mut records = records(&message.body).into_iter();
            records.try_for_each(|(kind, payload)| {
                write_line(out, path, &json!({"timestamp": message.at, "type": kind, "payload": payload}))
            })
        })
    }

    fn recorded_title(&self, _: &Env, header: &Header) -> Result<Option<String>> {
        Ok(header.title.clone())
    }

    fn list_title(&self, env: &Env, header: &Header, title: &Inert) -> Result<()> {
        let name = json!({"id": header.id, "thread_name": title, "updated_at": env.now});
        append_line(&store::root(env).join("session_index.jsonl"), &name)
    }
}
