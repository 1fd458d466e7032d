//! Telling who wrote which lines of a chat.
//!
//! Input starts with `#### ` and a notice with `> `. An answer is not escaped and can hold such
//! lines too, so it runs up to one of the few things that the client writes after an answer.

use std::borrow::Cow;

use memchr::memmem;

use super::notice::LINT_HEADING;
use crate::agents::injected::Element;
use crate::base::text::starts_with_one_of;
use crate::model::Thinking;

/// The client ends its own lines so, which is a line break in Markdown.
const MARK: &str = "  ";
const INPUT: &str = "#### ";

pub enum Block<'a> {
    Input(Cow<'a, str>),
    Notice(&'a str),
    Answer(&'a str),
}

pub struct Blocks<'a> {
    rest: &'a str,
    /// It is false if an editor has trimmed the ends of the file's lines.
    has_marks: bool,
}

impl<'a> Blocks<'a> {
    pub fn new(text: &'a str, has_marks: bool) -> Self {
        Self {
            rest: text,
            has_marks,
        }
    }

    /// One of the client's lines. It can have line breaks, and then only its end is marked.
    fn take_own_line(&mut self) -> &'a str {
        let text = self.rest;
        let mut line_ends = memchr::memchr_iter(b'\n', text.as_bytes());
        let end = line_ends.find(|at| !self.has_marks || text[..*at].ends_with(MARK));
        let (line, rest) = text.split_at(end.unwrap_or(text.len()));
        self.rest = rest.strip_prefix('\n').unwrap_or(rest);
        line.strip_suffix(MARK).unwrap_or(line)
    }

    /// The report of `/lint` quotes code, in which any line can end like one of the client's.
    fn take_notice(&mut self) -> &'a str {
        const AFTER_REPORT: &[&str] = &["> Fix lint errors in ", "> # Fix any", "> ^C", INPUT];
        let text = self.rest;
        let after_heading = text.get(2..).and_then(|it| it.strip_prefix(LINT_HEADING));
        if !after_heading.is_some_and(|it| it.starts_with("\n\n")) {
            return self.take_own_line();
        }
        let mut line_starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let end = line_starts.find(|at| starts_with_one_of(&text[*at..], AFTER_REPORT));
        let (report, rest) = text.split_at(end.unwrap_or(text.len()));
        self.rest = rest;
        report
    }

    fn take_input(&mut self) -> Cow<'a, str> {
        let words = |line: &'a str| line.get(INPUT.len()..).unwrap_or_default();
        let mut input = Cow::Borrowed(words(self.take_own_line()));
        while self.rest.starts_with(INPUT) || self.rest.starts_with("####\n") {
            input.to_mut().extend(["\n", words(self.take_own_line())]);
        }
        input
    }

    fn take_answer(&mut self) -> &'a str {
        let text = self.rest;
        let mut gaps = memmem::find_iter(text.as_bytes(), "\n\n");
        let end = gaps.find(|at| self.comes_after_answer(&text[at + 2..]));
        let (answer, rest) = text.split_at(end.unwrap_or(text.len()));
        self.rest = rest;
        answer.trim_end()
    }

    /// Whether the next mark comes before the next empty line. An answer ends with an empty line.
    fn runs_on(&self) -> bool {
        let mut paragraph = self.rest.lines().take_while(|line| !line.is_empty());
        paragraph.any(|line| line.ends_with(MARK))
    }

    /// `text` is what follows an empty line.
    fn comes_after_answer(&self, text: &str) -> bool {
        if !text.starts_with(['>', '\n']) {
            return false;
        }
        let mut lines = text.lines();
        let (first, second) = (lines.next().unwrap_or(""), lines.next().unwrap_or(""));
        let is_marked = |line: &str| !self.has_marks || line.ends_with(MARK);
        if first.starts_with("> Tokens: ") {
            return is_marked(first) || second.starts_with("Cost: ");
        }
        if first.is_empty() {
            return second.starts_with(INPUT) && is_marked(second);
        }
        // An interruption and a token limit open with an empty notice.
        (first.trim_end() == ">" || first.starts_with("> litellm.")) && is_marked(first)
    }
}

impl<'a> Iterator for Blocks<'a> {
    type Item = Block<'a>;

    fn next(&mut self) -> Option<Block<'a>> {
        let follows_gap = self.rest.starts_with('\n');
        self.rest = self.rest.trim_start_matches('\n');
        if self.rest.trim_start().is_empty() {
            return None;
        }
        // An answer can open with a heading or a quote, and lacks the mark then.
        let end = memchr::memchr(b'\n', self.rest.as_bytes());
        let line = &self.rest[..end.unwrap_or(self.rest.len())];
        let is_torn = end.is_none();
        let is_marked = !self.has_marks || line.ends_with(MARK) || is_torn;
        Some(
            if line.starts_with(INPUT) && (is_marked || self.runs_on()) {
                Block::Input(self.take_input())
            } else if line.starts_with('>') && (is_marked || !follows_gap || self.runs_on()) {
                Block::Notice(self.take_notice()[1..].trim())
            } else {
                Block::Answer(self.take_answer())
            },
        )
    }
}

pub fn notices_among<'a>(blocks: &[Block<'a>]) -> Vec<&'a str> {
    let notice = |block: &Block<'a>| match block {
        Block::Notice(text) => Some(*text),
        _ => None,
    };
    blocks.iter().filter_map(notice).collect()
}

/// Reasoning opens an answer, in the client's element or in the model's own.
pub fn split_off_thinking(mut answer: &str) -> (Thinking, &str) {
    let mut thinking = Thinking::default();
    while answer.starts_with("<thinking-content-") || answer.starts_with("<think>") {
        let Some(element) = Element::at_start(answer) else {
            // It broke off before the reasoning had ended.
            thinking.push(answer.split_once('>').unwrap_or_default().1);
            return (thinking, "");
        };
        thinking.push(element.content.trim());
        answer = element.after;
    }
    (thinking, answer)
}
