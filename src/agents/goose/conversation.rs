//! The turns in a session's messages.
//!
//! Each message says whether the user sees it, and whether the model does. The history is what the
//! user sees, and that outlasts a compaction. Of the rest, only a compaction's summary is kept.

use foldhash::HashMap;

use super::command::Command;
use super::message::{Block, MessageRow, Metadata};
use crate::agents::records::Parsed;
use crate::agents::{injected, limits, markup};
use crate::base::text::join_lines;
use crate::io::jsonl::Damage;
use crate::model::{Act, Call, Change, Ending, HistoryBuilder, Outcome, Output, Turn, Voice};

/// The types of blocks that hold no conversation.
const BOOKKEEPING: &[&str] = &[
    "actionRequired",
    "redactedThinking",
    "systemNotification",
    "toolConfirmationRequest",
];

/// How far back a result's call is looked for. The client stores the two together.
const MAX_MESSAGES_TO_CALL: usize = 64;

/// Takes a session's messages in order.
#[derive(Default)]
pub struct Conversation {
    cwd: Option<String>,
    /// They are held back because a result can tell more of its call.
    messages: Vec<Parsed>,
    /// The message before, if the user did not see it. Only the next shows whether it is a summary.
    unseen: Option<Turn>,
    is_after_command: bool,
    subagents: Vec<String>,
    /// The id of the call that started each subagent which has not reported yet.
    running: HashMap<String, Option<String>>,
    damage: Damage,
}

impl Conversation {
    pub fn new(cwd: Option<String>) -> Self {
        Self {
            cwd,
            ..Self::default()
        }
    }

    /// The history, and the ids of the subagents that its results name.
    pub fn finish(self) -> (HistoryBuilder, Vec<String>) {
        let mut history = HistoryBuilder::default();
        for message in self.messages {
            message.add_in_memory(&mut history);
        }
        self.damage.report(&mut history.warnings);
        (history, self.subagents)
    }

    pub fn add(&mut self, row: &MessageRow) {
        let Ok(blocks) = serde_json::from_str::<Vec<Block>>(&row.content) else {
            self.damage.malformed += 1;
            return;
        };
        let metadata: Metadata = serde_json::from_str(&row.metadata).unwrap_or_default();
        let text = join_lines(blocks.iter().filter_map(|block| block.text_for("user")));
        let unseen = self.unseen.take();
        if metadata.user_visible.is_false() {
            if row.role == "user" {
                let summary = Turn::saying(Voice::Summary, markup::bare_summary(&text));
                self.unseen = Some(summary.at(row.at.clone()));
            } else if text.starts_with("Your context was compacted") {
                self.messages.push(Parsed::turns(unseen));
            }
            return;
        }

        // Only the model's words have a record of its inference.
        let is_clients_answer = self.is_after_command
            && metadata.agent_visible.is_false()
            && !metadata.inference.exists();
        let command = Command::of(&text).filter(|_| row.role == "user");
        self.is_after_command = command.is_some();
        let turn = match &*row.role {
            "user" if command == Some(Command::Other) => return,
            "user" => injected::request_or_note(text),
            "assistant" if is_clients_answer => return,
            "assistant" => Turn::saying(Voice::Reply, text),
            other => return self.messages.push(Parsed::unknown(other)),
        };
        let mut message = self.with_blocks(turn.at(row.at.clone()), &blocks);
        if metadata.output_token_limit_reached.is_true() {
            message.ending.get_or_insert_with(Ending::in_mid_reply);
        }
        self.messages.push(message);
    }

    /// `turn` has the text of the blocks, and this adds all else that they hold.
    fn with_blocks(&mut self, mut turn: Turn, blocks: &[Block]) -> Parsed {
        let mut message = Parsed::default();
        let mut results = Turn::answering([]).at(turn.at.clone());
        // Older releases store a failed request as the model's words.
        if turn.voice == Voice::Reply && turn.text.starts_with("Ran into this error: ") {
            message.ending = Some(failed_request(&std::mem::take(&mut turn.text), false));
        }
        for block in blocks {
            match &*block.kind.str() {
                "text" | "image" => {}
                "thinking" | "reasoning" => turn.thinking.push(&block.thinking.str()),
                "toolRequest" | "frontendToolRequest" => {
                    turn.calls.push(block.call(self.cwd.as_deref()));
                }
                "toolResponse" => {
                    results.results.extend(self.results_in(block));
                    if block.was_cancelled() {
                        message.ending = Some(Ending::by_user());
                    }
                }
                "error" => {
                    let kind = block.error_kind.str().to_lowercase();
                    let is_limit = kind.starts_with("rate") || kind.starts_with("credits");
                    message.ending = Some(failed_request(&block.message.str(), is_limit));
                }
                _ if block.notification_type.is("creditsExhausted") => {
                    message.ending = Some(failed_request(&block.msg.str(), true));
                }
                kind if BOOKKEEPING.contains(&kind) => {}
                kind => message.unknown.push(kind.to_owned()),
            }
        }
        message.turns = vec![results, turn];
        message
    }

    /// A block's own result, and after it the report of a subagent that it brings.
    fn results_in(&mut self, block: &Block) -> Vec<Output> {
        let mut orphan = Call::default();
        let call = call_with_id(&mut self.messages, block.id.id()).unwrap_or(&mut orphan);
        let mut output = block.output(&call.act);
        if output.content.starts_with("Created ") {
            mark_as_new(&mut call.act);
        }
        let Some(subagent) = block.meta().get("subagent_session_id").id() else {
            return vec![output];
        };
        if matches!(call.act, Act::Delegate { .. }) {
            if output
                .content
                .starts_with(&format!("Task {subagent} started in background"))
            {
                output.outcome = Outcome::Started;
                self.running
                    .insert(subagent.clone(), output.call_id.clone());
            }
            self.subagents.push(subagent);
            return vec![output];
        }
        let status = block.meta().get("task_status");
        if status.exists()
            && !status.is("running")
            && let Some(starter) = self.running.remove(&subagent)
        {
            let report = match output.content.split_once("\n## Output\n") {
                Some((_, report)) if status.is("completed") => report.trim(),
                _ => &output.content,
            };
            let report = Output::new(starter, report, Outcome::Reported);
            return vec![output, report];
        }
        vec![output]
    }
}

fn call_with_id(messages: &mut [Parsed], id: Option<String>) -> Option<&mut Call> {
    let recent = messages.iter_mut().rev().take(MAX_MESSAGES_TO_CALL);
    let turns = recent.flat_map(|message| &mut message.turns);
    turns
        .flat_map(|turn| &mut turn.calls)
        .find(|call| call.id == id)
}

/// Only the result of a write says that its file was not there before.
fn mark_as_new(act: &mut Act) {
    if let Act::Edit { edits } = act
        && let [edit] = &mut edits[..]
        && let Change::Write(content) = &mut edit.change
    {
        edit.change = Change::Create(std::mem::take(content));
    }
}

/// The client puts words of its own around the vendor's.
fn failed_request(text: &str, is_limit: bool) -> Ending {
    let text = text.trim_start_matches("Ran into this error: ");
    let (error, _) = text.split_once("\n\nPlease retry").unwrap_or((text, ""));
    limits::failed_request(error, is_limit)
}
