//! Command lines that print a handoff of ours.

use super::line::{CommandLine, Link, Step, unquoted};

impl CommandLine<'_> {
    /// Whether all that it prints is a handoff, and one that the command had no hand in wording.
    pub fn prints_only_handoff(&self) -> bool {
        let mut has_handoff = false;
        let mut is_fed = false;
        for step in &self.steps {
            if step.is_handoff() {
                has_handoff = true;
            } else if !(step.changes_only_the_shell() || (is_fed && step.passes_input_on())) {
                return false;
            }
            is_fed = step.link == Link::Pipe;
        }
        has_handoff
    }

    /// The text of the `--note` option, if one is given in the usual way.
    pub fn note(&self) -> Option<String> {
        let mut words = self.steps.iter().flat_map(|step| &step.words);
        while let Some(word) = words.next() {
            let word = literal(word);
            if word == "--note" {
                return words.next().map(|note| literal(note));
            }
            if let Some(note) = word.strip_prefix("--note=") {
                return Some(note.into());
            }
        }
        None
    }
}

/// The program that a command line starts with, as the shell reads its name.
pub fn first_word(line: &str) -> Option<String> {
    Some(literal(
        CommandLine::parse(line).steps.first()?.words.first()?,
    ))
}

/// A word as a program gets it, without its quotes and escapes.
fn literal(word: &str) -> String {
    let mut text = String::new();
    let mut open_quote = None;
    let mut chars = word.chars();
    while let Some(c) = chars.next() {
        match (open_quote, c) {
            (None, '\'' | '"') => open_quote = Some(c),
            (Some(quote), _) if c == quote => open_quote = None,
            (None | Some('"'), '\\') => text.extend(chars.next()),
            _ => text.push(c),
        }
    }
    text
}

impl Step<'_> {
    fn is_handoff(&self) -> bool {
        // A template of the model's own could print any label.
        let is_template = |word: &&str| literal(word).starts_with("--template");
        matches!(self.program(), "reader" | "reader.exe")
            && self.invocation().iter().any(|it| unquoted(it) == "handoff")
            && !self.words.iter().any(is_template)
    }

    fn changes_only_the_shell(&self) -> bool {
        matches!(self.words[0], "cd" | "export")
    }

    fn passes_input_on(&self) -> bool {
        let is_count = |word: &str| word.trim_start_matches(['-', '+']).parse::<u64>().is_ok();
        match self.words[..] {
            ["cat" | "head" | "tail"] => true,
            ["head" | "tail", "-n" | "-c", count] => is_count(count),
            ["head" | "tail", count] => {
                count.starts_with('-') && is_count(count.trim_start_matches("-n"))
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn handoffs() {
        for (command, is_handoff) in [
            ("reader claude handoff", true),
            (
                "cd app && '/opt/my tools/reader' handoff | head -n 500",
                true,
            ),
            ("& 'C:\\tools\\reader.exe' handoff", true),
            ("reader handoff; cat notes.md", false),
            ("reader handoff | cat 1.md", false),
            ("reader handoff | head 5", false),
            ("reader handoff; cat", false),
            ("reader handoff --template mine.md", false),
            ("reader list", false),
            ("echo reader handoff", false),
        ] {
            let line = CommandLine::parse(command);
            assert_eq!(line.prints_only_handoff(), is_handoff, "{command}");
        }
    }

    #[test]
    fn notes() {
        for (command, note) in [
            ("reader handoff '--note=don'\\''t push'", Some("don't push")),
            ("reader handoff --note \"a; b\"", Some("a; b")),
            ("reader handoff", None),
        ] {
            assert_eq!(CommandLine::parse(command).note().as_deref(), note);
        }
    }
}
