//! How a call ended, and what it gave back.

use serde::Deserialize;

use super::hunk;
use super::record::Update;
use crate::agents::jobs::News;
use crate::base::key::Key;
use crate::base::text::{join_lines, push_line, starts_with_one_of};
use crate::io::json::Json;
use crate::model::{Detail, Outcome, Output};

/// Ends the report of a command that was killed.
pub const NO_EXIT_CODE: &str = "[stopped, with no exit code]";

/// The user's reason comes next, as a message of its own.
const REFUSAL_WITH_REASON: &str = "The user elected to avoid running ";
const PLAN_SENT_BACK: &str = "The user wants to revise the plan.";
const REFUSALS: &[&str] = &[
    REFUSAL_WITH_REASON,
    PLAN_SENT_BACK,
    "User rejected the execution",
    "User cancelled the execution",
    "The user chose to abandon the plan",
    "The user does not want to exit plan mode",
];

/// What a tool returned. Which members it has depends on its type.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct RawOutput<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    pub command: Json<'a>,
    exit_code: Json<'a>,
    signal: Json<'a>,
    timed_out: Json<'a>,
    output: Json<'a>,
    output_for_prompt: Json<'a>,
    text: Json<'a>,
    content: Json<'a>,
    file_matches: Json<'a>,
    #[serde(rename = "Content")]
    listing: Json<'a>,
    #[serde(rename = "TodosUpdated")]
    todos: Json<'a>,
    #[serde(rename = "EditsApplied")]
    edit: Json<'a>,
    #[serde(rename = "UserAnswered")]
    answer: Json<'a>,
    #[serde(rename = "PlanReady")]
    plan: Json<'a>,
    #[serde(rename = "Result")]
    task: Json<'a>,
    #[serde(rename = "MultiResult")]
    tasks: Json<'a>,
}

pub fn output(result: &Update) -> Output {
    let content = text(result);
    Output {
        detail: detail(result, &content),
        ..Output::new(result.call_id.id(), content, outcome(result))
    }
}

/// It decodes no output, which the pass over a log has no use for.
pub fn outcome(result: &Update) -> Outcome {
    let raw = &result.raw_output;
    match &*raw.kind.str() {
        "Bash" if raw.signal.is("backgrounded") => Outcome::Started,
        "Bash" if raw.signal.exists() || raw.timed_out.is_true() => Outcome::Stopped,
        // A command that fails is `completed` too.
        "Bash" => Outcome::of_exit_code(raw.exit_code.number()),
        "BackgroundTaskStarted" => Outcome::Started,
        "Text" if raw.subagent_in_background().is_some() => Outcome::Started,
        "AskUserQuestion" => outcome_of_question(&raw.answer.get("message").str()),
        // No tool ran, so the words are the client's.
        "" if starts_with_one_of(&result.text(), REFUSALS) => Outcome::Refused,
        _ if result.status.is("failed") => Outcome::Failed,
        _ => Outcome::Returned,
    }
}

fn outcome_of_question(answer: &str) -> Outcome {
    if answer.starts_with("User declined to answer") {
        Outcome::Refused
    } else if answer.is_empty() || answer.starts_with("No user is available") {
        Outcome::Unknown
    } else {
        Outcome::Succeeded
    }
}

pub fn awaits_reason(refusal: &Update) -> bool {
    refusal.text().starts_with(REFUSAL_WITH_REASON)
}

/// What a result says of work in the background.
pub fn news(result: &Update) -> Option<News> {
    let raw = &result.raw_output;
    let call = result.call_id.key()?;
    if let Some(subagent) = raw.subagent_in_background() {
        let job = Key::of(&subagent);
        return Some(News::Started { job, call });
    }
    // A subagent is polled as if it were a command, but its report has come before.
    let is_command = || !raw.task.get("command").str().starts_with("[subagent:");
    if raw.kind.is("TaskOutput") && raw.task.get("exit_code").exists() && is_command() {
        let job = raw.task.get("task_id").key();
        return Some(News::PollEnded { job, call });
    }
    None
}

