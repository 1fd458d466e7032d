//! Telling what the user typed from what the client made of it.
//!
//! A `user` record holds what the model got, such as a skill's body or a mentioned file. The words
//! as they were typed are then in a `system` record just before it.

use super::record::{Payload, Record};
use crate::agents::records::Parsed;
use crate::agents::{injected, markup};
use crate::base::paths;
use crate::base::text::join_lines;
use crate::model::{Turn, Voice};

const BEFORE_FILES: &str = "--- Content from referenced files ---";
const HOOK_CONTEXT: &str = "<qwen:user-prompt-submit-context>";
const BEFORE_SKILL_FOLDER: &str = "Base directory for this skill: ";
const AFTER_SUMMARY: &str = "\n\nResume the prior task using the summary above.";

pub fn of_user(record: &Record) -> Parsed {
    let is_typed = !record.provenance.exists() || record.provenance.is("real_user");
    match &*record.subtype.str() {
        "" | "mid_turn_user_message" | "realtime_message" if is_typed => {
            Parsed::turns([request(record)])
        }
        "cron" => Parsed::turns([Turn::saying(Voice::Note, join_lines(record.texts()))]),
        // With these the client keeps the model going.
        "" | "mid_turn_user_message" | "goal_runtime" => Parsed::default(),
        subtype => Parsed::unknown(format!("user/{subtype}")),
    }
}

fn request(record: &Record) -> Turn {
    let shown = record.payload.as_ref().map(|it| it.display_text);
    let text = shown.unwrap_or_default().nonblank().unwrap_or_else(|| {
        let own_parts = record.texts().take_while(|it| it.trim() != BEFORE_FILES);
        join_lines(own_parts.filter(|it| !it.trim_start().starts_with(HOOK_CONTEXT)))
    });
    call_of_skill(&text).unwrap_or_else(|| injected::request_or_note(text))
}

/// A skill's body is followed by the command that called it, if that had arguments.
fn call_of_skill(text: &str) -> Option<Turn> {
    let (folder, body) = text.strip_prefix(BEFORE_SKILL_FOLDER)?.split_once('\n')?;
    let mut command = format!("/{}", paths::file_name(folder));
    if let Some((_, rest)) = body.rsplit_once(&format!("\n\n{command} ")) {
        let arguments = rest.split("\n\n").next().unwrap_or(rest);
        command = format!("{command} {arguments}");
    }
    Some(Turn {
        defined_in: Some(format!("{folder}/SKILL.md")),
        ..Turn::saying(Voice::Request, command)
    })
}

/// A command as it was typed, if it gives the model its task.
pub fn command(payload: &Payload) -> Option<Turn> {
    let command = payload.raw_command.nonblank()?;
    let is_for_model = payload.sent_to_model.is_true() || sets_goal(&command);
    (payload.phase.is("invocation") && is_for_model).then(|| Turn::saying(Voice::Request, command))
}

/// A prompt that mentions files, as it was typed.
pub fn with_mentions(payload: &Payload) -> Option<Turn> {
    let text = payload.user_text.nonblank()?;
    let was_sent = payload.status.is("success");
    was_sent.then(|| Turn::saying(Voice::Request, text))
}

/// No `user` record follows such a command.
pub fn sets_goal(command: &str) -> bool {
    const CONTROLS: &[&str] = &[
        "", "cancel", "clear", "edit", "none", "off", "pause", "reset", "resume", "set", "stop",
    ];
    let words = command.strip_prefix("/goal ");
    words.is_some_and(|words| !CONTROLS.contains(&&*words.trim().to_lowercase()))
}

/// A compaction's summary, without the client's orders after it.
pub fn summary(text: &str) -> Option<&str> {
    let before_orders = || Some(text.rsplit_once(AFTER_SUMMARY)?.0);
    let summary = markup::inside(text, "state_snapshot").or_else(before_orders)?;
    Some(summary.trim())
}
