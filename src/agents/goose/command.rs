//! The commands that the client answers itself, although it stores them as prompts.

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    /// It gives the model its task, and so is a request too.
    SetsGoal,
    Other,
}

impl Command {
    /// Nothing for a prompt, a skill or a recipe.
    pub fn of(text: &str) -> Option<Self> {
        let text = text.trim();
        let (name, words) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        match (name, words.trim()) {
            ("/goal" | "/grind", "" | "off" | "clear" | "none") => Some(Self::Other),
            ("/goal" | "/grind", _) => Some(Self::SetsGoal),
            ("/clear" | "/compact" | "/doctor" | "/prompts", _) => Some(Self::Other),
            ("/skills" | "/status" | "/summarize", _) => Some(Self::Other),
            _ => None,
        }
    }
}
