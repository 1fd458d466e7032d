//! Pi. A session is one file of entries that form a tree, whose active branch ends at the last line.

mod write;

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;
use serde::Deserialize;

use super::stores::Records;
use super::tools;
use super::{Agent, Caller, Scope, Writer, files, not_a_transcript};
use crate::env::Env;
use crate::error::Result;
use crate::json::{Content, Json, Object, Part};
use crate::jsonl::{Format, Source};
use crate::project::Project;
use crate::session::{
    Ending, Header, History, IMAGE, Key, Outcome, Outline, Output, Reason, Session, Turn, Voice, push_line,
};
use crate::warning::Warnings;

pub struct Pi;

const FORMAT: Format = Format(&["parentId", "cwd", "message"]);
const NEWEST_VERSION: i64 = 3;
#[rustfmt::skip]
const ENTRY_TYPES: [&str; 12] = [
    "session", "message", "session_info", "compaction", "branch_summary", "context_edit", "custom_message", "model_change",
    "thinking_level_change", "custom", "label", "usage",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Entry<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    id: Json<'a>,
    parent_id: Json<'a>,
    timestamp: Json<'a>,
    version: Json<'a>,
    cwd: Json<'a>,
    name: Json<'a>,
    message: Object<Message<'a>>,
    summary: Json<'a>,
    first_kept_entry_id: Json<'a>,
    first_kept_entry_index: Json<'a>,
    custom_type: Json<'a>,
    content: Content<'a, Block<'a>>,
    display: Json<'a>,
    target_id: Json<'a>,
    replacement: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Message<'a> {
    role: Json<'a>,
    content: Content<'a, Block<'a>>,
    stop_reason: Json<'a>,
    error_message: Json<'a>,
    tool_call_id: Json<'a>,
    is_error: Json<'a>,
    command: Json<'a>,
    output: Json<'a>,
    exit_code: Json<'a>,
    exclude_from_context: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    text: Json<'a>,
    thinking: Json<'a>,
    id: Json<'a>,
    name: Json<'a>,
    arguments: Json<'a>,
}

impl<'a> Entry<'a> {
    fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    fn is_header(&self) -> bool {
        self.kind.is("session") && self.timestamp.exists()
    }

    fn turn(&self, cwd: Option<&str>) -> Option<Turn> {
        let message = &self.message;
        let turn = match (&*self.kind.str(), &*message.role.str()) {
            ("message", "user") => Turn::saying(Voice::Request, as_typed(text(&message.content))),
            ("message", "assistant") => {
                let mut turn = Turn::saying(Voice::Reply, text(&message.content));
                for block in message.content.blocks() {
                    turn.thinking.push(&block.thinking.str());
                    turn.calls.extend(
                        block
                            .kind
                            .is("toolCall")
                            .then(|| tools::call(block.id, block.name, block.arguments.raw().unwrap_or("{}"), cwd)),
                    );
                }
                turn
            }
            ("message", "toolResult") => Turn::answering(Output {
                call_id: message.tool_call_id.id(),
                content: text(&message.content),
                outcome: Outcome::failed_if(message.is_error.is_true()),
                ..Output::default()
            }),
            ("message", "bashExecution") if !message.exclude_from_context.is_true() => {
                Turn::shell(&message.command.str(), message.output.str().into(), message.exit_code.number() != Some(0))
            }
            ("compaction", _) => Turn::saying(Voice::Summary, self.summary.str()),
            ("branch_summary", _) => Turn::saying(Voice::Note, self.summary.str()),
            ("custom_message", _) if self.custom_type.is("reader-handoff") => {
                Turn::saying(Voice::Request, text(&self.content))
            }
            // What an extension does not display is context that it injects.
            ("custom_message", _) if self.display.is_true() => Turn::saying(Voice::Note, text(&self.content)),
            _ => return None,
        };
        turn.at(self.timestamp.time()).nonempty()
    }

    fn ending(&self) -> Option<Ending> {
        match &*self.message.stop_reason.str() {
            "error" => Some(Ending::error(&self.message.error_message.str(), false)),
            "aborted" => Some(Ending::by_user()),
            "length" => Some(Ending::new(Reason::Interrupted, "Its last reply broke off.")),
            _ => None,
        }
    }
}

fn text(content: &Content<Block>) -> String {
    let mut text = String::new();
    for part in &content.0 {
        match part {
            Part::Text(piece) => push_line(&mut text, piece),
            Part::Block(block) if block.kind.is("image") => push_line(&mut text, IMAGE),
            Part::Block(block) => push_line(&mut text, &block.text.str()),
        }
    }
    text
}

