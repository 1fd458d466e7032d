//! What a step's words stand for, where that can be told without running anything.

use super::line::Step;

/// A step's words, with its redirections set apart.
#[derive(Default)]
pub(super) struct Parts<'a> {
    /// The program and its arguments, with their quotes.
    pub words: Vec<&'a str>,
    pub outputs: Vec<Redirection<'a>>,
    /// Whether what it complains of goes anywhere but to the transcript.
    pub hides_errors: bool,
    /// Whether a `$` in its here-document stands for itself.
    has_quoted_heredoc: bool,
    /// `<<-` takes the tabs off the start of each line.
    strips_tabs: bool,
}

pub(super) struct Redirection<'a> {
    pub target: &'a str,
    pub appends: bool,
    /// Whether the file gets the standard output, and not only errors.
    pub takes_output: bool,
}

impl<'a> Step<'a> {
    pub(super) fn parts(&self) -> Parts<'a> {
        let mut parts = Parts::default();
        let mut words = self.words[self.wrappers().len()..].iter().copied();
        // `wrappers` takes any word that starts with a digit, and so a `2>log` too.
        let leading = self.wrappers().iter().filter(|word| word.contains('>'));
        parts.hides_errors = leading.count() > 0;
        let mut pending = None;
        while let Some(word) = pending.take().or_else(|| words.next()) {
            let Some(at) = first_bare_angle(word) else {
                parts.words.push(word);
                continue;
            };
            let (mut stream, rest) = word.split_at(at);
            if !matches!(stream, "" | "0" | "1" | "2" | "&") {
                parts.words.push(stream);
                stream = "";
            }
            let mut target = rest.trim_start_matches(['<', '>', '|']);
            if rest.starts_with("<<-") {
                target = &target[1..];
            }
            let operator = &rest[..rest.len() - target.len()];
            if target.is_empty() {
                target = words.next().unwrap_or_default();
            }
            // As in `cat >a.txt<<EOF`.
            if let Some(at) = first_bare_angle(target).filter(|at| *at > 0) {
                pending = Some(&target[at..]);
                target = &target[..at];
            }
            parts.redirect(stream, operator, target);
        }
        parts
    }

    /// The text of its here-document. Nothing if the shell would have put other text into it.
    pub(super) fn document(&self) -> Option<String> {
        let body = self.heredoc?;
        let parts = self.parts();
        if !parts.has_quoted_heredoc && body.contains(['$', '`', '\\']) {
            return None;
        }
        if !parts.strips_tabs {
            return Some(body.to_owned());
        }
        let lines = body.split_inclusive('\n');
        Some(lines.map(|line| line.trim_start_matches('\t')).collect())
    }
}

impl<'a> Parts<'a> {
    fn redirect(&mut self, stream: &str, operator: &str, target: &'a str) {
        match operator {
            "<<" | "<<-" => {
                self.has_quoted_heredoc = target.contains(['\'', '"', '\\']);
                self.strips_tabs = operator == "<<-";
            }
            // `2>&1` sends errors wherever the output goes.
            ">" if target.starts_with('&') => self.hides_errors |= !self.outputs.is_empty(),
            ">" | ">|" | ">>" => {
                self.hides_errors |= matches!(stream, "2" | "&");
                self.outputs.push(Redirection {
                    target,
                    appends: operator == ">>",
                    takes_output: stream != "2",
                });
            }
            _ => {}
        }
    }
}

/// Where the first `<` or `>` is that no quote, backslash or substitution hides.
fn first_bare_angle(word: &str) -> Option<usize> {
    let mut open_quote = None;
    let mut bytes = word.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (open_quote, byte) {
            (None | Some(b'"'), b'\\') => {
                bytes.next();
            }
            (None | Some(b'"'), b'(') if word[..at].ends_with('$') => return None,
            (None, b'\'' | b'"' | b'`') => open_quote = Some(byte),
            (Some(quote), _) if byte == quote => open_quote = None,
            (None, b'<' | b'>') => return Some(at),
            _ => {}
        }
    }
    None
}

/// A word as its program gets it. Nothing if it has a variable, a substitution or a pattern.
pub(super) fn literal(word: &str) -> Option<String> {
    let mut text = String::new();
    let mut open_quote = None;
    let mut chars = word.chars();
    while let Some(c) = chars.next() {
        match (open_quote, c) {
            (Some(quote), _) if c == quote => open_quote = None,
            (None, '\'' | '"') => open_quote = Some(c),
            (None | Some('"'), '$' | '`') | (None, '*' | '?' | '[' | '{') => return None,
            // Before a letter it is a Windows path's, which shells read in different ways.
            (None, '\\') => text.push(chars.next().filter(|c| !c.is_alphanumeric())?),
            (Some('"'), '\\') => match chars.next()? {
                escaped @ ('$' | '`' | '"' | '\\') => text.push(escaped),
                '\n' => {}
                other => text.extend(['\\', other]),
            },
            _ => text.push(c),
        }
    }
    if open_quote.is_none() {
        Some(text)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_word_that_nothing_expands_is_literal() {
        for (word, expected) in [
            ("a.rs", Some("a.rs")),
            (r#"'a b'/"c d"\ e"#, Some("a b/c d e")),
            ("'[id]/$a*'", Some("[id]/$a*")),
            (r#""a\"\n\$""#, Some(r#"a"\n$"#)),
            ("\"$HOME/a\"", None),
            ("`pwd`/a", None),
            ("*.rs", None),
            (r"src\a.rs", None),
            ("a.{rs,go}", None),
            ("'open", None),
        ] {
            assert_eq!(literal(word).as_deref(), expected, "{word}");
        }
    }
}
