//! Gemini CLI. A session is a file of edits to a list of messages, and only the folder that it
//! lies in tells its project.

mod format;
mod line;
mod replay;
mod store;

use super::tools::{Does, Tool};
use super::{Agent, CallerVariables, FirstPrompt, Host, MCP_SERVER, McpHost, Root};

const ROOT: Root = Root {
    variable: Some("GEMINI_CLI_HOME"),
    default: "",
    below: ".gemini",
};

/// Its sandbox on macOS may not write to the usual folder.
const SANDBOX_ROOT: Root = Root {
    below: ".cache/.gemini",
    ..ROOT
};

pub static AGENT: Agent = Agent {
    name: "gemini",
    label: "Gemini CLI",
    format: &format::GeminiFormat,
    store: Some(&store::GeminiStore),
    roots: &[ROOT, SANDBOX_ROOT],
    tools: TOOLS,
    tags: &[
        "activated_skill",
        "hook_context",
        "session_context",
        "state_snapshot",
        "untrusted_context",
    ],
    limit_words: &[],
    added_words: &[],
    caller: CallerVariables {
        session_id: None,
        markers: &["GEMINI_CLI"],
        borrowed_markers: &[],
    },
    output_limit: Some(40_000),
    writer: None,
    host: Some(Host {
        program: "gemini",
        config: ROOT,
        skill_prefix: "/",
        files: &[],
        first_prompt: FirstPrompt::Argument(&["--prompt-interactive"]),
        resume: &["--resume", "{}"],
        resumes_with_prompt: true,
        mcp: Some(McpHost {
            client_name: "gemini-cli-mcp-client",
            session_in_meta: None,
            add: &["mcp", "add", "--scope", "user", MCP_SERVER, "{}", "mcp"],
            remove: &["mcp", "remove", "--scope", "user", MCP_SERVER],
        }),
        session_variables: &["GEMINI_CLI"],
    }),
};

const SHELL: &str = "run_shell_command";
const EXIT_PLAN_MODE: &str = "exit_plan_mode";

const TOOLS: &[Tool] = &[
    Tool {
        names: &[SHELL],
        does: Does::Run {
            command: &["command"],
            folder: &["dir_path"],
        },
    },
    Tool {
        names: &["read_file"],
        does: Does::Read {
            path: &["file_path"],
        },
    },
    Tool {
        names: &[
            "grep_search",
            "search_file_content",
            "glob",
            "list_directory",
        ],
        does: Does::Search {
            subject: &["pattern"],
            folder: &["dir_path", "path"],
        },
    },
    Tool {
        names: &["write_file"],
        does: Does::Write {
            path: &["file_path"],
            content: &["content"],
        },
    },
    Tool {
        names: &["replace"],
        does: Does::Replace {
            path: &["file_path"],
            old: &["old_string"],
            new: &["new_string"],
            everywhere: &["allow_multiple"],
            list: &[],
        },
    },
    Tool {
        names: &["write_todos"],
        does: Does::SetTodos {
            list: &["todos"],
            text: &["description"],
        },
    },
    Tool {
        names: &[EXIT_PLAN_MODE],
        does: Does::Plan { text: &["plan"] },
    },
    Tool {
        names: &["ask_user"],
        does: Does::Ask,
    },
    Tool {
        names: &["invoke_agent"],
        does: Does::Delegate {
            task: &["objective"],
        },
    },
];
