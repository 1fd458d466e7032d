//! How a `/goal` stands, in the clients that can pause one.

use crate::model::{Ending, StopReason};

pub enum Status {
    /// It is being worked on, or has been reached.
    Going,
    /// With the client's reason.
    Paused(String),
}

impl Status {
    /// From the client's word for it. Clearing a goal does not change how its work ended.
    pub fn parse(word: &str, reason: Option<String>) -> Option<Self> {
        match word {
            "active" | "complete" => Some(Self::Going),
            "cleared" => None,
            _ => Some(Self::Paused(
                reason.unwrap_or(format!("Its status is {word}.")),
            )),
        }
    }
}

/// A client may record a pause and then end its turn as usual, or take a request that leaves the
/// goal paused. So a pause is kept aside until the whole transcript has been read.
#[derive(Default)]
pub struct Goal {
    is_paused: bool,
    /// Why it is paused, unless the user has gone on to something else.
    reason: Option<String>,
}

impl Goal {
    pub fn take(&mut self, status: Status) {
        match status {
            Status::Going => *self = Self::default(),
            // Later records repeat the status, and may lack the reason.
            Status::Paused(_) if self.is_paused => {}
            Status::Paused(reason) => {
                self.is_paused = true;
                self.reason = Some(reason);
            }
        }
    }

    pub fn leave_behind(&mut self) {
        self.reason = None;
    }

    /// An error or an interruption that caused the pause says more, and stays.
    pub fn correct(self, ending: &mut Option<Ending>) {
        if let Some(reason) = self.reason
            && ending
                .as_ref()
                .is_none_or(|it| it.reason == StopReason::Completed)
        {
            let detail = format!("Its goal is paused. {reason}");
            *ending = Some(Ending::new(StopReason::Interrupted, detail));
        }
    }
}