/// A skill is stored expanded, with its arguments after it.
fn as_typed(text: String) -> String {
    let skill = text
        .strip_prefix("<skill name=\"")
        .and_then(|rest| Some((rest.split_once("\" location=")?.0, rest.split_once("\n</skill>")?.1)));
    skill.map(|(name, arguments)| format!("/skill:{name} {}", arguments.trim()).trim_end().to_owned()).unwrap_or(text)
}

/// The session's id, folder and start, and its format's version.
fn read_header(source: &Source) -> Result<(Header, i64)> {
    let header = FORMAT.first_of_few(source, |json| {
        let entry = Entry::parse(json).ok().filter(Entry::is_header)?;
        let id = entry.id.id().unwrap_or_else(|| files::stem(source.path()));
        Some((
            Header {
                id,
                cwd: entry.cwd.string(),
                updated_at: entry.timestamp.time(),
                ..Header::of("pi", source.path())
            },
            entry.version.number().unwrap_or(1),
        ))
    });
    header?.ok_or_else(|| not_a_transcript(&Pi, source.path()))
}

fn with_last_activity(source: &Source, header: Header) -> Result<Header> {
    let last = FORMAT.last(source, |json| {
        let entry = Entry::parse(json)?;
        Ok(entry.timestamp.time().filter(|_| entry.message.role.exists() || entry.custom_type.exists()))
    });
    Ok(Header { updated_at: last?.or(header.updated_at), ..header })
}

fn given_name(source: &Source) -> Result<Option<String>> {
    let name = |json: &str| Entry::parse(json).map(|entry| entry.kind.is("session_info").then(|| entry.name.string()));
    Ok(FORMAT.last_with(source, "\"session_info\"", name)?.flatten())
}

/// The first request, unless a later branch may have left it behind.
fn first_request(source: &Source) -> Result<Option<String>> {
    let mut above: HashSet<Option<String>> = HashSet::default();
    let first = FORMAT.first(source, |json| {
        let entry = Entry::parse(json)?;
        above.extend((!entry.is_header()).then(|| entry.parent_id.string()));
        Ok(entry.turn(None).and_then(|turn| turn.typed_words()))
    })?;
    let (needle, mut children) = (Finder::new(b"\"parentId\""), 0);
    source.find_forward(|lines| {
        for at in needle.find_iter(lines.bytes) {
            let value = lines.bytes[at + needle.needle().len()..]
                .trim_ascii_start()
                .get(1..)
                .unwrap_or_default()
                .trim_ascii_start();
            let is = |id: &Option<String>| {
                id.as_ref().map_or(value.starts_with(b"null"), |id| {
                    value.get(1..).is_some_and(|value| value.starts_with(id.as_bytes()))
                })
            };
            children += usize::from(above.iter().any(is));
        }
        (children > above.len()).then_some(())
    })?;
    Ok(first.filter(|_| children <= above.len()))
}

struct Node {
    id: Option<Key>,
    parent: Option<Key>,
    outline: Option<Outline>,
    extra: Option<Box<Extra>>,
}

enum Extra {
    Ending(Ending),
    /// The first entry that a compaction kept, by its id or, in version 1, by its line.
    Kept(Option<Key>, Option<i64>),
    Hides(Option<Key>),
    Unknown(String),
}

fn read(source: Source) -> Result<Session> {
    let (header, version) = read_header(&source)?;
    let (created_at, mut warnings, mut nodes) = (header.updated_at.clone(), Warnings::default(), Vec::new());
    warnings.unknown_version("Pi", version, version <= NEWEST_VERSION);
    let parse = |json: &str, place| {
        let entry = Entry::parse(json)?;
        let extra = match &*entry.kind.str() {
            "compaction" => Some(Extra::Kept(entry.first_kept_entry_id.key(), entry.first_kept_entry_index.number())),
            "context_edit" => (!entry.replacement.exists()).then(|| Extra::Hides(entry.target_id.key())),
            kind if !ENTRY_TYPES.contains(&kind) => Some(Extra::Unknown(kind.into())),
            _ => entry.ending().map(Extra::Ending),
        };
        let outline = entry.turn(header.cwd.as_deref()).map(|turn| Outline::of(&turn, place));
        Ok(Node {
            id: entry.id.key().filter(|_| !entry.is_header()),
            parent: entry.parent_id.key(),
            outline,
            extra: extra.map(Box::new),
        })
    };
    FORMAT.scan(&source, parse, |node| nodes.push(node))?.report(&mut warnings);

    let (mut unknown, branch) = (BTreeMap::new(), active_branch(&nodes, &mut warnings));
    let (mut hidden, mut first_kept) = (HashSet::default(), 0);
    for (order, at) in branch.iter().enumerate() {
        match nodes[*at].extra.as_deref() {
            Some(Extra::Hides(target)) => hidden.extend(*target),
            Some(Extra::Unknown(kind)) => *unknown.entry(kind.clone()).or_insert(0) += 1,
            Some(Extra::Kept(id, line)) => {
                let is_first = |at: &usize| if id.is_some() { nodes[*at].id == *id } else { Some(*at as i64) == *line };
                first_kept = branch[..order].iter().rposition(is_first).unwrap_or(order);
            }
            _ => {}
        }
    }
    warnings.unknown_records(&unknown);
    let header = Header { title: given_name(&source)?, ..with_last_activity(&source, header)? };
    let turns_of = |json: &str, cwd: Option<&str>| Ok(Entry::parse(json)?.turn(cwd).into_iter().collect());
    let mut history = History::new(Records { source, cwd: header.cwd.clone(), turns_of });
    for (order, at) in branch.into_iter().enumerate() {
        let node = &mut nodes[at];
        if let Some(outline) = node.outline.take().filter(|_| node.id.is_none_or(|id| !hidden.contains(&id))) {
            history.push(Outline { compacted: order < first_kept, ..outline });
        }
        if let Some(Extra::Ending(ending)) = node.extra.take().map(|extra| *extra) {
            history.ending = Some(ending);
        }
    }
    Session { created_at, ..Session::new(header, history, warnings) }.titled()
}

