//! The turns in OpenCode's messages. Version 1 keeps a message's parts in rows of their own, and
//! version 2 within the message.

use foldhash::HashMap;
use serde::Deserialize;

use super::jobs::Running;
use super::outcomes::{ToolState, ending_of};
use super::{Job, Variant, edits};
use crate::agents::{injected, tools};
use crate::base::text::push_line;
use crate::base::time::Time;
use crate::io::json::{Content, Json, Object};
use crate::io::jsonl::Damage;
use crate::model::{Act, Call, Ending, HistoryBuilder, IMAGE, Outcome, StopReason, Turn, Voice};

/// The types of messages and parts that hold no conversation.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "step-start", "step-finish", "patch", "snapshot", "agent", "retry", "system", "synthetic",
    "model-switched", "agent-switched", "location-switched",
];

/// Version 1 records a `!` command as this prompt, and a reply that calls the shell.
const USERS_COMMAND: &str = "The following tool was executed by the user";

pub struct MessageRow {
    pub id: String,
    /// Empty in version 1, where the message has a role instead.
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
    /// Version 1 flags a reply as a summary. Version 2 has the summary's text here.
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
    metadata: Json<'a>,
    mime: Json<'a>,
    tool: Json<'a>,
    name: Json<'a>,
    #[serde(rename = "callID")]
    call_id: Json<'a>,
    id: Json<'a>,
    state: Object<ToolState<'a>>,
    tail_start_id: Json<'a>,
}

/// Takes a session's messages in order.
pub struct Conversation {
    variant: Variant,
    cwd: Option<String>,
    history: HistoryBuilder,
    /// The number of turns before each message, by its id.
    turns_before: HashMap<String, usize>,
    /// The first message that the compaction under way keeps.
    first_kept: Option<String>,
    /// The next reply is no model's, and holds a command that the user ran.
    awaits_users_command: bool,
    running: Running,
    damage: Damage,
}

impl Conversation {
    pub fn new(variant: Variant, cwd: Option<String>) -> Self {
        Self {
            variant,
            cwd,
            history: HistoryBuilder::default(),
            turns_before: HashMap::default(),
            first_kept: None,
            awaits_users_command: false,
            running: Running::default(),
            damage: Damage::default(),
        }
    }

    pub fn finish(mut self) -> HistoryBuilder {
        self.damage.report(&mut self.history.warnings);
        self.history
    }

    pub fn add(&mut self, row: MessageRow) {
        self.turns_before
            .insert(row.id.clone(), self.history.position());
        let Ok(message) = serde_json::from_str::<Message>(&row.data) else {
            self.damage.malformed += 1;
            return;
        };
        let is_users_command = std::mem::take(&mut self.awaits_users_command);
        let turn = self.whole_turn(&message, &row);
        let kind = if row.kind.is_empty() {
            message.role.str()
        } else {
            row.kind.as_str().into()
        };
        match &*kind {
            "user" => self.add_prompt(turn),
            "assistant" if message.summary.is_true() => {
                if !message.error.exists() {
                    self.compact(&turn.text, row.at);
                }
            }
            "assistant" if is_users_command => self.add_users_command(turn),
            "assistant" => self.add_reply(turn),
            "compaction" => {
                if message.status.is("completed") || !message.status.exists() {
                    self.first_kept = message.metadata.get("keepID").nonblank();
                    self.compact(&message.summary.str(), row.at);
                }
            }
            "shell" => self.history.push_in_memory(message.shell_turn().at(row.at)),
            "idle" => self.note_idle(&message),
            other => self.skip(other),
        }
        if message.error.exists() {
            self.history.end(ending_of(message.error));
        }
    }

    /// The reports of subagents in the background come in the user's role too.
    fn add_prompt(&mut self, whole: Turn) {
        let mut turns = vec![Turn::answering(whole.results)];
        match (self.variant.clients_prompt)(&whole.text) {
            Some(clients) => turns.extend(clients),
            None => turns.push(user_turn(&whole.text)),
        }
        for turn in turns {
            self.history.push_in_memory(turn.at(whole.at.clone()));
        }
    }

    fn add_users_command(&mut self, mut whole: Turn) {
        let Some(Act::Run { command, .. }) = whole.calls.first().map(|call| &call.act) else {
            return self.add_reply(whole);
        };
        let mut output = whole.results.pop().unwrap_or_default();
        if output
            .content
            .contains("<metadata>\nUser aborted the command")
        {
            output.outcome = Outcome::Stopped;
        }
        let turn = Turn::shell(command, output.content, output.outcome);
        self.history.push_in_memory(turn.at(whole.at));
    }

    fn add_reply(&mut self, mut reply: Turn) {
        let results = Turn::answering(std::mem::take(&mut reply.results)).at(reply.at.clone());
        let is_closing = |call: &Call| self.variant.closing_tools.contains(&call.name.as_str());
        let ends_turn = reply.calls.last().is_some_and(is_closing)
            && results
                .results
                .last()
                .is_some_and(|it| it.outcome.is_accepted());
        self.history.push_in_memory(reply);
        self.history.push_in_memory(results);
        if ends_turn {
            self.history.end(Ending::new(StopReason::Completed, ""));
        }
    }

