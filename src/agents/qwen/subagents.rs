//! Finding the files of a session's subagents, which alone hold their edits.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::format;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{CallId, History, Intent, Subagent};

/// Where the subagents of `transcript` may be: in `subagents/OWNER`, beside the folder `chats`.
pub fn folders(transcript: &Path, is_subagent: bool, owners: &[String]) -> Vec<PathBuf> {
    if is_subagent {
        return vec![files::folder_of(transcript).to_owned()];
    }
    let real = dunce::canonicalize(transcript).unwrap_or_default();
    let Some(chats) = real.ancestors().take(3).find(|it| it.ends_with("chats")) else {
        return Vec::new();
    };
    let all = chats.with_file_name("subagents");
    let folder_of = |owner: &String| files::confined(&all, Path::new(owner));
    owners.iter().filter_map(folder_of).collect()
}

pub fn find(history: &History, folders: &[PathBuf], warnings: &mut Warnings) -> Vec<Subagent> {
    if history.with_intent(Intent::Delegate).next().is_none() {
        return Vec::new();
    }
    let by_call = files_by_call(folders, warnings);
    let expected: HashSet<CallId> = history.delegations().map(|it| it.call).collect();
    let mut subagents = Vec::new();
    for exchange in history.with_intent(Intent::Delegate) {
        let call = warnings.skip_unreadable(history.call(exchange));
        let id = call.and_then(|call| call.id).unwrap_or_default();
        if let Some(path) = by_call.get(&id).cloned() {
            let open = move || format::read(Source::open(&path)?);
            subagents.push(Subagent::found(id, open).under_turn(exchange.last_turn()));
        } else if expected.contains(&exchange.call) {
            subagents.push(Subagent::missing(id));
        }
    }
    subagents
}

/// By the id of the call that started each. A small file beside it has that id.
fn files_by_call(folders: &[PathBuf], warnings: &mut Warnings) -> HashMap<String, PathBuf> {
    let mut by_call = HashMap::default();
    for folder in folders {
        for path in files::with_ending(folder, ".jsonl", warnings) {
            let meta = files::read_json(&path.with_extension("meta.json"));
            if let Some(call) = meta["toolUseId"].as_str() {
                by_call.entry(call.to_owned()).or_insert(path);
            }
        }
    }
    by_call
}
