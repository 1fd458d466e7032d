//! Writing a dsh log. dsh checks a log strictly, and one that it cannot place breaks its whole list.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Dsh, Event, FORMAT, KNOWN_VERSIONS, folder_name, given_title, logs, read_opening, root, version_of};
use crate::agents::writer::{Writer, append, write_line};
use crate::agents::{Scope, files};
use crate::atomic::Draft;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::inert::Inert;
use crate::jsonl::Source;
use crate::session::Header;
use crate::share::import::{Each, NewSession};
use crate::share::message::{Body, Call, Message};
use crate::time::Time;
use crate::warning::Warnings;

/// Small frames let a list read a log's end without unpacking the rest.
const FRAME_BYTES: usize = 64 << 10;

/// Numbers events, and opens and closes the turns and steps that they must be in.
struct Log<'a> {
    out: &'a mut dyn Write,
    /// The lines of the next frame.
    lines: Vec<u8>,
    path: &'a Path,
    version: i64,
    seq: usize,
    time: i64,
    turn: usize,
    /// The step within the open turn, or 0 if there is none.
    step: usize,
    step_has_reply: bool,
    /// The events that the model sees, but for the system prompt.
    surface: Vec<usize>,
}

impl Log<'_> {
    fn add(&mut self, kind: &str, data: Value, mut extra: Value) -> Result<usize> {
        (extra["type"], extra["seq"], extra["time"], extra["data"]) =
            (kind.into(), self.seq.into(), self.time.into(), data);
        self.seq += 1;
        if self.lines.len() >= FRAME_BYTES {
            self.end_frame()?;
        }
        write_line(&mut self.lines, self.path, &extra).map(|()| self.seq - 1)
    }

    fn end_frame(&mut self) -> Result<()> {
        let frame = zstd::bulk::compress(&std::mem::take(&mut self.lines), 0);
        frame.and_then(|frame| self.out.write_all(&frame)).map_err(|cause| Error::writing(self.path, cause.kind()))
    }

    fn add_to_step(&mut self, kind: &str, mut data: Value, is_seen: bool) -> Result<()> {
        if kind != "user/message" {
            (data["turn"], data["step"]) = (self.turn.into(), self.step.into());
        }
        let seq = self.add(kind, data, if is_seen { json!({"surfaceOp": "append"}) } else { json!({}) })?;
        self.surface.extend((is_seen && kind != "system/message").then_some(seq));
        Ok(())
    }

    fn message(&self, role: &str, content: Value, source: Value) -> Value {
        json!({"id": format!("m{}", self.seq), "role": role, "content": content, "source": source})
    }

    fn open_step(&mut self) -> Result<()> {
        if self.step == 0 {
            self.turn += 1;
            self.add("turn/start", json!({"turn": self.turn}), json!({}))?;
        } else {
            self.add_to_step("step/end", json!({}), false)?;
        }
        (self.step, self.step_has_reply) = (self.step + 1, false);
        self.add_to_step("step/start", json!({}), false)?;
        // Without this, a log resumes once and is then corrupt.
        if (self.turn, self.step) == (1, 1) && self.version > 0 {
            let message = self.message("system", json!([]), json!({"kind": "system-prompt"}));
            self.add_to_step("system/message", json!({"message": message}), true)?;
        }
        Ok(())
    }

    fn close_turn(&mut self) -> Result<()> {
        if self.step > 0 {
            self.add_to_step("step/end", json!({}), false)?;
            self.add("turn/end", json!({"turn": self.turn, "reason": {"kind": "completed"}}), json!({}))?;
            self.step = 0;
        }
        Ok(())
    }

    fn take(&mut self, Message { at, body }: Message) -> Result<()> {
        self.time = at.millis();
        match body {
            Body::Request(text) => {
                self.close_turn()?;
                self.say(&text, "user")
            }
            Body::Note(text) => self.say(&text, "import"),
            Body::Compaction(summary) => self.compact(&summary),
            Body::Reply { thinking, text, calls } => self.reply(&thinking, &text, &calls),
        }
    }

    fn say(&mut self, text: &str, kind: &str) -> Result<()> {
        if self.step == 0 || self.step_has_reply {
            self.open_step()?;
        }
        let message = self.message("user", json!([{"type": "text", "text": text}]), json!({"kind": kind}));
        self.add_to_step("user/message", message, true)
    }

    fn reply(&mut self, thinking: &str, text: &str, calls: &[Call]) -> Result<()> {
        if self.step == 0 || self.step_has_reply {
            self.open_step()?;
        }
        self.step_has_reply = true;
        let words = [("reasoning", thinking), ("text", text)].into_iter().filter(|(_, text)| !text.is_empty());
        let uses = calls.iter().map(
            |call| json!({"type": "tool-call", "id": call.id, "name": call.name, "arguments": call.input.to_string()}),
        );
        let content: Value = words.map(|(kind, text)| json!({"type": kind, "text": text})).chain(uses).collect();
        let mut data = json!({"message": self.message("assistant", content, json!({"kind": "model", "provider": "imported", "model": "imported"}))});
        if self.version > 0 {
            data["stream"] = json!([]);
        }
        self.add_to_step("assistant/message", data, true)?;
        for call in calls {
            self.add_to_step(
                "tool/call",
                json!({"callId": call.id, "name": call.name, "arguments": call.input.to_string()}),
                false,
            )?;
            let ((text, is_error), source) = (call.result(), json!({"kind": "tool", "callId": call.id}));
            let content = json!([{"type": "text", "text": text}]);
            let mut message = self.message("tool", content.clone(), source.clone());
            (message["toolCallId"], message["isError"]) = (call.id.as_str().into(), is_error.into());
            if self.version == 0 {
                message = self.message(
                    "user",
                    json!([{"type": "tool-result", "toolCallId": call.id, "content": content, "isError": is_error}]),
                    source,
                );
            }
            self.add_to_step("tool/result", json!({"message": message}), true)?;
        }
        Ok(())
    }

    fn compact(&mut self, summary: &str) -> Result<()> {
        if self.surface.is_empty() {
            self.say("[The conversation before this summary is not included.]", "import")?;
        }
        self.close_turn()?;
        let shadowed = std::mem::take(&mut self.surface);
        let (first, last, id) = (shadowed[0], shadowed[shadowed.len() - 1], format!("c{}", self.seq));
        let bracket = json!({"compactionId": id, "turn": null});
        let start = self.add("compaction/start", bracket.clone(), json!({}))?;
        let data = json!({"compactionId": id, "summary": [{"type": "text", "text": summary}], "shadowedRange": {"start": first, "end": last},
            "shadowedSeqs": shadowed, "shadowedTokenCount": 0, "provider": "imported", "model": "imported"});
        let sources: Vec<usize> =
            [start, self.add("compaction/summary", data, json!({}))?].into_iter().chain(shadowed).collect();
        let (op, source) = match self.version {
            0 => (
                json!({"op": "replace", "start": first, "end": last}),
                json!({"kind": "plugin", "plugin": "compact", "compactionId": id}),
            ),
            _ => (
                json!({"op": "replace", "startSeq": first, "endSeq": last}),
                json!({"kind": "compact-checkpoint", "compactionId": id}),
            ),
        };
        let text = format!("A summary of the conversation so far:\n<compacted-summary>{summary}</compacted-summary>");
        let message = self.message("user", json!([{"type": "text", "text": text}]), source);
        let checkpoint = self.add("user/message", message, json!({"sourceEventSeqs": sources, "surfaceOp": op}))?;
        self.surface.push(checkpoint);
        self.add("compaction/end", bracket, json!({})).map(drop)
    }
}

