//! The replies around the user's requests: what a bare answer answers, and how each request ended.

use super::Said;
use crate::base::error::Result;
use crate::model::{History, Voice};
use crate::safety::Gate;

/// A request this short may mean nothing without the reply before it.
const TERSE_BYTES: usize = 80;
/// One this short is taken for an answer, whatever came before it.
const BARE_BYTES: usize = 40;
/// Enough for a question and its numbered choices.
const CUE_BYTES: usize = 600;
const ENDING_CHARS: usize = 200;
/// No prompt has room for the replies around more requests than these.
const MAX_REQUESTS: usize = 120;
const MAX_TURNS_BACK: usize = 200;

/// Each list has the turns of their requests.
#[derive(Default)]
pub struct Replies {
    /// The end of the reply before each bare answer but the last request.
    pub cues: Vec<Said>,
    /// The start of the reply that closed each request but the last, if one did.
    pub endings: Vec<Said>,
    /// The requests that the agent was still working on when the next one came.
    pub cut_short: Vec<usize>,
}

fn is_terse(request: &Said) -> bool {
    request.text.len() <= TERSE_BYTES
}

/// The reply that the last request answers, if that request is terse.
pub fn before_last(requests: &[Said], history: &History, gate: &Gate) -> Result<Option<Said>> {
    match requests.last() {
        Some(last) if is_terse(last) => before(last.turn, history, gate),
        _ => Ok(None),
    }
}

pub fn around(requests: &[Said], history: &History, gate: &Gate) -> Result<Replies> {
    let mut replies = Replies::default();
    for at in requests.len().saturating_sub(MAX_REQUESTS)..requests.len() {
        let request = &requests[at];
        let previous = requests[..at].last();
        let is_closed = closes_work(request.turn, history);
        if !is_closed {
            replies
                .cut_short
                .extend(previous.map(|previous| previous.turn));
        }
        let Some(reply) = before(request.turn, history, gate)? else {
            continue;
        };
        // A reply from before the previous request was not the last word on anything.
        if previous.is_some_and(|previous| previous.turn > reply.turn) {
            continue;
        }
        let has_cue = at + 1 < requests.len() && answers(request, &reply);
        let is_short = reply.text.len() <= CUE_BYTES + CUE_BYTES / 4;
        if has_cue {
            replies.cues.push(Said {
                turn: request.turn,
                text: if is_short {
                    reply.text.clone()
                } else {
                    reply.text.shortened(CUE_BYTES, 0)
                },
            });
        }
        let is_all_in_cue = has_cue && is_short;
        if let Some(previous) = previous
            && is_closed
            && !is_all_in_cue
        {
            replies.endings.push(Said {
                turn: previous.turn,
                text: gate.line(&reply.text, ENDING_CHARS),
            });
        }
    }
    Ok(replies)
}

fn answers(request: &Said, reply: &Said) -> bool {
    let is_command = request.text.starts_with('/');
    let is_after_question = is_terse(request) && reply.text.ends_with('?');
    !is_command && (request.text.len() <= BARE_BYTES || is_after_question)
}

/// Whether the agent had finished when the request in this turn came.
pub fn closes_work(request_turn: usize, history: &History) -> bool {
    let mut earlier = history.turns[..request_turn - 1].iter();
    let last = earlier.rfind(|turn| matches!(turn.voice, Voice::Request | Voice::Reply));
    last.is_some_and(|turn| turn.voice == Voice::Reply && !turn.has_tools)
}

/// The last words of the agent before the turn with this number.
pub fn before(turn: usize, history: &History, gate: &Gate) -> Result<Option<Said>> {
    for index in (0..turn - 1).rev().take(MAX_TURNS_BACK) {
        if history.turns[index].voice == Voice::Reply {
            let text = gate.whole(history.load(index)?.text.trim());
            if !text.is_empty() {
                return Ok(Some(Said {
                    turn: index + 1,
                    text,
                }));
            }
        }
    }
    Ok(None)
}
