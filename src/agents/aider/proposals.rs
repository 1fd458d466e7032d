//! The edits that an answer spells out, in any of the client's formats. Only a notice can tell
//! whether one was made.

use std::ops::Range;

use crate::agents::patch;
use crate::model::{Change, Replacement};

pub struct Proposal {
    /// As the model wrote it.
    pub path: String,
    pub change: Change,
    /// Which of the answer's lines it takes up.
    pub lines: Range<usize>,
}

/// The client does not always say which format is in use, so the most telling one is tried first.
pub fn among(lines: &[&str]) -> Vec<Proposal> {
    for format in [search_blocks, patches, diffs] {
        let proposals = format(lines);
        if !proposals.is_empty() {
            return proposals;
        }
    }
    whole_files(lines)
}

fn search_blocks(lines: &[&str]) -> Vec<Proposal> {
    let find = |from: usize, sign: char, word: &str| {
        (from..lines.len()).find(|at| is_rule(lines[*at], sign, word))
    };
    let mut proposals: Vec<Proposal> = Vec::new();
    let mut from = 0;
    while let Some(search) = find(from, '<', "SEARCH")
        && let Some(divider) = find(search, '=', "")
        && let Some(replace) = find(divider, '>', "REPLACE")
    {
        // The file's name stands before the fence or after it. Without one, it is the last file.
        let mut start = search;
        let mut path = None;
        for at in (from..search).rev().take(3) {
            if is_fence(lines[at]) {
                start = at;
            } else if let (None, Some(name)) = (path, file_name_in(lines[at])) {
                (start, path) = (at, Some(name));
            } else {
                break;
            }
        }
        let last_path = proposals.last().map(|last| last.path.as_str());
        let path = path.or(last_path).unwrap_or_default().to_owned();
        let is_closed = lines.get(replace + 1).is_some_and(|line| is_fence(line));
        from = replace + 1 + usize::from(is_closed);
        proposals.push(Proposal {
            path,
            change: Change::Replace(vec![Replacement {
                old: text_of(&lines[search + 1..divider]),
                new: text_of(&lines[divider + 1..replace]),
                ..Replacement::default()
            }]),
            lines: start..from,
        });
    }
    proposals
}

fn patches(lines: &[&str]) -> Vec<Proposal> {
    let Some(start) = lines.iter().position(|it| it.trim() == "*** Begin Patch") else {
        return Vec::new();
    };
    let last = lines.iter().rposition(|it| it.trim() == "*** End Patch");
    let end = last
        .filter(|at| *at > start)
        .map_or(lines.len(), |at| at + 1);
    let edits = patch::edits(&text_of(&lines[start..end]), None).into_iter();
    edits
        .map(|edit| Proposal {
            path: edit.path,
            change: edit.change,
            lines: start..end,
        })
        .collect()
}

fn diffs(lines: &[&str]) -> Vec<Proposal> {
    let starts_file =
        |at: &usize| lines[*at].starts_with("--- ") && lines[at + 1].starts_with("+++ ");
    let mut proposals = Vec::new();
    for block in fenced(lines) {
        let closing = block.end - 1;
        let starts: Vec<usize> = (block.start..closing).filter(starts_file).collect();
        for (number, &start) in starts.iter().enumerate() {
            let end = starts.get(number + 1).copied().unwrap_or(closing);
            let mut path = lines[start + 1]["+++ ".len()..].trim();
            if lines[start].starts_with("--- a/") || lines[start].contains("/dev/null") {
                path = path.strip_prefix("b/").unwrap_or(path);
            }
            proposals.push(Proposal {
                path: path.into(),
                change: patch::change_of_diff(&text_of(&lines[start..end])),
                lines: block.clone(),
            });
        }
    }
    proposals
}

fn whole_files(lines: &[&str]) -> Vec<Proposal> {
    let proposal = |block: Range<usize>| {
        let name = block.start.checked_sub(1)?;
        Some(Proposal {
            path: file_name_in(lines[name])?.into(),
            change: Change::Write(text_of(&lines[block.start + 1..block.end - 1])),
            lines: name..block.end,
        })
    };
    fenced(lines).into_iter().filter_map(proposal).collect()
}

/// Each block of code, with its fences. A longer fence can hold shorter ones.
fn fenced(lines: &[&str]) -> Vec<Range<usize>> {
    let ticks = |line: &str| line.len() - line.trim_start_matches('`').len();
    let mut blocks = Vec::new();
    let mut opening = None;
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| is_fence(line)) {
        match opening {
            None => opening = Some(at),
            Some(start) if ticks(line) >= ticks(lines[start]) => {
                blocks.push(start..at + 1);
                opening = None;
            }
            Some(_) => {}
        }
    }
    blocks
}

fn is_fence(line: &str) -> bool {
    line.starts_with("```")
}

/// Whether it is like `<<<<<<< SEARCH`. Models miscount the signs, which the client allows.
fn is_rule(line: &str, sign: char, word: &str) -> bool {
    if !line.starts_with(sign) {
        return false;
    }
    let rest = line.trim_start_matches(sign);
    (5..=9).contains(&(line.len() - rest.len())) && rest.trim() == word
}

/// A name may be set as a heading, in bold or as code.
fn file_name_in(line: &str) -> Option<&str> {
    let name = line.trim_matches([' ', '#', '*', '`', ':']);
    let is_sentence = name.contains(' ') && (!name.contains('.') || name.ends_with('.'));
    (!name.is_empty() && !is_sentence).then_some(name)
}

fn text_of(lines: &[&str]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}
