//! How an agent is as a host: one that work goes on in.

use super::Root;

pub struct Host {
    /// The command that starts it.
    pub program: &'static str,
    /// The folder that has its `skills`.
    pub config: Root,
    /// What the user types before a skill's name to call it.
    pub skill_prefix: &'static str,
    /// What `install` puts into its folder besides the skills.
    pub files: &'static [HostFile],
    pub first_prompt: FirstPrompt,
    /// The arguments that resume one of its sessions. `{}` stands for the id.
    pub resume: &'static [&'static str],
    /// Whether a session that is resumed so takes a prompt, as a new one does.
    pub resumes_with_prompt: bool,
    /// The variables that it sets for the commands that it runs. A host that we start must not
    /// inherit them, or it would take itself for part of that session.
    pub session_variables: &'static [&'static str],
    /// Nothing if it is not known to take MCP servers.
    pub mcp: Option<McpHost>,
}

/// What the MCP server calls itself. Hosts put this into the names of its tools.
pub const MCP_SERVER: &str = "reader";

pub struct McpHost {
    /// What it calls itself to a server.
    pub client_name: &'static str,
    /// A JSON pointer to its session's id, in a call's `_meta`.
    pub session_in_meta: Option<&'static str>,
    /// The arguments that register the server for its user, with `{}` for this program. Without
    /// any, the user has to.
    pub add: &'static [&'static str],
    /// Those that take it out again. Without any, the user has to.
    pub remove: &'static [&'static str],
}

/// How a first prompt gets into an interactive session.
#[derive(Clone, Copy, PartialEq)]
pub enum FirstPrompt {
    /// As a file, with `@path`. The session can also be named, with this flag.
    Attachment { name_flag: &'static str },
    /// As the argument after these.
    Argument(&'static [&'static str]),
    /// It has no terminal client that takes one.
    Impossible,
}

pub struct HostFile {
    /// Where it goes, below the host's folder.
    pub path: &'static str,
    pub text: &'static str,
    pub kind: HostFileKind,
}

/// What has to be filled into a file when it is installed.
#[derive(Clone, Copy)]
pub enum HostFileKind {
    /// Markdown, whose commands get this program's path.
    Skill,
    /// JavaScript or TypeScript, whose `PROGRAM` constant gets this program's path.
    Script,
    /// YAML that loads the installed file at this path, which takes the place of `PLUGIN`.
    PluginList { plugin: &'static str },
}
