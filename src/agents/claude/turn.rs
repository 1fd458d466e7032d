//! From a record to a turn.

use super::record::{Block, Record};
use super::tools;
use super::words::{self, Words};
use crate::json::{Content, Json, Part};
use crate::session::{Ending, IMAGE, Key, Outline, Output, Place, Reason, Turn, Voice, push_line};
use crate::time::Time;

impl Record<'_> {
    pub fn turn(&self) -> Option<Turn> {
        let mut turn = self.without_results()?;
        turn.results.extend(self.blocks("tool_result").map(|block| tools::output(self, block)));
        self.blocks("thinking").for_each(|block| turn.thinking.push(&block.thinking.str()));
        Some(turn.at(self.timestamp.time()))
    }

    pub fn outline(&self, place: Place) -> Option<Outline> {
        let turn = self.without_results()?;
        let reports = turn.results.iter().map(|report| (Key::of_id(report.call_id.as_deref()), report.outcome));
        let results = self
            .blocks("tool_result")
            .map(|block| (Key::of_id(block.tool_use_id.id().as_deref()), tools::outcome(self, block)));
        Some(Outline::new(place, turn.voice, &turn.calls, reports.chain(results)))
    }

    /// How much of `json` will do to load its turn, if less than all. The client's own copy of a result
    /// follows the timestamp, is the largest part of a transcript, and seldom adds anything.
    pub fn needed_len(&self, json: &str) -> Option<u16> {
        let (copy, len) = (&self.tool_use_result, self.timestamp.end_in(json)?);
        let [Part::Block(result)] = &self.message.content.0[..] else { return None };
        let is_plain = result.kind.is("tool_result")
            && !result.is_error.is_true()
            && !self.origin.exists()
            && !self.is_compact_summary.exists();
        let adds = [copy.status, copy.agent_id, copy.background_task_id, copy.answers, copy.task, copy.plan];
        let comes_first = [self.kind, result.kind].iter().all(|field| field.end_in(json) < Some(len));
        (is_plain && comes_first && !adds.iter().any(|field| field.exists())).then(|| len.try_into().ok())?
    }

    /// All but tool results and thinking, which are most of a transcript and which an outline can do without.
    fn without_results(&self) -> Option<Turn> {
        match &*self.kind.str() {
            "user" if self.is_compact_summary.is_true() => {
                Some(Turn::saying(Voice::Summary, words::summary(&self.plain_text())))
            }
            "user" if self.origin.exists() && self.origin.get("kind").is("import") => {
                Some(Turn::saying(Voice::Note, self.plain_text()))
            }
            _ if self.is_meta.is_true()
                || self.is_virtual.is_true()
                || self.is_visible_in_transcript_only.is_true() =>
            {
                None
            }
            "user" => user_turn(&self.message.content, self.origin),
            "assistant" if !self.is_from_client() => self.reply(),
            "attachment" if self.attachment.kind.is("queued_command") && !self.attachment.is_meta.is_true() => {
                let turn = mid_turn(self.attachment.prompt, self.attachment.origin)?;
                let is_prompt = self.attachment.command_mode.text().is_none_or(|mode| mode == "prompt");
                Some(if turn.voice == Voice::Request && !is_prompt {
                    Turn { voice: Voice::Note, ..turn }
                } else {
                    turn
                })
            }
            "queue-operation" => mid_turn(self.content, self.origin),
            _ => None,
        }
    }

    fn is_from_client(&self) -> bool {
        self.message.model.is("<synthetic>") || self.is_api_error_message.is_true()
    }

    fn reply(&self) -> Option<Turn> {
        let mut turn = Turn::saying(Voice::Reply, self.plain_text());
        let cwd = self.folder();
        turn.calls.extend(self.blocks("tool_use").map(|block| tools::call(block, cwd.as_deref())));
        if turn.text.is_empty() && turn.calls.is_empty() {
            self.blocks("thinking").next()?;
            turn.voice = Voice::Thought;
        }
        Some(turn)
    }

    fn plain_text(&self) -> String {
        let mut text = String::new();
        self.message.content.0.iter().filter_map(shown).for_each(|piece| push_line(&mut text, &piece));
        text
    }

    /// How the session ended, if nothing follows this record.
    pub fn ending(&self) -> Option<Ending> {
        if self.kind.is("user") {
            let mut texts = self.message.content.0.iter().filter_map(shown);
            return texts
                .any(|text| text.len() < 64 && matches!(words::classify(&text, false), Words::Interruption))
                .then(Ending::by_user);
        }
        if !self.kind.is("assistant") {
            None
        } else if self.is_from_client() {
            let text = self.plain_text();
            let is_limit = self.error.is("rate_limit") || self.error.is("billing_error");
            // Clients 1.0 and 2.0 give the reset time as `…limit reached|<seconds>`.
            let resets =
                self.quota_limits.get("resetsAt").number().or_else(|| text.rsplit_once('|')?.1.trim().parse().ok());
            let resets_at = resets.and_then(|seconds: i64| Time::from_millis(seconds.checked_mul(1000)?));
            let ending = Ending { resets_at, ..Ending::error(&text, is_limit) };
            let is_error = self.is_api_error_message.is_true()
                || ending.reason == Reason::UsageLimit
                || text.starts_with("API Error");
            is_error.then_some(ending)
        } else {
            let expects_call = self.message.stop_reason.is("tool_use") && self.blocks("tool_use").next().is_none();
            let is_cut =
                self.is_aborted_mid_stream.is_true() || expects_call || self.message.stop_reason.is("max_tokens");
            is_cut.then(|| Ending::new(Reason::Interrupted, "Its last reply broke off."))
        }
    }

    /// Whether it is the client's answer to one of its own commands. `/plan` passes its words on as well.
    pub fn is_command_output(&self) -> bool {
        let is_output = |text: &str| text.starts_with("<local-command-std") && !text.contains("plan mode");
        matches!(self.message.content.0.first(), Some(Part::Text(text)) if is_output(text))
            || (self.subtype.is("local_command") && is_output(&self.content.str()))
    }

    /// Whether it names a command first, as the client's own commands are recorded.
    pub fn may_be_own_command(&self) -> bool {
        !self.origin.exists()
            && matches!(self.message.content.0.first(), Some(Part::Text(text)) if text.starts_with("<command-name>"))
    }

    /// How many of its blocks are of a kind that this reader does not know.
    pub fn unknown_blocks(&self) -> usize {
        #[rustfmt::skip]
        const KNOWN: [&str; 9] = [
            "text", "tool_use", "tool_result", "thinking", "image", "document", "redacted_thinking", "input_text",
            "output_text",
        ];
        self.message.content.blocks().filter(|block| !KNOWN.contains(&&*block.kind.str())).count()
    }
}

