//! One message, as turns.

use std::borrow::Cow;

use serde::Deserialize;

use super::team::{self, Run};
use super::tools::{START_ACTING, SUBMIT, TOOLS};
use super::words::{Mode, Prompt};
use super::{batch, results};
use crate::agents::jobs::News;
use crate::agents::records::Parsed;
use crate::agents::{injected, limits, tools};
use crate::base::key::Key;
use crate::base::text::{join_lines, push_line};
use crate::io::json::{Content, Json, Object, Part};
use crate::model::{Call, Ending, IMAGE, Outcome, Output, Turn, Voice};

/// The client's daemon adds this error after a crash. The open call tells more than it does.
const DISCONNECTED: &str = "The app running this task disconnected";
const NO_FILES: &str = "\n\n## Files\nRead:\n- none\nModified:\n- none";

#[derive(Deserialize, Default)]
#[serde(default)]
struct Record<'a> {
    #[serde(borrow)]
    id: Json<'a>,
    role: Json<'a>,
    content: Content<'a, Block<'a>>,
    ts: Json<'a>,
    metadata: Object<Metadata<'a>>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Metadata<'a> {
    #[serde(borrow)]
    kind: Json<'a>,
    summary: Json<'a>,
    display_only: Json<'a>,
    display_role: Json<'a>,
    user_run_span: Json<'a>,
    model_tool_activities: Json<'a>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Block<'a> {
    #[serde(borrow, rename = "type")]
    kind: Json<'a>,
    text: Json<'a>,
    thinking: Json<'a>,
    id: Json<'a>,
    name: Json<'a>,
    input: Json<'a>,
    tool_use_id: Json<'a>,
    content: Json<'a>,
    is_error: Json<'a>,
}

/// A message's turns, and what ties them to other messages.
#[derive(Default)]
pub struct Message {
    pub parsed: Parsed,
    pub id: Option<Key>,
    /// The model never got it, so a compaction does not count it.
    pub is_display_only: bool,
    /// The mode that its prompt was sent in.
    pub mode: Option<Mode>,
    /// It says that the switch to act mode, which the model asked for, was made.
    pub approves_plan: bool,
    /// The ids of the parts of each call that has several.
    pub batches: Vec<Vec<Key>>,
    /// What it says of teammates' runs, each with the index of the turn that says it.
    pub news: Vec<(usize, News)>,
}

impl Message {
    pub fn parse(json: &str, cwd: Option<&str>) -> serde_json::Result<Self> {
        let record: Record = serde_json::from_str(json)?;
        let mut message = Self {
            id: record.id.key(),
            is_display_only: record.metadata.display_only.is_true(),
            ..Self::default()
        };
        if record.metadata.kind.is("compaction_summary") {
            let summary = record.metadata.summary.str();
            let summary = summary.trim_end_matches(NO_FILES);
            message.add(Turn::saying(Voice::Summary, summary));
        } else if record.metadata.display_role.is("error") {
            let error = record.content.joined(|block| block.text.text());
            if !error.starts_with(DISCONNECTED) {
                message.parsed.ending = Some(limits::failed_request(&error, false));
            }
        } else if !message.is_display_only {
            match &*record.role.str() {
                "assistant" => message.add_reply(&record, cwd),
                "user" | "tool" => message.add_users_side(&record),
                "system" => message.parsed.is_instruction = true,
                role => message.parsed.unknown.push(role.into()),
            }
        }
        for turn in &mut message.parsed.turns {
            turn.at = record.ts.time();
        }
        Ok(message)
    }

    fn add(&mut self, turn: Turn) {
        self.parsed.turns.extend(turn.nonempty());
    }

    fn add_reply(&mut self, record: &Record, cwd: Option<&str>) {
        let mut reply = Turn::saying(Voice::Reply, record.content.joined(text_of));
        for block in record.content.blocks() {
            match &*block.kind.str() {
                "thinking" => reply.thinking.push(&block.thinking.str()),
                "tool_use" if block.name.is(SUBMIT) => {
                    push_line(&mut reply.text, &block.input.get("summary").str());
                }
                "tool_use" => reply.calls.extend(self.calls_in(block, cwd)),
                "text" | "image" | "redacted_thinking" => {}
                kind => self.parsed.unknown.push(kind.into()),
            }
        }
        // Some providers run tools themselves, and what those did is not read.
        if record.metadata.model_tool_activities.exists() {
            self.parsed.unknown.push("modelToolActivities".into());
        }
        self.add(reply);
    }

    fn calls_in(&mut self, block: &Block, cwd: Option<&str>) -> Vec<Call> {
        let inputs = batch::inputs(&block.name.str(), block.input);
        let call = |(index, input): (usize, &String)| Call {
            id: batch::id_of_part(block.id.id(), index),
            ..tools::call(TOOLS, block.id, block.name, input, cwd)
        };
        let calls: Vec<Call> = inputs.iter().enumerate().map(call).collect();
        if calls.len() > 1 {
            let ids = calls.iter().filter_map(|call| call.id.as_deref());
            self.batches.push(ids.map(Key::of).collect());
        }
        calls
    }

    fn add_users_side(&mut self, record: &Record) {
        let mut words = Vec::new();
        for part in &record.content.0 {
            match part {
                Part::Text(text) => words.extend(self.typed_in(text, &record.metadata)),
                Part::Block(block) => match &*block.kind.str() {
                    "text" => words.extend(self.typed_in(&block.text.str(), &record.metadata)),
                    "image" => words.push(IMAGE.into()),
                    "tool_result" => self.add_result(block),
                    // This is the content of a file that the prompt mentions.
                    "file" => {}
                    kind => self.parsed.unknown.push(kind.into()),
                },
            }
        }
        self.add(injected::request_or_note(join_lines(words)));
    }

    fn typed_in(&mut self, text: &str, metadata: &Metadata) -> Option<String> {
        let prompt = Prompt::of(text);
        self.mode = self.mode.or(prompt.mode);
        if let Some(runs) = Run::all_in_notice(prompt.text) {
            self.add_reports(runs);
            return None;
        }
        // A prompt that was sent in mid-turn has no span either, but it has the wrapper.
        let is_aside = metadata.user_run_span.number() == Some(0) || metadata.kind.exists();
        let is_hidden = metadata.display_role.is("system") || metadata.display_role.is("status");
        if is_hidden || (is_aside && prompt.mode.is_none()) || prompt.is_clients_own() {
            return None;
        }
        Some(prompt.as_typed())
    }

    fn add_result(&mut self, block: &Block) {
        let tool = block.name.str();
        if tool == SUBMIT {
            return;
        }
        let content = block.content.json_text();
        let id = block.tool_use_id.id();
        let mut outputs = results::outputs(&tool, id, &content, block.is_error.is_true());
        if outputs.iter().any(results::was_aborted) {
            self.parsed.ending = Some(Ending::by_user());
        }
        if tool == START_ACTING {
            self.approves_plan = outputs.iter().all(|output| output.outcome.is_accepted());
        }
        if tool == team::RUN_TASK
            && let Some(job) = Json::of(&content).get("runId").key()
            && let Some(call) = block.tool_use_id.key()
        {
            outputs[0].outcome = Outcome::Started;
            self.note(News::Started { job, call });
        }
        self.add(Turn::answering(outputs));
        if team::POLLS.contains(&&*tool) {
            self.add_reports(Run::all_in_result(Json::of(&content)));
        }
    }

    /// Each is a turn of its own, as it answers the call that started its run.
    fn add_reports(&mut self, runs: Vec<Run>) {
        for run in runs.into_iter().filter(|run| run.has_ended) {
            let job = Key::of(&run.id);
            self.note(News::Ended { job });
            let report = Output::new(None, run.report, Outcome::Reported);
            self.add(Turn::answering([report]));
        }
    }

    /// Notes what the next turn says.
    fn note(&mut self, news: News) {
        self.news.push((self.parsed.turns.len(), news));
    }
}

fn text_of<'a>(block: &Block<'a>) -> Option<Cow<'a, str>> {
    match &*block.kind.str() {
        "text" => block.text.text(),
        "image" => Some(IMAGE.into()),
        _ => None,
    }
}
