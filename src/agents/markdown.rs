//! A chat saved as Markdown or plain text, with a line such as `## User` or `Assistant:` before each message.

use super::stores::Loaded;
use super::{Agent, files};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::jsonl::Source;
use crate::session::{Header, Session, Turn, Voice};
use crate::warning::Warnings;

pub struct Markdown;

const MAX_BYTES: u64 = 256 << 20;

/// Each name with its voice (none for a system prompt), and whether it is also a usual heading inside an answer.
#[rustfmt::skip]
const SPEAKERS: [(&str, Option<Voice>, bool); 22] = {
    let (user, model) = (Some(Voice::Request), Some(Voice::Reply));
    [
        ("user", user, false), ("human", user, false), ("you", user, false), ("me", user, false), ("用户", user, false),
        ("prompt", user, true), ("question", user, true),
        ("assistant", model, false), ("ai", model, false), ("claude", model, false), ("chatgpt", model, false),
        ("gemini", model, false), ("codex", model, false), ("cursor", model, false), ("copilot", model, false),
        ("bot", model, false), ("助手", model, false),
        ("model", model, true), ("agent", model, true), ("response", model, true), ("answer", model, true),
        ("system", None, true),
    ]
};

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Heading(usize),
    Bold,
    Plain,
}

struct Marker<'a> {
    style: Style,
    voice: Option<Voice>,
    is_ambiguous: bool,
    /// The message's first words, if they share the line.
    rest: &'a str,
}

impl<'a> Marker<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let level = line.bytes().take_while(|byte| *byte == b'#').count();
        let label = if level > 0 { line[level..].trim_start() } else { line };
        let style = match level {
            0 if label.starts_with("**") || label.starts_with("__") || label.starts_with("_**") => Style::Bold,
            0 if label.starts_with(|c: char| c.is_ascii() && !c.is_alphabetic()) => return None,
            0 => Style::Plain,
            _ => Style::Heading(level),
        };
        // Emphasis or an emoji may come before the name.
        let label =
            label.trim_start_matches(|c: char| matches!(c, '*' | '_' | ' ') || !(c.is_ascii() || c.is_alphabetic()));
        let (name, rest) = label.split_at(label.find(|c: char| !c.is_alphabetic()).unwrap_or(label.len()));
        let (_, voice, is_ambiguous) = *SPEAKERS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name))?;
        let closers = ['*', '_', ' '];
        let rest = rest.strip_prefix(" said").unwrap_or(rest).trim_start_matches(closers);
        // Such as a time or a model's name.
        let rest = rest
            .strip_prefix('(')
            .and_then(|aside| aside.split_once(')'))
            .map_or(rest, |(_, rest)| rest)
            .trim_start_matches(closers);
        let rest = match rest.strip_prefix([':', '：']) {
            Some(rest) if style == Style::Plain => rest,
            Some(rest) => ["**_", "**", "__"].iter().find_map(|closer| rest.strip_prefix(closer)).unwrap_or(rest),
            None if style != Style::Plain && rest.trim_matches(['#', ' ']).is_empty() => "",
            None => return None,
        };
        Some(Self { style, voice, is_ambiguous, rest: rest.trim_start() })
    }
}

#[derive(Default)]
struct Chat {
    title: Option<String>,
    /// Lines before the first message, besides the title.
    preamble: usize,
    messages: Vec<(Option<Voice>, String)>,
}

fn parse(text: &str) -> Chat {
    let (mut chat, mut fence, mut first, mut after_blank) = (Chat::default(), None::<&str>, None::<Style>, true);
    for line in text.lines().flat_map(|line| line.split('\r')) {
        let marker = Marker::parse(line).filter(|marker| {
            let is_own_style = first.is_none_or(|first| first == marker.style);
            let changes_speaker = chat.messages.last().is_none_or(|(voice, _)| *voice != marker.voice);
            // `user: root` in a paragraph and `## Response` in an answer are part of the message.
            fence.is_none()
                && if marker.is_ambiguous {
                    is_own_style && changes_speaker
                } else {
                    is_own_style || marker.style != Style::Plain || after_blank
                }
        });
        let content = marker.as_ref().map_or(line, |marker| marker.rest);
        if let Some(marker) = marker {
            first.get_or_insert(marker.style);
            chat.messages.push((marker.voice, String::new()));
        }
        match chat.messages.last_mut() {
            Some((_, message)) => message.extend([content, "\n"]),
            None if chat.title.is_none() && line.starts_with('#') => {
                chat.title = Some(line.trim_matches(['#', ' ']).into())
            }
            None => chat.preamble += usize::from(line.chars().any(char::is_alphanumeric)),
        }
        let bare = content.trim();
        let (run, info) = bare.split_at(bare.find(|c| c != '`' && c != '~').unwrap_or(bare.len()));
        fence = match fence {
            Some(open) => Some(open).filter(|_| !(run.starts_with(open) && info.is_empty())),
            None => Some(run).filter(|run| run.len() >= 3 && !info.contains('`')),
        };
        after_blank = line.trim().is_empty();
    }
    chat
}

impl Agent for Markdown {
    fn name(&self) -> &'static str {
        "markdown"
    }

    fn label(&self) -> &'static str {
        "Markdown"
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        let source = Source::open(&header.path)?;
        if source.size() > MAX_BYTES {
            return Err(Error::reading(&header.path, "it is larger than the 256 MiB limit for Markdown"));
        }
        let (chat, mut turns, mut warnings) = (parse(&source.text()?), Loaded::default(), Warnings::default());
        for (voice, message) in chat.messages {
            // A rule parts one message from the next.
            let message = message.trim().strip_suffix("\n---").unwrap_or(&message).trim();
            voice.into_iter().for_each(|voice| turns.push(Turn::saying(voice, message)));
        }
        if turns.position() == 0 {
            return Err(Error::reading(
                &header.path,
                "it has no message under a line such as `## User` or `Assistant:`",
            ));
        }
        warnings.count("preamble_skipped", chat.preamble, "Skipped {} line(s) before the first message.");
        let header = Header {
            id: files::stem(&header.path),
            title: chat.title,
            updated_at: source.modified(),
            ..Header::of("markdown", &header.path)
        };
        Session::new(header, turns.into_history(), warnings).titled()
    }

    fn file_endings(&self) -> &'static [&'static str] {
        &[".md", ".markdown"]
    }

    fn recognises(&self, source: &Source) -> Result<bool> {
        source.read_start(64 << 10, |start| {
            !start.contains(&0)
                && parse(&encoding_rs::UTF_8.decode(start).0)
                    .messages
                    .iter()
                    .any(|(voice, _)| *voice == Some(Voice::Request))
        })
    }
}
