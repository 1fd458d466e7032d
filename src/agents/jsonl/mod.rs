//! Loose messages such as `{role, content}`: one on each line, or a list of them in a JSON file.

mod document;
mod format;
mod message;

use super::tools::{Does, Keys, Tool};
use super::{Agent, CallerVariables};

pub static AGENT: Agent = Agent {
    name: "jsonl",
    label: "JSON Lines",
    format: &format::JsonlFormat,
    store: None,
    roots: &[],
    tools: TOOLS,
    tags: &[],
    limit_words: &[],
    added_words: &[],
    caller: CallerVariables::NONE,
    output_limit: None,
    writer: None,
    host: None,
};

const PATH: Keys = &["file_path", "filePath", "path"];

/// Such a file can come from any program, so these are the usual names and spellings.
const TOOLS: &[Tool] = &[
    Tool {
        names: &["bash", "Bash", "shell"],
        does: Does::Run {
            command: &["command", "cmd"],
            folder: &["workdir", "cwd"],
        },
    },
    Tool {
        names: &["read", "read_file"],
        does: Does::Read { path: PATH },
    },
    Tool {
        names: &["write", "write_file"],
        does: Does::Write {
            path: PATH,
            content: &["content", "contents"],
        },
    },
    Tool {
        names: &["edit", "edit_file"],
        does: Does::Replace {
            path: PATH,
            old: &["old_string", "oldString", "oldText"],
            new: &["new_string", "newString", "newText"],
            everywhere: &["replace_all", "replaceAll"],
            list: &["edits"],
        },
    },
];
