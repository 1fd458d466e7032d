//! Finding subagents' transcripts, which alone hold their edits.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::transcript::{self, Transcript};
use crate::agents::files;
use crate::jsonl::Source;
use crate::project;
use crate::session::{Exchange, History, Intent, Key};
use crate::warning::Warnings;

/// How deep subagents of subagents are followed.
const MAX_DEPTH: usize = 8;

pub fn visit(main: &Transcript, history: &History, warnings: &mut Warnings, visit: &mut dyn FnMut(usize, &History)) {
    let mut finder = Finder::new(main.source.path(), warnings);
    let with_own_file = finder.follow(main, history, None, 0, warnings, visit);
    // Progress records repeat what a subagent's own file holds.
    for run in main.inline.chunk_by(|a, b| a.0 == b.0).filter(|_| !with_own_file) {
        let mut inline = History::new(Transcript { inline: Default::default(), ..main.clone() });
        run.iter().for_each(|(_, outline)| inline.push(outline.clone()));
        visit(run[0].0, &inline);
    }
}

struct Finder {
    /// The project's folder in the store.
    folder: PathBuf,
    session: PathBuf,
    /// From the `.meta.json` files, which tie a subagent to its call even if that never got a result.
    by_call: HashMap<Key, PathBuf>,
    seen: HashSet<PathBuf>,
    missing: usize,
}

impl Finder {
    fn new(transcript: &Path, warnings: &mut Warnings) -> Self {
        let session = transcript.with_extension("").join("subagents");
        let by_call = files::entries(&session, warnings).into_iter().filter_map(|(name, path)| {
            let agent = session.join(format!("{}.jsonl", name.strip_suffix(".meta.json")?));
            Some((Key::of(files::read_json(&path)["toolUseId"].as_str()?), agent))
        });
        let by_call = by_call.collect();
        Self {
            folder: transcript.parent().unwrap_or(transcript).to_owned(),
            session,
            by_call,
            seen: HashSet::default(),
            missing: 0,
        }
    }

    /// Says whether every subagent had a file of its own.
    fn follow(
        &mut self,
        transcript: &Transcript,
        history: &History,
        turn: Option<usize>,
        depth: usize,
        warnings: &mut Warnings,
        visit: &mut dyn FnMut(usize, &History),
    ) -> bool {
        let (mut found, mut not_found) = (0, 0);
        for exchange in history.exchanges().iter().filter(|exchange| exchange.intent == Intent::Delegate) {
            let (agent, only_read) = agent_of(transcript, history, exchange);
            let Some(path) = self.locate(exchange.id, agent.as_deref()) else {
                let is_inline = agent.as_deref().is_none_or(|agent| transcript.inline_agents.contains(&Key::of(agent)));
                self.missing += usize::from(!is_inline && !only_read);
                not_found += usize::from(is_inline);
                continue;
            };
            found += 1;
            if depth == MAX_DEPTH || !self.seen.insert(path.clone()) {
                continue;
            }
            let read = Source::open(&path).and_then(|source| transcript::read_with_store(source, true));
            if let Some((subagent, store)) = warnings.skip_session(read) {
                let turn = turn.unwrap_or(exchange.result.map_or(exchange.call, |(result, _)| result));
                visit(turn, &subagent.history);
                self.follow(&store, &subagent.history, Some(turn), depth + 1, warnings, visit);
            }
        }
        if depth == 0 {
            warnings.missing_subagents(self.missing);
        }
        found > 0 && not_found == 0
    }

    fn locate(&self, call: Key, agent: Option<&str>) -> Option<PathBuf> {
        let in_store = |path: &Path| project::confined(&self.folder, path);
        self.by_call.get(&call).and_then(|path| in_store(path)).or_else(|| {
            let name = format!("agent-{}.jsonl", agent?);
            // Client 2.0 keeps it beside the session, and a fork leaves it with the original.
            in_store(&self.session.join(&name)).or_else(|| in_store(Path::new(&name))).or_else(|| {
                let mut sessions = self
                    .folder
                    .read_dir()
                    .ok()?
                    .flatten()
                    .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
                sessions.find_map(|session| in_store(&session.path().join("subagents").join(&name)))
            })
        })
    }
}

/// The subagent's id, and whether its result says that it changed no file.
fn agent_of(transcript: &Transcript, history: &History, exchange: &Exchange) -> (Option<String>, bool) {
    let answers = |turn: &&crate::session::Outline| turn.results().any(|(id, _)| id == exchange.id);
    let last = exchange.result.map_or(exchange.call, |(result, _)| result);
    let first_result = history.turns[exchange.call..=last].iter().find(answers);
    let found = first_result.and_then(|turn| {
        let read = transcript.with_record(turn.place, |record| {
            let result = &record.tool_use_result;
            (result.agent_id.string(), result.tool_stats.get("editFileCount").number() == Some(0))
        });
        read.ok()
    });
    found.unwrap_or_default()
}
