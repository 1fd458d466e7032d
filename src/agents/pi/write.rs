//! Writing a Pi session.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Entry, FORMAT, NEWEST_VERSION, Pi, flat_folder, folder_name, given_name, root};
use crate::agents::writer::{Writer, append_line, write_line};
use crate::digest;
use crate::env::Env;
use crate::error::Result;
use crate::inert::Inert;
use crate::jsonl::Source;
use crate::project::Project;
use crate::session::Header;
use crate::share::import::{Each, NewSession};
use crate::share::message::{Body, Message};
use crate::time::Time;

fn entries(Message { at, body }: &Message, own_id: &str) -> Vec<Value> {
    let message = |mut message: Value| {
        message["timestamp"] = at.millis().into();
        json!({"type": "message", "message": message})
    };
    let text_block = |text: &str| json!({"type": "text", "text": text});
    match body {
        Body::Request(text) => vec![message(json!({"role": "user", "content": [text_block(text)]}))],
        Body::Note(text) => {
            vec![json!({"type": "custom_message", "customType": "reader-import", "content": text, "display": true})]
        }
        // It keeps nothing from before itself.
        Body::Compaction(summary) => {
            vec![json!({"type": "compaction", "summary": summary, "firstKeptEntryId": own_id, "tokensBefore": 0})]
        }
        Body::Reply { text, calls, .. } => {
            let uses = calls
                .iter()
                .map(|call| json!({"type": "toolCall", "id": call.id, "name": call.name, "arguments": call.input}));
            let content: Vec<Value> = (!text.is_empty()).then(|| text_block(text)).into_iter().chain(uses).collect();
            // Without `usage`, the terminal client crashes.
            let cost = json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0});
            let usage =
                json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0, "cost": cost});
            let reply = json!({"role": "assistant", "content": content, "api": "imported", "provider": "imported", "model": "imported",
                "usage": usage, "stopReason": if calls.is_empty() { "stop" } else { "toolUse" }});
            let results = calls.iter().map(|call| {
                let (content, is_error) = call.result();
                json!({"role": "toolResult", "toolCallId": call.id, "toolName": call.name, "content": [text_block(content)], "isError": is_error})
            });
            [reply].into_iter().chain(results).map(message).collect()
        }
    }
}

impl Writer for Pi {
    fn path(&self, env: &Env, new: &NewSession) -> PathBuf {
        let chosen = flat_folder(env, Some(&Project::new(new.cwd.as_ref(), env)));
        let folder = chosen.unwrap_or_else(|| root(env).join("sessions").join(folder_name(new.cwd)));
        folder.join(format!("{}_{}.jsonl", new.created_at.as_str().replace([':', '.'], "-"), new.id))
    }

    fn write(&self, _: &Env, new: &NewSession, path: &Path, each: Each, out: &mut dyn Write) -> Result<()> {
        write_line(
            out,
            path,
            &json!({"type": "session", "version": NEWEST_VERSION, "id": new.id, "timestamp": new.created_at, "cwd": new.cwd}),
        )?;
        let id = |number: usize| format!("{number:08x}");
        let (mut count, mut last) = (0, new.created_at.clone());
        let mut add = |count: &mut usize, mut entry: Value, at: &Time| {
            (entry["parentId"], entry["id"], entry["timestamp"]) =
                ((*count > 0).then(|| id(*count)).into(), id(*count + 1).into(), at.as_str().into());
            *count += 1;
            write_line(out, path, &entry)
        };
        each(&mut |message| {
            last = message.at.clone();
            entries(&message, &id(count + 1)).into_iter().try_for_each(|entry| add(&mut count, entry, &message.at))
        })?;
        add(&mut count, json!({"type": "session_info", "name": new.title}), &last)
    }

    fn recorded_title(&self, _: &Env, header: &Header) -> Result<Option<String>> {
        given_name(&Source::open(&header.path)?)
    }

    fn append_title(&self, header: &Header, title: &Inert) -> Result<()> {
        let parent =
            FORMAT.last(&Source::open(&header.path)?, |json| Ok(Entry::parse(json)?.id.id()))?.unwrap_or_default();
        let id = &digest::uuid(&[&parent, title])[..8];
        append_line(
            &header.path,
            &json!({"type": "session_info", "id": id, "parentId": parent, "timestamp": Time::now(), "name": title}),
        )
    }
}
