//! The text that Claude Code's `/export` writes, which is what its screen showed.
//!
//! A sign in the first column starts each entry, and the entry's other lines are indented. What a
//! tool or a command printed comes after a `⎿`.

use serde_json::json;

use super::label::{Label, Naming};
use super::preamble;
use crate::agents::{limits, tools};
use crate::base::text::{one_line, starts_with_one_of};
use crate::base::warning::Code;
use crate::model::{Call, Ending, HistoryBuilder, Outcome, Output, Turn, Voice};

const REPLY_SIGNS: [char; 2] = ['●', '⏺'];
/// These mark reasoning, tips and how long a reply took.
const STATUS_SIGNS: [char; 4] = ['✻', '∴', '✽', '※'];
const BANNER_SIGNS: [char; 5] = ['│', '╭', '╰', '▛', '▝'];
const OUTPUT_SIGN: &str = "  ⎿";
const SUMMARY_OPENING: &str = "This session is being continued from a previous conversation";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Prompt,
    Shell,
    Reply,
    /// A line such as `Read 2 files (ctrl+o to expand)`, which stands for calls or reasoning.
    Folded,
    Status,
}

struct Entry {
    kind: Kind,
    text: String,
    outputs: Vec<String>,
}

pub struct Export {
    entries: Vec<Entry>,
    /// How many lines with words come before the first entry, besides the banner.
    preamble_lines: usize,
}

impl Export {
    /// Nothing if `lines` are not such a text.
    pub fn parse(lines: &[&str]) -> Option<Self> {
        // Older releases mark a prompt as Markdown marks a quote.
        let has_new_sign = lines.iter().any(|line| line.starts_with("❯ "));
        let prompt_sign = if has_new_sign { '❯' } else { '>' };
        let start = lines
            .iter()
            .position(|line| signed(line, prompt_sign).is_some())?;
        let (opening, lines) = lines.split_at(start);

        let is_banner = |line: &&str| line.contains(BANNER_SIGNS);
        let names_client = |line: &&str| is_banner(line) && line.contains("Claude Code");
        let has_reply = lines.iter().any(|line| line.starts_with(REPLY_SIGNS));
        // A chat with labels can have such a text pasted into it.
        let is_label =
            |line: &&str| Label::parse(line).is_some_and(|it| it.naming != Naming::Unknown);
        let is_export =
            opening.iter().any(names_client) || (has_reply && !lines.iter().any(is_label));
        if !is_export || opening.iter().any(is_label) {
            return None;
        }
        let others = opening.iter().copied().filter(|line| !is_banner(line));
        Some(Self {
            entries: entries(lines, prompt_sign),
            preamble_lines: preamble::count_with_words(others),
        })
    }

    pub fn add_to(&self, history: &mut HistoryBuilder) {
        for (index, entry) in self.entries.iter().enumerate() {
            let text = entry.text.trim();
            let output = entry.outputs.join("\n");
            match entry.kind {
                Kind::Prompt => {
                    let voice = voice_of_prompt(text, self.entries.get(index + 1));
                    history.push_in_memory(Turn::saying(voice, text));
                }
                Kind::Shell => history.push_in_memory(Turn::shell(text, &output, Outcome::Unknown)),
                Kind::Reply => add_reply(text, &output, history),
                Kind::Folded | Kind::Status => {}
            }
            if let Some(ending) = ending_in(entry) {
                history.end(ending);
            }
        }
        history.warnings.add_count(
            Code::PreambleSkipped,
            self.preamble_lines,
            "Skipped {} line(s) before the first message.",
        );
        history.warnings.add(
            Code::TranscriptContentUnavailable,
            "This export has only what Claude Code's screen showed. Its notices, and the calls and \
             output that it had folded away, are missing.",
        );
    }
}

/// The kind of entry that `line` starts, and its first words.
fn signed(line: &str, prompt_sign: char) -> Option<(Kind, &str)> {
    let mut characters = line.chars();
    let kind = match characters.next()? {
        sign if sign == prompt_sign => Kind::Prompt,
        '!' => Kind::Shell,
        sign if REPLY_SIGNS.contains(&sign) => Kind::Reply,
        sign if STATUS_SIGNS.contains(&sign) => Kind::Status,
        // A rule marks a compaction, and a box holds a plan or a dialog.
        '═' | '─' | '╭' => return Some((Kind::Status, line)),
        '=' if line.contains("ompacted") => return Some((Kind::Status, line)),
        _ => return None,
    };
    Some((kind, characters.as_str().strip_prefix([' ', '\u{A0}'])?))
}

