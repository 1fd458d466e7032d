//! The last turns, in brief.

use super::conversation::Conversation;
use super::facts::{Step, StepKind};
use crate::error::Result;
use crate::inert::{Inert, strip_colours};
use crate::session::{Detail, Intent, Outcome, Voice};

const CALL_CHARS: usize = 200;
const RESULT_CHARS: usize = 200;

impl Conversation<'_> {
    /// The last turns, oldest first: about `bytes` of them, and at least half as many of the assistant's words.
    pub fn recent(&self, bytes: usize) -> Result<Vec<Step>> {
        const MAX_TURNS: usize = 3000;
        let handoffs: Vec<_> = self.with_intent(Intent::Handoff).filter_map(|handoff| handoff.result).collect();
        let (mut steps, mut words, mut all) = (Vec::new(), 0, 0);
        for index in (0..self.history().turns.len()).rev().take(MAX_TURNS) {
            let wants_tools = all <= bytes;
            if words > bytes / 2 && !wants_tools {
                break;
            }
            let outline = &self.history().turns[index];
            let mut own = Vec::new();
            if outline.voice == Voice::Request {
                own.push((StepKind::Request, Inert::default()));
            } else if wants_tools || (outline.voice == Voice::Reply && outline.marks.is_empty()) {
                let turn = self.history().load(index)?;
                let kind = match turn.voice {
                    Voice::Reply => StepKind::Assistant,
                    Voice::Shell => StepKind::Shell,
                    _ => StepKind::Note,
                };
                own.extend((!turn.text.is_empty()).then(|| (kind, self.gate.whole(turn.text.trim()))));
                words += own.first().map_or(0, |(_, text)| text.len());
                own.extend(
                    turn.calls.iter().map(|call| (StepKind::Call, self.gate.whole(&self.call_line(call, CALL_CHARS)))),
                );
                own.extend(turn.results.iter().map(|result| {
                    let kind = if result.outcome.is_error() { StepKind::Error } else { StepKind::Result };
                    let content = match &result.detail {
                        _ if handoffs.contains(&(index, Outcome::Done)) => "[a handoff]",
                        Detail::Elsewhere(_) => "[stored elsewhere]",
                        _ => &result.content,
                    };
                    (kind, self.gate.line(&strip_colours(content), RESULT_CHARS))
                }));
            }
            all += own.iter().map(|(_, text)| text.len() + 16).sum::<usize>();
            steps.extend(own.into_iter().rev().map(|(kind, text)| Step { turn: index + 1, kind, text }));
        }
        steps.reverse();
        Ok(steps)
    }
}
