//! How a `/goal` stands.

use super::record::Record;
use crate::model::{Ending, StopReason};

pub enum Status {
    /// It is being worked on, or has been reached.
    Going,
    /// With the client's reason.
    Paused(String),
}

impl Status {
    /// Nothing for a goal that was cleared, which does not change how its work ended.
    pub fn of(record: &Record) -> Option<Self> {
        if !record.subtype.is("goal_state") {
            return None;
        }
        let goal = record.payload.as_ref()?.snapshot.get("goal");
        match &*goal.get("status").text()? {
            "active" | "complete" => Some(Self::Going),
            other => {
                let reason = goal.get("lastReason").nonblank();
                Some(Self::Paused(
                    reason.unwrap_or(format!("Its status is {other}.")),
                ))
            }
        }
    }
}

/// A `/goal edit` is a request that leaves the goal paused. So a pause is kept aside until the
/// whole file has been read.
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
            // An edit repeats the status, without the reason.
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
            && ending.is_none()
        {
            let detail = format!("Its goal is paused. {reason}");
            *ending = Some(Ending::new(StopReason::Interrupted, detail));
        }
    }
}
