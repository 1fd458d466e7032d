//! Which messages a history becomes, and in what order.
//!
//! A history has each call and each result in a turn of its own. Models' APIs want a reply with all
//! its calls, followed at once by their results, and want the user to speak first.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashSet;

use crate::base::error::Result;
use crate::facts::EditedFile;
use crate::model::{Aside, History, Intent, Outcome, Session, Todo, Voice};

/// What one message is made from. Turns are given by their indexes.
pub enum Piece {
    /// A note of our own.
    Notice(String),
    /// A turn in the user's role.
    Turn(usize),
    /// Replies that follow one another, and the thoughts among them.
    Replies {
        turns: Range<usize>,
        thoughts: Vec<Aside>,
    },
    /// A summary that takes the place of all before it.
    Compaction(Aside),
    /// The same, with the session's handoff for a summary.
    Handoff(String),
    /// A summary that takes the place of nothing.
    Summary(Aside),
    /// The files that a subagent changed.
    SubagentEdits(Vec<String>),
    /// The files that the earlier sessions of a chain changed.
    InheritedEdits(Vec<String>),
    /// A todo list that no call has written.
    StoredTodos(Vec<Todo>),
    Undelivered(Aside),
}

/// With a `limit`, only about that many of the last turns are taken. `files` are the changed ones.
pub fn pieces(session: &Session, files: &[EditedFile], limit: Option<usize>) -> Result<Vec<Piece>> {
    let history = &session.history;
    let turn_count = history.turns.len();
    let first = safe_cut(
        history,
        limit.map_or(0, |limit| turn_count.saturating_sub(limit)),
    );
    let mut summaries = summaries(history)?;
    summaries.retain(|(position, _)| *position >= first);
    let mut summaries = summaries.into_iter().peekable();
    let is_taken_thought =
        |aside: &&Aside| aside.voice == Voice::Thought && aside.turns_before >= first;
    let mut thoughts = history
        .asides
        .iter()
        .filter(is_taken_thought)
        .copied()
        .peekable();
    let mut subagent_edits = subagent_edits(files);
    let turns_with_strays: HashSet<usize> = history.strays.iter().map(|stray| stray.turn).collect();

    let mut pieces = Vec::new();
    if first > 0 {
        pieces.push(Piece::Notice(format!(
            "The {first} turns before this were left out."
        )));
    }
    for index in first..turn_count {
        while let Some((_, summary)) = summaries.next_if(|(position, _)| *position <= index) {
            pieces.push(summary);
        }
        let mut own_thoughts = Vec::new();
        while let Some(thought) = thoughts.next_if(|thought| thought.turns_before <= index) {
            own_thoughts.push(thought);
        }
        match history.turns[index].voice {
            Voice::Reply => add_reply(&mut pieces, index, own_thoughts, history),
            // A result that answers a call goes with that call.
            Voice::Results if !turns_with_strays.contains(&index) => {}
            _ => pieces.push(Piece::Turn(index)),
        }
        if let Some(paths) = subagent_edits.remove(&index) {
            pieces.push(Piece::SubagentEdits(paths));
        }
    }
    pieces.extend(summaries.map(|(_, summary)| summary));
    add_stored_todos(&mut pieces, session);

    if matches!(pieces.first(), Some(Piece::Replies { .. })) {
        pieces.insert(
            0,
            Piece::Notice("The conversation starts with the assistant.".into()),
        );
    }
    let undelivered = history
        .asides
        .iter()
        .filter(|aside| aside.voice == Voice::Undelivered);
    pieces.extend(undelivered.copied().map(Piece::Undelivered));
    Ok(pieces)
}

/// They go before the last reply, so that the session still ends as it did.
fn add_stored_todos(pieces: &mut Vec<Piece>, session: &Session) {
    let mut calls = session.history.exchanges.iter();
    let are_in_calls = calls.any(|it| matches!(it.intent, Intent::SetTodos | Intent::ChangeTodo));
    if !session.todos.is_empty()
        && !are_in_calls
        && let Some(last_reply) = pieces
            .iter()
            .rposition(|it| matches!(it, Piece::Replies { .. }))
    {
        pieces.insert(last_reply, Piece::StoredTodos(session.todos.clone()));
    }
}

fn add_reply(pieces: &mut Vec<Piece>, index: usize, new_thoughts: Vec<Aside>, history: &History) {
    if let Some(Piece::Replies { turns, thoughts }) = pieces.last_mut()
        && turns.end == index
        // Words that follow a call are a new message, as they come after its result.
        && (history.turns[index].has_tools || !history.turns[index - 1].has_tools)
    {
        turns.end += 1;
        thoughts.extend(new_thoughts);
    } else {
        pieces.push(Piece::Replies {
            turns: index..index + 1,
            thoughts: new_thoughts,
        });
    }
}

/// Moves a cut back as far as is needed for it to part no call from its result.
fn safe_cut(history: &History, cut: usize) -> usize {
    let parted = history.exchanges.iter().find(|exchange| {
        let spans_cut = exchange.call.turn < cut && cut <= exchange.last_turn();
        spans_cut && exchange.outcome() != Outcome::Reported
    });
    parted.map_or(cut, |exchange| exchange.call.turn)
}

/// The summaries that can be read, each with the index of the turn that it goes before.
fn summaries(history: &History) -> Result<Vec<(usize, Piece)>> {
    let mut summaries = Vec::new();
    let mut is_last_readable = false;
    for aside in history
        .asides
        .iter()
        .filter(|aside| aside.voice == Voice::Summary)
    {
        is_last_readable = !history.load_aside(aside)?.text.is_empty();
        if is_last_readable {
            summaries.push((aside.turns_before, Piece::Compaction(*aside)));
        }
    }
    if !is_last_readable {
        return Ok(summaries);
    }
    let Some((mut position, Piece::Compaction(last))) = summaries.pop() else {
        return Ok(summaries);
    };

    // The last summary is the one in force, so it goes before the turns that it kept. No target
    // can keep the start and compact the end, so a summary which did that is only a note.
    let compacted_count = history
        .turns
        .iter()
        .take_while(|turn| turn.is_compacted)
        .count();
    let keeps_start = history.turns[compacted_count..]
        .iter()
        .any(|turn| turn.is_compacted);
    if keeps_start {
        summaries.push((position, Piece::Summary(last)));
    } else {
        position = safe_cut(history, compacted_count.min(position));
        summaries.push((position, Piece::Compaction(last)));
    }
    for (earlier_position, _) in &mut summaries {
        *earlier_position = position.min(*earlier_position);
    }
    Ok(summaries)
}

/// The files that a subagent was the last to change, by the turn that it worked under.
fn subagent_edits(files: &[EditedFile]) -> BTreeMap<usize, Vec<String>> {
    let mut by_turn: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    for file in files
        .iter()
        .filter(|file| file.last_edit.subagent_turn.is_some())
    {
        by_turn
            .entry(file.last_edit.turn)
            .or_default()
            .push(file.path.clone());
    }
    by_turn
}