fn shown<'a>(part: &'a Part<Block>) -> Option<std::borrow::Cow<'a, str>> {
    match part {
        Part::Text(text) => Some(text.as_ref().into()),
        Part::Block(block) => match &*block.kind.str() {
            "text" | "input_text" | "output_text" => block.text.text(),
            "image" => Some(IMAGE.into()),
            "document" => Some("[document content unavailable]".into()),
            _ => None,
        },
    }
}

fn mid_turn(prompt: Json, origin: Json) -> Option<Turn> {
    user_turn(&prompt.parse()?, origin).filter(|turn| !words::is_built_in_line(&turn.text))
}

fn user_turn(content: &Content<Block>, origin: Json) -> Option<Turn> {
    let origin = origin.get("kind").text();
    let by_human = origin.as_deref() == Some("human");
    let mut turn = Turn::default();
    for text in content.0.iter().filter_map(shown) {
        match words::classify(&text, by_human) {
            Words::Injected | Words::Interruption => {}
            Words::Typed(typed) => {
                turn.voice = if by_human || origin.is_none() { Voice::Request } else { Voice::Note };
                push_line(&mut turn.text, &typed);
            }
            Words::ShellCommand(command) => turn = Turn::saying(Voice::Shell, format!("!{command}")),
            Words::ShellOutput(content) => {
                turn.voice = Voice::Shell;
                turn.results.push(Output { content, ..Output::default() });
            }
            Words::Notification(notification) => turn.results.push(tools::report(notification)),
        }
    }
    let has_results = !turn.results.is_empty() || content.blocks().any(|block| block.kind.is("tool_result"));
    (has_results || !turn.text.is_empty()).then_some(turn)
}
