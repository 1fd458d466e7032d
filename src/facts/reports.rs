//! What subagents and tasks in the background reported.

use crate::base::error::Result;
use crate::model::{Act, History, Intent, Outcome};
use crate::safety::{Gate, Inert};

const TASK_CHARS: usize = 80;

#[derive(Clone)]
pub struct Report {
    pub turn: usize,
    /// Empty for a report that does not say which call it answers.
    pub task: Inert,
    pub text: Inert,
}

pub fn reports(history: &History, gate: &Gate) -> Result<Vec<Report>> {
    let mut reports = Vec::new();
    let mut add = |index: usize, task: &str, text: &str| {
        let text = gate.whole(text.trim());
        if !text.is_empty() {
            reports.push(Report {
                turn: index + 1,
                task: gate.line(task, TASK_CHARS),
                text,
            });
        }
    };
    for exchange in history.with_intent(Intent::Delegate) {
        if (exchange.outcome().is_accepted() || exchange.outcome() == Outcome::Reported)
            && let Act::Delegate { task } = history.call(exchange)?.act
        {
            let output = history.output(exchange)?;
            add(
                exchange.last_turn(),
                &task,
                &history.whole_text(&output).unwrap_or_default(),
            );
        }
    }
    for stray in history
        .strays
        .iter()
        .filter(|stray| stray.outcome == Outcome::Reported)
    {
        let output = history.result(*stray)?;
        if output.call_id.is_none() {
            add(stray.turn, "", &output.content);
        }
    }
    reports.sort_by_key(|report| report.turn);
    Ok(reports)
}
