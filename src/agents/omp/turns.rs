//! The turns in an entry, where they differ from Pi's.

use super::tools::TOOLS;
use super::{jobs, subagents};
use crate::agents::injected::{self, Element};
use crate::agents::limits;
use crate::agents::pi::entry::Entry;
use crate::base::text::{join_lines, starts_with_one_of};
use crate::io::json::Json;
use crate::model::{Detail, Ending, Outcome, Output, StopReason, Turn, Voice};

const APPROVAL: &str = "Plan approved.";
const REFUSALS: &[&str] = &["Tool call denied by user", "Tool call rejected by user"];

/// The entry's own turn, and then one for each job that it shows to have ended.
pub fn turns(entry: &Entry, cwd: Option<&str>) -> Vec<Turn> {
    let ends = jobs::ended_in(entry);
    let own = match &*entry.kind.str() {
        "custom_message" if !ends.is_empty() => None,
        "custom_message" => custom_turn(entry),
        "message" => message_turn(entry, cwd),
        // `/clear` leaves nothing in the context, not even an earlier summary.
        "reset_boundary" => Some(Turn::saying(Voice::Summary, "")),
        _ => entry.turn(TOOLS, cwd),
    };
    let report = |end: jobs::End| Turn::answering([Output::new(None, end.report, end.outcome)]);
    let turns = own
        .map(without_paste_tags)
        .and_then(Turn::nonempty)
        .into_iter()
        .chain(ends.into_iter().map(report));
    let dated = |mut turn: Turn| {
        turn.at = turn.at.or_else(|| entry.timestamp.time());
        turn
    };
    turns.map(dated).collect()
}

/// The client wraps each long paste in a prompt.
fn without_paste_tags(turn: Turn) -> Turn {
    if turn.voice != Voice::Request {
        return turn;
    }
    let mut text = String::new();
    let mut rest = turn.text.as_str();
    while let Some((before, opened)) = rest.split_once("<attachment>\n")
        && let Some((paste, after)) = opened.split_once("\n</attachment>")
    {
        text.extend([before, paste]);
        rest = after;
    }
    text += rest;
    Turn { text, ..turn }
}

fn message_turn(entry: &Entry, cwd: Option<&str>) -> Option<Turn> {
    let message = &entry.message;
    match &*message.role.str() {
        // The user's approval gives the model its task, often in a session with no other request.
        "developer" => {
            let request = format!("{APPROVAL}\n\n{}", approved_plan(entry)?);
            Some(Turn::saying(Voice::Request, request))
        }
        // The user runs Python with `$`, as they run a command with `!`.
        "pythonExecution" => Some(Turn {
            text: format!("${}", message.code.str()),
            ..message.shell_turn()?
        }),
        "user" if message.synthetic.is_true() => None,
        "user" if message.attribution.is("agent") => {
            let Turn { text, .. } = injected::request_or_note(entry.text());
            Some(Turn::saying(Voice::Note, text))
        }
        _ => {
            let mut turn = entry.turn(TOOLS, cwd)?;
            if message.tool_name.exists()
                && let [output] = &mut turn.results[..]
            {
                amend_result(entry, output);
            }
            Some(turn)
        }
    }
}

/// The plan in the instructions that follow the user's approval.
pub fn approved_plan(entry: &Entry) -> Option<String> {
    if !entry.message.role.is("developer") {
        return None;
    }
    let text = entry.text();
    let (_, element) = text.strip_prefix(APPROVAL)?.split_once("<plan path=")?;
    let (plan, _) = element.split_once('>')?.1.rsplit_once("</plan>")?;
    Some(plan.trim().to_owned())
}

fn custom_turn(entry: &Entry) -> Option<Turn> {
    match &*entry.custom_type.str() {
        // Only a skill that the user called is displayed. A subagent is given its skills unseen.
        "skill-prompt" if entry.display.is_true() => Some(skill_as_typed(entry.details)),
        // A guest of a shared session typed it.
        "collab-prompt" => Some(injected::request_or_note(entry.text())),
        // `/handoff` once started a new session with this.
        "handoff" => {
            let text = entry.text();
            let summary = Element::at_start(&text).map_or(&*text, |element| element.content);
            Some(Turn::saying(Voice::Summary, summary.trim()))
        }
        // The client wraps what it tells the model in a tag.
        _ => entry
            .turn(TOOLS, None)
            .filter(|turn| !turn.text.starts_with("<system-")),
    }
}

fn skill_as_typed(details: Json) -> Turn {
    let typed = details.get("prompt").nonblank().unwrap_or_else(|| {
        let (name, arguments) = (details.get("name").str(), details.get("args").str());
        format!("/skill:{name} {arguments}")
    });
    Turn {
        defined_in: details.get("path").nonblank(),
        ..Turn::saying(Voice::Request, typed.trim_end())
    }
}

/// Pi's flag says too little here. A result without it may be of work that has only begun.
fn amend_result(entry: &Entry, output: &mut Output) {
    let details = entry.message.details;
    let has_failed = output.outcome == Outcome::Failed;
    let exit_code = || details.get("exitCode").number();
    match &*entry.message.tool_name.str() {
        // A command could print these words, but then it would have an exit code.
        _ if has_failed
            && starts_with_one_of(&output.content, REFUSALS)
            && exit_code().is_none() =>
        {
            output.outcome = Outcome::Refused;
        }
        _ if !jobs::started_in(entry).is_empty() => output.outcome = Outcome::Started,
        "bash" if has_failed && exit_code().is_none() => output.outcome = Outcome::Stopped,
        "hub" if !has_failed && details.get("op").is("start") => {
            output.outcome = jobs::outcome_of_process(details.get("daemon")).unwrap_or_default();
        }
        "task" => output.content = subagents::without_wrapping(&output.content),
        "ask" if !has_failed => add_answers(details, output),
        _ => {}
    }
    if entry.message.pruned_at.exists() && output.detail == Detail::None {
        output.detail = Detail::Elsewhere;
    }
}

/// The result's text lacks the questions. When one times out, the client picks an answer itself.
fn add_answers(details: Json, output: &mut Output) {
    let mut questions = details
        .get("results")
        .parse()
        .unwrap_or_else(|| vec![details]);
    questions.retain(|question| !question.get("timedOut").is_true());
    if questions.is_empty() {
        output.outcome = Outcome::Stopped;
    }
    let answers = join_lines(questions.into_iter().filter_map(answer));
    if !answers.is_empty() {
        output.detail = Detail::UserSaid(answers);
    }
}

fn answer(question: Json) -> Option<String> {
    let mut parts = question.get("selectedOptions").items();
    parts.extend([question.get("customInput"), question.get("note")]);
    let parts: Vec<String> = parts.into_iter().filter_map(Json::nonblank).collect();
    if parts.is_empty() {
        return None;
    }
    Some(format!(
        "{} {}",
        question.get("question").str(),
        parts.join(", ")
    ))
}

pub fn ending(entry: &Entry) -> Option<Ending> {
    let message = &entry.message;
    // The client stops the model so when it has put a plan to the user.
    if message.error_message.is("__omp.silent_abort__") {
        return Some(Ending::new(StopReason::Completed, ""));
    }
    if matches!(message.error_status.number(), Some(402 | 429)) {
        return Some(limits::failed_request(&message.error_message.str(), true));
    }
    entry.ending()
}
