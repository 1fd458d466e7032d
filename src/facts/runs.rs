//! What a transcript has of a shell command's run.

use crate::base::error::Result;
use crate::model::{Exchange, History, NOT_KEPT, Outcome, Output};
use crate::safety::{Gate, Inert, strip_colours};
use crate::shell::{self, Run, Status};

/// An output up to this size is kept whole.
const SHORT_OUTPUT_BYTES: usize = 1500;
const MAX_ERRORS_BYTES: usize = 5000;

pub struct Recorded {
    status: Status,
    output: Option<String>,
}

impl Recorded {
    pub fn of(exchange: &Exchange, history: &History) -> Result<Self> {
        let mut result = history.output(exchange)?;
        if exchange.answer.is_none() || result.content == NOT_KEPT {
            return Ok(Self {
                status: Status::Unknown,
                output: None,
            });
        }
        result.outcome = exchange.outcome();
        Ok(Self::of_output(&result, history))
    }

    pub fn of_output(result: &Output, history: &History) -> Self {
        let status = match result.outcome {
            Outcome::Succeeded => Status::Succeeded,
            Outcome::Failed => Status::Failed,
            Outcome::Unknown | Outcome::Returned => Status::Unknown,
            Outcome::Reported => status_in_report(&result.content),
            Outcome::Refused | Outcome::Stopped | Outcome::Started => Status::Unfinished,
        };
        let output = history.whole_text(result);
        Self {
            status,
            output: output.map(|text| strip_colours(&text).into_owned()),
        }
    }

    pub fn as_run(&self) -> Run<'_> {
        Run::new(self.status, self.output.as_deref())
    }
}

/// A job in the background ends with a notice such as `completed (exit code 2)`.
fn status_in_report(report: &str) -> Status {
    // Elsewhere than in a notice of elements, the job itself has printed this.
    let mut in_element = None;
    if report.trim_start().starts_with('<') {
        in_element = report.split_once("<exit_code>");
    }
    let Some((_, rest)) = in_element.or_else(|| report.rsplit_once("exit code")) else {
        return Status::Unfinished;
    };
    let code = rest.trim_start_matches([':', ' ']);
    match code.split(|c: char| !c.is_ascii_digit()).next() {
        Some("0") => Status::Succeeded,
        Some("") | None => Status::Unfinished,
        Some(_) => Status::Failed,
    }
}

/// What a failed command printed, with its errors as they were. All of it passes the gate first,
/// as a secret may be known by a line that is left out.
pub fn errors_in(output: &str, gate: &Gate) -> Inert {
    let output = gate.whole(output.trim());
    if output.len() <= SHORT_OUTPUT_BYTES {
        return output;
    }
    let errors = gate.whole(&shell::error_lines(&output));
    errors.shortened(MAX_ERRORS_BYTES, MAX_ERRORS_BYTES * 3 / 4)
}
