//! Writing a dsh log. dsh checks a log strictly, and one that it cannot place breaks its list.
//!
//! Every message must be within a step, and every step within a turn. A step holds at most one
//! reply, with its calls and their results.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::agents::writer::write_line;
use crate::agents::{Body, Message, NewCall, NewSession, Retold, annotation};
use crate::base::error::{Error, Result};
use crate::safety::Inert;

/// Small frames let a list read a log's end without unpacking the rest.
const FRAME_BYTES: usize = 64 << 10;

pub struct NewLog<'a> {
    out: &'a mut dyn Write,
    path: &'a Path,
    version: i64,
    /// The lines of the next frame.
    frame: Vec<u8>,
    next_seq: usize,
    time: i64,
    turn: usize,
    /// The step within the open turn, or 0 if no turn is open.
    step: usize,
    step_has_reply: bool,
    /// The events that the model sees, but for the system prompt.
    surface: Vec<usize>,
}

impl<'a> NewLog<'a> {
    pub fn start(new: &NewSession, path: &'a Path, out: &'a mut dyn Write) -> Result<Self> {
        let mut log = Self {
            out,
            path,
            version: new.format_version,
            frame: Vec::new(),
            next_seq: 0,
            time: 0,
            turn: 0,
            step: 0,
            step_has_reply: false,
            surface: Vec::new(),
        };
        let mut header = json!({
            "type": "session",
            "version": log.version,
            "id": new.id,
            "createdAt": new.created_at.millis(),
            "cwd": new.cwd,
            "delegationDepth": 0,
        });
        if log.version > 0 {
            header["isSeeded"] = false.into();
        }
        // The header must have a frame to itself.
        write_line(&mut log.frame, path, &header)?;
        log.end_frame()?;
        Ok(log)
    }

    pub fn add_message(&mut self, Message { at, body }: Message) -> Result<()> {
        self.time = at.millis();
        match body {
            Body::Request(text) => {
                self.close_turn()?;
                self.say("user", &text, &None)
            }
            Body::Note(text, retold) => self.say("import", &text, &retold),
            Body::Compaction(summary) => self.compact(&summary),
            Body::Reply {
                thinking,
                text,
                calls,
            } => self.reply(&thinking, &text, &calls),
        }
    }

    pub fn finish(mut self, title: &Inert) -> Result<()> {
        self.close_turn()?;
        self.add("session/title", title_data(title))?;
        self.end_frame()
    }

    fn say(&mut self, source_kind: &str, text: &str, retold: &Option<Retold>) -> Result<()> {
        self.open_step_if_needed()?;
        let mut message = self.message("user", text_content(text), json!({"kind": source_kind}));
        annotation::add_to_note(&mut message, retold);
        self.add_to_surface("user/message", message)
    }

    fn reply(&mut self, thinking: &str, text: &str, calls: &[NewCall]) -> Result<()> {
        self.open_step_if_needed()?;
        self.step_has_reply = true;
        let mut content = Vec::new();
        if !thinking.is_empty() {
            content.push(json!({"type": "reasoning", "text": thinking}));
        }
        if !text.is_empty() {
            content.push(json!({"type": "text", "text": text}));
        }
        for NewCall {
            id, name, input, ..
        } in calls
        {
            let arguments = input.to_string();
            content
                .push(json!({"type": "tool-call", "id": id, "name": name, "arguments": arguments}));
        }
        let source = json!({"kind": "model", "provider": "imported", "model": "imported"});
        let mut data = json!({"message": self.message("assistant", content.into(), source)});
        if self.version > 0 {
            data["stream"] = json!([]);
        }
        self.add_to_surface("assistant/message", self.in_step(data))?;

        for call in calls {
            let arguments = call.input.to_string();
            let data = json!({"callId": call.id, "name": call.name, "arguments": arguments});
            self.add("tool/call", self.in_step(data))?;
            let mut data = json!({"message": self.result_message(call)});
            annotation::add_to_result(&mut data, call);
            self.add_to_surface("tool/result", self.in_step(data))?;
        }
        Ok(())
    }

    fn result_message(&self, call: &NewCall) -> Value {
        let source = json!({"kind": "tool", "callId": call.id});
        let content = text_content(call.result_text());
        if self.version == 0 {
            let block = json!({
                "type": "tool-result",
                "toolCallId": call.id,
                "content": content,
                "isError": call.is_error(),
            });
            return self.message("user", json!([block]), source);
        }
        let mut message = self.message("tool", content, source);
        message["toolCallId"] = call.id.as_str().into();
        message["isError"] = call.is_error().into();
        message
    }

