//! Finding the plan. No tool presents it: it is the last answer in plan mode, and the user accepts
//! it by going on in act mode.

use super::words::Mode;

#[derive(Default)]
pub struct Plans {
    is_planning: bool,
    last_answer: Option<usize>,
    /// The index of the turn with the last plan that was accepted.
    pub accepted: Option<usize>,
}

impl Plans {
    pub fn enter(&mut self, mode: Mode) {
        self.is_planning = mode == Mode::Plan;
        if !self.is_planning {
            self.accepted = self.last_answer.take().or(self.accepted);
        }
    }

    /// Notes a reply without calls.
    pub fn answer_at(&mut self, index: usize) {
        if self.is_planning {
            self.last_answer = Some(index);
        }
    }
}
