//! Finding the files that belong to a session: its subagents' transcripts and its stored outputs.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashMap;

use crate::base::key::Key;
use crate::base::warning::Warnings;
use crate::io::files;

/// A session's subagents, at any depth, share its locator.
pub struct Locator {
    transcript: PathBuf,
    subagent_folder: PathBuf,
    described: OnceLock<Described>,
    /// The subagents of all the project's sessions, by the names of their files.
    of_any_session: OnceLock<HashMap<String, PathBuf>>,
}

/// The transcripts that have a `.meta.json` file beside them.
#[derive(Default)]
struct Described {
    /// That file ties a subagent to its call, even if the call got no result.
    by_call: HashMap<Key, PathBuf>,
    without_call: Vec<PathBuf>,
}

impl Locator {
    pub fn beside(transcript: &Path) -> Self {
        let absolute = std::path::absolute(transcript).unwrap_or_default();
        Self {
            transcript: transcript.to_owned(),
            subagent_folder: absolute.with_extension("").join("subagents"),
            described: OnceLock::new(),
            of_any_session: OnceLock::new(),
        }
    }

    fn project_folder(&self) -> &Path {
        files::folder_of(files::folder_of(&self.subagent_folder))
    }

    /// The real path of `path`, if there is such a file within the project's folder of the store.
    pub fn in_project_folder(&self, path: &Path) -> Option<PathBuf> {
        files::confined(self.project_folder(), path)
    }

    pub fn by_call(&self, call: Key, warnings: &mut Warnings) -> Option<PathBuf> {
        self.in_project_folder(self.described(warnings).by_call.get(&call)?)
    }

    /// The subagents that name no call. They all count as the main session's, so for any other
    /// `parent` there are none.
    pub fn without_call(&self, parent: &Path, warnings: &mut Warnings) -> Vec<PathBuf> {
        if parent != self.transcript {
            return Vec::new();
        }
        let paths = self.described(warnings).without_call.iter();
        paths.filter_map(|it| self.in_project_folder(it)).collect()
    }

    pub fn by_id(&self, agent_id: &str) -> Option<PathBuf> {
        let name = format!("agent-{agent_id}.jsonl");
        self.in_project_folder(&self.subagent_folder.join(&name))
            // Client 2.0 keeps it beside the session.
            .or_else(|| self.in_project_folder(Path::new(&name)))
            // A fork leaves it with the session that it was forked from.
            .or_else(|| self.in_project_folder(self.of_any_session().get(&name)?))
    }

    fn described(&self, warnings: &mut Warnings) -> &Described {
        self.described.get_or_init(|| {
            let mut described = Described::default();
            for entry in files::entries(&self.subagent_folder, warnings) {
                let Some(stem) = entry.name.strip_suffix(".meta.json") else {
                    continue;
                };
                let transcript = self.subagent_folder.join(format!("{stem}.jsonl"));
                match files::read_json(&entry.path)["toolUseId"].as_str() {
                    Some(call) => {
                        described.by_call.insert(Key::of(call), transcript);
                    }
                    None => described.without_call.push(transcript),
                }
            }
            for run in files::entries(&self.subagent_folder.join("workflows"), warnings) {
                // A run's folder also has its journal.
                let mut transcripts = files::with_ending(&run.path, ".jsonl", warnings);
                transcripts.retain(|path| files::stem(path).starts_with("agent-"));
                described.without_call.extend(transcripts);
            }
            described
        })
    }

    fn of_any_session(&self) -> &HashMap<String, PathBuf> {
        self.of_any_session.get_or_init(|| {
            // What is wrong with other sessions' folders is of no concern to this one.
            let unheeded = &mut Warnings::default();
            let mut paths = HashMap::default();
            for session in files::entries(self.project_folder(), unheeded) {
                if !session.name.ends_with(".jsonl") {
                    let entries = files::entries(&session.path.join("subagents"), unheeded);
                    paths.extend(entries.into_iter().map(|entry| (entry.name, entry.path)));
                }
            }
            paths
        })
    }
}
