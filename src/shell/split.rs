//! Splitting a command line at the shell's operators. Comments are passed over, and the body of a
//! here-document is kept apart.

use super::line::{Link, Step, count_wrappers};

/// Substitutions that nest deeper than this are read as plain text.
const MAX_NESTING: usize = 16;

pub(super) fn split(command: &str) -> Vec<Step<'_>> {
    let mut splitter = Splitter::new(command, 0);
    splitter.run();
    splitter.steps
}

/// The length of the first line of `text`, where a line break within quotes ends no line.
pub fn first_line_len(text: &str) -> usize {
    let mut open_quote = None;
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match (open_quote, c) {
            (None, '\n') => return at,
            (None, '\'' | '"') => open_quote = Some(c),
            (Some(quote), _) if c == quote => open_quote = None,
            (None | Some('"'), '\\') => {
                chars.next();
            }
            _ => {}
        }
    }
    text.len()
}

struct Splitter<'a> {
    command: &'a str,
    /// How many `$(` are around it. One that is within any ends at the matching `)`.
    nesting: usize,
    at: usize,
    word_start: usize,
    open_quote: Option<u8>,
    /// The words that end the here-documents whose bodies start on the next line, each with the
    /// index of its step.
    heredoc_ends: Vec<(&'a str, usize)>,
    /// For each open `(`, the number of steps before it.
    open_groups: Vec<usize>,
    /// The same for the group that the last step closed.
    closed_group: Option<usize>,
    words: Vec<&'a str>,
    steps: Vec<Step<'a>>,
}

impl<'a> Splitter<'a> {
    fn new(command: &'a str, nesting: usize) -> Self {
        Self {
            command,
            nesting,
            at: 0,
            word_start: 0,
            open_quote: None,
            heredoc_ends: Vec::new(),
            open_groups: Vec::new(),
            closed_group: None,
            words: Vec::new(),
            steps: Vec::new(),
        }
    }

    fn run(&mut self) {
        let bytes = self.command.as_bytes();
        while self.at < bytes.len() {
            let rest = &bytes[self.at..];
            match (self.open_quote, rest) {
                (Some(b'"') | None, [b'\\', _, ..]) => self.at += 1,
                (Some(b'"') | None, [b'$', b'(', ..]) => self.skip_substitution(),
                (Some(quote), [byte, ..]) if *byte == quote => self.open_quote = None,
                (Some(_), _) => {}
                (None, [quote @ (b'"' | b'\'' | b'`'), ..]) => self.open_quote = Some(*quote),
                (None, [b' ' | b'\t' | b'\r', ..]) => self.end_word(),
                (None, [b'#', ..]) if self.at == self.word_start => self.skip_comment(),
                (None, [b')', ..]) if self.nesting > 0 && self.open_groups.is_empty() => return,
                (None, _) => self.take_operator(rest),
            }
            self.at += 1;
        }
        self.at = bytes.len();
        if self.word_start <= self.at {
            self.end_step(Link::Sequence, 1);
        }
    }

    fn take_operator(&mut self, rest: &[u8]) {
        let follows_redirection = self.command.as_bytes()[..self.at].ends_with(b">");
        match rest {
            [b'&', b'&', ..] => self.end_step(Link::And, 2),
            [b'|', b'|', ..] => self.end_step(Link::Or, 2),
            // These are part of `2>&1`, `>|` or `&>`.
            [b'&' | b'|', ..] if follows_redirection => {}
            [b'&', b'>', ..] => {}
            [b'|', b'&', ..] => self.end_step(Link::Pipe, 2),
            [b'|', ..] => self.end_step(Link::Pipe, 1),
            [b'&', ..] => self.end_step(Link::Background, 1),
            [b';', ..] => self.end_step(Link::Sequence, 1),
            [b'\n', ..] => {
                self.end_step(Link::Sequence, 1);
                self.skip_heredocs();
            }
            [b'(', ..] => {
                self.end_step(Link::Sequence, 1);
                self.open_groups.push(self.steps.len());
            }
            [b')', ..] => {
                self.end_step(Link::Sequence, 1);
                self.close_group();
            }
            _ => {}
        }
    }

    fn close_group(&mut self) {
        self.closed_group = self.open_groups.pop();
        if let Some(start) = self.closed_group
            && self.open_groups.len() < MAX_NESTING
        {
            let end = self.steps.len();
            for step in &mut self.steps[start..] {
                step.subshell_end.get_or_insert(end);
            }
        }
    }

    fn end_word(&mut self) {
        let word = self.command[self.word_start..self.at].trim_start_matches("\\\n");
        self.word_start = self.at + 1;
        if word.is_empty() {
            return;
        }
        let end = match word.split_once("<<") {
            _ if matches!(self.words.last(), Some(&"<<" | &"<<-")) => word,
            Some((before, end)) if !before.contains(['"', '\'', '$']) && !end.starts_with('<') => {
                end
            }
            _ => "",
        };
        let end = end.trim_matches(['-', '\'', '"', '\\']);
        if !end.is_empty() {
            self.heredoc_ends.push((end, self.steps.len()));
        }
        self.words.push(word);
    }

    /// The operator that ends it is `operator_len` bytes long.
    fn end_step(&mut self, link: Link, operator_len: usize) {
        self.end_word();
        self.at += operator_len - 1;
        self.word_start = self.at + 1;
        let closed_group = self.closed_group.take();
        if !self.words.is_empty() {
            self.steps.push(Step {
                wrapper_count: count_wrappers(&self.words),
                words: std::mem::take(&mut self.words),
                link,
                is_masked: false,
                heredoc: None,
                subshell_end: None,
            });
        } else if closed_group.is_some()
            && let Some(last) = self.steps.last_mut()
        {
            last.link = link;
        }
        if let Some(start) = closed_group
            && matches!(link, Link::Pipe | Link::Background)
        {
            for step in &mut self.steps[start..] {
                step.is_masked = true;
            }
        }
    }

    /// Stops before the line break, which ends the step.
    fn skip_comment(&mut self) {
        let rest = &self.command[self.at..];
        self.word_start = self.at + rest.find('\n').unwrap_or(rest.len());
        self.at = self.word_start - 1;
    }

    /// Stops at its `)`. It stays a part of the word that it is in.
    fn skip_substitution(&mut self) {
        self.at += 1;
        if self.nesting < MAX_NESTING {
            let mut inner = Splitter::new(&self.command[self.at + 1..], self.nesting + 1);
            inner.run();
            self.at += inner.at + 1;
        }
    }

    fn skip_heredocs(&mut self) {
        for (end, step) in std::mem::take(&mut self.heredoc_ends) {
            let rest = self.command.get(self.at + 1..).unwrap_or_default();
            let mut body_len = 0;
            for line in rest.split_inclusive('\n') {
                self.at += line.len();
                if line.trim_start_matches('\t').trim_end() == end {
                    if let Some(step) = self.steps.get_mut(step) {
                        step.heredoc = Some(&rest[..body_len]);
                    }
                    break;
                }
                body_len += line.len();
            }
        }
        self.word_start = self.at + 1;
    }
}
