//! Writing a bundle, one message at a time.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::VERSION;
use crate::agents::Message;
use crate::agents::claude::{Destination, RecordChain};
use crate::base::time::Time;
use crate::model::{StopReason, TodoStatus};
use crate::safety::Inert;

/// What a bundle says of its session, before the messages.
pub struct About {
    pub exported_at: Time,
    pub exported_by: Inert,
    /// A UUID, which session-share needs.
    pub id: String,
    pub title: Inert,
    pub project: Inert,
    pub agent: &'static str,
    /// The id that the session had in its own agent.
    pub source_id: Inert,
    pub branch: Option<Inert>,
    pub summary: Inert,
    pub modified_files: Vec<Inert>,
    pub todos: Vec<(Inert, TodoStatus)>,
    pub stop_reason: StopReason,
    pub stop_detail: Option<Inert>,
    pub note: Option<Inert>,
    pub repository: Option<Repository>,
}

/// Where the session's checkout stands.
#[derive(serde::Serialize)]
pub struct Repository {
    pub remote: Option<Inert>,
    pub branch: Option<Inert>,
    pub base: Option<Inert>,
    pub folder: Option<Inert>,
}

/// What follows the messages.
pub struct Changes<'a> {
    /// It is written as it is, so the gate must have found nothing in it.
    pub patch: &'a str,
    /// Each path with its reason.
    pub left_out: Vec<(Inert, &'static str)>,
}

pub struct BundleWriter<'a> {
    out: &'a mut dyn Write,
    chain: RecordChain,
    total: usize,
    of_user: usize,
    of_assistant: usize,
}

impl<'a> BundleWriter<'a> {
    pub fn start(about: &About, out: &'a mut dyn Write) -> io::Result<Self> {
        // The object is left open, so that the messages can follow.
        let opening = serde_json::to_string_pretty(&opening(about))?;
        write!(
            out,
            "{},\n  \"messages\": [",
            opening.trim_end_matches('}').trim_end()
        )?;
        let branch = about.branch.as_deref();
        let chain = RecordChain::new(&about.id, &about.project, branch, Destination::Bundle);
        Ok(Self {
            out,
            chain,
            total: 0,
            of_user: 0,
            of_assistant: 0,
        })
    }

    pub fn add(&mut self, message: &Message) -> io::Result<()> {
        for record in self.chain.records_of(message) {
            self.out
                .write_all(if self.total == 0 { b"\n" } else { b",\n" })?;
            serde_json::to_writer(&mut *self.out, &record)?;
            self.total += 1;
            match record["type"].as_str() {
                Some("user") => self.of_user += 1,
                Some("assistant") => self.of_assistant += 1,
                _ => {}
            }
        }
        Ok(())
    }

    pub fn finish(self, changes: Option<Changes>) -> io::Result<()> {
        writeln!(self.out, "\n  ],")?;
        if let Some(Changes { patch, left_out }) = changes {
            let file = |(path, reason)| json!({"path": path, "reason": reason});
            let left_out: Vec<Value> = left_out.into_iter().map(file).collect();
            write!(self.out, "  \"changes\": ")?;
            serde_json::to_writer(
                &mut *self.out,
                &json!({"left_out": left_out, "patch": patch}),
            )?;
            writeln!(self.out, ",")?;
        }
        let stats = json!({
            "total_messages": self.total,
            "user_messages": self.of_user,
            "assistant_messages": self.of_assistant,
        });
        writeln!(self.out, "  \"stats\": {stats}\n}}")?;
        self.out.flush()
    }
}

fn opening(about: &About) -> Value {
    let todo = |(text, status): &(Inert, TodoStatus)| {
        let status: &str = status.into();
        json!({"text": text, "status": status})
    };
    let mut opening = json!({
        "version": VERSION,
        "exported_at": about.exported_at,
        "exported_by": about.exported_by,
        "session": {
            "id": about.id,
            "title": about.title,
            "original_project": about.project,
            "tool": about.agent,
            "source_id": about.source_id,
            "branch": about.branch,
        },
        "context": {
            "summary": about.summary,
            "modified_files": about.modified_files,
            "todos": about.todos.iter().map(todo).collect::<Vec<_>>(),
            "stopped": {"reason": <&str>::from(about.stop_reason), "detail": about.stop_detail},
        },
    });
    if let Some(note) = &about.note {
        opening["note"] = json!(note);
    }
    if let Some(repository) = &about.repository {
        opening["repository"] = json!(repository);
    }
    opening
}
