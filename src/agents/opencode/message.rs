//! The turns in OpenCode's messages. 1.x keeps a message's parts in rows of their own, and 2.x inside it.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Deserialize;

use crate::agents::stores::Loaded;
use crate::agents::tools;
use crate::json::{Content, Json, Object};
use crate::session::{Ending, IMAGE, Outcome, Output, Reason, Turn, Voice, push_line};
use crate::time::Time;
use crate::warning::Warnings;

#[rustfmt::skip]
const BOOKKEEPING: [&str; 11] = [
    "step-start", "step-finish", "patch", "snapshot", "agent", "retry", "system", "synthetic", "model-switched", "agent-switched",
    "location-switched",
];

pub struct Row {
    pub id: String,
    /// Empty in 1.x, where the message has a role.
    pub kind: String,
    pub at: Option<Time>,
    pub data: String,
    pub parts: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Message<'a> {
    role: Json<'a>,
    text: Json<'a>,
    files: Content<'a, Part<'a>>,
    content: Content<'a, Part<'a>>,
    summary: Json<'a>,
    error: Json<'a>,
    outcome: Json<'a>,
    status: Json<'a>,
    metadata: Json<'a>,
    command: Json<'a>,
    output: Json<'a>,
    exit: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Part<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    text: Json<'a>,
    prompt: Json<'a>,
    synthetic: Json<'a>,
    ignored: Json<'a>,
    mime: Json<'a>,
    tool: Json<'a>,
    name: Json<'a>,
    #[serde(rename = "callID")]
    call_id: Json<'a>,
    id: Json<'a>,
    state: Object<State<'a>>,
    tail_start_id: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct State<'a> {
    status: Json<'a>,
    input: Json<'a>,
    output: Json<'a>,
    content: Json<'a>,
    error: Json<'a>,
    metadata: Object<Metadata<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Metadata<'a> {
    exit: Json<'a>,
    interrupted: Json<'a>,
}

#[derive(Default)]
pub struct Conversation {
    pub cwd: Option<String>,
    turns: Loaded,
    /// Where each message's turns start, for a compaction that names the first one it kept.
    starts: HashMap<String, usize>,
    first_kept: Option<String>,
    unknown: BTreeMap<String, usize>,
    malformed: usize,
}

impl Conversation {
    pub fn new(cwd: Option<String>) -> Self {
        Self { cwd, ..Self::default() }
    }

    pub fn add(&mut self, row: Row) {
        self.starts.insert(row.id.clone(), self.turns.position());
        let Ok(mut message) = serde_json::from_str::<Message>(&row.data) else { return self.malformed += 1 };
        let mut parts: Vec<Part> = row.parts.iter().filter_map(|part| serde_json::from_str(part).ok()).collect();
        self.malformed += row.parts.len() - parts.len();
        parts.extend(std::mem::take(&mut message.content).into_blocks());
        let kind = if row.kind.is_empty() { message.role.str() } else { row.kind.as_str().into() };
        let (mut turn, mut results) = (Turn::saying(Voice::Reply, message.text.str()).at(row.at.clone()), Vec::new());
        for part in parts.iter().filter(|part| !part.synthetic.is_true() && !part.ignored.is_true()) {
            self.add_part(part, &mut turn, &mut results);
        }
        if message.files.blocks().any(Part::is_image) {
            push_line(&mut turn.text, IMAGE);
        }
        match &*kind {
            "user" => self.turns.push(Turn { voice: Voice::Request, text: as_typed(&turn.text), ..turn }),
            "assistant" if !message.summary.is_true() => {
                self.turns.push(turn);
                self.turns.push(Turn { results, ..Turn::default() }.at(row.at));
            }
            "assistant" if !message.error.exists() => self.compact(turn),
            "compaction" if message.status.is("completed") || !message.status.exists() => {
                self.first_kept = message.metadata.get("keepID").string();
                self.compact(Turn { text: message.summary.str().into(), ..turn });
            }
            "shell" => {
                let output = message.output.text().unwrap_or_else(|| message.output.get("output").str());
                self.turns.push(
                    Turn::shell(
                        &message.command.str(),
                        output.into(),
                        message.exit.number().is_some_and(|code| code != 0),
                    )
                    .at(row.at),
                );
            }
            "idle" if message.outcome.is("interrupted") => self.turns.end(Ending::by_user()),
            "idle" if message.outcome.is("failed") && !self.turns.has_ended() => {
                self.turns.end(Ending::new(Reason::ApiError, "The run failed."));
            }
            "assistant" | "compaction" | "idle" => {}
            other => self.skip(other),
        }
        if message.error.exists() {
            self.turns.end(ending(message.error));
        }
    }

