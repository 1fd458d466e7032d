//! Choosing a session: a fuzzy filter over a list, with a preview.

use std::sync::mpsc;
use std::time::Duration;

use anstyle::Style;
use foldhash::HashMap;
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use unicode_segmentation::UnicodeSegmentation;

use super::Context;
use super::screen::{self, Key, Screen};
use crate::agents;
use crate::catalog::Catalog;
use crate::env::Env;
use crate::error::Result;
use crate::handoff::{self, Request};
use crate::inert::{Gate, Inert};
use crate::project::Project;
use crate::session::Header;
use crate::view::Identity;
use crate::warning::Warnings;

const PREVIEW_LINES: usize = 5;

struct Entry {
    header: Header,
    line: Inert,
    /// What the filter reads.
    words: String,
}

/// With `among`, it starts on those sessions and not on the project's.
pub fn pick(context: &Context, catalog: &Catalog, among: Option<Vec<Header>>) -> Result<Option<Header>> {
    let gate = context.gate.fresh();
    let list = |all| entries(catalog.list(all, None, &mut Warnings::default()), all, context.env, &gate);
    // This project's, and every project's once they are asked for.
    let mut lists =
        [Some(among.map_or_else(|| list(false), |headers| entries(headers, true, context.env, &gate))), None];
    let mut previews = Previews::start(context.env.clone(), gate.fresh());
    let (mut screen, mut matcher) = (Screen::open()?, Matcher::default());
    let (mut query, mut selected, mut all) = (String::new(), 0, false);
    loop {
        let entries = lists[usize::from(all)].get_or_insert_with(|| list(all));
        let found = filter(entries, &query, &mut matcher);
        selected = found.len().saturating_sub(1).min(selected);
        let preview = found.get(selected).map(|entry| previews.get(&entry.header));

        let height = screen.size().1.saturating_sub(PREVIEW_LINES + 4).max(1);
        let scope = if all { "every project" } else { "this project" };
        let mut lines = vec![(
            Style::new().bold(),
            gate.name(&format!("Resume a session of {scope} ({} of {})", found.len(), entries.len())),
        )];
        lines.push((Style::new(), gate.name(&format!("Filter: {query}_"))));
        let visible = found.iter().enumerate().skip((selected + 1).saturating_sub(height)).take(height);
        lines.extend(visible.map(|(at, entry)| screen::row(at == selected, &entry.line)));
        lines.resize(height + 3, Default::default());
        lines.extend(preview.flatten().into_iter().flatten().map(|line| (Style::new(), line.clone())));
        lines.resize(height + 3 + PREVIEW_LINES, Default::default());
        let help = if all {
            "Enter resume · Tab this project · Esc cancel"
        } else {
            "Enter resume · Tab all projects · Esc cancel"
        };
        lines.push((Style::new().dimmed(), help.into()));
        screen.draw(&lines)?;

        let is_waiting = matches!(preview, Some(None));
        match screen.key(is_waiting.then_some(Duration::from_millis(10)))? {
            Some(Key::Accept) if !found.is_empty() => return Ok(Some(found[selected].header.clone())),
            Some(Key::Cancel) => return Ok(None),
            Some(Key::Move(by)) => selected = selected.saturating_add_signed(by),
            Some(Key::Tab) => (all, selected) = (!all, 0),
            Some(Key::Type(text)) => (query, selected) = (query + &text, 0),
            Some(Key::Erase) => query.truncate(query.grapheme_indices(true).next_back().map_or(0, |(at, _)| at)),
            Some(Key::EraseAll) => query.clear(),
            _ => {}
        }
    }
}

