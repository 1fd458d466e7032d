//! Choosing a session: a filter over a list, with a preview.

mod previews;

use std::cmp::Reverse;
use std::ops::Range;
use std::time::Duration;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use unicode_segmentation::UnicodeSegmentation;

use super::screen::{self, Key, Line, Screen};
use crate::api::Request;
use crate::api::list::Listed;
use crate::api::preview::{self, Offer};
use crate::base::error::Result;
use crate::base::paths;
use crate::model::Header;
use previews::Previews;

const PREVIEW_LINES: usize = 6;
/// The heading, the filter, the gap before the preview, and the help.
const OTHER_LINES: usize = 4;
const FOLDER_COLUMNS: usize = 14;
/// How often the screen is drawn again while a preview is on its way.
const PREVIEW_POLL: Duration = Duration::from_millis(10);

/// With `among`, it starts on those sessions instead of the project's.
pub fn pick(request: &Request, among: Option<Vec<Listed>>) -> Result<Option<Header>> {
    let first_entries = match among {
        Some(sessions) => entries(preview::offers_of(request, sessions), true, request),
        None => entries(preview::offers(request, false), false, request),
    };
    let entries_of_all =
        std::cell::LazyCell::new(|| entries(preview::offers(request, true), true, request));
    let mut previews = Previews::start(request);
    let mut screen = Screen::open(&request.gate)?;
    let mut matcher = Matcher::default();
    let mut state = State::default();
    loop {
        let entries = if state.shows_all {
            &*entries_of_all
        } else {
            &first_entries
        };
        let matches = filter(entries, &state.query, &mut matcher);
        state.selected = state.selected.min(matches.len().saturating_sub(1));
        let selected = matches.get(state.selected).map(|entry| &entry.header);
        let visible = matches[state.visible(matches.len())]
            .iter()
            .map(|entry| &entry.header);
        let is_waiting = previews.prepare(selected.into_iter().chain(visible));
        screen.draw(&state.lines(&matches, entries.len(), &previews, request))?;

        match screen.key(is_waiting.then_some(PREVIEW_POLL))? {
            Key::Accept if selected.is_some() => return Ok(selected.cloned()),
            Key::Cancel => return Ok(None),
            key => state.apply(key),
        }
    }
}

#[derive(Default)]
struct State {
    query: String,
    /// A position among the entries that match.
    selected: usize,
    shows_all: bool,
}

impl State {
    fn apply(&mut self, key: Key) {
        match key {
            Key::Move(rows) => self.selected = self.selected.saturating_add_signed(rows),
            Key::Tab => {
                self.shows_all = !self.shows_all;
                self.selected = 0;
            }
            Key::Type(text) => {
                self.query += &text;
                self.selected = 0;
            }
            Key::Erase => {
                let last = self.query.grapheme_indices(true).next_back();
                self.query.truncate(last.map_or(0, |(start, _)| start));
            }
            Key::EraseAll => self.query.clear(),
            Key::Accept | Key::Cancel | Key::Other => {}
        }
    }

    /// The positions of the entries that are on the screen.
    fn visible(&self, count: usize) -> Range<usize> {
        let scrolled = (self.selected + 1).saturating_sub(list_height());
        scrolled..count.min(scrolled + list_height())
    }