fn title_data(title: &Inert) -> Value {
    json!({"title": title, "messageSeqs": [], "source": {"kind": "user"}})
}

fn frame(record: &Value) -> io::Result<Vec<u8>> {
    zstd::encode_all(format!("{record}\n").as_bytes(), 0)
}

fn last_seq(log: &Path) -> Result<i64> {
    Ok(FORMAT.last(&Source::open_end(log)?, |json| Ok(Event::parse(json)?.seq.number()))?.unwrap_or(0))
}

impl Writer for Dsh {
    /// No one format suits every release, so it is the newest that the store has and this program writes.
    fn format(&self, env: &Env, warnings: &mut Warnings) -> i64 {
        let newest = logs(env, Scope::All, warnings)
            .iter()
            .filter_map(|log| version_of(log.file_name()?.to_str()?))
            .max()
            .unwrap_or(4);
        if !KNOWN_VERSIONS.contains(&newest) {
            warnings.add(
                "unknown_format_version",
                format!("The store is in dsh's format {newest}. Imports are in an older one, which dsh must migrate."),
            );
        }
        if newest >= 4 { 4 } else { 0 }
    }

    fn path(&self, env: &Env, new: &NewSession) -> PathBuf {
        let name =
            if new.format == 0 { "session.jsonl.zstd".into() } else { format!("session.v{}.jsonl.zstd", new.format) };
        root(env).join("sessions").join(folder_name(new.cwd)).join(new.id).join(name)
    }

