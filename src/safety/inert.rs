//! Foreign text that has been through the gate.

use std::ops::Range;
use std::sync::Arc;

use super::cut;
use crate::base::text::one_line;

/// It holds no secret and no control character. It may still try to give orders, so a prompt
/// quotes it and every sink defuses it. Cutting it further is safe, and copies share their text.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(transparent)]
pub struct Inert(Arc<str>);

impl std::ops::Deref for Inert {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for Inert {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// The program's own words need no gate.
impl From<&'static str> for Inert {
    fn from(text: &'static str) -> Self {
        Self(text.into())
    }
}

impl Inert {
    pub(super) fn new(scrubbed: impl Into<Arc<str>>) -> Self {
        Self(scrubbed.into())
    }

    /// With some of our own words before it.
    pub fn after(&self, own: &'static str) -> Self {
        Self::new(format!("{own}{self}"))
    }

    /// Those that are not empty, with `separator` between them.
    pub fn joined(parts: impl IntoIterator<Item = Self>, separator: &'static str) -> Self {
        let parts: Vec<Self> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        let texts: Vec<&str> = parts.iter().map(|part| &**part).collect();
        Self::new(texts.join(separator))
    }

    /// The start, in at most `max` characters, plus `...` if there was more.
    pub fn start(self, max: usize) -> Self {
        match cut::first_chars(&self, max) {
            Some(start) => Self::new(format!("{start}...")),
            None => self,
        }
    }

    /// At most `max` bytes, of which `head` come from the start and the rest from the end. A mark
    /// between them counts what is missing.
    pub fn shortened(&self, max: usize, head: usize) -> Self {
        const MARK_BYTES: usize = 32;
        if self.len() <= max {
            return self.clone();
        }
        let room = max.saturating_sub(MARK_BYTES);
        // A cut reads better between two lines, so it moves there if that costs little.
        let mut start = cut::first_bytes(self, head.min(room));
        if let Some((lines, broken_line)) = start.rsplit_once('\n')
            && broken_line.len() < start.len() / 8
        {
            start = lines;
        }
        let for_end = if head >= room { 0 } else { room - start.len() };
        let mut end = cut::last_bytes(self, for_end);
        if let Some((broken_line, lines)) = end.split_once('\n')
            && broken_line.len() < end.len() / 8
        {
            end = lines;
        }
        // Half the mark of an earlier cut would read as text.
        if let Some((before, mark)) = start.rsplit_once("[... ")
            && !mark.contains(']')
        {
            start = before;
        }
        if let Some((mark, after)) = end.split_once("...]")
            && !mark.contains('[')
            && mark.len() < MARK_BYTES
        {
            end = after;
        }
        let gap = if self.contains('\n') { '\n' } else { ' ' };
        let missing = self.len() - start.len() - end.len();
        let shortened = format!("{start}{gap}[... {missing} bytes cut ...]{gap}{end}");
        Self::new(shortened.trim())
    }

    /// One line around `span`, with about `context` bytes on each side.
    pub fn excerpt(&self, span: Range<usize>, context: usize) -> Self {
        let from_start = cut::last_bytes(self, self.len() - span.start + context);
        let start = span.start.min(self.len() - from_start.len());
        let end = span
            .end
            .max(cut::first_bytes(self, span.end + context).len());
        let before = if start > 0 { "..." } else { "" };
        let after = if end < self.len() { "..." } else { "" };
        Self::new(format!("{before}{}{after}", one_line(&self[start..end])))
    }

    /// The bytes in `range`.
    pub fn each_line(&self) -> impl Iterator<Item = Self> {
        self.lines().map(|line| Self::new(line.to_owned()))
    }

    pub fn part(&self, range: Range<usize>) -> Self {
        Self::new(&self[range])
    }
}
