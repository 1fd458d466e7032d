//! What was left out, and a command for each that brings back the part which matters most.

use super::sections::{Section, Source};
use crate::handoff::commands::{self, Argument, Commands};
use crate::safety::Trusted;

/// A command covers at most so many turns. The line before it names the others.
const MAX_TURNS_IN_COMMAND: usize = 20;
const MAX_TURNS_NAMED: usize = 8;

pub struct Omission {
    pub what: Trusted,
    pub command: Trusted,
}

/// The turns of a section's items that did not stay whole, most important first.
pub struct Loss {
    pub section: &'static Section,
    pub hop: Option<usize>,
    pub dropped: Vec<usize>,
    pub shortened: Vec<usize>,
}

impl Loss {
    /// Nothing if nothing was lost, or if the template itself says so.
    pub fn omission(&self, commands: &Commands) -> Option<Omission> {
        let mut turns = [&self.shortened[..], &self.dropped].concat();
        let foremost = *turns.first()?;
        turns.sort_unstable();
        turns.dedup();
        let mut near = turns.clone();
        near.retain(|turn| turn.abs_diff(foremost) <= MAX_TURNS_IN_COMMAND / 2);
        let (first, last) = (near[0], near[near.len() - 1]);

        let mut what = self.counts();
        let command = match self.section.source {
            Source::Elsewhere => return None,
            Source::DiffStat => commands.first_page("diff", &[Argument::Flag("stat")]),
            Source::Diff => {
                commands.first_page("diff", &[commands::turns(turns[0], turns[turns.len() - 1])])
            }
            Source::Show => {
                if near.len() < turns.len() {
                    what = Trusted::fill("{} (turns {})", &[&what, &named(&turns)]);
                }
                commands.show(first, last)
            }
        };
        Some(Omission { what, command })
    }

    pub fn counts(&self) -> Trusted {
        let counted = |count: usize| Trusted::fill(self.section.counted, &[&count]);
        let mut parts = Vec::new();
        if self.section.source == Source::Elsewhere {
            return Trusted::default();
        }
        if !self.dropped.is_empty() {
            parts.push(counted(self.dropped.len()));
        }
        if !self.shortened.is_empty() {
            parts.push(Trusted::fill(
                "part of {}",
                &[&counted(self.shortened.len())],
            ));
        }
        Trusted::join(parts, " and ")
    }
}

/// A few turns each by its number, and more of them as a range.
fn named(turns: &[usize]) -> Trusted {
    if turns.len() > MAX_TURNS_NAMED {
        return Trusted::fill("{} to {}", &[&turns[0], &turns[turns.len() - 1]]);
    }
    Trusted::join(turns.iter().map(|turn| Trusted::fill("{}", &[turn])), ", ")
}
