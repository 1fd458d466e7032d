//! dsh, the DeepSeek Harness. A session is a log of events, in zstd frames.

mod event;
mod format;
mod jobs;
mod new_log;
mod store;
mod write;

use super::tools::{Does, Tool, arguments};
use super::{Agent, CallerVariables, FirstPrompt, Host, HostFile, HostFileKind, Root};
use crate::model::Act;

const ROOT: Root = Root {
    variable: Some("DSH_HOME"),
    default: ".dsh",
    below: "",
};

pub static AGENT: Agent = Agent {
    name: "dsh",
    label: "dsh",
    format: &format::DshFormat,
    store: Some(&store::DshStore),
    roots: &[ROOT],
    tools: TOOLS,
    tags: &["compacted-summary", "skill_content", "system-reminder"],
    limit_words: &["insufficient balance"],
    added_words: &[],
    caller: CallerVariables {
        session_id: Some("DSH_SESSION_ID"),
        markers: &[],
        borrowed_markers: &[],
    },
    output_limit: Some(50_000),
    writer: Some(&write::DshWriter),
    host: Some(Host {
        program: "dsh",
        config: ROOT,
        skill_prefix: "/",
        files: PLUGIN,
        first_prompt: FirstPrompt::Impossible,
        resume: &["web"],
        resumes_with_prompt: false,
        mcp: None,
        session_variables: &["DSH_SESSION_ID"],
    }),
};

const TOOLS: &[Tool] = &[
    Tool {
        names: &["bash", "pwsh"],
        does: Does::Run {
            command: &["command"],
            folder: &["workdir"],
        },
    },
    Tool {
        names: &["read", "read_image"],
        does: Does::Read {
            path: &["file_path"],
        },
    },
    Tool {
        names: &["grep", "glob"],
        does: Does::Search {
            subject: &["pattern"],
            folder: &["path"],
        },
    },
    Tool {
        names: &["write"],
        does: Does::Write {
            path: &["file_path"],
            content: &["content"],
        },
    },
    Tool {
        names: &["edit"],
        does: Does::Replace {
            path: &["file_path"],
            old: &["old_string"],
            new: &["new_string"],
            everywhere: &["replace_all"],
            list: &[],
        },
    },
    Tool {
        names: &["todo_write"],
        does: Does::SetTodos {
            list: &["todos"],
            text: &["content"],
        },
    },
    Tool {
        names: &["exit_plan_mode"],
        does: Does::Plan { text: &["plan"] },
    },
    Tool {
        names: &["ask_user_question"],
        does: Does::Ask,
    },
    Tool {
        names: &[
            "subagent",
            "subagent_fork",
            "subagent_codex",
            "subagent_claude_code",
        ],
        does: Does::Delegate {
            task: &["description"],
        },
    },
    Tool {
        names: &["workflow", "ralph"],
        does: Does::Delegate {
            task: &["objective"],
        },
    },
    Tool {
        names: &["str_replace_editor"],
        does: Does::Special(use_editor),
    },
    // This tells an import which of its arguments is a path.
    Tool {
        names: &["str_replace_editor"],
        does: Does::Read { path: &["path"] },
    },
];

/// One tool that views, creates and edits, as its `command` says.
fn use_editor(input: &str, cwd: Option<&str>) -> Option<Act> {
    let does = match &*arguments(input)?.get("command").str() {
        "create" => Does::Write {
            path: &["path"],
            content: &["file_text"],
        },
        "str_replace" | "insert" => Does::Replace {
            path: &["path"],
            old: &["old_str"],
            new: &["new_str"],
            everywhere: &[],
            list: &[],
        },
        _ => Does::Other,
    };
    does.act(input, cwd)
}

const PLUGIN_PATH: &str = "plugins/reader-import-sessions.mjs";

/// The plugin that adds `/import-sessions`.
const PLUGIN: &[HostFile] = &[
    HostFile {
        path: PLUGIN_PATH,
        text: include_str!("../../../extensions/dsh/import-sessions.mjs"),
        kind: HostFileKind::Script,
    },
    // dsh makes such a file in each profile itself, so ours is the one for all profiles.
    HostFile {
        path: "cordis.patch.yml",
        text: include_str!("../../../extensions/dsh/cordis.patch.yml"),
        kind: HostFileKind::PluginList {
            plugin: PLUGIN_PATH,
        },
    },
];
