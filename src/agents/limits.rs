//! Telling a usage limit from any other failed request to a model.

use super::AGENTS;
use crate::model::{Ending, StopReason};

/// How the model vendors word a limit. Agents add their own wordings.
const VENDORS_WORDS: &[&str] = &[
    "usage limit",
    "rate limit",
    "rate_limit",
    "quota",
    "spend limit",
    "spending limit",
    "credit balance",
    "out of credits",
];

/// The ending of a session whose last request failed with this `text`.
///
/// Not every client labels a limit, so the words count too. Some clients pass on the errors of
/// any vendor, so all agents' wordings are tried.
pub fn failed_request(text: &str, is_labelled_as_limit: bool) -> Ending {
    let is_limit = is_labelled_as_limit || reads_as_limit(text);
    let reason = if is_limit {
        StopReason::UsageLimit
    } else {
        StopReason::ApiError
    };
    Ending::new(reason, text)
}

fn reads_as_limit(text: &str) -> bool {
    let text = text.to_lowercase();
    if text.trim_start_matches("api error: ").starts_with("429") {
        return true;
    }
    let mut wordings = AGENTS
        .iter()
        .flat_map(|agent| agent.limit_words)
        .chain(VENDORS_WORDS);
    wordings.any(|words| text.contains(words)) && !text.contains("context limit")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_and_other_errors() {
        for (text, is_limit) in [
            ("You've hit your limit · resets 3pm", true),
            ("API Error: 429 {}", true),
            ("Quota exceeded for this project", true),
            ("Context limit reached", false),
            ("500: Internal server error", false),
        ] {
            assert_eq!(reads_as_limit(text), is_limit, "{text}");
        }
    }
}
