//! Subagents. Each has a file `NAME.jsonl`, in a folder that is named like its parent's file.

use std::path::{Path, PathBuf};

use super::format;
use crate::agents::pi::entry::Entry;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{History, Subagent};

/// The subagents that the result of a `task` says it has started.
pub fn named_in(entry: &Entry) -> Vec<String> {
    if !entry.message.tool_name.is("task") {
        return Vec::new();
    }
    let details = entry.message.details;
    let mut runs = details.get("progress").items();
    runs.extend(details.get("results").items());
    runs.iter().filter_map(|run| run.get("id").id()).collect()
}

/// What subagents reported, without the client's tags and hints. Any other text stays as it is.
pub fn without_wrapping(text: &str) -> String {
    let report = |element: &str| {
        let (tag, inside) = element.split_once('>')?;
        let (_, output) = inside.split_once("<output>")?;
        let (output, _) = output.rsplit_once("</output>")?;
        tag.contains("status=\"completed\"")
            .then(|| output.trim().to_owned())
    };
    let elements = text.split("<task-result ").skip(1);
    match elements.map(report).collect::<Option<Vec<_>>>() {
        Some(reports) if !reports.is_empty() => reports.join("\n\n"),
        _ => text.to_owned(),
    }
}

/// The subagents that a session's results name.
#[derive(Default)]
pub struct Named {
    pub on_branch: Vec<String>,
    pub rewound: Vec<String>,
}

impl Named {
    /// A file that no result names counts too: a script started it, or the client was killed.
    pub fn find(&self, parent: &Path, history: &History, warnings: &mut Warnings) -> Vec<Subagent> {
        let folder = parent.with_extension("");
        let mut paths = files::with_ending(&folder, ".jsonl", warnings);
        paths.sort();
        paths.retain(|path| {
            let name = files::stem(path);
            // The client's own observers, such as `__advisor`, only read.
            !name.starts_with("__") && !self.rewound.contains(&name)
        });
        let mut subagents = Vec::new();
        for path in &paths {
            subagents.extend(files::confined(&folder, path).map(in_file));
        }
        for name in &self.on_branch {
            if !paths.iter().any(|path| files::stem(path) == *name) {
                subagents.push(Subagent::missing(name));
            }
        }
        for number in subagents.len()..history.delegations().count() {
            subagents.push(Subagent::missing(format!("{} {number}", parent.display())));
        }
        subagents
    }
}

fn in_file(path: PathBuf) -> Subagent {
    let id = path.to_string_lossy().into_owned();
    Subagent::found(id, move || format::read(Source::open(&path)?))
}
