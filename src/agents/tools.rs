//! What tools do. Each agent lists its own, with the names of their arguments.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{AGENTS, MCP_SERVER, bundle, patch};
use crate::base::paths;
use crate::io::json::{Json, Members};
use crate::model::{Act, Call, Change, FileEdit, Replacement, Todo, TodoStatus};
use crate::shell;

/// The names that one argument has had. The first one that a call gives is the one that counts.
pub type Keys = &'static [&'static str];

pub struct Tool {
    pub names: &'static [&'static str],
    pub does: Does,
}

pub enum Does {
    /// Runs a shell command, which is a text or a list of words.
    Run {
        command: Keys,
        folder: Keys,
    },
    Read {
        path: Keys,
    },
    /// Looks for `subject` among the files in `folder`, or elsewhere.
    Search {
        subject: Keys,
        folder: Keys,
    },
    Write {
        path: Keys,
        content: Keys,
    },
    /// Replaces text in a file. With a `list`, each of its items has an `old` and a `new`.
    Replace {
        path: Keys,
        old: Keys,
        new: Keys,
        everywhere: Keys,
        list: Keys,
    },
    Delete {
        path: Keys,
    },
    /// Applies a patch in the `*** Begin Patch` format, which may also be the whole input.
    Patch {
        text: Keys,
    },
    /// Replaces the todo list. Each item has a `text` and a member called `status`.
    SetTodos {
        list: Keys,
        text: Keys,
    },
    /// Puts a plan to the user.
    Plan {
        text: Keys,
    },
    Ask,
    Delegate {
        task: Keys,
    },
    /// Nothing that a handoff tells of.
    Other,
    /// Something that only this agent has. The function gets the input and the session's folder.
    Special(fn(input: &str, cwd: Option<&str>) -> Option<Act>),
    /// The same, for an input that means this in any agent. It goes before even an agent's own
    /// tool of that name, which would misread such a call in an imported session.
    Unmistakable(fn(input: &str, cwd: Option<&str>) -> Option<Act>),
}

/// A call, with what it does. `own_tools` are those of the agent that the transcript is from.
pub fn call(own_tools: &[Tool], id: Json, name: Json, input: &str, cwd: Option<&str>) -> Call {
    let name = name.nonblank().unwrap_or_else(|| "unknown".into());
    let act = act_of(own_tools, &name, input, cwd);
    Call {
        id: id.id(),
        is_built_in: tools_named(&name).next().is_some(),
        name,
        input: input.to_owned(),
        act,
    }
}

/// An imported session has another agent's calls in it. So if none of the agent's own tools has
/// this name and these arguments, the other agents' tools are tried.
pub fn act_of(own_tools: &[Tool], name: &str, input: &str, cwd: Option<&str>) -> Act {
    if is_own_handoff_tool(name) {
        return Act::GetHandoff;
    }
    let name = without_server(name);
    let mut vague_act = None;
    // A special tool turns down any input that is not its own, so it is asked before the others.
    let is_special = |tool: &&Tool| matches!(tool.does, Does::Special(_));
    let others = tools_named(name)
        .filter(is_special)
        .chain(tools_named(name));
    let unmistakable = tools_named(name).filter(|tool| matches!(tool.does, Does::Unmistakable(_)));
    for tool in unmistakable.chain(own_tools).chain(others) {
        if !tool.names.contains(&name) {
            continue;
        }
        match tool.does.act(input, cwd) {
            Some(act) if is_vague(&act) => vague_act = vague_act.or(Some(act)),
            Some(act) => return act,
            None => {}
        }
    }
    vague_act.unwrap_or_default()
}

/// Hosts join the names of a server and its tool in several ways: `mcp__reader__handoff`,
/// `reader_handoff`, `reader/handoff`.
fn is_own_handoff_tool(name: &str) -> bool {
    let parts = name
        .split(['_', '-', '/', '.', ':'])
        .filter(|part| !part.is_empty());
    name.ends_with("handoff")
        && parts
            .skip_while(|part| *part == "mcp")
            .eq([MCP_SERVER, "handoff"])
}