    /// Replaces all that the model sees with a checkpoint that holds the summary.
    fn compact(&mut self, summary: &str) -> Result<()> {
        // A compaction must replace something.
        if self.surface.is_empty() {
            self.say(
                "import",
                "[The conversation before this summary is not included.]",
                &None,
            )?;
        }
        self.close_turn()?;
        let shadowed = std::mem::take(&mut self.surface);
        let first = shadowed[0];
        let last = shadowed[shadowed.len() - 1];
        let id = format!("c{}", self.next_seq);
        let bracket = json!({"compactionId": id, "turn": null});

        let mut sources = vec![self.add("compaction/start", bracket.clone())?];
        let data = json!({
            "compactionId": id,
            "summary": text_content(summary),
            "shadowedRange": {"start": first, "end": last},
            "shadowedSeqs": shadowed,
            "shadowedTokenCount": 0,
            "provider": "imported",
            "model": "imported",
        });
        sources.push(self.add("compaction/summary", data)?);
        sources.extend(shadowed);

        let operation = match self.version {
            0 => json!({"op": "replace", "start": first, "end": last}),
            _ => json!({"op": "replace", "startSeq": first, "endSeq": last}),
        };
        let source = match self.version {
            0 => json!({"kind": "plugin", "plugin": "compact", "compactionId": id}),
            _ => json!({"kind": "compact-checkpoint", "compactionId": id}),
        };
        let text = format!(
            "A summary of the conversation so far:\n\
             <compacted-summary>{summary}</compacted-summary>"
        );
        let message = self.message("user", text_content(&text), source);
        let members = json!({"sourceEventSeqs": sources, "surfaceOp": operation});
        let checkpoint = self.add_with(members, "user/message", message)?;
        self.surface.push(checkpoint);
        self.add("compaction/end", bracket)?;
        Ok(())
    }

    fn open_step_if_needed(&mut self) -> Result<()> {
        if self.step == 0 {
            self.turn += 1;
            self.add("turn/start", json!({"turn": self.turn}))?;
        } else if self.step_has_reply {
            self.add("step/end", self.in_step(json!({})))?;
        } else {
            return Ok(());
        }
        self.step += 1;
        self.step_has_reply = false;
        self.add("step/start", self.in_step(json!({})))?;
        // Without a system prompt in its first step, a log resumes once and is then corrupt.
        if self.turn == 1 && self.step == 1 && self.version > 0 {
            let message = self.message("system", json!([]), json!({"kind": "system-prompt"}));
            let data = self.in_step(json!({"message": message}));
            self.add_with(json!({"surfaceOp": "append"}), "system/message", data)?;
        }
        Ok(())
    }

    fn close_turn(&mut self) -> Result<()> {
        if self.step > 0 {
            self.add("step/end", self.in_step(json!({})))?;
            self.add(
                "turn/end",
                json!({"turn": self.turn, "reason": {"kind": "completed"}}),
            )?;
            self.step = 0;
        }
        Ok(())
    }

    fn message(&self, role: &str, content: Value, source: Value) -> Value {
        let id = format!("m{}", self.next_seq);
        json!({"id": id, "role": role, "content": content, "source": source})
    }

    fn in_step(&self, mut data: Value) -> Value {
        data["turn"] = self.turn.into();
        data["step"] = self.step.into();
        data
    }

    fn add_to_surface(&mut self, kind: &str, data: Value) -> Result<()> {
        let seq = self.add_with(json!({"surfaceOp": "append"}), kind, data)?;
        self.surface.push(seq);
        Ok(())
    }

    fn add(&mut self, kind: &str, data: Value) -> Result<usize> {
        self.add_with(json!({}), kind, data)
    }

    /// Adds an event that has `members` besides the usual ones, and returns its number.
    fn add_with(&mut self, members: Value, kind: &str, data: Value) -> Result<usize> {
        let seq = self.next_seq;
        self.next_seq += 1;
        let mut event = members;
        event["type"] = kind.into();
        event["seq"] = seq.into();
        event["time"] = self.time.into();
        event["data"] = data;
        if self.frame.len() >= FRAME_BYTES {
            self.end_frame()?;
        }
        write_line(&mut self.frame, self.path, &event)?;
        Ok(seq)
    }

    fn end_frame(&mut self) -> Result<()> {
        let packed = zstd::bulk::compress(&std::mem::take(&mut self.frame), 0);
        let written = packed.and_then(|packed| self.out.write_all(&packed));
        written.map_err(|cause| Error::writing(self.path, cause.kind()))
    }
}

fn text_content(text: &str) -> Value {
    json!([{"type": "text", "text": text}])
}

pub fn title_data(title: &Inert) -> Value {
    json!({"title": title, "messageSeqs": [], "source": {"kind": "user"}})
}
