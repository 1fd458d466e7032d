//! One thing that happened to one file.

use std::ops::Range;

use crate::facts::FileState;
use crate::facts::files::Moment;
use crate::model::{CallId, Change, Header};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ChangedBy {
    Edit,
    /// Only commands wrote, moved or removed it.
    Shell,
}

pub struct Event {
    pub path: String,
    pub action: Action,
    pub before: Before,
    pub by: ChangedBy,
    pub stamp: Stamp,
    /// Its place within its own history: the call, and then which of that call's deeds it is.
    pub order: (CallId, usize),
}

pub enum Action {
    Change(Change),
    /// The file gets a content that the transcript does not show.
    Overwrite,
    Append(String),
    Touch,
    CopyOf(String),
    MoveOf(String),
}

/// What the transcript says of the file just before an event.
pub enum Before {
    Unknown,
    Absent,
    /// It was there, as the session had read it.
    Present,
    Content(String),
}

#[derive(Clone, Copy)]
pub struct Stamp {
    pub moment: Moment,
    /// The same, or a little later if a check came before it in the same command.
    pub for_checks: Moment,
    pub millis: Option<i64>,
    /// How the live file compares with what an edit tool left, if that was looked at.
    pub now: Option<FileState>,
}

/// The milliseconds from an event to the session's end.
pub fn time_left_after(millis: Option<i64>, session: &Header) -> Range<i64> {
    match (millis, &session.updated_at) {
        (Some(millis), Some(end)) => millis..end.millis(),
        _ => 0..0,
    }
}
