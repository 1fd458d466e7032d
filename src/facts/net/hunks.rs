//! The changes to a file of which only the changed parts were ever seen.
//!
//! An edit that falls on an earlier one is merged with it. Where it is unclear how two edits lie,
//! the later one starts a new round. git applies one round after another, so nothing is guessed.

use super::replace::replaced;
use super::unified::{self, LineCounts};
use crate::model::Replacement;

/// Each edit is compared with all the parts of its round.
const MAX_PARTS_IN_ROUND: usize = 200;

#[derive(Default)]
pub struct Hunks {
    rounds: Vec<Vec<Part>>,
    /// Some edit may start or end within a line, or stand anywhere.
    has_fragments: bool,
    /// Some edit was made an unknown number of times.
    has_repeats: bool,
}

/// A stretch of the file, before its round and after it.
struct Part {
    old: String,
    new: String,
    /// The number of the line at which `new` starts now.
    line: Option<usize>,
}

/// How an edit lies to a part.
enum Relation {
    Apart,
    /// It starts this many lines after the part's start.
    Overlaps(isize),
    Unclear,
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

impl Hunks {
    pub fn is_empty(&self) -> bool {
        self.parts().all(|part| part.old == part.new)
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.rounds.iter().flatten()
    }

    pub(super) fn add(&mut self, edit: &Replacement) {
        self.has_repeats |= edit.everywhere;
        let mut round = self.rounds.pop().unwrap_or_default();
        let is_added = if edit.is_whole_lines && !edit.old.is_empty() {
            add_lines(&mut round, edit)
        } else {
            self.has_fragments = true;
            add_fragment(&mut round, edit);
            true
        };
        let is_full = round.len() >= MAX_PARTS_IN_ROUND;
        self.rounds.push(round);
        if !is_added {
            self.rounds.push(vec![Part::of(edit)]);
        } else if is_full {
            self.rounds.push(Vec::new());
        }
    }

    /// Whether git can find the place of every hunk. It takes one with no context after it for the
    /// file's end, which is known to be right only if a program made the hunk.
    pub fn can_be_applied(&self) -> bool {
        let is_placed =
            |part: &Part| part.line.is_some() || unified::ends_with_context(&part.old, &part.new);
        !self.has_fragments && self.parts().all(is_placed)
    }

    pub(super) fn line_counts(&self) -> Option<LineCounts> {
        if self.has_repeats {
            return None;
        }
        // A line that one round adds and the next takes out again is no change.
        let sorted = |side: fn(&Part) -> &str| {
            let mut all: Vec<&str> = self.parts().flat_map(|it| side(it).lines()).collect();
            if self.rounds.len() > 1 {
                all.sort_unstable();
            }
            String::from_iter(all.into_iter().flat_map(|line| [line, "\n"]))
        };
        Some(unified::count(&sorted(|it| &it.old), &sorted(|it| &it.new)))
    }

