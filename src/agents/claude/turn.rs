//! From a record to a turn.

use std::borrow::Cow;

use super::record::{Block, Record};
use super::words::{self, Words};
use super::{results, tools};
use crate::agents::{annotation, limits};
use crate::base::key::Key;
use crate::base::text::push_line;
use crate::base::time::Time;
use crate::io::json::{Content, Json, Part};
use crate::model::{Ending, IMAGE, Mark, Outcome, Outline, Output, Place, StopReason, Turn, Voice};

pub const DOCUMENT: &str = "[document content unavailable]";

#[rustfmt::skip]
const KNOWN_BLOCKS: &[&str] = &[
    "text", "thinking", "image", "document", "redacted_thinking", "input_text", "output_text",
];

impl Record<'_> {
    pub fn turn(&self) -> Option<Turn> {
        let mut turn = self.light_turn()?;
        for block in self.results() {
            turn.results.push(results::output(self, block));
        }
        for block in self.blocks("thinking") {
            turn.thinking.push(&block.thinking.str());
        }
        Some(turn.at(self.timestamp.time()))
    }

    pub fn outline(&self, place: Place) -> Option<Outline> {
        let results = self.results().map(|block| {
            let call_id = block.tool_use_id.id();
            Mark::Result(
                call_id.as_deref().map(Key::of),
                results::outcome(self, block),
            )
        });
        Some(Outline::with_more_results(
            &self.light_turn()?,
            place,
            results,
        ))
    }

    /// How much of `json` is enough to load its turn, if that is less than all of it.
    ///
    /// After the timestamp comes the client's own copy of a result. Those copies are the largest
    /// part of a transcript, and they seldom add anything.
    pub fn needed_len(&self, json: &str) -> Option<u16> {
        let [Part::Block(block)] = &self.message.content.0[..] else {
            return None;
        };
        if !block.kind.is("tool_result") || block.is_error.is_true() {
            return None;
        }
        let copy = &self.tool_use_result;
        let changes_the_turn = [
            self.origin,
            self.is_compact_summary,
            self.reader_import,
            copy.status,
            copy.agent_id,
            copy.background_task_id,
            copy.answers,
            copy.task,
            copy.plan,
        ];
        if changes_the_turn.iter().any(|field| field.exists()) || copy.interrupted.is_true() {
            return None;
        }
        let len = self.timestamp.end_in(json)?;
        if self.kind.end_in(json) > Some(len) || block.kind.end_in(json) > Some(len) {
            return None;
        }
        len.try_into().ok()
    }

    /// The turn without its tool results and its thinking. Those are most of a transcript, and an
    /// outline can do without decoding them.
    fn light_turn(&self) -> Option<Turn> {
        let kind = self.kind.str();
        if kind == "user" && self.is_compact_summary.is_true() {
            return Some(Turn::saying(
                Voice::Summary,
                words::summary(&self.plain_text()),
            ));
        }
        if kind == "user" && self.origin.get("kind").is("import") {
            return Some(annotation::note(self.reader_import, self.plain_text()));
        }
        if kind == "user" && annotation::is_marked_as_typed(self.reader_import) {
            return Some(Turn::saying(Voice::Request, self.plain_text()));
        }
        let hidden_by = [
            self.is_meta,
            self.is_virtual,
            self.is_visible_in_transcript_only,
        ];
        if hidden_by.iter().any(|flag| flag.is_true()) {
            return None;
        }
        match &*kind {
            "user" => user_turn(&self.message.content, self.origin),
            "assistant" if !self.is_from_client() => self.reply(),
            "attachment" => self.queued_command(),
            "system" => self.goal(),
            "queue-operation" => mid_turn_prompt(self.content, self.origin),
            _ => None,
        }
    }

    /// Whether a record in the assistant's role is an error or filler that the client wrote.
    fn is_from_client(&self) -> bool {
        self.message.model.is("<synthetic>") || self.is_api_error_message.is_true()
    }

    fn reply(&self) -> Option<Turn> {
        let mut turn = Turn::saying(Voice::Reply, self.plain_text());
        let cwd = self.folder();
        for block in self.calls() {
            turn.calls.push(tools::call(block, cwd.as_deref()));
        }
        if !turn.text.is_empty() || !turn.calls.is_empty() {
            Some(turn)
        } else if self.results().next().is_some() {
            Some(Turn::answering([]))
        } else if self.has_block("thinking") {
            Some(Turn::saying(Voice::Thought, ""))
        } else {
            None
        }
    }

    /// The client records some of its own commands as notices. Of those, only a goal is a request.
    fn goal(&self) -> Option<Turn> {
        let content = self.content.text()?;
        if !self.subtype.is("local_command") || !content.starts_with("<command-name>/goal<") {
            return None;
        }
        user_turn(&self.content.parse()?, self.origin)
    }

    /// The attachment that hands the model something which arrived while it worked.
    fn queued_command(&self) -> Option<Turn> {
        let attachment = &self.attachment;
        if !attachment.kind.is("queued_command") || attachment.is_meta.is_true() {
            return None;
        }
        let mut turn = mid_turn_prompt(attachment.prompt, attachment.origin)?;
        let is_prompt = attachment
            .command_mode
            .text()
            .is_none_or(|mode| mode == "prompt");
        if turn.voice == Voice::Request && !is_prompt {
            turn.voice = Voice::Note;
        }
        Some(turn)
    }

    pub fn plain_text(&self) -> String {
        self.message.content.joined(Block::shown_text)
    }

    /// How the session ended, if no request or reply follows this record.
    pub fn ending(&self) -> Option<Ending> {
        match &*self.kind.str() {
            "user" if annotation::is_marked_as_typed(self.reader_import) => None,
            "user" if self.is_interruption() => Some(Ending::by_user()),
            "user" => annotation::ending(self.reader_import),
            "assistant" if self.is_from_client() => self.client_error(),
            "assistant" if self.breaks_off() => Some(Ending::in_mid_reply()),
            "system" if self.subtype.is("api_error") => Some(self.retried_error()),
            _ => None,
        }
    }

    /// The client writes this before each new attempt, so it is last if the user quit meanwhile.
    fn retried_error(&self) -> Ending {
        let body = self.error.get("error");
        let messages = [
            body.get("error").get("message"),
            body.get("message"),
            self.error.get("formatted"),
            self.error.get("message"),
        ];
        let message = messages.into_iter().find_map(Json::nonblank);
        let is_limit = self.error.get("status").number() == Some(429);
        limits::failed_request(
            message.as_deref().unwrap_or("It was being retried."),
            is_limit,
        )
    }

    fn is_interruption(&self) -> bool {
        // The length spares every long prompt from being classified twice.
        let mut texts = self.message.content.texts(Block::shown_text);
        texts.any(|text| {
            text.len() < 64 && matches!(words::classify(&text, false), Words::Interruption)
        })
    }

    fn breaks_off(&self) -> bool {
        let stop_reason = self.message.stop_reason;
        let lacks_its_call = stop_reason.is("tool_use") && !self.has_block("tool_use");
        self.is_aborted_mid_stream.is_true() || lacks_its_call || stop_reason.is("max_tokens")
    }

    fn client_error(&self) -> Option<Ending> {
        let text = self.plain_text();
        let is_limit = self.error.is("rate_limit") || self.error.is("billing_error");
        let ending = limits::failed_request(&text, is_limit);
        let is_error = self.is_api_error_message.is_true()
            || ending.reason == StopReason::UsageLimit
            || text.starts_with("API Error");
        if !is_error {
            return None;
        }
        // Clients 1.0 and 2.0 give the reset time as `…limit reached|<seconds>`.
        let seconds_in_text = || text.rsplit_once('|')?.1.trim().parse().ok();
        let seconds = self
            .quota_limits
            .get("resetsAt")
            .number()
            .or_else(seconds_in_text);
        let resets_at = seconds.and_then(|seconds| Time::from_millis(seconds.checked_mul(1000)?));
        Some(Ending {
            resets_at,
            ..ending
        })
    }

    /// Whether it starts by naming a command, which is how the client records its own commands.
    pub fn may_be_clients_command(&self) -> bool {
        let is_notice = self.subtype.is("local_command") && self.goal().is_some();
        is_notice || (!self.origin.exists() && self.opening_text().starts_with("<command-name>"))
    }

    /// Whether it is the client's answer to one of its own commands. The answers to `/plan` and to
    /// a new `/goal` do not count, because those commands also pass their words on to the model.
    pub fn is_command_output(&self) -> bool {
        let is_output = |text: &str| {
            let is_passed_on = text.contains("plan mode") || text.contains(">Goal set");
            text.starts_with("<local-command-std") && !is_passed_on
        };
        is_output(self.opening_text())
            || (self.subtype.is("local_command") && is_output(&self.content.str()))
    }

    /// Its content, if that is a string.
    fn opening_text(&self) -> &str {
        match self.message.content.0.first() {
            Some(Part::Text(text)) => text,
            _ => "",
        }
    }

    pub fn count_unknown_blocks(&self) -> usize {
        let blocks = self.message.content.blocks();
        blocks
            .filter(|block| !block.is_call() && !block.is_result())
            .filter(|block| !KNOWN_BLOCKS.contains(&&*block.kind.str()))
            .count()
    }
}