/// Sessions with no request have nothing to hand off.
fn entries(headers: Vec<Header>, with_folders: bool, env: &Env, gate: &Gate) -> Vec<Entry> {
    let entry = |header: Header| {
        let session = Identity::new(&header, gate);
        let (title, age) = (session.title?, session.updated_at.map(|time| time.age(&env.now)).unwrap_or_default());
        let folder = session.cwd.as_deref().filter(|_| with_folders).and_then(|cwd| cwd.rsplit(['/', '\\']).next());
        let folder = folder.map(|folder| format!("{}  ", gate.name(folder).to_columns(14))).unwrap_or_default();
        let words = format!("{title} {} {folder} {}", session.tool, session.branch.unwrap_or_default());
        Some(Entry { line: gate.name(&format!("{age:>4}  {:<8}  {folder}{title}", session.tool)), words, header })
    };
    headers.into_iter().filter_map(entry).collect()
}

/// The best match first, and the newest among equals. An id matches by its start, as any short word
/// of hex digits is somewhere in it.
fn filter<'a>(entries: &'a [Entry], query: &str, matcher: &mut Matcher) -> Vec<&'a Entry> {
    let (pattern, mut buffer) = (Pattern::parse(query, CaseMatching::Ignore, Normalization::Smart), Vec::new());
    let mut score = |entry: &Entry| {
        let by_id = (query.len() >= 4 && entry.header.id.starts_with(query.trim())).then_some(u32::MAX);
        by_id.or_else(|| pattern.score(Utf32Str::new(&entry.words, &mut buffer), matcher))
    };
    let mut scored: Vec<_> = entries.iter().filter_map(|entry| Some((score(entry)?, entry))).collect();
    scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    scored.into_iter().map(|(_, entry)| entry).collect()
}

/// Previews are read on another thread, so that a huge session never holds up the keys.
struct Previews {
    ready: HashMap<String, Vec<Inert>>,
    asked: Option<String>,
    questions: mpsc::Sender<Header>,
    answers: mpsc::Receiver<(String, Vec<Inert>)>,
}

impl Previews {
    fn start(env: Env, gate: Gate) -> Self {
        let ((questions, inbox), (outbox, answers)) = (mpsc::channel::<Header>(), mpsc::channel());
        std::thread::spawn(move || {
            while let Ok(header) = inbox.recv() {
                let header = inbox.try_iter().last().unwrap_or(header);
                let id = header.id.clone();
                let lines = preview(header, &env, &gate).unwrap_or_else(|error| vec![gate.name(&error.to_string())]);
                if outbox.send((id, lines)).is_err() {
                    break;
                }
            }
        });
        Self { ready: HashMap::default(), asked: None, questions, answers }
    }

    fn get(&mut self, header: &Header) -> Option<&Vec<Inert>> {
        self.ready.extend(self.answers.try_iter());
        if !self.ready.contains_key(&header.id) && self.asked.replace(header.id.clone()).as_ref() != Some(&header.id) {
            self.questions.send(header.clone()).ok()?;
        }
        self.ready.get(&header.id)
    }
}

fn preview(header: Header, env: &Env, gate: &Gate) -> Result<Vec<Inert>> {
    let session = agents::of(&header).open(env, header)?;
    let (facts, _) = handoff::gather(&session, &Request::new(env, None, gate), 0)?;
    let own = session.header.cwd.as_ref().map(|cwd| Project::new(cwd.as_ref(), env));
    let relative = |path: &str| own.as_ref().and_then(|own| own.relative(path)).unwrap_or_else(|| path.to_owned());
    let files: Vec<String> = facts.files_changed.iter().rev().take(20).map(|file| relative(&file.path)).collect();
    let reason = serde_json::json!(facts.stopped.reason).as_str().unwrap_or_default().replace('_', " ");
    let lines = [
        format!("Last request: {}", facts.requests.last().map_or("", |request| &request.text)),
        format!("Stopped: {reason}. {}", facts.stopped.detail.unwrap_or_default()),
        format!("Files changed ({}): {}", facts.files_changed.len(), files.join(", ")),
        format!(
            "Folder: {} {}",
            facts.cwd.unwrap_or_default(),
            facts.branch.map(|branch| format!("({branch})")).unwrap_or_default()
        ),
        format!("Session: {}, {} turns", facts.session_id, facts.turn_count),
    ];
    Ok(lines.iter().map(|line| gate.line(line, 400)).collect())
}