    /// The hunks of each round that changes anything. `prepare` is given each text first.
    pub fn written(&self, prepare: &dyn Fn(&str) -> String) -> Vec<String> {
        let can_be_applied = self.can_be_applied();
        let mut written = Vec::new();
        for round in &self.rounds {
            let mut parts: Vec<&Part> = round.iter().filter(|it| it.old != it.new).collect();
            parts.sort_by_key(|part| part.line);
            let mut text = String::new();
            let mut growth = 0;
            // git looks for a hunk around the line that it names, but holds line 1 to the letter.
            let mut next_free_line = 2;
            for part in parts {
                let (old, new) = (prepare(&part.old), prepare(&part.new));
                if !can_be_applied {
                    text += &unified::loose_hunks(&old, &new);
                    continue;
                }
                let new_line = part.line.unwrap_or(next_free_line);
                let lowest = if new_line > 1 { 2 } else { 1 };
                let old_line = new_line.saturating_add_signed(-growth).max(lowest);
                text += &unified::one_hunk(&old, &new, old_line, new_line);
                growth += lines(&new).len() as isize - lines(&old).len() as isize;
                next_free_line = new_line + lines(&new).len();
            }
            if !text.is_empty() {
                written.push(text);
            }
        }
        written
    }
}

/// Returns false, and changes nothing, if it is unclear how the edit lies to the round's parts.
fn add_lines(round: &mut Vec<Part>, edit: &Replacement) -> bool {
    let mut overlapped = None;
    for (index, part) in round.iter().enumerate() {
        match part.relation_of(edit) {
            Relation::Apart => {}
            Relation::Overlaps(offset) if overlapped.is_none() => {
                overlapped = Some((index, offset))
            }
            Relation::Overlaps(_) | Relation::Unclear => return false,
        }
    }
    let own = match overlapped {
        Some((index, offset)) => round.remove(index).merged_with(edit, offset),
        None => Part::of(edit),
    };
    let growth = lines(&edit.new).len() as isize - lines(&edit.old).len() as isize;
    for part in round.iter_mut() {
        if edit.line.is_some() && part.line > edit.line {
            part.line = part.line.map(|line| line.saturating_add_signed(growth));
        }
    }
    round.insert(overlapped.map_or(round.len(), |(index, _)| index), own);
    true
}

/// Such an edit's `old` stands once in the file, so a part that holds it is its place.
fn add_fragment(round: &mut Vec<Part>, edit: &Replacement) {
    for part in round.iter_mut().filter(|_| !edit.everywhere) {
        if let Some(new) = replaced(&part.new, edit) {
            part.new = new;
            return;
        }
        if !part.new.trim().is_empty() && edit.old.matches(&part.new).count() == 1 {
            part.old = edit.old.replace(&part.new, &part.old);
            part.new = edit.new.clone();
            return;
        }
    }
    round.push(Part::of(edit));
}

impl Part {
    fn of(edit: &Replacement) -> Self {
        Self {
            old: edit.old.clone(),
            new: edit.new.clone(),
            line: edit.line,
        }
    }

    fn relation_of(&self, edit: &Replacement) -> Relation {
        let (own, edited) = (lines(&self.new), lines(&edit.old));
        if own.is_empty() {
            return Relation::Unclear;
        }
        // The pairs of lines that meet if the edit starts at `offset`.
        let meeting = |offset: isize| {
            let own = &own[offset.max(0).unsigned_abs()..];
            own.iter().zip(&edited[offset.min(0).unsigned_abs()..])
        };
        let agrees = |offset: &isize| meeting(*offset).all(|(a, b)| a == b);
        let overlapping = 1 - edited.len() as isize..own.len() as isize;
        if let (Some(own_line), Some(edit_line)) = (self.line, edit.line) {
            let offset = edit_line as isize - own_line as isize;
            if overlapping.contains(&offset) && agrees(&offset) {
                return Relation::Overlaps(offset);
            }
            // A formatter may have moved the lines since, so a far number alone proves nothing.
            let says_much =
                |offset: &isize| meeting(*offset).any(|(line, _)| line.trim().len() > 3);
            let is_near = overlapping.contains(&offset);
            return if is_near || overlapping.filter(agrees).any(|it| says_much(&it)) {
                Relation::Unclear
            } else {
                Relation::Apart
            };
        }
        let is_own_work = |line: &str| line.trim().len() > 3 && !self.old.contains(line);
        match Vec::from_iter(overlapping.filter(agrees))[..] {
            [] => Relation::Apart,
            [only] if meeting(only).any(|(line, _)| is_own_work(line)) => Relation::Overlaps(only),
            _ => Relation::Unclear,
        }
    }

    fn merged_with(self, edit: &Replacement, offset: isize) -> Self {
        let (own, edited) = (lines(&self.new), lines(&edit.old));
        let own_start = offset.max(0).unsigned_abs();
        let lines_above = offset.min(0).unsigned_abs();
        let shared = (own.len() - own_start).min(edited.len() - lines_above);
        let above = edited[..lines_above].concat();
        let below = edited[lines_above + shared..].concat();
        Self {
            old: above + &self.old + &below,
            new: own[..own_start].concat() + &edit.new + &own[own_start + shared..].concat(),
            line: edit
                .line
                .and(self.line)
                .map(|it| it.saturating_sub(lines_above)),
        }
    }
}