/// The output of a command in the background, and how it ended if it has.
pub fn task_report(task: Json) -> String {
    let mut report = task.get("output").str().into_owned();
    let is_killed = task.get("signal").exists() || task.get("explicitly_killed").is_true();
    match task.get("exit_code").number() {
        _ if task.get("status").is("running") => {}
        Some(code) if !is_killed => push_line(&mut report, &format!("[exit code {code}]")),
        _ => push_line(&mut report, NO_EXIT_CODE),
    }
    report
}

/// Most results have the text that the terminal showed. The others have only their raw form.
fn text(result: &Update) -> String {
    let raw = &result.raw_output;
    let own_text = match &*raw.kind.str() {
        "SubagentCompleted" => raw.output,
        "MCP" => raw.output.get("OkayOutput").or(raw.output.get("Error")),
        "Todo" => raw.todos.get("summary_for_prompt"),
        "ListDir" => raw.listing.get("content"),
        "SearchReplace" => raw.edit.get("tool_output_for_prompt"),
        "KillTask" => raw.task.get("message"),
        "GrepSearch" if !raw.file_matches.items().is_empty() => return raw.matches(),
        "TaskOutput" if raw.task.exists() => return polled(raw.task),
        "TaskOutput" => {
            return join_lines(raw.tasks.get("results").items().into_iter().map(polled));
        }
        _ => Json::default(),
    };
    let text = own_text.nonblank().unwrap_or_else(|| result.text());
    if text.is_empty() && !result.content.exists() {
        return raw
            .output_for_prompt
            .or(raw.text)
            .or(raw.content)
            .str()
            .into();
    }
    text
}

/// A subagent's report ends in advice to the model.
fn polled(task: Json) -> String {
    let report = task_report(task);
    match report.rsplit_once("\n\n<subagent_meta>") {
        Some((words, _)) => words.into(),
        None => report,
    }
}

fn detail(result: &Update, text: &str) -> Detail {
    let raw = &result.raw_output;
    if raw.edit.exists() {
        return hunk::of_edit(result.content).map_or(Detail::None, Detail::Diff);
    }
    if let Some(plan) = raw.plan.get("plan_content").nonblank() {
        return Detail::Plan(plan);
    }
    if raw.answer.exists()
        && let Some(answers) = text.strip_prefix("User has answered your questions: ")
    {
        let (answers, _) = answers
            .rsplit_once(". You can now ")
            .unwrap_or((answers, ""));
        return Detail::UserSaid(answers.into());
    }
    if !raw.kind.exists()
        && let Some(rest) = text.strip_prefix(PLAN_SENT_BACK)
        && let Some(words) = rest.strip_prefix(" The user said:\n")
    {
        return Detail::UserSaid(words.into());
    }
    Detail::None
}

impl RawOutput<'_> {
    pub fn has_created_file(&self) -> bool {
        self.edit_message().contains(" has been created")
    }

    /// Only `write` keeps all of what it replaced.
    pub fn file_before_edit(&self) -> Option<String> {
        if !self.edit_message().starts_with("Wrote file successfully") {
            return None;
        }
        Some(self.edit.get("old_string").text()?.into())
    }

    /// Later lines may quote the file.
    fn edit_message(&self) -> String {
        let message = self.edit.get("tool_output_for_prompt").str();
        message.lines().next().unwrap_or_default().into()
    }

    /// The id of the subagent that it says goes on in the background.
    fn subagent_in_background(&self) -> Option<String> {
        if !self.text.raw()?.starts_with("\"Subagent ") {
            return None;
        }
        let text = self.text.str();
        let mut ids = text
            .lines()
            .filter_map(|it| it.strip_prefix("subagent_id: "));
        ids.next().map(str::to_owned)
    }

    fn matches(&self) -> String {
        let mut text = String::new();
        for file in self.file_matches.items() {
            push_line(&mut text, &file.get("path").str());
            for line in file.get("matches").items() {
                let number = line.get("line_number").raw().unwrap_or_default();
                push_line(
                    &mut text,
                    &format!("{number}:{}", line.get("content").str()),
                );
            }
        }
        text
    }
}
