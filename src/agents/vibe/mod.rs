//! Mistral Vibe. A session is a folder with a snapshot of its entries, and a journal of what has
//! changed since. The snapshot has no rewound entries, and keeps the compacted ones.

mod background;
mod effect;
mod ending;
mod entry;
mod event;
mod folder;
mod format;
mod replay;
mod store;
mod summary;
mod transcript;

use super::tools::{Does, Tool};
use super::{Agent, CallerVariables, FirstPrompt, Host, MCP_SERVER, McpHost, Root};
use crate::io::json::Json;
use crate::model::Act;

const ROOT: Root = Root {
    variable: Some("VIBE_HOME"),
    default: ".vibe",
    below: "",
};

/// It is not meant as a marker, but every command gets it.
const MARKER: &str = "VIBE_APP_SERVER_BIN";

pub static AGENT: Agent = Agent {
    name: "vibe",
    label: "Mistral Vibe",
    format: &format::VibeFormat,
    store: Some(&store::VibeStore),
    roots: &[ROOT],
    tools: TOOLS,
    tags: &[
        "available-knowledge-folders",
        "available-plugins",
        "available-skills",
        "compaction_summary",
        "conversation_transcript",
        "extra_compaction_instructions",
        "loop_instructions",
        "previous_user_messages",
        "skill_content",
        "skill_files",
        "system",
        "teleported_prompt",
        "tool_error",
        "truncated-output",
        "user_cancellation",
        "vibe_stop_event",
        "vibe_warning",
    ],
    limit_words: &[],
    added_words: &[],
    caller: CallerVariables {
        session_id: None,
        markers: &[MARKER],
        borrowed_markers: &[],
    },
    // It allows 16,000 characters, but counts them once the output is escaped as JSON.
    output_limit: Some(14_000),
    writer: None,
    host: Some(Host {
        program: "vibe",
        config: ROOT,
        skill_prefix: "/",
        files: &[],
        first_prompt: FirstPrompt::Argument(&[]),
        resume: &["--resume", "{}"],
        resumes_with_prompt: true,
        session_variables: &[MARKER],
        mcp: Some(McpHost {
            // So far it says `mcp`, as any client of the Python SDK does, and so goes unrecognised.
            client_name: "vibe",
            session_in_meta: None,
            add: ADD_SERVER,
            remove: &["mcp", "remove", MCP_SERVER],
        }),
    }),
};

#[rustfmt::skip]
const ADD_SERVER: &[&str] = &[
    "mcp", "add", MCP_SERVER, "--transport", "stdio", "--command", "{}", "--arg", "mcp",
];

const BASH: &str = "file_system.bash";
const READ_FILE: &str = "file_system.read_file";
const START_PROCESS: &str = "process.start";
const POLL_PROCESS: &str = "process.output";
const ASK: &str = "ui.ask_user_question";

/// These are the names that it records. Its model calls the same tools by shorter ones. An import
/// spells them without the dot, which no model's API allows.
const TOOLS: &[Tool] = &[
    Tool {
        names: &[BASH, "file_system_bash", START_PROCESS, "process_start"],
        does: Does::Run {
            command: &["command"],
            folder: &["cwd"],
        },
    },
    Tool {
        names: &[READ_FILE, "file_system_read_file"],
        does: Does::Read { path: &["path"] },
    },
    Tool {
        names: &["file_system.write_file", "file_system_write_file"],
        does: Does::Write {
            path: &["path"],
            content: &["content"],
        },
    },
    Tool {
        names: &["file_system.search_replace", "file_system_search_replace"],
        does: Does::Replace {
            path: &["file_path"],
            old: &["old_str"],
            new: &["new_str"],
            everywhere: &["replace_all"],
            list: &["content"],
        },
    },
    Tool {
        names: &["vibe.todo", "vibe_todo"],
        does: Does::Special(todo_act),
    },
    Tool {
        names: &[ASK, "ui_ask_user_question"],
        does: Does::Ask,
    },
    Tool {
        names: &[
            "agents.spawn",
            "agents_spawn",
            "subagent.spawn",
            "subagent_spawn",
        ],
        does: Does::Delegate {
            task: &["task", "message"],
        },
    },
];

/// The same tool reads the list, and may then be given an empty one.
fn todo_act(input: &str, cwd: Option<&str>) -> Option<Act> {
    if !Json::of(input).get("action").is("write") {
        return None;
    }
    let write = Does::SetTodos {
        list: &["todos"],
        text: &["content"],
    };
    write.act(input, cwd)
}
