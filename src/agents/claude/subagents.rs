//! Finding subagents' turns, which alone hold their edits.
//!
//! Newer clients give each subagent a file of its own. Older ones write its records into the
//! session's file, as a sidechain or inside `progress` records. Some do both.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::record::Record;
use super::transcript::{self, Transcript};
use crate::base::key::Key;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Header, History, HistoryBuilder, Intent, Outline, Subagent};

/// What a transcript holds of its subagents.
#[derive(Default)]
pub struct Traces {
    /// By the id of the call that started each.
    launches: HashMap<Key, Launch>,
    /// Their turns that stand in this file, each run of them with its anchor in the chain.
    inline_runs: Vec<(Option<usize>, Vec<Outline>)>,
    inline_agents: HashSet<Key>,
}

/// What the result of a call says of the subagent that the call started.
pub struct Launch {
    agent_id: String,
    changed_no_file: bool,
}

impl Launch {
    /// With the id of the call.
    pub fn of(record: &Record) -> Option<(Key, Self)> {
        let details = &record.tool_use_result;
        let launch = Self {
            agent_id: details.agent_id.nonblank()?,
            changed_no_file: details.tool_stats.get("editFileCount").number() == Some(0),
        };
        Some((
            record.blocks("tool_result").next()?.tool_use_id.key()?,
            launch,
        ))
    }
}

impl Traces {
    pub fn note_launch(&mut self, call: Key, launch: Launch) {
        self.launches.entry(call).or_insert(launch);
    }

    pub fn note_inline(&mut self, anchor: Option<usize>, outline: Outline, agent: Option<Key>) {
        self.inline_agents.extend(agent);
        match self.inline_runs.last_mut() {
            Some((last_anchor, run)) if *last_anchor == anchor => run.push(outline),
            _ => self.inline_runs.push((anchor, vec![outline])),
        }
    }

    pub fn has_inline_turns(&self) -> bool {
        !self.inline_runs.is_empty()
    }
}

struct InlineRun {
    turn: usize,
    outlines: Arc<[Outline]>,
}

/// Ties the calls that started subagents to the subagents' turns.
pub struct Finder {
    transcript: Transcript,
    launches: HashMap<Key, Launch>,
    inline_runs: Vec<InlineRun>,
    inline_agents: HashSet<Key>,
}

impl Finder {
    /// `turn_at` gives the turn that an anchor belongs to, if it is on the active branch.
    pub fn new(
        transcript: Transcript,
        traces: Traces,
        turn_at: impl Fn(Option<usize>) -> Option<usize>,
    ) -> Self {
        let mut inline_runs = Vec::new();
        for (anchor, outlines) in traces.inline_runs {
            if let Some(turn) = turn_at(anchor) {
                inline_runs.push(InlineRun {
                    turn,
                    outlines: outlines.into(),
                });
            }
        }
        Self {
            transcript,
            launches: traces.launches,
            inline_runs,
            inline_agents: traces.inline_agents,
        }
    }

    pub fn find(&self, history: &History, warnings: &mut Warnings) -> Vec<Subagent> {
        let mut subagents = Vec::new();
        let mut some_have_files = false;
        let mut some_are_inline = false;
        for exchange in history.with_intent(Intent::Delegate) {
            let call_id = warnings
                .skip_unreadable(history.call(exchange))
                .and_then(|call| call.id);
            let call = Key::of(&call_id.unwrap_or_default());
            let launch = self.launches.get(&call);
            if let Some(subagent) = self.in_own_file(call, launch, warnings) {
                subagents.push(subagent.under_turn(exchange.last_turn()));
                some_have_files = true;
                continue;
            }
            match launch {
                Some(launch) if !self.inline_agents.contains(&Key::of(&launch.agent_id)) => {
                    if !launch.changed_no_file {
                        subagents.push(Subagent::missing(&launch.agent_id));
                    }
                }
                _ => some_are_inline = true,
            }
        }
        // If every subagent has a file of its own, the turns in this one only repeat those.
        if some_are_inline || !some_have_files {
            subagents.extend(self.inline_runs.iter().map(|run| self.inline(run)));
        }
        subagents
    }

    fn in_own_file(
        &self,
        call: Key,
        launch: Option<&Launch>,
        warnings: &mut Warnings,
    ) -> Option<Subagent> {
        let locator = Arc::clone(self.transcript.locator.as_ref()?);
        let path = locator
            .by_call(call, warnings)
            .or_else(|| locator.by_id(&launch?.agent_id))?;
        let id = path.to_string_lossy().into_owned();
        Some(Subagent::found(id, move || {
            transcript::read_subagent(Source::open(&path)?, locator)
        }))
    }

    fn inline(&self, run: &InlineRun) -> Subagent {
        let id = format!("at byte {}", run.outlines[0].place.offset);
        let outlines = Arc::clone(&run.outlines);
        let transcript = self.transcript.clone();
        let open = move || {
            let mut history = HistoryBuilder::default();
            for outline in outlines.iter() {
                history.push(outline.clone());
            }
            Ok(history.finish(Header::default(), transcript))
        };
        Subagent::found(id, open).under_turn(run.turn)
    }
}

/// Finds the files that belong to a session. Its subagents, at any depth, share one.
pub struct Locator {
    project_folder: PathBuf,
    subagent_folder: PathBuf,
    /// From the `.meta.json` files, which tie a subagent to its call even if that got no result.
    by_call: OnceLock<HashMap<Key, PathBuf>>,
}

impl Locator {
    pub fn beside(transcript: &Path) -> Self {
        let transcript = std::path::absolute(transcript).unwrap_or_default();
        Self {
            project_folder: files::folder_of(&transcript).to_owned(),
            subagent_folder: transcript.with_extension("").join("subagents"),
            by_call: OnceLock::new(),
        }
    }

    /// The real path of `path`, if there is such a file within the project's folder of the store.
    pub fn in_project_folder(&self, path: &Path) -> Option<PathBuf> {
        files::confined(&self.project_folder, path)
    }

    fn by_call(&self, call: Key, warnings: &mut Warnings) -> Option<PathBuf> {
        let paths = self.by_call.get_or_init(|| {
            let mut paths = HashMap::default();
            for entry in files::entries(&self.subagent_folder, warnings) {
                if let Some(stem) = entry.name.strip_suffix(".meta.json")
                    && let Some(call_id) = files::read_json(&entry.path)["toolUseId"].as_str()
                {
                    let transcript = self.subagent_folder.join(format!("{stem}.jsonl"));
                    paths.insert(Key::of(call_id), transcript);
                }
            }
            paths
        });
        self.in_project_folder(paths.get(&call)?)
    }

    fn by_id(&self, agent_id: &str) -> Option<PathBuf> {
        let name = format!("agent-{agent_id}.jsonl");
        self.in_project_folder(&self.subagent_folder.join(&name))
            // Client 2.0 keeps it beside the session.
            .or_else(|| self.in_project_folder(Path::new(&name)))
            // A fork leaves it with the session that it was forked from.
            .or_else(|| self.with_any_session(&name))
    }

    fn with_any_session(&self, name: &str) -> Option<PathBuf> {
        let entries = self.project_folder.read_dir().ok()?.flatten();
        let mut sessions =
            entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        sessions.find_map(|session| {
            self.in_project_folder(&session.path().join("subagents").join(name))
        })
    }
}
