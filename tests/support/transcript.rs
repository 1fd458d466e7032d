//! Writing Claude Code transcripts, a record at a time.

use serde_json::{Value, json};

pub const APP: &str = "/home/dev/app";

#[derive(Clone)]
pub struct Transcript {
    pub id: String,
    /// The folder that it is filed under.
    pub home: String,
    pub cwd: String,
    pub lines: Vec<Vec<u8>>,
    /// The next record's parent.
    pub tip: Value,
    seconds: i64,
}

impl Transcript {
    pub fn new() -> Self {
        Self::numbered(1, APP)
    }

    /// A higher number is a later session.
    pub fn numbered(number: u32, cwd: &str) -> Self {
        let id = format!(
            "{:08x}-0000-4000-8000-000000000000",
            0xabcd_0000 + number * 0x100
        );
        let seconds = 1_780_000_000 + i64::from(number) * 86_400;
        Self {
            id,
            home: cwd.into(),
            cwd: cwd.into(),
            lines: Vec::new(),
            tip: Value::Null,
            seconds,
        }
    }

    /// Its next records are later than all of `other`'s.
    pub fn go_on_after(&mut self, other: &Self) -> &mut Self {
        self.seconds = self.seconds.max(other.seconds);
        self
    }

    pub fn folder(&self) -> String {
        let dashed = |unit: u16| {
            char::from_u32(unit.into())
                .filter(char::is_ascii_alphanumeric)
                .unwrap_or('-')
        };
        format!(
            ".claude/projects/{}",
            self.home.encode_utf16().map(dashed).collect::<String>()
        )
    }

    pub fn file(&self) -> String {
        format!("{}/{}.jsonl", self.folder(), self.id)
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.lines.concat()
    }

    pub fn raw(&mut self, record: Value) -> &mut Self {
        self.lines.push(format!("{record}\n").into_bytes());
        self
    }

    /// Adds a record to the chain, with `fields` on top of the usual ones.
    pub fn add(&mut self, kind: &str, fields: Value) -> &mut Self {
        self.seconds += 5;
        let time = chrono::DateTime::from_timestamp(self.seconds, 0)
            .unwrap()
            .format("%FT%T.000Z")
            .to_string();
        let uuid = format!("{}{:012}", &self.id[..24], self.lines.len() + 1);
        let mut record = json!({
            "parentUuid": self.tip,
            "type": kind,
            "uuid": uuid,
            "timestamp": time,
            "cwd": self.cwd,
            "sessionId": self.id,
            "gitBranch": "main",
        });
        record
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        self.tip = record["uuid"].clone();
        self.raw(record)
    }

    pub fn user(&mut self, content: impl Into<Value>) -> &mut Self {
        self.add(
            "user",
            json!({"message": {"role": "user", "content": content.into()}}),
        )
    }

    pub fn reply(&mut self, block: Value) -> &mut Self {
        let id = format!("msg_{}", self.lines.len());
        self.add(
            "assistant",
            json!({
                "message": {"id": id, "role": "assistant", "model": "test", "content": [block]},
            }),
        )
    }

    pub fn say(&mut self, text: &str) -> &mut Self {
        self.reply(json!({"type": "text", "text": text}))
    }

    pub fn chat(&mut self, prompts: &[&str]) -> &mut Self {
        for prompt in prompts {
            self.user(*prompt).say("Done.");
        }
        self
    }

    pub fn call(&mut self, id: &str, name: &str, input: Value) -> &mut Self {
        self.reply(json!({"type": "tool_use", "id": id, "name": name, "input": input}))
    }

    pub fn result(&mut self, id: &str, content: &str, is_error: bool, details: Value) -> &mut Self {
        let block = json!({
            "type": "tool_result",
            "tool_use_id": id,
            "content": content,
            "is_error": is_error,
        });
        self.add(
            "user",
            json!({"message": {"role": "user", "content": [block]}, "toolUseResult": details}),
        )
    }

    pub fn tool(
        &mut self,
        name: &str,
        input: Value,
        content: &str,
        is_error: bool,
        details: Value,
    ) -> &mut Self {
        let id = format!("toolu_{}", self.lines.len());
        self.call(&id, name, input)
            .result(&id, content, is_error, details)
    }

    pub fn bash(&mut self, command: &str, output: &str, is_error: bool) -> &mut Self {
        self.tool(
            "Bash",
            json!({"command": command}),
            output,
            is_error,
            Value::Null,
        )
    }

    pub fn write(&mut self, path: &str, content: &str) -> &mut Self {
        self.tool(
            "Write",
            json!({"file_path": format!("{}/{path}", self.cwd), "content": content}),
            "ok",
            false,
            Value::Null,
        )
    }

    pub fn edit(&mut self, path: &str, old: &str, new: &str, original: Option<&str>) -> &mut Self {
        let input = json!({
            "file_path": format!("{}/{path}", self.cwd),
            "old_string": old,
            "new_string": new,
        });
        self.tool(
            "Edit",
            input,
            "ok",
            false,
            json!({"originalFile": original}),
        )
    }

    pub fn compact(&mut self, summary: &str) -> &mut Self {
        let before = self.tip.take();
        self.add(
            "system",
            json!({"subtype": "compact_boundary", "logicalParentUuid": before}),
        );
        let text = format!(
            "This session is being continued from a previous conversation.\n\nSummary:\n{summary}"
        );
        self.add(
            "user",
            json!({"isCompactSummary": true, "message": {"role": "user", "content": text}}),
        )
    }

    pub fn title(&mut self, title: &str) -> &mut Self {
        self.raw(json!({"type": "custom-title", "customTitle": title}))
    }

    pub fn queue(&mut self, operation: &str, content: Option<&str>) -> &mut Self {
        self.raw(json!({"type": "queue-operation", "operation": operation, "content": content}))
    }
}
