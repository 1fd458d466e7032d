//! What became of an answer's edits, going by the notices that follow it.

use serde_json::{Value, json};

use super::notice::Notice;
use super::proposals::{self, Proposal};
use super::{DELETE, EDIT, WRITE, call};
use crate::base::paths;
use crate::base::text::join_lines;
use crate::model::{Act, Call, Change, Outcome, Output, Replacement};

/// An answer, taken apart.
#[derive(Default)]
pub struct Edited {
    /// Its text without the edits that have become calls.
    pub words: String,
    pub calls: Vec<Call>,
    pub results: Vec<Output>,
}

/// What the client did with some of the proposals for one file.
struct Verdict<'a> {
    path: &'a str,
    proposals: Vec<&'a Proposal>,
    outcome: Outcome,
    message: String,
}

pub fn of(answer: &str, notices: &[&str], cwd: Option<&str>) -> Edited {
    let is_of_edit = |text: &&str| {
        matches!(
            Notice::of(text),
            Notice::Applied { .. } | Notice::Skipped { .. } | Notice::Malformed
        )
    };
    if !notices.iter().any(is_of_edit) {
        return Edited {
            words: answer.into(),
            ..Edited::default()
        };
    }
    let lines: Vec<&str> = answer.lines().collect();
    let proposals = proposals::among(&lines);
    let mut verdicts = announced(&proposals, notices);
    verdicts.extend(reported(&proposals, notices, &verdicts));

    let mut is_edit = vec![false; lines.len()];
    let (mut calls, mut results) = (Vec::new(), Vec::new());
    for verdict in verdicts {
        for proposal in &verdict.proposals {
            is_edit[proposal.lines.clone()].fill(true);
        }
        calls.push(call_for(&verdict, is_new(verdict.path, notices), cwd));
        results.push(Output::new(None, verdict.message, verdict.outcome));
    }
    let words = lines.iter().zip(is_edit).filter(|(_, is_edit)| !is_edit);
    let words: Vec<&str> = words.map(|(line, _)| *line).collect();
    Edited {
        words: words.join("\n").trim().to_owned(),
        calls,
        results,
    }
}

/// The files that have a notice of their own.
fn announced<'a>(proposals: &'a [Proposal], notices: &[&'a str]) -> Vec<Verdict<'a>> {
    let verdict = |text: &&'a str| {
        let (path, outcome) = match Notice::of(text) {
            Notice::Applied { path } => (path, Outcome::Succeeded),
            Notice::Skipped { path } if !is_skipped_by_rule(path) => (path, Outcome::Refused),
            _ => return None,
        };
        // The client accepts a file's bare name for its path.
        let is_for_it = |it: &&Proposal| it.path == path || it.path == paths::file_name(path);
        Some(Verdict {
            path,
            proposals: proposals.iter().filter(is_for_it).collect(),
            outcome,
            message: text.to_string(),
        })
    };
    notices.iter().filter_map(verdict).collect()
}

/// The same notice goes on to give a reason where the client, and not the user, has decided.
fn is_skipped_by_rule(path: &str) -> bool {
    path.ends_with("that matches gitignore spec.")
}

/// If one edit fails, no file gets a notice. The report quotes the edits that failed, and says
/// whether the others were made.
fn reported<'a>(
    proposals: &'a [Proposal],
    notices: &[&str],
    known: &[Verdict],
) -> Vec<Verdict<'a>> {
    let is_malformed = |text: &&str| Notice::of(text) == Notice::Malformed;
    let Some(start) = notices.iter().position(is_malformed) else {
        return Vec::new();
    };
    let is_of_report = |text: &&&str| Notice::of(text) == Notice::Other;
    let report = join_lines(notices[start + 1..].iter().take_while(is_of_report));
    let has_made_others = report.contains("were applied successfully.")
        || report.contains("some hunks did apply successfully");

    let mut verdicts = Vec::new();
    for proposal in proposals {
        let path = proposal.path.as_str();
        if path.is_empty() || known.iter().any(|verdict| verdict.path == path) {
            continue;
        }
        let (outcome, message) = if has_made_others && !is_quoted(proposal, &report) {
            (Outcome::Succeeded, format!("Applied edit to {path}"))
        } else {
            (
                Outcome::Failed,
                reason_in(&report, path).unwrap_or(notices[start]).into(),
            )
        };
        verdicts.push(Verdict {
            path,
            proposals: vec![proposal],
            outcome,
            message,
        });
    }
    verdicts
}

fn is_quoted(proposal: &Proposal, report: &str) -> bool {
    let Change::Replace(replacements) = &proposal.change else {
        return false;
    };
    let is_in_report = |it: &Replacement| {
        let as_block = format!("{}\n<<<<<<< SEARCH\n{}=======", proposal.path, it.old);
        let is_hunk = it.is_whole_lines && !it.old.is_empty();
        report.contains(&as_block)
            || (is_hunk && report.contains(&proposal.path) && report.contains(&it.old))
    };
    replacements.iter().any(is_in_report)
}

fn reason_in<'a>(report: &'a str, path: &str) -> Option<&'a str> {
    let line = report.lines().find(|line| line.contains(path))?;
    Some(line.trim_start_matches(['#', ' ']))
}

/// The notice before the question names the file.
fn is_new(path: &str, notices: &[&str]) -> bool {
    let mut pairs = notices.windows(2);
    pairs.any(|pair| pair[0] == path && Notice::of(pair[1]) == Notice::AgreedToCreate)
}

fn call_for(verdict: &Verdict, is_new: bool, cwd: Option<&str>) -> Call {
    let path = verdict.path;
    let write = |content: &str| {
        let mut call = call(WRITE, json!({"path": path, "content": content}), cwd);
        if is_new && let Act::Edit { edits } = &mut call.act {
            edits[0].change = Change::Create(content.into());
        }
        call
    };
    let unknown = || call(EDIT, json!({"path": path}), cwd);

    let mut replacements = Vec::new();
    for proposal in verdict.proposals.iter().rev() {
        match &proposal.change {
            Change::Write(content) | Change::Create(content) => return write(content),
            Change::Delete => return call(DELETE, json!({"path": path}), cwd),
            Change::Replace(own) => replacements.extend(own.iter().rev()),
            _ => return unknown(),
        }
    }
    replacements.reverse();
    // With nothing to search for, the text goes at the end of whatever the file has.
    let appends = |it: &&Replacement| it.old.trim().is_empty();
    if is_new && !replacements.is_empty() && replacements.iter().all(appends) {
        return write(&String::from_iter(replacements.iter().map(|it| &*it.new)));
    }
    if replacements.is_empty() {
        return unknown();
    }
    let block = |it: &&Replacement| json!({"search": it.old, "replace": it.new});
    let blocks: Vec<Value> = replacements.iter().map(block).collect();
    let mut call = call(EDIT, json!({"path": path, "blocks": blocks}), cwd);
    if replacements.iter().any(appends) {
        call.act = unknown().act;
    }
    call
}
