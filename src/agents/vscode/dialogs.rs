//! The parts in which the user answers the agent: questions, and the review of a plan.

use serde_json::json;

use super::part::{Part, markdown};
use super::tools::{self, PLAN, QUESTIONS};
use crate::agents::answers::ANSWER;
use crate::base::text::join_lines;
use crate::io::json::Json;
use crate::model::{Call, Detail, Outcome, Output};

/// The call, and its result if the user has answered.
pub type Dialog = (Call, Option<Output>);

pub fn questions(part: &Part) -> Dialog {
    let mut questions = Vec::new();
    let mut answers = Vec::new();
    for question in part.questions.items() {
        let text = markdown(question.get("message").or(question.get("title")));
        let answer = words_of(part.data.get(&question.get("id").str()));
        if !answer.is_empty() {
            answers.push(format!("{text}{ANSWER}{answer}"));
        }
        questions.push(text);
    }
    let input = json!({"questions": questions}).to_string();
    let output = if answers.is_empty() {
        part.data.exists().then(|| said("", Outcome::Refused))
    } else {
        Some(said(&join_lines(answers), Outcome::Succeeded))
    };
    (tools::call(part.id, QUESTIONS, &input, None), output)
}

/// An answer is a text, or has the options that were chosen and any words of the user's own.
fn words_of(answer: Json) -> String {
    let mut pieces = answer.get("selectedValues").items();
    pieces.extend([
        answer,
        answer.get("selectedValue"),
        answer.get("freeformValue"),
    ]);
    let words: Vec<String> = pieces.into_iter().filter_map(Json::nonblank).collect();
    words.join(", ")
}

pub fn plan_review(part: &Part) -> Dialog {
    let input = json!({"content": markdown(part.content)}).to_string();
    let review = part.data;
    // Feedback without an action sends the plan back too.
    let outcome = if review.get("action").exists() && !review.get("rejected").is_true() {
        Outcome::Succeeded
    } else {
        Outcome::Refused
    };
    let output = review
        .exists()
        .then(|| said(&review.get("feedback").str(), outcome));
    (tools::call(part.id, PLAN, &input, None), output)
}

fn said(words: &str, outcome: Outcome) -> Output {
    let mut output = Output::new(None, words, outcome);
    if !words.is_empty() {
        output.detail = Detail::UserSaid(words.into());
    }
    output
}
