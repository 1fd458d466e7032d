//! Pi. A session is one file of entries that form a tree, whose active branch ends at the last
//! message.

mod branch;
pub mod entry;
pub mod format;
pub mod store;
mod variant;
mod write;

pub use variant::Variant;

use super::tools::{Does, Tool};
use super::{
    Agent, CallerVariables, FirstPrompt, Host, HostFile, HostFileKind, MCP_SERVER, McpHost, Root,
};

const ROOT: Root = Root {
    variable: Some("PI_CODING_AGENT_DIR"),
    default: ".pi/agent",
    below: "",
};

static VARIANT: Variant = Variant {
    agent: &AGENT,
    is_titled_at_start: false,
    own_types: &[],
    own_roles: &[],
    clearing_type: None,
    turns: |entry, cwd| entry.turns(cwd),
    ending: |entry| entry.ending(),
    is_activity: |entry| entry.is_activity(),
};

pub static AGENT: Agent = Agent {
    name: "pi",
    label: "Pi",
    format: &format::PiFormat,
    store: Some(&store::PiStore),
    roots: &[ROOT],
    tools: TOOLS,
    tags: &["file", "skill"],
    limit_words: &[],
    added_words: &["skill"],
    caller: CallerVariables {
        session_id: Some("PI_SESSION_ID"),
        markers: &["PI_CODING_AGENT"],
        borrowed_markers: &[],
    },
    output_limit: Some(51_200),
    writer: Some(&write::PiWriter),
    host: Some(Host {
        program: "pi",
        config: ROOT,
        skill_prefix: "/",
        files: EXTENSION,
        first_prompt: FirstPrompt::Attachment {
            name_flag: "--name",
        },
        resume: &["--session", "{}"],
        resumes_with_prompt: true,
        mcp: Some(McpHost {
            client_name: "pi",
            session_in_meta: None,
            add: &[
                "mcp",
                "add",
                MCP_SERVER,
                "--exposure",
                "direct",
                "--",
                "{}",
                "mcp",
            ],
            remove: &["mcp", "remove", MCP_SERVER],
        }),
        session_variables: &[
            "AI_AGENT",
            "PI_CODING_AGENT",
            "PI_SESSION_ID",
            "PI_SESSION_FILE",
            "PI_PROVIDER",
            "PI_MODEL",
        ],
    }),
};

const TOOLS: &[Tool] = &[
    // In an import from oh-my-pi, these have Pi's names and arguments, and yet name no file.
    super::omp::ADDRESSED,
    Tool {
        names: &["bash", "powershell"],
        does: Does::Run {
            command: &["command"],
            folder: &[],
        },
    },
    Tool {
        names: &["read"],
        does: Does::Read { path: &["path"] },
    },
    Tool {
        names: &["grep", "find", "ls"],
        does: Does::Search {
            subject: &["pattern"],
            folder: &["path"],
        },
    },
    Tool {
        names: &["write"],
        does: Does::Write {
            path: &["path"],
            content: &["content"],
        },
    },
    Tool {
        names: &["edit"],
        does: Does::Replace {
            path: &["path"],
            old: &["oldText"],
            new: &["newText"],
            everywhere: &[],
            list: &["edits"],
        },
    },
    // The extensions that come with Pi as examples add these.
    Tool {
        names: &["question", "questionnaire"],
        does: Does::Ask,
    },
    Tool {
        names: &["subagent"],
        does: Does::Delegate { task: &["task"] },
    },
];

/// The extension that adds `/resume-claude` and `/resume-session`, with their picker.
const EXTENSION: &[HostFile] = &[
    HostFile {
        path: "extensions/reader/index.ts",
        text: include_str!("../../../extensions/reader/index.ts"),
        kind: HostFileKind::Script,
    },
    HostFile {
        path: "extensions/reader/picker.ts",
        text: include_str!("../../../extensions/reader/picker.ts"),
        kind: HostFileKind::Script,
    },
    HostFile {
        path: "extensions/reader/program.ts",
        text: include_str!("../../../extensions/reader/program.ts"),
        kind: HostFileKind::Script,
    },
];