    fn lines(
        &self,
        matches: &[&Entry],
        total: usize,
        previews: &Previews,
        request: &Request,
    ) -> Vec<Line> {
        let gate = request.gate.fresh();
        let scope = if self.shows_all {
            "every project"
        } else {
            "this project"
        };
        let heading = format!("Resume a session of {scope} ({} of {total})", matches.len());
        let mut lines = vec![
            Line::heading(gate.name(&heading)),
            Line::plain(gate.name(&format!("Filter: {}_", self.query))),
        ];

        let preview_start = lines.len() + list_height() + 1;
        for position in self.visible(matches.len()) {
            let Entry {
                header, start, end, ..
            } = matches[position];
            let stopped = previews.get(header).map_or("", |preview| preview.stopped);
            let line = gate.name(&format!("{start}  {stopped:<11}  {end}"));
            lines.push(Line::option(&line, position == self.selected));
        }
        if matches.is_empty() {
            lines.push(Line::help(
                "Nothing matches. `reader search` looks inside the sessions.",
            ));
        }
        lines.resize(preview_start, Line::default());
        if let Some(preview) = matches
            .get(self.selected)
            .and_then(|it| previews.get(&it.header))
        {
            lines.extend(preview.lines.iter().cloned().map(Line::plain));
        }
        lines.resize(preview_start + PREVIEW_LINES, Line::default());
        lines.push(Line::help(if self.shows_all {
            "Enter resume · Tab this project · Esc cancel"
        } else {
            "Enter resume · Tab all projects · Esc cancel"
        }));
        lines
    }
}

fn list_height() -> usize {
    screen::size()
        .rows
        .saturating_sub(PREVIEW_LINES + OTHER_LINES)
        .max(1)
}

struct Entry {
    header: Header,
    /// What stands before why it stopped, and after that.
    start: String,
    end: String,
    /// What the filter reads.
    words: String,
}

fn entries(offers: Vec<Offer>, with_folders: bool, request: &Request) -> Vec<Entry> {
    let gate = request.gate.fresh();
    let with_checkouts = offers.iter().any(|offer| offer.listed.is_other_checkout);
    let entry = |Offer { listed, identity }| {
        let agent = identity.agent.name;
        let title = identity.title.unwrap_or_default();
        let branch = identity.branch.unwrap_or_default();
        let age = identity
            .updated_at
            .map(|time| time.age(&request.now))
            .unwrap_or_default();
        let place = if with_folders {
            identity.cwd.as_deref()
        } else if with_checkouts {
            listed.checkout.as_deref()
        } else {
            None
        };
        let mut folder = String::new();
        if let Some(place) = place {
            let name = gate.name(paths::file_name(place));
            folder = format!("{}  ", gate.to_columns(&name, FOLDER_COLUMNS));
        }
        let later = listed.continued_in.last();
        let went_on = later
            .map(|it| format!("(went on in {}) ", it.agent))
            .unwrap_or_default();
        Entry {
            header: listed.header,
            start: format!("{age:>4}  {agent:<8}"),
            end: format!("{folder}{went_on}{title}"),
            words: format!("{title} {agent} {folder} {branch}"),
        }
    };
    offers.into_iter().map(entry).collect()
}

/// Those that hold the words, newest first. Only if none does are letters matched apart, as almost
/// any long title has a short word's letters somewhere.
fn filter<'a>(entries: &'a [Entry], query: &str, matcher: &mut Matcher) -> Vec<&'a Entry> {
    let mut matching = |kind| {
        let pattern = Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, kind);
        scored(entries, query, &pattern, matcher)
    };
    let mut found = matching(AtomKind::Substring);
    if found.is_empty() {
        found = matching(AtomKind::Fuzzy);
        found.sort_by_key(|(score, _)| Reverse(*score));
    }
    found.into_iter().map(|(_, entry)| entry).collect()
}

fn scored<'a>(
    entries: &'a [Entry],
    query: &str,
    pattern: &Pattern,
    matcher: &mut Matcher,
) -> Vec<(u32, &'a Entry)> {
    let mut buffer = Vec::new();
    let mut scored = Vec::new();
    for entry in entries {
        // An id matches only by its start, because any few hex digits are somewhere in it.
        if query.len() >= 4 && entry.header.id.starts_with(query.trim()) {
            scored.push((u32::MAX, entry));
        } else if let Some(score) = pattern.score(Utf32Str::new(&entry.words, &mut buffer), matcher)
        {
            scored.push((score, entry));
        }
    }
    scored
}
