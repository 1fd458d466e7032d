//! Why a session stopped. No entry tells: only the state of its last turn does.

use crate::agents::limits;
use crate::io::json::Json;
use crate::model::{Ending, StopReason};

/// Nothing where the turns themselves show it. `ends_in_words` is whether the model's words are the
/// last thing in the history.
pub fn of(turn: Json, ends_in_words: bool) -> Option<Ending> {
    let cut_short = |detail: &str| Some(Ending::new(StopReason::Interrupted, detail));
    match (&*turn.get("status").str(), &*turn.get("stopReason").str()) {
        ("failed", _) => {
            let error = turn.get("error");
            let status = error.get("details").get("httpStatus").number();
            let is_limit = matches!(status, Some(402 | 429)) || error.get("code").is("rate_limit");
            let message = error.get("message").str();
            Some(limits::failed_request(&message, is_limit))
        }
        ("interrupted", _) => Some(Ending::by_user()),
        ("in_progress", _) if ends_in_words => Some(Ending::in_mid_reply()),
        ("completed", "length") => Some(Ending::in_mid_reply()),
        ("completed", "limit") => cut_short("It reached its own limit of steps, tokens or cost."),
        _ => None,
    }
}
