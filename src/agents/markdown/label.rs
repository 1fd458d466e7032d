//! The lines that may say who speaks next.

use super::reasoning;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speaker {
    User,
    Model,
    /// The model, as it reasons.
    Thought,
    System,
}

/// How sure it is that a name is a speaker's, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    Clear,
    /// It is also usual as a heading within a message.
    Vague,
    /// It could be any model's, or no speaker's at all.
    Unknown,
}

const USER_NAMES: &[&str] = &["user", "human", "you", "me", "用户"];
const VAGUE_USER_NAMES: &[&str] = &["prompt", "question"];
#[rustfmt::skip]
const MODEL_NAMES: &[&str] = &[
    "assistant", "ai", "claude", "chatgpt", "gemini", "codex", "cursor", "copilot", "bot", "助手",
    "gpt", "deepseek", "grok", "qwen", "llama", "mistral", "opencode", "aider", "cline",
];
const VAGUE_MODEL_NAMES: &[&str] = &["model", "agent", "response", "answer"];
/// The words that go with one of those in a longer name, such as `GitHub Copilot Chat`.
#[rustfmt::skip]
const COMPANION_WORDS: &[&str] = &[
    "github", "microsoft", "google", "openai", "anthropic", "meta", "code", "cli", "chat", "agent",
    "message", "response", "opus", "sonnet", "haiku", "pro", "flash", "mini",
];
/// People start a paragraph of their own with these.
#[rustfmt::skip]
const NOT_NAMES: &[&str] = &[
    "note", "notes", "important", "warning", "error", "example", "context", "edit", "update", "ps",
    "todo", "output", "input", "expected", "actual", "steps", "requirements", "constraints",
    "goal", "task", "title", "date", "also", "http", "https",
];
const MAX_WORDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    Heading { level: usize },
    Bold,
    Plain,
}

pub struct Label<'a> {
    pub style: Style,
    pub name: &'a str,
    pub speaker: Speaker,
    pub naming: Naming,
    /// Whether a time or a model's name follows in brackets.
    pub has_brackets: bool,
    /// The message's first words, if they share the line.
    pub rest: &'a str,
}

impl<'a> Label<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let style = Style::of(line)?;
        let text = line
            .trim_start_matches('#')
            .trim_start()
            .trim_start_matches(is_ornament);
        let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, ' ' | '-' | '.');
        let after_name = text.trim_start_matches(is_in_name);
        let rest = message_start(after_name, style)?.trim_start();
        let name = text[..text.len() - after_name.len()].trim_end();
        let name = name.strip_suffix(" said").unwrap_or(name);
        let (mut speaker, naming) = speaker_named(name)?;
        let brackets = after_name
            .strip_prefix('(')
            .and_then(|text| text.split_once(')'));
        if speaker == Speaker::Model && brackets.is_some_and(|(it, _)| reasoning::is_caption(it)) {
            speaker = Speaker::Thought;
        }
        Some(Self {
            style,
            name,
            speaker,
            naming,
            has_brackets: brackets.is_some(),
            rest,
        })
    }

    pub fn is_lower_case(&self) -> bool {
        self.name.starts_with(char::is_lowercase)
    }

    /// Whether an unknown name ends in a telling word, as `Acme Bot` does.
    pub fn hints_at_model(&self) -> bool {
        ends_as_model(self.name)
    }
}

/// Emphasis or an emoji may come before a name, or after it.
fn is_ornament(c: char) -> bool {
    matches!(c, '*' | '_' | ' ') || !(c.is_ascii() || c.is_alphabetic())
}

fn ends_as_model(name: &str) -> bool {
    let last_word = name.rsplit(' ').next().unwrap_or_default();
    is_among(last_word, MODEL_NAMES) || is_among(last_word, &["agent", "cli"])
}

fn is_among(word: &str, names: &[&str]) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn speaker_named(name: &str) -> Option<(Speaker, Naming)> {
    let words: Vec<&str> = name.split([' ', '-']).take(MAX_WORDS + 1).collect();
    let is_version = |word: &str| word.contains(|c: char| c.is_ascii_digit());
    let is_made_of = |names: &[&str], companions: &[&str]| {
        let belongs = |word: &&str| is_among(word, names) || is_among(word, companions);
        words.iter().any(|word| is_among(word, names))
            && words.iter().all(|word| belongs(word) || is_version(word))
    };
    if name.is_empty() || words.len() > MAX_WORDS || is_among(name, NOT_NAMES) {
        None
    } else if is_among(name, USER_NAMES) || is_among(name, &["user message", "user prompt"]) {
        Some((Speaker::User, Naming::Clear))
    } else if is_among(name, VAGUE_USER_NAMES) {
        Some((Speaker::User, Naming::Vague))
    } else if is_made_of(MODEL_NAMES, COMPANION_WORDS) {
        Some((Speaker::Model, Naming::Clear))
    } else if is_among(name, VAGUE_MODEL_NAMES) {
        Some((Speaker::Model, Naming::Vague))
    } else if is_among(name, &["system", "system prompt"]) {
        Some((Speaker::System, Naming::Vague))
    } else if reasoning::is_caption(name) {
        Some((Speaker::Thought, Naming::Vague))
    } else if ends_as_model(name)
        || name
            .split(' ')
            .skip(1)
            .all(|word| !word.starts_with(char::is_lowercase))
    {
        Some((Speaker::Model, Naming::Unknown))
    } else {
        None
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
    let mut rest = after_name.trim_start_matches(CLOSERS);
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
        (None, _) if rest.chars().all(|c| c == '#' || is_ornament(c)) => Some(""),
        (None, _) => None,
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
            ("GitHub Copilot: Done", Some((Speaker::Model, "Done"))),
            ("## Claude Sonnet 4.5", Some((Speaker::Model, ""))),
            (
                "**Assistant (thinking):** Hm",
                Some((Speaker::Thought, "Hm")),
            ),
            ("Note: keep it", None),
            ("## User stories", None),
            ("You should know", None),
            ("  user: root", None),
        ] {
            let label = Label::parse(line).map(|label| (label.speaker, label.rest));
            assert_eq!(label, expected, "{line}");
        }
    }
}
