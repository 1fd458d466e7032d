//! Splitting a chat with labels into its messages.

use super::label::{Label, Naming, Speaker, Style};
use super::preamble::{self, Preamble};
use super::speakers::{self, Candidate};
use super::{fence, reasoning};
use crate::agents::injected;
use crate::base::warning::Code;
use crate::model::{HistoryBuilder, Turn, Voice};

/// Each of them costs a search to the end of the file, so past this many none is searched for.
const MAX_UNCLOSED_FENCES: usize = 20;

pub struct Chat {
    preamble: Preamble,
    messages: Vec<Message>,
    /// The lines, from 0, at which it was not clear who speaks.
    guesses: Vec<usize>,
    unclosed_fences: usize,
    /// Whether its first label could hardly be a heading in a document that is no chat.
    opens_clearly: bool,
}

struct Message {
    speaker: Speaker,
    text: String,
}

impl Chat {
    pub fn parse(lines: &[&str]) -> Self {
        let (mut candidates, unclosed_fences) = candidates(lines);
        let found = speakers::find(&candidates);
        candidates.retain(|candidate| found.starts.contains_key(&candidate.line));

        let mut messages = Vec::new();
        for (index, Candidate { line, label, .. }) in candidates.iter().enumerate() {
            let end = candidates
                .get(index + 1)
                .map_or(lines.len(), |next| next.line);
            messages.push(Message {
                speaker: found.starts[line],
                text: format!("{}\n{}", label.rest, lines[line + 1..end].join("\n")),
            });
        }
        let first = candidates.first();
        Self {
            preamble: Preamble::parse(&lines[..first.map_or(0, |first| first.line)]),
            messages,
            guesses: found.guesses,
            unclosed_fences,
            opens_clearly: first.is_some_and(|Candidate { label, .. }| {
                let is_heading = matches!(label.style, Style::Heading { .. });
                label.name == "Assistant" || (label.naming == Naming::Clear && !is_heading)
            }),
        }
    }

    pub fn has_request(&self) -> bool {
        let is_request = |message: &Message| message.speaker == Speaker::User;
        self.messages.iter().any(is_request) || (self.opens_clearly && self.opens_with_request())
    }

    /// Whether the first label is the model's, and has words above it to answer.
    fn opens_with_request(&self) -> bool {
        let first = self.messages.first().map(|message| message.speaker);
        matches!(first, Some(Speaker::Model | Speaker::Thought)) && !self.preamble.words.is_empty()
    }

    pub fn title(&self) -> Option<String> {
        self.preamble.title.clone()
    }

    pub fn add_to(&self, history: &mut HistoryBuilder) {
        let mut skipped_lines = self.preamble.notes;
        if self.opens_with_request() {
            history.push_in_memory(Turn::saying(Voice::Request, trimmed(&self.preamble.words)));
            let message = "The text before the first reply has no label. It was read as a request.";
            history.warnings.add(Code::SpeakerAssumed, message);
        } else {
            skipped_lines += preamble::count_with_words(self.preamble.words.lines());
        }
        for Message { speaker, text } in &self.messages {
            let mut turn = Turn::saying(Voice::Reply, trimmed(text));
            match speaker {
                Speaker::User if injected::is_tool_output(&turn.text) => turn.voice = Voice::Note,
                Speaker::User => turn.voice = Voice::Request,
                Speaker::Model => reasoning::move_to_thinking(&mut turn),
                Speaker::Thought => turn.thinking.push(&std::mem::take(&mut turn.text)),
                Speaker::System => {
                    history.skip_instruction();
                    continue;
                }
            }
            history.push_in_memory(turn);
        }

        let warnings = &mut history.warnings;
        warnings.add_count(
            Code::PreambleSkipped,
            skipped_lines,
            "Skipped {} line(s) before the first message.",
        );
        warnings.add_count(
            Code::DamagedRecordsRepaired,
            self.unclosed_fences,
            "{} code block(s) are never closed. Each was taken to end with its message.",
        );
        if let Some(first) = self.guesses.first() {
            let message = format!(
                "It is not clear whether {} line(s) name the next speaker. The first is line {}.",
                self.guesses.len(),
                first + 1
            );
            warnings.add(Code::SpeakerAssumed, message);
        }
    }
}

/// A rule often parts one message from the next.
fn trimmed(text: &str) -> &str {
    text.trim().strip_suffix("\n---").unwrap_or(text).trim()
}

/// The lines outside code and reasoning that look like labels, and how many fences never close.
fn candidates<'a>(lines: &[&'a str]) -> (Vec<Candidate<'a>>, usize) {
    let is_label = |line: &str| Label::parse(line).is_some_and(|it| it.naming != Naming::Unknown);
    let mut candidates = Vec::new();
    let mut unclosed_fences = 0;
    let mut index = preamble::front_matter_length(lines);
    while index < lines.len() {
        let mut content = lines[index];
        if let Some(label) = Label::parse(content) {
            content = label.rest;
            let above = lines[..index].last().unwrap_or(&"");
            let below = lines.get(index + 1).unwrap_or(&"");
            let is_other_setting = |line: &str| is_setting(line) && !is_label(line);
            let is_among_settings =
                is_setting(lines[index]) && (is_other_setting(above) || is_other_setting(below));
            candidates.push(Candidate {
                line: index,
                label,
                is_set_apart: above
                    .trim_matches(['-', '*', '_', '=', ' ', '\t'])
                    .is_empty(),
                is_among_settings,
            });
        }
        if let Some(length) = reasoning::block_length(content, &lines[index + 1..]) {
            index += length;
        } else if unclosed_fences < MAX_UNCLOSED_FENCES
            && let Some(length) = fence::block_length(content, &lines[index + 1..], is_label)
        {
            index += length;
        } else if fence::fence_of(content).is_some() {
            unclosed_fences += 1;
        }
        index += 1;
    }
    (candidates, unclosed_fences)
}

/// Whether a line is a key and a value of one word each, or a key of YAML alone.
fn is_setting(line: &str) -> bool {
    line.split_once(':').is_some_and(|(key, value)| {
        let is_word = |text: &str| !text.trim().contains(' ');
        !key.is_empty()
            && is_word(key)
            && is_word(value)
            && !value.starts_with('/')
            && (!value.trim().is_empty() || key.starts_with(char::is_lowercase))
    })
}