fn entries(lines: &[&str], prompt_sign: char) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    // Newer releases pad each line of a prompt with spaces, even a blank one.
    let mut is_in_padded_prompt = false;
    for (index, line) in lines.iter().enumerate() {
        let starts_paragraph = index > 0 && lines[index - 1].is_empty() && !line.is_empty();
        let mut start = signed(line, prompt_sign);
        if start.is_none()
            && starts_paragraph
            && (is_in_padded_prompt || is_folded(&lines[index..]))
        {
            start = Some((Kind::Folded, ""));
        }
        if let Some((kind, _)) = start {
            is_in_padded_prompt = line.starts_with('❯') && line.ends_with("   ");
            entries.push(Entry {
                kind,
                text: String::new(),
                outputs: Vec::new(),
            });
        }
        let entry = entries.last_mut().expect("the first line has a sign");
        if let Some(output) = line.strip_prefix(OUTPUT_SIGN) {
            entry.outputs.push(output.trim().into());
        } else if let Some(output) = entry.outputs.last_mut() {
            output.extend(["\n", line.strip_prefix("     ").unwrap_or(line).trim_end()]);
        } else {
            let words = match start {
                Some((_, words)) => words,
                None => line.strip_prefix("  ").unwrap_or(line),
            };
            entry.text.extend([words.trim_end(), "\n"]);
        }
    }
    entries
}

/// Whether the paragraph at the start of `lines` ends with the hint on how to unfold it.
fn is_folded(lines: &[&str]) -> bool {
    let is_own = |line: &&str| !line.is_empty() && !line.starts_with(OUTPUT_SIGN);
    let paragraph: Vec<&str> = lines.iter().copied().take_while(is_own).collect();
    one_line(&paragraph.join(" ")).ends_with(" to expand)")
}

fn voice_of_prompt(text: &str, next: Option<&Entry>) -> Voice {
    let first_word = text.split_whitespace().next().unwrap_or_default();
    let is_command = first_word
        .strip_prefix('/')
        .is_some_and(|name| !name.contains(['/', '.']));
    let is_goal = first_word == "/goal" && text.split_whitespace().count() > 2;
    let is_answered =
        is_goal || next.is_some_and(|next| matches!(next.kind, Kind::Reply | Kind::Folded));
    // The client itself answers a command such as `/model`.
    let is_for_client = is_command && (!is_answered || matches!(first_word, "/compact" | "/clear"));
    if text.starts_with(SUMMARY_OPENING) {
        Voice::Summary
    } else if is_for_client {
        Voice::Note
    } else {
        Voice::Request
    }
}

fn add_reply(text: &str, output: &str, history: &mut HistoryBuilder) {
    let output = output.trim_end();
    if text.starts_with("User answered Claude's questions") {
        history.push_in_memory(Turn::saying(Voice::Request, output));
        return;
    }
    match call_in(text, !output.is_empty()) {
        Some(call) => {
            let outcome = outcome_of(&call, output);
            history.push_in_memory(Turn::calling(call));
            if !output.is_empty() {
                history.push_in_memory(Turn::answering([Output::new(None, output, outcome)]));
            }
        }
        None => history.push_in_memory(Turn::saying(
            Voice::Reply,
            format!("{text}\n{output}").trim(),
        )),
    }
}

/// The call that a line such as `Update(src/app.py)` shows.
fn call_in(text: &str, has_output: bool) -> Option<Call> {
    let (shown_name, subject) = text.strip_suffix(')')?.split_once('(')?;
    let (name, key) = match shown_name {
        "Bash" => ("Bash", "command"),
        "Update" => ("Edit", "file_path"),
        "Read" | "Write" | "Edit" => (shown_name, "file_path"),
        // A sentence has a space before its bracket.
        _ if has_output && !shown_name.ends_with(' ') => (shown_name, "subject"),
        _ => return None,
    };
    let input = json!({ key: subject }).to_string();
    Some(Call {
        is_built_in: true,
        id: None,
        name: name.into(),
        act: tools::act_of(&[], name, &input, None),
        input,
    })
}

/// The screen shows no exit code for a command that passed, so only a change has a sure success.
fn outcome_of(call: &Call, output: &str) -> Outcome {
    const CHANGED: &[&str] = &["Updated ", "Added ", "Removed ", "Wrote "];
    if output.starts_with("Error") {
        Outcome::Failed
    } else if output.starts_with("Interrupted") {
        Outcome::Stopped
    } else if starts_with_one_of(output, &["User rejected", "No (tell Claude"]) {
        Outcome::Refused
    } else if matches!(&*call.name, "Edit" | "Write") && starts_with_one_of(output, CHANGED) {
        Outcome::Succeeded
    } else {
        Outcome::Unknown
    }
}

fn ending_in(entry: &Entry) -> Option<Ending> {
    const FAILURES: &[&str] = &["API Error", "Claude usage limit reached", "You've hit your"];
    let notice = match entry.outputs.last() {
        Some(output) => output,
        None if entry.kind == Kind::Reply => &entry.text,
        None => return None,
    };
    if starts_with_one_of(notice, &["Interrupted ·", "Interrupted by user"]) {
        Some(Ending::by_user())
    } else if starts_with_one_of(notice, FAILURES) {
        let is_limit = !notice.starts_with("API Error");
        Some(limits::failed_request(&one_line(notice), is_limit))
    } else {
        None
    }
}