    /// All of a message's parts in one turn, with the results beside their calls.
    fn whole_turn(&mut self, message: &Message, row: &MessageRow) -> Turn {
        let mut turn = Turn::saying(Voice::Reply, message.text.str()).at(row.at.clone());
        for json in &row.parts {
            match serde_json::from_str(json) {
                Ok(part) => self.add_part(&part, &mut turn),
                Err(_) => self.damage.malformed += 1,
            }
        }
        for part in message.content.blocks() {
            self.add_part(part, &mut turn);
        }
        if message.files.blocks().any(Part::is_image) {
            push_line(&mut turn.text, IMAGE);
        }
        turn
    }

    fn add_part(&mut self, part: &Part, turn: &mut Turn) {
        if part.synthetic.is_true() {
            self.awaits_users_command |= part.text.is(USERS_COMMAND);
            if let Some(task) = Job::of_task(&part.text.str()) {
                turn.results.extend(self.running.end(task));
            }
        }
        // The client words a part around a comment that the user left on a line.
        let is_comment = part.metadata.get("opencodeComment").exists();
        if (part.synthetic.is_true() && !is_comment) || part.ignored.is_true() {
            return;
        }
        match &*part.kind.str() {
            "text" => match part.typed_command() {
                // Each part of the command's body repeats it.
                Some(typed) if turn.text.contains(&typed) => {}
                Some(typed) => push_line(&mut turn.text, &typed),
                None => push_line(&mut turn.text, &part.text.str()),
            },
            "subtask" => push_line(&mut turn.text, &part.prompt.str()),
            "reasoning" => turn.thinking.push(&part.text.str()),
            "file" if part.is_image() => push_line(&mut turn.text, IMAGE),
            // The text already names the file, and its content is a synthetic part.
            "file" => {}
            "compaction" => self.first_kept = part.tail_start_id.nonblank(),
            "tool" => self.add_call(part, turn),
            other => self.skip(other),
        }
    }

    fn add_call(&mut self, part: &Part, turn: &mut Turn) {
        let id = part.call_id.or(part.id);
        let name = part.tool.or(part.name);
        let input = part.state.input.json_text();
        let mut call = tools::call(
            self.variant.agent.tools,
            id,
            name,
            &input,
            self.cwd.as_deref(),
        );
        if let Some(mut output) = part.state.output(&call) {
            if output.outcome.is_accepted() {
                let has_exact_diffs = self.variant.has_exact_diffs;
                edits::amend(&mut call, &mut output, part.state.metadata, has_exact_diffs);
            }
            let mut jobs = (self.variant.jobs_in)(&call, &output.content, part.state.metadata);
            if matches!(call.act, Act::Delegate { .. })
                && let Some(task) = Job::of_task(&output.content)
            {
                output.content.clone_from(&task.report);
                if task.outcome == Outcome::Started {
                    jobs.push(task);
                }
            }
            turn.results
                .extend(self.running.results_of(&call, output, jobs));
        }
        turn.calls.push(call);
    }

    fn compact(&mut self, summary: &str, at: Option<Time>) {
        if summary.trim().is_empty() {
            return;
        }
        self.history
            .push_in_memory(Turn::saying(Voice::Summary, summary).at(at));
        if let Some(first_kept) = self.first_kept.take()
            && let Some(position) = self.turns_before.get(&first_kept)
        {
            self.history.compact_before(*position);
        }
    }

    /// Version 2 writes an `idle` message when a run has ended.
    fn note_idle(&mut self, message: &Message) {
        if message.outcome.is("interrupted") {
            self.history.end(Ending::by_user());
        } else if message.outcome.is("failed") && !self.history.has_ended() {
            self.history
                .end(Ending::new(StopReason::ApiError, "The run failed."));
        }
    }

    fn skip(&mut self, kind: &str) {
        if !BOOKKEEPING.contains(&kind) {
            self.history.skip_unknown(kind);
        }
    }
}

impl Message<'_> {
    fn shell_turn(&self) -> Turn {
        let output = self
            .output
            .text()
            .unwrap_or_else(|| self.output.get("output").str());
        Turn::shell(
            &self.command.str(),
            output,
            Outcome::of_exit_code(self.exit.number()),
        )
    }
}

impl Part<'_> {
    /// Kilo keeps what the user typed beside the body of a skill or a command.
    fn typed_command(&self) -> Option<String> {
        let title = self.metadata.get("kilo").get("injected").get("title");
        title.nonblank().filter(|title| title.starts_with('/'))
    }

    fn is_image(&self) -> bool {
        self.mime.str().starts_with("image/")
    }
}

/// Plugins write in the user's role too, and not all of them flag their text as synthetic.
fn user_turn(text: &str) -> Turn {
    if text.trim_end().ends_with("_INTERNAL_INITIATOR -->")
        || text.starts_with("[SYSTEM DIRECTIVE: ")
    {
        return Turn::saying(Voice::Note, text);
    }
    injected::request_or_note(as_typed(text))
}

/// `opencode run` stores an argument that has a space in it with quotes around it.
fn as_typed(text: &str) -> String {
    if let Some(inner) = text
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        && inner.contains(' ')
        && !inner.replace("\\\"", "").contains('"')
    {
        return inner.replace("\\\"", "\"");
    }
    text.trim().to_owned()
}
