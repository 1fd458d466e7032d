//! The files that were read for the task, which is where its next edits are likely to go.

use foldhash::HashSet;

use crate::base::error::Result;
use crate::base::paths;
use crate::facts::{Said, calls};
use crate::model::{Act, Intent, Session};
use crate::safety::Gate;
use crate::shell::{CommandLine, Shown};

const MAX_CALLS: usize = 400;

/// From the turn with this number on. The last one read comes first.
pub fn since(start: usize, session: &Session, gate: &Gate) -> Result<Vec<Said>> {
    let history = &session.history;
    let newest_first = history.exchanges.iter().rev();
    let reads = newest_first
        .take_while(|exchange| exchange.call.turn + 1 >= start)
        .filter(|it| matches!(it.intent, Intent::Read(_) | Intent::Print(_)) && it.took_effect());
    let mut seen = HashSet::default();
    let mut files = Vec::new();
    for exchange in reads.take(MAX_CALLS) {
        for path in paths_read_by(history.call(exchange)?.act) {
            if seen.insert(path.clone()) {
                files.push(Said {
                    turn: exchange.call.turn + 1,
                    text: gate.name(calls::relative(&path, session.header.cwd.as_deref())),
                });
            }
        }
    }
    Ok(files)
}

fn paths_read_by(act: Act) -> Vec<String> {
    match act {
        Act::Read { path } => vec![path],
        // After a `cd`, a path may start from anywhere.
        Act::Run { command, cwd } if !command.contains("cd ") => {
            let is_one_file =
                |path: &str| path.contains('.') && !path.contains(['*', '$', ' ', '|']);
            let mut found = Vec::new();
            for shown in CommandLine::parse(&command).shown() {
                if let Shown::File(path) = shown
                    && is_one_file(paths::file_name(path))
                {
                    found.push(paths::resolve(cwd.as_deref(), path));
                }
            }
            found
        }
        _ => Vec::new(),
    }
}