/// From the root to the last entry. Entries with no id, as in version 1, follow one another.
fn active_branch(nodes: &[Node], warnings: &mut Warnings) -> Vec<usize> {
    let by_id: HashMap<Key, usize> =
        nodes.iter().enumerate().rev().filter_map(|(at, node)| Some((node.id?, at))).collect();
    let mut gaps = 0;
    let mut branch: Vec<usize> = std::iter::successors(nodes.len().checked_sub(1), |at| {
        let node = &nodes[*at];
        if node.id.is_some() {
            // A parent is always written first, so one that comes later is damage too.
            match by_id.get(&node.parent?).filter(|parent| *parent < at) {
                Some(parent) => return Some(*parent),
                None => gaps += 1,
            }
        }
        at.checked_sub(1)
    })
    .collect();
    warnings.bridged(gaps);
    branch.reverse();
    branch
}

fn root(env: &Env) -> PathBuf {
    env.folder("PI_CODING_AGENT_DIR", ".pi/agent")
}

/// The folder that holds every session, if the user has chosen one.
fn flat_folder(env: &Env, project: Option<&Project>) -> Option<PathBuf> {
    let setting = |file: PathBuf| files::read_json(&file)["sessionDir"].as_str().map(str::to_owned);
    let chosen = env.var("PI_CODING_AGENT_SESSION_DIR").map(str::to_owned);
    let chosen = chosen
        .or_else(|| setting(project?.dir().join(".pi/settings.json")))
        .or_else(|| setting(root(env).join("settings.json")))?;
    Some(project.map_or_else(PathBuf::new, |project| project.dir().to_owned()).join(env.expand(chosen)))
}

fn folder_name(cwd: &str) -> String {
    format!("--{}--", cwd.strip_prefix(['/', '\\']).unwrap_or(cwd).replace(['/', '\\', ':'], "-"))
}

impl Agent for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn label(&self) -> &'static str {
        "Pi"
    }

    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let mut folders = files::entries(&root(env).join("sessions"), warnings);
        folders.retain(|(name, _)| scope.admits_folder(name, folder_name));
        let folders: Vec<PathBuf> =
            folders.into_iter().map(|(_, path)| path).chain(flat_folder(env, scope.project())).collect();
        let paths = folders
            .iter()
            .flat_map(|folder| files::entries(folder, warnings))
            .filter(|(name, _)| name.ends_with(".jsonl"));
        files::glance(paths.map(|(_, path)| path).collect(), warnings, |path| {
            let source = Source::open(path)?;
            let (header, _) = read_header(&source)?;
            scope.admits(&header).then(|| with_last_activity(&source, header)).transpose()
        })
    }

    fn describe(&self, _: &Env, header: Header) -> Result<Option<Header>> {
        let source = Source::open(&header.path)?;
        let title = match given_name(&source)?.map_or_else(|| first_request(&source), |name| Ok(Some(name)))? {
            None => read(source)?.header.title,
            title => title,
        };
        Ok(Some(Header { title, ..header }))
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        read(Source::open(&header.path)?)
    }

    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(read_header(source).is_ok())
    }

    fn is_all_in_file(&self, _: &Header) -> bool {
        true
    }

    fn writer(&self) -> Option<&dyn Writer> {
        Some(self)
    }

    fn caller(&self, env: &Env) -> Option<Caller> {
        Caller::from_env(env, "PI_SESSION_ID", "PI_CODING_AGENT")
    }
}
