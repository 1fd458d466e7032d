//! Holding a prompt to its budget.
//!
//! Fitting can only estimate what a template will make of the facts. So each prompt is rendered
//! and measured, and one that is too large is fitted again with a smaller allowance.

use crate::base::error::{Error, Result};
use crate::safety::Trusted;

/// Some hosts cut a command's output at 2,000 lines.
const MAX_LINES: usize = 1500;
const ENVELOPE_LINES: usize = 2;
/// The search ends when it has narrowed the allowance down to this many bytes.
const PRECISION: usize = 128;
/// It also ends with a prompt that leaves less than this unused.
const FULL_ENOUGH: usize = 4 * PRECISION;
/// How often the excess is taken for a guide, before the search turns to halving.
const MAX_GUESSES: usize = 3;

/// The body of about the largest allowance that keeps the prompt within `max_bytes`.
pub fn largest_fitting(
    max_bytes: usize,
    envelope_bytes: usize,
    render: impl Fn(usize) -> Result<Trusted>,
) -> Result<Trusted> {
    let size_of = |body: &str| body.len() + envelope_bytes;
    let lines_of = |body: &str| body.lines().count() + ENVELOPE_LINES;
    let fits = |body: &str| size_of(body) <= max_bytes && lines_of(body) <= MAX_LINES;
    let excess_of = |body: &str| size_of(body).saturating_sub(max_bytes);
    let first = render(max_bytes)?;
    if fits(&first) {
        return Ok(first);
    }

    let mut best = None;
    let mut enough = 0;
    let mut too_much = max_bytes;
    // A template adds about the same at any allowance, so the excess makes a good guess.
    let mut allowance = max_bytes.saturating_sub(excess_of(&first) + PRECISION);
    let mut guesses = 0;
    loop {
        let prompt = render(allowance)?;
        let excess = excess_of(&prompt);
        if fits(&prompt) {
            if max_bytes - size_of(&prompt) < FULL_ENOUGH {
                return Ok(prompt);
            }
            enough = allowance;
            best = Some(prompt);
        } else if allowance == 0 {
            return Err(too_small(max_bytes, size_of(&prompt), lines_of(&prompt)));
        } else {
            too_much = allowance;
        }

        if too_much - enough <= PRECISION {
            if let Some(prompt) = best {
                return Ok(prompt);
            }
            allowance = 0;
        } else if best.is_none() && excess > 0 && guesses < MAX_GUESSES {
            guesses += 1;
            allowance = allowance.saturating_sub(excess + PRECISION);
        } else {
            allowance = enough.midpoint(too_much);
        }
    }
}

fn too_small(max_bytes: usize, least_bytes: usize, least_lines: usize) -> Error {
    if least_bytes > max_bytes {
        Error::bad_input(format!(
            "--max-bytes {max_bytes} is too small for the rules and the last request: the minimum \
             is {}",
            least_bytes
        ))
    } else {
        Error::bad_input(format!(
            "the template and the note take {} lines, and the limit is {MAX_LINES}",
            least_lines
        ))
    }
}
