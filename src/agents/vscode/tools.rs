//! Copilot Chat's tools, by the names that the model knows.

use crate::agents::tools::{self, Does, Tool, arguments};
use crate::io::json::Json;
use crate::model::{Act, Call};

pub const TERMINAL: &str = "run_in_terminal";
pub const READ: &str = "read_file";
pub const TODOS: &str = "manage_todo_list";
pub const SUBAGENT: &str = "runSubagent";

// These are no tools, but parts of a response that do what a tool does elsewhere.
pub const FILE_EDITED: &str = "textEditGroup";
pub const FILE_DELETED: &str = "workspaceEdit";
pub const QUESTIONS: &str = "questionCarousel";
pub const PLAN: &str = "planReview";

const PATH: &[&str] = &["filePath"];

/// The window's id for each tool that edits, and the model's name.
const EDITING: &[(&str, &str)] = &[
    ("copilot_applyPatch", "apply_patch"),
    ("copilot_createFile", "create_file"),
    ("copilot_editNotebook", "edit_notebook_file"),
    ("copilot_insertEdit", "insert_edit_into_file"),
    ("copilot_multiReplaceString", "multi_replace_string_in_file"),
    ("copilot_replaceString", "replace_string_in_file"),
];
const OTHERS: &[(&str, &str)] = &[
    ("copilot_createDirectory", "create_directory"),
    ("copilot_fetchWebPage", "fetch_webpage"),
    ("copilot_findFiles", "file_search"),
    ("copilot_findTextInFiles", "grep_search"),
    ("copilot_getChangedFiles", "get_changed_files"),
    ("copilot_getErrors", "get_errors"),
    ("copilot_listCodeUsages", "list_code_usages"),
    ("copilot_listDirectory", "list_dir"),
    ("copilot_readFile", READ),
    ("copilot_runInTerminal", TERMINAL),
    ("copilot_searchCodebase", "semantic_search"),
];

const REPLACE: Does = Does::Replace {
    path: PATH,
    old: &["oldString"],
    new: &["newString"],
    everywhere: &[],
    list: &[],
};

pub const TOOLS: &[Tool] = &[
    Tool {
        names: &[TERMINAL],
        does: Does::Run {
            command: &["command"],
            folder: &["cwd"],
        },
    },
    Tool {
        names: &[READ],
        does: Does::Read { path: PATH },
    },
    Tool {
        names: &["grep_search", "file_search", "semantic_search", "list_dir"],
        does: Does::Search {
            subject: &["query"],
            folder: &["path"],
        },
    },
    Tool {
        names: &["create_file"],
        does: Does::Write {
            path: PATH,
            content: &["content"],
        },
    },
    // Only the first has the texts. Of the others, just the file is known.
    Tool {
        names: &[
            "replace_string_in_file",
            "insert_edit_into_file",
            "edit_notebook_file",
            FILE_EDITED,
        ],
        does: REPLACE,
    },
    Tool {
        names: &["multi_replace_string_in_file"],
        does: Does::Special(replacements),
    },
    Tool {
        names: &["apply_patch"],
        does: Does::Patch { text: &["input"] },
    },
    Tool {
        names: &[FILE_DELETED],
        does: Does::Delete { path: PATH },
    },
    Tool {
        names: &[TODOS],
        does: Does::SetTodos {
            list: &["todoList"],
            text: &["title"],
        },
    },
    Tool {
        names: &[PLAN],
        does: Does::Plan { text: &["content"] },
    },
    Tool {
        names: &[QUESTIONS],
        does: Does::Ask,
    },
    Tool {
        names: &[SUBAGENT],
        does: Does::Delegate {
            task: &["description"],
        },
    },
];

/// Each replacement names its own file.
fn replacements(input: &str, cwd: Option<&str>) -> Option<Act> {
    let mut all = Vec::new();
    for replacement in arguments(input)?.get("replacements").parse::<Vec<Json>>()? {
        if let Act::Edit { edits } = REPLACE.act(replacement.raw()?, cwd)? {
            all.extend(edits);
        }
    }
    Some(Act::Edit { edits: all })
}

pub fn name_of(tool_id: &str) -> &str {
    let known = EDITING.iter().chain(OTHERS).find(|(id, _)| *id == tool_id);
    known.map_or(tool_id, |(_, name)| name)
}

pub fn is_editing(name: &str) -> bool {
    EDITING.iter().any(|(_, known)| *known == name)
}

pub fn call(id: Json, name: &str, input: &str, cwd: Option<&str>) -> Call {
    let name = serde_json::Value::from(name).to_string();
    tools::call(TOOLS, id, Json::of(&name), input, cwd)
}
