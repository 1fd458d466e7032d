//! One call can run several commands, or read several files. Each ends in its own way, so each
//! becomes a call of its own.

use foldhash::HashMap;
use serde_json::json;

use super::tools::{READ_FILES, RUN_COMMANDS};
use crate::base::key::Key;
use crate::io::json::{Json, Members};
use crate::model::{Mark, Outline};
use crate::shell;

pub fn is_batch(tool: &str) -> bool {
    tool == RUN_COMMANDS || tool == READ_FILES
}

/// The first part keeps the id of the whole call.
pub fn id_of_part(id: Option<String>, index: usize) -> Option<String> {
    if index == 0 {
        return id;
    }
    Some(format!("{}-{}", id?, index + 1))
}

/// The input of each part. A call that cannot be taken apart is its own only part.
pub fn inputs(tool: &str, input: Json) -> Vec<String> {
    let inputs: Vec<String> = match tool {
        RUN_COMMANDS => {
            let entries = entries(input, &["commands"]).into_iter();
            let commands = with_whole_heredocs(entries.map(command_line).collect());
            let input_for = |command| json!({"command": command}).to_string();
            commands.into_iter().map(input_for).collect()
        }
        READ_FILES => {
            let input_for = |file: Json| match file.text() {
                Some(path) => json!({"path": path}).to_string(),
                None => file.json_text().into(),
            };
            let entries = entries(input, &["files", "file_paths", "paths"]).into_iter();
            entries.map(input_for).collect()
        }
        _ => Vec::new(),
    };
    if inputs.is_empty() {
        return vec![input.json_text().into()];
    }
    inputs
}

/// The client also takes a bare list, and a lone entry in place of a list.
fn entries<'a>(input: Json<'a>, keys: &[&str]) -> Vec<Json<'a>> {
    let members: Members = input.parse().unwrap_or_default();
    let list = members.first_of(keys).or(input);
    list.parse().unwrap_or_else(|| vec![list])
}

/// An entry is a command line, or a program with its arguments.
fn command_line(entry: Json) -> String {
    if let Some(line) = entry.text() {
        return line.into();
    }
    let entry: Members = entry.parse().unwrap_or_default();
    let mut line = entry.first_of(&["command", "cmd"]).str().into_owned();
    for argument in entry.get("args").items() {
        line.push(' ');
        line.push_str(&shell::quote(&argument.str()));
    }
    line
}

/// A model may give each line of a here-document as an entry. The client runs them as one command,
/// with one result.
fn with_whole_heredocs(entries: Vec<String>) -> Vec<String> {
    let mut commands = Vec::new();
    let mut rest = &entries[..];
    while let Some((first, later)) = rest.split_first() {
        let closing =
            heredoc_end(first).and_then(|end| later.iter().position(|it| it.trim() == end));
        let (lines, after) = rest.split_at(closing.map_or(1, |index| index + 2));
        commands.push(lines.join("\n"));
        rest = after;
    }
    commands
}

fn heredoc_end(command: &str) -> Option<&str> {
    let (_, after) = command.split_once("<<")?;
    let word = after.trim_start_matches(['-', ' ', '\'', '"']);
    let is_outside = |c: char| !c.is_alphanumeric() && !"_./-".contains(c);
    word.split(is_outside).next().filter(|end| !end.is_empty())
}

/// The later parts of the calls that wait for results, by the ids of their first parts.
#[derive(Default)]
pub struct Batches(HashMap<Key, Vec<Key>>);

impl Batches {
    /// `parts` are the ids of one call's parts.
    pub fn open(&mut self, parts: &[Key]) {
        if let Some((first, later)) = parts.split_first() {
            self.0.insert(*first, later.to_vec());
        }
    }

    /// A call that was refused, or failed as a whole, has one result for all of its parts.
    pub fn share_errors(&mut self, outline: &mut Outline) {
        if self.0.is_empty() {
            return;
        }
        let is_answered = |part: &Key| outline.results().any(|(id, _)| id == Some(*part));
        let mut marks = Vec::new();
        for mark in &outline.marks {
            marks.push(*mark);
            if let Mark::Result(Some(id), outcome) = mark
                && let Some(later) = self.0.remove(id)
                && outcome.is_error()
            {
                let unanswered = later.into_iter().filter(|part| !is_answered(part));
                marks.extend(unanswered.map(Mark::AlsoAnswers));
            }
        }
        outline.marks = marks.into();
    }
}
