//! Finding what the user typed, in a chunk that comes in their name.

use super::record::Update;
use crate::agents::injected::{Element, request_or_note};
use crate::base::text::starts_with_one_of;
use crate::model::{Turn, Voice};

/// What the client puts before a prompt that cuts into a turn.
const INTERJECTIONS: &[&str] = &[
    "The user sent a message while you were working:",
    "The user interrupted the previous turn:",
];
const GOAL: &str = "A goal has been set: ";
/// The first paragraph of the client's rules for a goal, which follow the user's words.
const RULES_OF_GOAL: &str = "\n\nYou are working directly on this goal";
const SCHEDULED: &str = "This is a scheduled task execution";
/// The client says this itself when a plan is approved after a resume.
const APPROVAL: &str = "The user approved the plan. Implement the plan in plan.md.";

pub fn turn(chunk: &Update) -> Option<Turn> {
    if chunk.meta.host_turn.is_true() {
        return goal_command(chunk.text());
    }
    let meta = chunk.content.get("_meta");
    let wakes_the_model =
        chunk.meta.hide_from_scrollback.is_true() || meta.get("hideFromScrollback").is_true();
    // A `!command` becomes a turn when its result comes.
    if wakes_the_model || meta.get("bash_command").exists() {
        return None;
    }
    let text = chunk.text();
    if let Some(reminder) = Element::at_start(&text).filter(|it| it.name == "system-reminder") {
        let says = reminder.content.trim_start();
        if says.starts_with(SCHEDULED) {
            return Turn::saying(Voice::Note, reminder.after).nonempty();
        }
        if let Some(goal) = goal_in(says) {
            return Some(Turn::saying(Voice::Request, format!("/goal {goal}")));
        }
    }
    if text == APPROVAL {
        return Some(Turn::saying(Voice::Note, text));
    }
    // A command that the client expands keeps its typed form beside the expansion.
    let typed = meta.get("displayText").nonblank();
    request_or_note(typed.unwrap_or_else(|| unwrapped(&text).into())).nonempty()
}

/// A goal that is paused while it is planned never reaches the model, and stays a built-in command.
fn goal_command(command: String) -> Option<Turn> {
    const CONTROLS: &[&str] = &["", "clear", "pause", "resume", "status"];
    let words = command.strip_prefix("/goal ")?.trim().to_lowercase();
    if CONTROLS.contains(&&*words) {
        return None;
    }
    Some(Turn::saying(Voice::Request, command))
}

/// The client may take a title from the start of the first prompt, even if it wrote that itself.
pub fn is_injected(title: &str) -> bool {
    const TAGS: &[&str] = &["<system-reminder>", "<fork-context>", "<resume-context>"];
    starts_with_one_of(title.trim_start(), TAGS)
}

fn goal_in(reminder: &str) -> Option<&str> {
    let rest = reminder.strip_prefix(GOAL)?;
    match rest.split_once(RULES_OF_GOAL) {
        Some((goal, _)) => Some(goal),
        None => rest.lines().next(),
    }
}

fn unwrapped(text: &str) -> &str {
    if starts_with_one_of(text, INTERJECTIONS)
        && let Some((_, rest)) = text.split_once("<user_query>")
        && let Some((words, _)) = rest.rsplit_once("</user_query>")
    {
        return words.trim();
    }
    let mut rest = text;
    while let Some(context) = Element::at_start(rest)
        && matches!(context.name, "fork-context" | "resume-context")
    {
        rest = context.after;
    }
    rest
}