    fn add_part(&mut self, part: &Part, turn: &mut Turn, results: &mut Vec<Output>) {
        match &*part.kind.str() {
            "text" => push_line(&mut turn.text, &part.text.str()),
            "subtask" => push_line(&mut turn.text, &part.prompt.str()),
            "reasoning" => turn.thinking.push(&part.text.str()),
            "file" if part.is_image() => push_line(&mut turn.text, IMAGE),
            // The text names the file, and its content is a synthetic part.
            "file" => {}
            "compaction" => self.first_kept = part.tail_start_id.string(),
            "tool" => {
                let input = part.state.input.json_text();
                let call = tools::call(part.call_id.or(part.id), part.tool.or(part.name), &input, self.cwd.as_deref());
                results.extend(part.state.output(call.id.clone()));
                turn.calls.push(call);
            }
            other => self.skip(other),
        }
    }

    fn compact(&mut self, summary: Turn) {
        if !summary.text.trim().is_empty() {
            let kept = self.first_kept.take().and_then(|id| self.starts.get(&id).copied());
            self.turns.compact(kept.unwrap_or(self.turns.position()));
            self.turns.push(Turn::saying(Voice::Summary, summary.text).at(summary.at));
        }
    }

    fn skip(&mut self, kind: &str) {
        if !BOOKKEEPING.contains(&kind) {
            *self.unknown.entry(kind.into()).or_insert(0) += 1;
        }
    }

    pub fn finish(self, warnings: &mut Warnings) -> Loaded {
        warnings.malformed_records(self.malformed);
        warnings.unknown_records(&self.unknown);
        self.turns
    }
}

impl Part<'_> {
    fn is_image(&self) -> bool {
        self.mime.str().starts_with("image/")
    }
}

impl State<'_> {
    fn output(&self, call_id: Option<String>) -> Option<Output> {
        let mut content = self.output.str().into_owned();
        self.content.items().iter().for_each(|item| push_line(&mut content, &item.get("text").str()));
        let error = error_text(self.error);
        push_line(&mut content, &error);
        let outcome = match &*self.status.str() {
            "completed" => Outcome::failed_if(self.metadata.exit.number().is_some_and(|code| code != 0)),
            "error" if error.contains("user rejected") || error.contains("user dismissed") => Outcome::Refused,
            "error" if self.metadata.interrupted.is_true() || error.starts_with("Tool execution aborted") => {
                Outcome::Stopped
            }
            "error" => Outcome::Failed,
            _ => return None,
        };
        Some(Output { call_id, content, outcome, ..Output::default() })
    }
}

fn error_text(error: Json) -> String {
    error.text().unwrap_or_else(|| error.get("message").or(error.get("data").get("message")).str()).into()
}

fn ending(error: Json) -> Ending {
    let kind = error.get("name").or(error.get("type")).str();
    if kind.to_lowercase().contains("abort") {
        return Ending::by_user();
    }
    let status = error.get("data").get("statusCode").or(error.get("status")).number();
    let text = Some(error_text(error)).filter(|text| !text.is_empty()).unwrap_or_else(|| kind.to_string());
    Ending::error(&text, matches!(status, Some(402 | 429)) || kind.contains("quota") || kind.contains("rate-limit"))
}

/// `opencode run` stores an argument that has a space in it with quotes around it.
fn as_typed(text: &str) -> String {
    let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let is_one_argument = |inner: &&str| inner.contains(' ') && !inner.replace("\\\"", "").contains('"');
    inner.filter(is_one_argument).map_or_else(|| text.trim().to_owned(), |inner| inner.replace("\\\"", "\""))
}
