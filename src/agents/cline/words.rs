//! Which text in the user's role is the user's. The client wraps a prompt in `<user_input>`, and
//! wraps a few of its own messages in the same way.

use crate::agents::injected::Element;
use crate::base::text::starts_with_one_of;

const CLIENTS_OWN: &[&str] = &[
    "[SYSTEM] ",
    "<hook_context ",
    "[TASK RESUMPTION]",
    "The user approved switching to act mode. Continue with the approved plan now.",
];

/// What the client puts before the task of `/team`.
const TEAM_PREAMBLE: &str = "spawn a team of agents for the following task:";

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Plan,
    Act,
}

pub struct Prompt<'a> {
    /// Nothing if it has no wrapper, as in an old session or a subagent's.
    pub mode: Option<Mode>,
    pub text: &'a str,
}

impl<'a> Prompt<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut prompt = Self::wrapped(text).unwrap_or(Self { mode: None, text });
        while let Some(notice) = Element::at_start(prompt.text)
            && notice.name == "mode_notice"
        {
            prompt.text = notice.after;
        }
        prompt
    }

    fn wrapped(text: &'a str) -> Option<Self> {
        let (attributes, rest) = text.trim().strip_prefix("<user_input")?.split_once('>')?;
        let is_plan = attributes.contains("\"plan\"");
        // The user's words may hold the closing tag too.
        let (text, _) = rest.rsplit_once("</user_input>")?;
        Some(Self {
            mode: Some(if is_plan { Mode::Plan } else { Mode::Act }),
            text,
        })
    }

    pub fn is_clients_own(&self) -> bool {
        starts_with_one_of(self.text, CLIENTS_OWN)
    }

    /// With each command's name in place of the instructions that it stands for.
    pub fn as_typed(&self) -> String {
        if let Some(task) = self.text.strip_prefix(TEAM_PREAMBLE) {
            return format!("/team{task}");
        }
        let mut typed = String::new();
        let mut rest = self.text;
        while let Some((before, opened)) = rest.split_once("<user_command slash=\"")
            && let Some((name, inside)) = opened.split_once("\">")
            && let Some((body, after)) = inside.split_once("</user_command>")
        {
            let task = body.strip_prefix(TEAM_PREAMBLE).unwrap_or_default();
            typed.extend([before, "/", name, task]);
            rest = after;
        }
        typed + rest
    }
}
