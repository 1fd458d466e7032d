//! The last turns, in brief.

use foldhash::HashSet;

use super::calls;
use crate::base::error::Result;
use crate::model::{Detail, History, Intent, Output, Voice};
use crate::safety::{Gate, Inert, strip_colours};

const CALL_CHARS: usize = 200;
const RESULT_CHARS: usize = 200;
const MAX_TURNS: usize = 3000;
/// About what a step's label takes in a prompt.
const LABEL_BYTES: usize = 16;

/// One piece of a turn.
#[derive(Clone)]
pub struct Step {
    pub turn: usize,
    pub kind: StepKind,
    pub text: Inert,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum StepKind {
    /// It only marks the place. Its text is among the requests.
    Request,
    Assistant,
    Note,
    Shell,
    Call,
    Result,
    Error,
}

impl StepKind {
    pub fn is_of_tool(self) -> bool {
        matches!(self, Self::Call | Self::Result | Self::Error)
    }
}

/// About `bytes` of the last turns, oldest first. It reaches further back for words alone, until
/// those make up half as much.
pub fn recent_steps(history: &History, bytes: usize, gate: &Gate) -> Result<Vec<Step>> {
    let handoffs = history.with_intent(Intent::Handoff);
    let handoffs = handoffs.filter(|exchange| exchange.outcome().is_accepted());
    let handoff_turns: HashSet<usize> = handoffs.map(|exchange| exchange.last_turn()).collect();

    let mut steps = Vec::new();
    let mut word_bytes = 0;
    let mut all_bytes = 0;
    for (index, entry) in history.turns.iter().enumerate().rev().take(MAX_TURNS) {
        let is_full = all_bytes > bytes;
        if is_full && word_bytes > bytes / 2 {
            break;
        }
        let is_only_words = entry.voice == Voice::Reply && !entry.has_tools;
        if is_full && !is_only_words && entry.voice != Voice::Request {
            continue;
        }
        for step in steps_of(index, handoff_turns.contains(&index), history, gate)?
            .into_iter()
            .rev()
        {
            all_bytes += step.text.len() + LABEL_BYTES;
            if !step.kind.is_of_tool() {
                word_bytes += step.text.len();
            }
            steps.push(step);
        }
    }
    steps.reverse();
    Ok(steps)
}

fn steps_of(index: usize, is_handoff: bool, history: &History, gate: &Gate) -> Result<Vec<Step>> {
    let step = |kind, text| Step {
        turn: index + 1,
        kind,
        text,
    };
    let kind = match history.turns[index].voice {
        Voice::Request => return Ok(vec![step(StepKind::Request, Inert::default())]),
        Voice::Reply => StepKind::Assistant,
        Voice::Shell => StepKind::Shell,
        _ => StepKind::Note,
    };
    let turn = history.load(index)?;
    let mut steps = Vec::new();
    if !turn.text.is_empty() {
        steps.push(step(kind, gate.whole(turn.text.trim())));
    }
    for call in &turn.calls {
        steps.push(step(
            StepKind::Call,
            gate.whole(&calls::by_input(call, CALL_CHARS, gate)),
        ));
    }
    for result in &turn.results {
        let kind = if result.outcome.is_error() {
            StepKind::Error
        } else {
            StepKind::Result
        };
        let text = if is_handoff {
            "[a handoff]".into()
        } else {
            start_of(result, gate)
        };
        steps.push(step(kind, text));
    }
    Ok(steps)
}

fn start_of(result: &Output, gate: &Gate) -> Inert {
    if result.detail == Detail::Elsewhere {
        "[stored elsewhere]".into()
    } else {
        gate.reading(result.material)
            .line(&strip_colours(&result.content), RESULT_CHARS)
    }
}
