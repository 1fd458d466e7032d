//! How a call ended, and what it gave back.

use super::event::Data;
use super::hunks;
use super::tools::{APPLY_PATCH, TOOLS};
use crate::agents::tools;
use crate::base::key::Key;
use crate::base::text::starts_with_one_of;
use crate::io::json::Json;
use crate::model::{Call, Detail, Outcome, Output, Turn};

pub const PARTLY_APPLIED: &str = "The call before failed, but only after changing these files.";

const REFUSAL: &str = "The user rejected this tool call";
const PLAN_SENT_BACK: &str = "Plan not approved";
const BEFORE_REASON: &str = "User feedback:";
const AFTER_REASON: &str = "\n\nPlease update the plan based on this feedback";
const TASK_COMPLETED: &str = "✓ Task completed";
const SUBAGENT_STARTED: &str = "Agent started in background with agent_id: ";

/// What a question gets when nobody answers it.
const NO_ANSWERS: &[&str] = &[
    "The user is not available to respond",
    "User cancelled the request",
    "User skipped question",
    "User declined",
];

pub fn turns(result: &Data, cwd: Option<&str>) -> Vec<Turn> {
    let mut turns = vec![Turn::answering([output(result)])];
    if result.success.is_false() {
        turns.extend(edits_before_failure(result, cwd).into_iter().flatten());
    }
    turns
}

fn output(result: &Data) -> Output {
    let text = result.result.content.or(result.error.get("message")).str();
    let outcome = if result.success.is_true() {
        outcome_of_return(result, &text)
    } else {
        outcome_of_error(result, &text)
    };
    let mut output = Output::new(result.tool_call_id.id(), text, outcome);
    if outcome == Outcome::Refused
        && let Some((_, reason)) = output.content.split_once(BEFORE_REASON)
    {
        let (reason, _) = reason.rsplit_once(AFTER_REASON).unwrap_or((reason, ""));
        // Only the client sets an error's code. Without one, a tool could have worded this.
        output.detail = if result.error.get("code").is("denied") {
            Detail::UserSaid(reason.trim().into())
        } else {
            Detail::SeemsUserSaid(reason.trim().into())
        };
    } else if outcome.is_accepted()
        && let Some(hunks) = hunks::of_edit(result)
    {
        output.detail = Detail::Diff(hunks);
    } else if echoes_summary(result, &output.content) {
        output.content = TASK_COMPLETED.into();
    }
    output
}

/// The result of `task_complete` only repeats the call's argument.
fn echoes_summary(result: &Data, text: &str) -> bool {
    // This spares nearly every output from being decoded twice.
    let shown = result.result.shown;
    let is_completion = shown
        .raw()
        .is_some_and(|raw| raw.contains("Task completed"));
    is_completion && shown.is(&format!("{TASK_COMPLETED}: {text}"))
}

/// A command that fails is a success of its tool's.
fn outcome_of_return(result: &Data, text: &str) -> Outcome {
    if let Some(code) = result.shell_execution.get("exitCode").number() {
        return Outcome::of_exit_code(Some(code));
    }
    match Trailer::of(text).map(|trailer| trailer.state) {
        Some(ShellState::Running) => Outcome::Started,
        Some(ShellState::Exited(code)) => Outcome::of_exit_code(code),
        Some(ShellState::Stopped) => Outcome::Returned,
        None if subagent_in_background(text).is_some() => Outcome::Started,
        None if text.starts_with(PLAN_SENT_BACK) => Outcome::Refused,
        None if starts_with_one_of(text, NO_ANSWERS) => Outcome::Unknown,
        None => Outcome::Returned,
    }
}

fn outcome_of_error(result: &Data, text: &str) -> Outcome {
    match &*result.error.get("code").str() {
        "interrupted" => Outcome::Stopped,
        // A rule of the client's denies a call with the same code.
        "denied" | "rejected" if text.starts_with(REFUSAL) => Outcome::Refused,
        _ if text.starts_with(PLAN_SENT_BACK) => Outcome::Refused,
        _ if result.success.is_false() => Outcome::Failed,
        _ => Outcome::Unknown,
    }
}