/// An editor's MCP server, and the usual one for files, name their tools as agents do.
fn without_server(name: &str) -> &str {
    let mut servers = ["mcp__acp__", "mcp__filesystem__"].into_iter();
    servers.find_map(|it| name.strip_prefix(it)).unwrap_or(name)
}

/// Whether an act lacks a part that another tool of the same name may find in the input.
fn is_vague(act: &Act) -> bool {
    match act {
        Act::Edit { edits } => edits
            .iter()
            .any(|edit| matches!(edit.change, Change::Unknown)),
        Act::Delegate { task } => task.is_empty(),
        _ => false,
    }
}

fn all_tools<'a>() -> impl Iterator<Item = &'a Tool> {
    AGENTS
        .iter()
        .flat_map(|agent| agent.tools)
        .chain(bundle::TOOLS)
}

/// In the order of [`all_tools`], which are too many to go through for each call.
fn tools_named<'a>(name: &str) -> impl Iterator<Item = &'a Tool> + use<'a> {
    static BY_NAME: LazyLock<HashMap<&str, Vec<&Tool>>> = LazyLock::new(|| {
        let mut by_name: HashMap<&str, Vec<&Tool>> = HashMap::default();
        for tool in all_tools() {
            for name in tool.names {
                by_name.entry(name).or_default().push(tool);
            }
        }
        by_name
    });
    let tools: &[&Tool] = BY_NAME.get(name).map_or(&[], Vec::as_slice);
    tools.iter().copied()
}

/// The arguments of the tool called `name` that are the path of a file or a folder.
pub fn path_keys(name: &str) -> Vec<&'static str> {
    if name == bundle::SUBAGENT_EDITS_TOOL {
        return vec![bundle::SUBAGENT_EDITS_KEY];
    }
    let mut keys = Vec::new();
    for tool in tools_named(name) {
        keys.extend(tool.does.file_keys());
        if let Does::Run { folder, .. } | Does::Search { folder, .. } = tool.does {
            keys.extend(folder);
        }
    }
    keys
}

/// The arguments of the tool called `name` that are a shell command.
pub fn command_keys(name: &str) -> Vec<&'static str> {
    let mut keys = Vec::new();
    for tool in tools_named(name) {
        if let Does::Run { command, .. } = tool.does {
            keys.extend(command);
        }
    }
    keys
}

/// The arguments by which any tool names a file.
pub(super) fn file_keys() -> Vec<&'static str> {
    let mut keys: Vec<_> = all_tools()
        .flat_map(|tool| tool.does.file_keys())
        .copied()
        .collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// The arguments that say what a call is about: a file, a command, a search and then a task.
pub(super) fn subject_keys() -> Vec<&'static str> {
    let mut ranked = Vec::new();
    for tool in all_tools() {
        let (rank, keys) = match tool.does {
            Does::Run { command, .. } => (1, command),
            Does::Search { subject, .. } => (2, subject),
            Does::Delegate { task } => (3, task),
            _ => (0, tool.does.file_keys()),
        };
        for key in keys {
            if ranked.iter().all(|(_, known)| known != key) {
                ranked.push((rank, *key));
            }
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, key)| key).collect()
}

impl Does {
    fn file_keys(&self) -> Keys {
        match self {
            Self::Read { path }
            | Self::Write { path, .. }
            | Self::Replace { path, .. }
            | Self::Delete { path } => path,
            _ => &[],
        }
    }

