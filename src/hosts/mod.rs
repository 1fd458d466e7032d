//! The agents that work can go on in: installing into them, and starting them.

pub mod deck;
pub mod install;
pub mod launch;

use std::path::PathBuf;

use crate::env::Env;

pub struct Host {
    /// Also its program's name.
    pub name: &'static str,
    pub label: &'static str,
    /// Its own folder, which has its `skills`.
    root: fn(&Env) -> PathBuf,
    /// What goes before a skill's name to call it.
    skill_prefix: &'static str,
    /// Files besides the skills, by their path in the crate and below `root`.
    extras: &'static [install::Asset],
    route: Route,
    /// The arguments that resume a session, with `{}` for its id.
    resume: &'static [&'static str],
    /// What it tells its children about the session that they run in.
    session_variables: &'static [&'static str],
}

/// How a first prompt gets into an interactive session.
#[derive(Clone, Copy)]
enum Route {
    /// As a file, with `@path`.
    Attachment,
    /// As the argument after these.
    Argument(&'static [&'static str]),
    /// It has no interactive terminal client.
    None,
}

pub static HOSTS: [Host; 6] = [
    Host {
        name: "pi",
        label: "Pi",
        root: |env| env.folder("PI_CODING_AGENT_DIR", ".pi/agent"),
        skill_prefix: "/",
        extras: &install::PI_EXTENSION,
        route: Route::Attachment,
        resume: &["--session", "{}"],
        session_variables: &[
            "AI_AGENT",
            "PI_CODING_AGENT",
            "PI_SESSION_ID",
            "PI_SESSION_FILE",
            "PI_PROVIDER",
            "PI_MODEL",
        ],
    },
    Host {
        name: "codex",
        label: "Codex",
        root: |env| env.folder("CODEX_HOME", ".codex"),
        skill_prefix: "$",
        extras: &[],
        route: Route::Argument(&[]),
        resume: &["resume", "{}"],
        session_variables: &["CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_VERSION", "CODEX_CI"],
    },
    Host {
        name: "claude",
        label: "Claude Code",
        root: |env| env.folder("CLAUDE_CONFIG_DIR", ".claude"),
        skill_prefix: "/",
        extras: &[],
        route: Route::Argument(&[]),
        resume: &["--resume", "{}"],
        session_variables: &[
            "CLAUDECODE",
            "CLAUDE_CODE_SESSION_ID",
            "CLAUDE_PID",
            "CLAUDE_CODE_ENTRYPOINT",
            "CLAUDE_CODE_CHILD_SESSION",
        ],
    },
    Host {
        name: "gemini",
        label: "Gemini CLI",
        root: |env| env.folder("GEMINI_CLI_HOME", "").join(".gemini"),
        skill_prefix: "/",
        extras: &[],
        route: Route::Argument(&["--prompt-interactive"]),
        resume: &["--resume", "{}"],
        session_variables: &["GEMINI_CLI"],
    },
    Host {
        name: "opencode",
        label: "OpenCode",
        root: |env| env.folder("XDG_CONFIG_HOME", ".config").join("opencode"),
        skill_prefix: "/",
        extras: &[],
        route: Route::Argument(&["--prompt"]),
        resume: &["--session", "{}"],
        session_variables: &["OPENCODE", "OPENCODE_SESSION_ID", "OPENCODE_PID"],
    },
    Host {
        name: "dsh",
        label: "dsh",
        root: |env| env.folder("DSH_HOME", ".dsh"),
        skill_prefix: "/",
        extras: &install::DSH_PLUGIN,
        route: Route::None,
        resume: &["web"],
        session_variables: &["DSH_SESSION_ID"],
    },
];

pub fn named(name: &str) -> Option<&'static Host> {
    HOSTS.iter().find(|host| host.name == name)
}

impl Host {
    pub fn program(&self, env: &Env) -> Option<PathBuf> {
        env.find_program(self.name)
    }

    pub fn is_present(&self, env: &Env) -> bool {
        (self.root)(env).is_dir() || self.program(env).is_some()
    }

    pub fn can_start(&self) -> bool {
        !matches!(self.route, Route::None)
    }

    /// What the user types in it to call a skill.
    pub fn command(&self, skill: &str) -> String {
        format!("{}{skill}", self.skill_prefix)
    }
}
