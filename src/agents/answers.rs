//! The user's answers to the model's questions, which several clients word alike.

/// The answers in a result's text, without the order to go on that follows them.
pub fn in_result(text: &str) -> Option<String> {
    let rest = text
        .strip_prefix("User has answered your questions: ")
        .or_else(|| text.strip_prefix("The user answered: "))?;
    Some(match rest.rsplit_once("\". ") {
        Some((answers, _order)) => format!("{answers}\""),
        None => rest.to_owned(),
    })
}

/// Stands between a question and the user's answer to it.
pub const ANSWER: &str = " Answer: ";