    /// What a call with this input does in the folder `cwd`. Nothing if the input does not fit.
    pub fn act(&self, input: &str, cwd: Option<&str>) -> Option<Act> {
        match *self {
            Self::Search { .. } | Self::Other => Some(Act::Other),
            Self::Read { path } => Some(Act::Read {
                path: paths::resolve(cwd, &arguments(input)?.first_of(path).nonblank()?),
            }),
            Self::Run { command, folder } => {
                let arguments = arguments(input)?;
                let cwd = match arguments.first_of(folder).nonblank() {
                    Some(folder) => Some(paths::resolve(cwd, &folder)),
                    None => cwd.map(str::to_owned),
                };
                Some(Act::Run {
                    command: command_line(arguments.first_of(command))?,
                    cwd,
                })
            }
            Self::Write { path, content } => {
                let arguments = arguments(input)?;
                let content = arguments.first_of(content).text();
                let change = content.map_or(Change::Unknown, |text| Change::Write(text.into()));
                edit(arguments.first_of(path), change, cwd)
            }
            Self::Replace {
                path,
                old,
                new,
                everywhere,
                list,
            } => {
                let arguments = arguments(input)?;
                let replacement = |item: &Members| {
                    Some(Replacement {
                        old: item.first_of(old).text()?.into(),
                        new: item.first_of(new).text()?.into(),
                        everywhere: item.first_of(everywhere).is_true(),
                        ..Replacement::default()
                    })
                };
                let replacements = match arguments.first_of(list).parse::<Vec<Members>>() {
                    Some(items) => items.iter().map(replacement).collect(),
                    None => replacement(&arguments).map(|only| vec![only]),
                };
                let change = replacements.map_or(Change::Unknown, Change::Replace);
                edit(arguments.first_of(path), change, cwd)
            }
            Self::Delete { path } => edit(arguments(input)?.first_of(path), Change::Delete, cwd),
            Self::Patch { text } => {
                let patch = match arguments(input) {
                    Some(arguments) => arguments.first_of(text).text()?,
                    None => Json::of(input).text().unwrap_or(input.into()),
                };
                Some(Act::Edit {
                    edits: patch::edits(&patch, cwd),
                })
            }
            Self::SetTodos { list, text } => {
                let items: Vec<Members> = arguments(input)?.first_of(list).parse()?;
                let todo = |item: &Members| {
                    Some(Todo {
                        text: item.first_of(text).nonblank()?,
                        status: TodoStatus::parse(&item.get("status").str())?,
                    })
                };
                let is_readable = |item: &Members| item.first_of(text).exists();
                if !items.is_empty() && !items.iter().any(is_readable) {
                    return None;
                }
                Some(Act::SetTodos {
                    todos: items.iter().filter_map(todo).collect(),
                })
            }
            Self::Plan { text } => {
                let text = arguments(input)?.first_of(text).str().into();
                Some(Act::Plan {
                    text,
                    is_draft: false,
                })
            }
            Self::Ask => Some(Act::Ask),
            Self::Delegate { task } => Some(Act::Delegate {
                task: arguments(input)?.first_of(task).str().into(),
            }),
            Self::Special(act) | Self::Unmistakable(act) => act(input, cwd),
        }
    }
}

/// A call's input as an object. Nothing if it is anything else.
pub fn arguments(input: &str) -> Option<Members<'_>> {
    serde_json::from_str(input).ok()
}

fn edit(path: Json, change: Change, cwd: Option<&str>) -> Option<Act> {
    let path = paths::resolve(cwd, &path.nonblank()?);
    Some(Act::Edit {
        edits: vec![FileEdit { path, change }],
    })
}

/// A command that is given as a text or as a list of words, without a shell that only carries it.
pub fn command_line(command: Json) -> Option<String> {
    if let Some(text) = command.nonblank() {
        return Some(text);
    }
    let words: Vec<String> = command.parse()?;
    if let [_shell, flag, script] = &words[..]
        && matches!(flag.as_str(), "-c" | "-lc" | "-Command")
    {
        return Some(script.clone());
    }
    let quoted: Vec<String> = words.iter().map(|word| shell::quote(word)).collect();
    Some(quoted.join(" "))
}
