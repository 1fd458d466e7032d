//! Finding the plan. No tool presents it: it is the last answer in plan mode.
//!
//! A user goes back to act mode whether they want the plan or not. Only the tool for that switch,
//! which the model calls when they agree, shows approval.

use super::words::Mode;
use crate::base::error::Result;
use crate::base::text::starts_with_one_of;
use crate::model::{Remark, Session};

#[derive(Default)]
pub struct Plans {
    is_planning: bool,
    last_answer: Option<usize>,
    /// One for each time that plan mode was left.
    candidates: Vec<Candidate>,
}

struct Candidate {
    turn: usize,
    is_approved: bool,
}

impl Plans {
    pub fn enter(&mut self, mode: Mode) {
        match mode {
            Mode::Plan => self.is_planning = true,
            Mode::Act => self.leave(false),
        }
    }

    pub fn approve(&mut self) {
        self.leave(true);
    }

    fn leave(&mut self, is_approved: bool) {
        self.is_planning = false;
        if let Some(turn) = self.last_answer.take() {
            self.candidates.push(Candidate { turn, is_approved });
        }
    }

    /// Notes a reply without calls.
    pub fn answer_at(&mut self, index: usize) {
        if self.is_planning {
            self.last_answer = Some(index);
        }
    }

    pub fn give_last_to(self, session: &mut Session) -> Result<()> {
        for candidate in self.candidates.iter().rev() {
            let answer = Remark {
                turns_before: candidate.turn,
                text: session.history.load(candidate.turn)?.text,
            };
            if !answer.text.lines().any(is_step) {
                continue;
            }
            if candidate.is_approved {
                session.given_plan = Some(answer);
            } else {
                session.proposed_plan = Some(answer);
            }
            break;
        }
        Ok(())
    }
}

/// A list or headings tell a plan from an answer such as "OK, dropped."
fn is_step(line: &str) -> bool {
    let line = line.trim_start().trim_start_matches("**");
    match line.strip_prefix(char::is_numeric) {
        Some(rest) => starts_with_one_of(rest.trim_start_matches(char::is_numeric), &[". ", ") "]),
        None => starts_with_one_of(line, &["- ", "* ", "# ", "## ", "### "]),
    }
}
