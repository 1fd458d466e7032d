//! The lines that may say who speaks next.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speaker {
    User,
    Model,
    System,
}

const USER_NAMES: &[&str] = &["user", "human", "you", "me", "用户", "prompt", "question"];
#[rustfmt::skip]
const MODEL_NAMES: &[&str] = &[
    "assistant", "ai", "claude", "chatgpt", "gemini", "codex", "cursor", "copilot", "bot", "助手",
    "model", "agent", "response", "answer",
];
/// Names that are also usual as headings within a message.
const AMBIGUOUS_NAMES: &[&str] = &[
    "prompt", "question", "model", "agent", "response", "answer", "system",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Heading { level: usize },
    Bold,
    Plain,
}

pub struct Label<'a> {
    pub style: Style,
    pub speaker: Speaker,
    pub is_ambiguous: bool,
    /// The message's first words, if they share the line.
    pub rest: &'a str,
}

impl<'a> Label<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let style = Style::of(line)?;
        // Emphasis or an emoji may come before the name.
        let is_ornament =
            |c: char| matches!(c, '*' | '_' | ' ') || !(c.is_ascii() || c.is_alphabetic());
        let text = line
            .trim_start_matches('#')
            .trim_start()
            .trim_start_matches(is_ornament);
        let (name, after_name) = text.split_at(
            text.find(|c: char| !c.is_alphabetic())
                .unwrap_or(text.len()),
        );
        let is_among = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        let speaker = if is_among(USER_NAMES) {
            Speaker::User
        } else if is_among(MODEL_NAMES) {
            Speaker::Model
        } else if is_among(&["system"]) {
            Speaker::System
        } else {
            return None;
        };
        let rest = message_start(after_name, style)?.trim_start();
        Some(Self {
            style,
            speaker,
            is_ambiguous: is_among(AMBIGUOUS_NAMES),
            rest,
        })
    }
}

impl Style {
    fn of(line: &str) -> Option<Self> {
        let level = line.bytes().take_while(|byte| *byte == b'#').count();
        if level > 0 {
            Some(Self::Heading { level })
        } else if ["**", "__", "_**"]
            .iter()
            .any(|emphasis| line.starts_with(emphasis))
        {
            Some(Self::Bold)
        } else if line.starts_with(|c: char| c.is_ascii() && !c.is_alphabetic()) {
            // It is indented, quoted or in a list.
            None
        } else {
            Some(Self::Plain)
        }
    }
}

/// What follows the label, if the name is not just the first word of a sentence.
fn message_start(after_name: &str, style: Style) -> Option<&str> {
    const CLOSERS: [char; 3] = ['*', '_', ' '];
    let mut rest = after_name
        .strip_prefix(" said")
        .unwrap_or(after_name)
        .trim_start_matches(CLOSERS);
    // A time or a model's name may follow in brackets.
    if let Some((_, after_brackets)) = rest.strip_prefix('(').and_then(|text| text.split_once(')'))
    {
        rest = after_brackets.trim_start_matches(CLOSERS);
    }
    match (rest.strip_prefix([':', '：']), style) {
        (Some(words), Style::Plain) => Some(words),
        (Some(words), _) => {
            let after_emphasis = ["**_", "**", "__"]
                .iter()
                .find_map(|end| words.strip_prefix(end));
            Some(after_emphasis.unwrap_or(words))
        }
        (None, Style::Plain) => None,
        (None, _) => rest.trim_matches(['#', ' ']).is_empty().then_some(""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels() {
        for (line, expected) in [
            ("## User", Some((Speaker::User, ""))),
            ("### 🤖 Assistant (10:02) ###", Some((Speaker::Model, ""))),
            ("**ChatGPT said:** Hello", Some((Speaker::Model, "Hello"))),
            ("Human: Hi", Some((Speaker::User, "Hi"))),
            ("用户：你好", Some((Speaker::User, "你好"))),
            ("## User stories", None),
            ("You should know", None),
            ("  user: root", None),
        ] {
            let label = Label::parse(line).map(|label| (label.speaker, label.rest));
            assert_eq!(label, expected, "{line}");
        }
    }
}
