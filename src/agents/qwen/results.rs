//! What came of a call.
//!
//! A record has the response that the model got, and beside it what the user was shown. A
//! subagent's records have only the response, so its wording must be enough.

use std::borrow::Cow;

use serde::Deserialize;

use super::tools::{ASK, DELEGATE, EXIT_PLAN_MODE, SHELL};
use crate::base::text::{join_lines, starts_with_one_of};
use crate::io::json::{Json, Object};
use crate::model::{Detail, Outcome, Output};

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct FunctionResponse<'a> {
    pub id: Json<'a>,
    name: Json<'a>,
    response: Object<Response<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Response<'a> {
    output: Json<'a>,
    error: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct CallResult<'a> {
    pub status: Json<'a>,
    #[serde(rename = "resultDisplay")]
    shown: Object<Shown<'a>>,
}

/// Each tool has a few of these.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Shown<'a> {
    output: Json<'a>,
    exit_code: Json<'a>,
    signal: Json<'a>,
    status: Json<'a>,
    answers: Json<'a>,
    original_content: Json<'a>,
    original_content_truncated: Json<'a>,
}

impl CallResult<'_> {
    pub fn file_before_edit(&self) -> Option<String> {
        if self.shown.original_content_truncated.is_true() {
            return None;
        }
        Some(self.shown.original_content.text()?.into())
    }

    fn answers(&self) -> Option<String> {
        let answers: Vec<Json> = self.shown.answers.parse()?;
        let line = |it: &Json| format!("{} → {}", it.get("question").str(), it.get("answer").str());
        Some(join_lines(answers.iter().map(line)))
    }
}

impl FunctionResponse<'_> {
    pub fn output(&self, result: &CallResult) -> Output {
        let text = self.text();
        let text = without_reminders(&text);
        let outcome = self.outcome(text, result);
        let content: Cow<str> = match (&*self.name.str(), outcome) {
            // The rest of these is instructions to the model.
            (_, Outcome::Started) | ("skill", Outcome::Succeeded) => first_line(text).into(),
            (SHELL, Outcome::Succeeded | Outcome::Failed) => printed(text, outcome, result).into(),
            _ => text.into(),
        };
        Output {
            detail: result.answers().map_or(Detail::None, Detail::UserSaid),
            ..Output::new(self.id.id(), content, outcome)
        }
    }

    pub fn has_created_file(&self) -> bool {
        const OPENINGS: &[&str] = &["Successfully created and wrote to new", "Created new file"];
        starts_with_one_of(&self.text(), OPENINGS)
    }

    /// The id of the command or the subagent that goes on in the background.
    pub fn started_job(&self) -> Option<String> {
        if !self.name.is(SHELL) && !self.name.is(DELEGATE) {
            return None;
        }
        Some(job_in(&self.text())?.to_owned())
    }

    fn text(&self) -> Cow<'_, str> {
        let value = self.response.error.or(self.response.output);
        value.text().unwrap_or(value.raw().unwrap_or("").into())
    }

    fn outcome(&self, text: &str, result: &CallResult) -> Outcome {
        let is_error = self.response.error.exists() || result.status.is("error");
        let is_cancelled = result.status.is("cancelled")
            || (is_error && text.starts_with("[Operation Cancelled]"));
        if is_cancelled && text.contains("User did not allow") {
            return Outcome::Refused;
        }
        if is_cancelled {
            return Outcome::Stopped;
        }
        match &*self.name.str() {
            SHELL | DELEGATE if !is_error && job_in(text).is_some() => Outcome::Started,
            SHELL => outcome_of_command(text, is_error, &result.shown),
            DELEGATE if result.shown.status.is("cancelled") => Outcome::Stopped,
            DELEGATE if result.shown.status.is("failed") => Outcome::Failed,
            ASK if text.starts_with("User declined to answer") => Outcome::Refused,
            EXIT_PLAN_MODE if text.starts_with("Plan execution was not approved") => {
                Outcome::Refused
            }
            _ if is_error => Outcome::Failed,
            // The tool also answers without an error when it never got to ask.
            EXIT_PLAN_MODE if !first_line(text).contains("approved") => Outcome::Unknown,
            _ if self.response.output.exists() => Outcome::Succeeded,
            _ => Outcome::Unknown,
        }
    }
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

fn without_reminders(mut text: &str) -> &str {
    while text.trim_end().ends_with("</system-reminder>")
        && let Some((before, _)) = text.rsplit_once("\n<system-reminder>")
    {
        text = before.trim_end();
    }
    text
}

fn job_in(text: &str) -> Option<&str> {
    let rest = if text.starts_with("Foreground command \"") {
        text.rsplit_once("\" promoted to background as ")?.1
    } else {
        text.strip_prefix("Background shell started.\nid: ")
            .or_else(|| text.strip_prefix("Background agent launched successfully.\ntask_id: "))?
    };
    Some(rest.split_whitespace().next()?.trim_end_matches('.'))
}

/// The value of one of the lines that the client puts after a command's output.
fn reported<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    let (_, rest) = text.rsplit_once(label)?;
    Some(first_line(rest)).filter(|value| *value != "(none)")
}

fn exit_code(text: &str, shown: &Shown) -> Option<i64> {
    let in_text = || reported(text, "\nExit Code: ")?.parse().ok();
    shown.exit_code.number().or_else(in_text)
}

/// A call's status is no exit status: a `grep` that finds nothing is a success to the client.
fn outcome_of_command(text: &str, is_error: bool, shown: &Shown) -> Outcome {
    const STOPS: &[&str] = &["Command timed out", "Command was cancelled"];
    let signal = shown.signal.raw().or_else(|| reported(text, "\nSignal: "));
    if starts_with_one_of(text, STOPS) || signal.is_some_and(|signal| signal != "0") {
        Outcome::Stopped
    } else if is_error {
        Outcome::Failed
    } else {
        Outcome::of_exit_code(exit_code(text, shown))
    }
}

/// What a command printed, without the frame that repeats the command.
fn printed(text: &str, outcome: Outcome, result: &CallResult) -> String {
    let in_frame = || {
        let (_, rest) = text.strip_prefix("Command: ")?.split_once("\nOutput: ")?;
        let (output, _) = rest.rsplit_once("\nError: ")?;
        Some(Cow::from(if output == "(empty)" { "" } else { output }))
    };
    // A command without a code never ran, and the text says why.
    let Some(code) = exit_code(text, &result.shown) else {
        return text.into();
    };
    let output = result.shown.output.text().or_else(in_frame);
    match output {
        Some(output) if outcome == Outcome::Succeeded => output.into(),
        Some(output) => join_lines([output, format!("Exit Code: {code}").into()]),
        None => text.into(),
    }
}
