//! How a `/goal` stands.

use super::record::Update;
use crate::model::{Ending, StopReason};

pub enum Status {
    /// It is being worked on, or has been reached.
    Going,
    /// With the client's reason.
    Paused(String),
}

impl Status {
    /// For a `goal_updated`. Clearing a goal does not change how its work ended.
    pub fn of(update: &Update) -> Option<Self> {
        match &*update.status.text()? {
            "active" | "complete" => Some(Self::Going),
            "cleared" => None,
            other => {
                let reason = update.pause_message.nonblank();
                Some(Self::Paused(
                    reason.unwrap_or(format!("Its status is {other}.")),
                ))
            }
        }
    }
}

/// The client records a pause before the last words of its turn, and then ends that turn as usual.
/// So a pause is kept aside until the whole log has been read.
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
            // Every update repeats the status.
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