    fn draft_folder(&self, env: &Env, _: &Path) -> PathBuf {
        root(env)
    }

    fn write(&self, _: &Env, new: &NewSession, path: &Path, each: Each, out: &mut dyn Write) -> Result<()> {
        let (version, failed) = (new.format, |cause: io::Error| Error::writing(path, cause.kind()));
        let mut header = json!({"type": "session", "version": version, "id": new.id, "createdAt": new.created_at.millis(), "cwd": new.cwd, "delegationDepth": 0});
        if version > 0 {
            header["isSeeded"] = false.into();
        }
        // The header must have a frame to itself.
        out.write_all(&frame(&header).map_err(failed)?).map_err(failed)?;
        let mut log = Log {
            out,
            lines: Vec::new(),
            path,
            version,
            seq: 0,
            time: 0,
            turn: 0,
            step: 0,
            step_has_reply: false,
            surface: Vec::new(),
        };
        each(&mut |message| log.take(message))?;
        log.close_turn()?;
        log.add("session/title", title_data(new.title), json!({}))?;
        log.end_frame()
    }

    fn takes_thinking(&self) -> bool {
        true
    }

    fn recorded_title(&self, _: &Env, header: &Header) -> Result<Option<String>> {
        given_title(&Source::open(&header.path)?)
    }

    fn append_title(&self, header: &Header, title: &Inert) -> Result<()> {
        // A running dsh counts events itself, and one added behind its back would corrupt the log.
        let lock = std::fs::File::open(header.path.with_file_name("session.lock")).ok();
        if lock.as_ref().is_some_and(|lock| lock.try_lock().is_err()) {
            return Err(Error::writing(&header.path, "dsh has the session open; rename it there"));
        }
        let time = Time::now().millis();
        let event = json!({"type": "session/title", "seq": last_seq(&header.path)? + 1, "time": time, "data": title_data(title)});
        append(&header.path, &frame(&event).map_err(|cause| Error::writing(&header.path, cause))?)
    }

    /// The sidebar takes titles from a cache, until a session has been opened.
    fn list_title(&self, env: &Env, header: &Header, title: &Inert) -> Result<()> {
        let opening = read_opening(&Source::open_start(&header.path)?)?;
        let path = root(env).join("storages/session_projcache/sessions").join(format!("{}.json", header.id));
        let mut cache = files::read_json(&path);
        if opening.version == 0 || cache["record"]["rows"]["title"]["val"] == **title {
            return Ok(());
        }
        if !cache["record"]["rows"].is_object() {
            let created_at = opening.header.updated_at.map(|time| time.millis());
            let identity = json!({"formatVersion": opening.version, "createdAt": created_at, "cwd": opening.header.cwd, "isSeeded": false, "inheritedEventCount": 0});
            cache = json!({"version": 7, "record": {"identity": identity, "rows": {}}});
        }
        cache["record"]["rows"]["title"] = json!({"ver": 1, "seq": last_seq(&header.path)?, "val": title});
        Draft::holding(&path, cache.to_string().as_bytes())?.replace(&path)
    }
}