/// A patch can fail halfway. As a call has one outcome, the part that was applied gets its own.
fn edits_before_failure(result: &Data, cwd: Option<&str>) -> Option<[Turn; 2]> {
    let edits = Some(result.file_edits.items()).filter(|edits| !edits.is_empty())?;
    let mut patch = String::from("*** Begin Patch\n");
    for edit in edits {
        let is_deleted = edit.get("kind").is("delete");
        let verb = if is_deleted { "Delete" } else { "Update" };
        patch += &format!("*** {verb} File: {}\n", edit.get("path").str());
    }
    patch += "*** End Patch\n";
    let call = Call {
        id: result.tool_call_id.id().map(|id| id + "-1"),
        name: APPLY_PATCH.into(),
        act: tools::act_of(TOOLS, APPLY_PATCH, &patch, cwd),
        input: patch,
        is_built_in: true,
    };
    let output = Output::new(call.id.clone(), PARTLY_APPLIED, Outcome::Succeeded);
    Some([Turn::calling(call), Turn::answering([output])])
}

/// Adds what a `human_response.recorded` has, and the result of its call lacks.
pub fn add_response(response: Json, output: &mut Output) {
    if let Some(question) = response.get("message").nonblank()
        && output.outcome.is_accepted()
    {
        let answer = output.content.trim_start_matches("User responded: ");
        output.detail = Detail::UserSaid(format!("\"{question}\"=\"{answer}\""));
    } else if let Some(feedback) = response.get("feedback").nonblank()
        && response.get("approved").is_false()
    {
        output.detail = Detail::UserSaid(feedback);
    } else if let Some(plan) = response.get("planContent").nonblank()
        && output.detail == Detail::None
    {
        output.detail = Detail::Plan(plan);
    }
}

pub fn subagent_in_background(result: &str) -> Option<Key> {
    let rest = result.strip_prefix(SUBAGENT_STARTED)?;
    rest.split(['.', ' ']).next().map(Key::of)
}

/// The last line of a shell's output, in which the client says how the shell stands.
pub struct Trailer {
    pub shell: Key,
    pub state: ShellState,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShellState {
    Running,
    Exited(Option<i64>),
    Stopped,
}

impl Trailer {
    pub fn of(output: &str) -> Option<Self> {
        let (_, notice) = output.trim_end().strip_suffix('>')?.rsplit_once('<')?;
        if !starts_with_one_of(notice, &["command ", "shellId: ", "exited with "]) {
            return None;
        }
        let state = if let Some((_, code)) = notice.split_once("with exit code ") {
            ShellState::Exited(code.parse().ok())
        } else if notice.ends_with(" stopped") {
            ShellState::Stopped
        } else if notice.contains("background") || notice.contains("still running") {
            ShellState::Running
        } else {
            return None;
        };
        let (_, from_id) = notice.split_once(": ").unwrap_or_default();
        let shell = Key::of(from_id.split(' ').next()?);
        Some(Self { shell, state })
    }
}

#[cfg(test)]
mod tests {
    use super::ShellState::{Exited, Running, Stopped};
    use super::*;

    #[test]
    #[rustfmt::skip]
    fn trailers() {
        for (output, expected) in [
            ("ok\n<shellId: a completed with exit code 1>", Some(("a", Exited(Some(1))))),
            ("<exited with exit code 0>", Some(("", Exited(Some(0))))),
            ("<command started in detached background with shellId: 0>", Some(("0", Running))),
            ("<command with shellId: 2 is still running after 30 seconds.>", Some(("2", Running))),
            ("<command with id: srv stopped>", Some(("srv", Stopped))),
            ("<shellId: 0 completed with exit code 0>\nmore", None),
            ("<body class=background>", None),
        ] {
            let trailer = Trailer::of(output).map(|it| (it.shell, it.state));
            assert_eq!(trailer, expected.map(|(id, state)| (Key::of(id), state)), "{output}");
        }
    }
}