impl Block<'_> {
    fn shown_text(&self) -> Option<Cow<'_, str>> {
        match &*self.kind.str() {
            "text" | "input_text" | "output_text" => self.text.text(),
            "image" => Some(IMAGE.into()),
            "document" => Some(DOCUMENT.into()),
            _ => None,
        }
    }
}

fn mid_turn_prompt(prompt: Json, origin: Json) -> Option<Turn> {
    user_turn(&prompt.parse()?, origin).filter(|turn| !words::is_clients_command(&turn.text))
}

/// `origin` is where newer clients say who wrote a message in the user's role.
fn user_turn(content: &Content<Block>, origin: Json) -> Option<Turn> {
    let author = origin.get("kind").text();
    let is_by_human = author.as_deref() == Some("human");
    let mut turn = Turn::default();
    for text in content.texts(Block::shown_text) {
        match words::classify(&text, is_by_human) {
            Words::Injected | Words::Interruption => {}
            Words::Typed(typed) => {
                let is_users = is_by_human || author.is_none();
                turn.voice = if is_users {
                    Voice::Request
                } else {
                    Voice::Note
                };
                push_line(&mut turn.text, &typed);
            }
            Words::ShellCommand(command) => {
                turn = Turn::saying(Voice::Shell, format!("!{command}"))
            }
            Words::ShellOutput(output) => {
                turn.voice = Voice::Shell;
                turn.results
                    .push(Output::new(None, output, Outcome::Unknown));
            }
            Words::Event(event) => {
                if turn.voice != Voice::Request {
                    turn.voice = Voice::Note;
                    push_line(&mut turn.text, event);
                }
            }
            Words::Notification(notification) => turn.results.push(results::report(notification)),
        }
    }
    let has_result_block = content.blocks().any(|block| block.kind.is("tool_result"));
    if turn.text.is_empty() && turn.results.is_empty() && !has_result_block {
        return None;
    }
    Some(turn)
}
