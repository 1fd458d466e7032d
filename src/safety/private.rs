//! Judging lines that must leave as they are or not at all, as those of a bundle's patch must.

use foldhash::HashMap;

use super::Gate;
use super::clean::clean;
use super::secrets::People;

/// The graver comes later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Private {
    /// A name or an address, which only an export's gate takes out.
    Personal,
    Secret,
}

impl Gate {
    /// The gravest thing that redaction would take out of `lines`, each of which is from one of
    /// `texts`. The whole texts are searched, as a line alone may not look like the key that it is
    /// a part of. It learns their secrets, and counts none as removed.
    pub fn private_among<'a>(
        &self,
        lines: impl IntoIterator<Item = &'a str>,
        texts: impl IntoIterator<Item = &'a str>,
    ) -> Option<Private> {
        if !self.redacts() {
            return None;
        }
        let mut altered: HashMap<String, Private> = HashMap::default();
        for text in texts {
            let text = clean(text);
            for secret in self.all_in(&text, self.material) {
                let private = match People::stand_in_for(secret.kind) {
                    Some(_) => Private::Personal,
                    None => Private::Secret,
                };
                let (before, after) = (&text[..secret.span.start], &text[secret.span.end..]);
                let start = before.rfind('\n').map_or(0, |at| at + 1);
                let end = secret.span.end + after.find('\n').unwrap_or(after.len());
                for line in text[start..end].lines().filter(|it| !it.trim().is_empty()) {
                    let known = altered.entry(line.to_owned()).or_insert(private);
                    *known = private.max(*known);
                }
            }
        }
        // Cleaning can make several lines of one.
        let judge = |line| {
            clean(line)
                .lines()
                .filter_map(|it| altered.get(it))
                .max()
                .copied()
        };
        lines.into_iter().filter_map(judge).max()
    }
}
