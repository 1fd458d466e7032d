//! DeepSeek Harness. A session is a log of events, in zstd frames.

mod write;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::stores::Records;
use super::tools;
use super::{Agent, Caller, Scope, Writer, files, not_a_transcript};
use crate::env::Env;
use crate::error::Result;
use crate::json::{Content, Json, Object, Part};
use crate::jsonl::{Format, Source};
use crate::session::{
    Ending, Header, History, IMAGE, Outcome, Outline, Output, Reason, Session, Turn, Voice, push_line,
};
use crate::time::Time;
use crate::warning::Warnings;

pub struct Dsh;

const FORMAT: Format = Format(&["seq", "createdAt"]);
const KNOWN_VERSIONS: [i64; 2] = [0, 4];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Event<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    seq: Json<'a>,
    time: Json<'a>,
    data: Object<Data<'a>>,
    surface_op: Json<'a>,
    // The header's.
    version: Json<'a>,
    id: Json<'a>,
    created_at: Json<'a>,
    cwd: Json<'a>,
    origin: Json<'a>,
    parent_session: Json<'a>,
}

/// An event's data, or the message in it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Data<'a> {
    message: Option<Box<Object<Data<'a>>>>,
    content: Content<'a, Block<'a>>,
    source: Json<'a>,
    tool_call_id: Json<'a>,
    is_error: Json<'a>,
    reason: Json<'a>,
    title: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    text: Json<'a>,
    id: Json<'a>,
    name: Json<'a>,
    arguments: Json<'a>,
    tool_call_id: Json<'a>,
    content: Content<'a, Block<'a>>,
    is_error: Json<'a>,
}

impl<'a> Event<'a> {
    fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    /// The first and last event that this one takes the place of, in the model's context.
    fn replaces(&self) -> Option<(i64, i64)> {
        let bound =
            |name, old_name| self.surface_op.get(name).number().or_else(|| self.surface_op.get(old_name).number());
        self.surface_op.raw().filter(|op| op.starts_with('{'))?;
        bound("startSeq", "start").zip(bound("endSeq", "end"))
    }

    fn turn(&self, cwd: Option<&str>) -> Option<Turn> {
        let message = self.data.message.as_deref().unwrap_or(&self.data);
        let turn = match &*self.kind.str() {
            "user/message" if message.source.get("kind").is("user") => {
                Turn::saying(Voice::Request, text(&message.content))
            }
            "user/message" if message.source.get("kind").is("import") => {
                Turn::saying(Voice::Note, text(&message.content))
            }
            "user/message" => {
                let text = self.replaces().map(|_| text(&message.content))?;
                let summary = text
                    .split_once("<compacted-summary>")
                    .map_or(&*text, |(_, rest)| rest.trim_end().trim_end_matches("</compacted-summary>"));
                Turn::saying(Voice::Summary, summary.trim())
            }
            // A shortened copy of an earlier event.
            _ if self.replaces().is_some() => return None,
            "assistant/message" => {
                let mut turn = Turn::saying(Voice::Reply, text(&message.content));
                for block in message.content.blocks() {
                    match &*block.kind.str() {
                        "reasoning" => turn.thinking.push(&block.text.str()),
                        "tool-call" => {
                            turn.calls.push(tools::call(block.id, block.name, &block.arguments.json_text(), cwd))
                        }
                        _ => {}
                    }
                }
                turn
            }
            "tool/result" => {
                Turn::answering(match message.content.blocks().find(|block| block.kind.is("tool-result")) {
                    Some(block) => output(block.tool_call_id, &block.content, block.is_error),
                    None => output(message.tool_call_id, &message.content, message.is_error),
                })
            }
            _ => return None,
        };
        turn.at(self.time.time()).nonempty()
    }

    fn ending(&self) -> Option<Ending> {
        let reason = Some(self.data.reason).filter(|_| self.kind.is("turn/end"))?;
        let error = reason.get("error");
        match &*reason.get("kind").str() {
            "completed" => None,
            "error" => Some(Ending::error(
                &error.get("message").str(),
                error.get("code").is("QUOTA") || error.get("code").is("RATE_LIMIT"),
            )),
            "aborted" => Some(Ending::by_user()),
            other => Some(Ending::new(Reason::Interrupted, format!("The turn ended as: {other}."))),
        }
    }
}

fn text(content: &Content<Block>) -> String {
    let mut text = String::new();
    for part in &content.0 {
        match part {
            Part::Text(piece) => push_line(&mut text, piece),
            Part::Block(block) if block.kind.is("image") => push_line(&mut text, IMAGE),
            Part::Block(block) if block.kind.is("text") => push_line(&mut text, &block.text.str()),
            Part::Block(_) => {}
        }
    }
    text
}

fn output(id: Json, content: &Content<Block>, is_error: Json) -> Output {
    let content = text(content);
    // A command that fails is no error of the tool's.
    let has_failed = content
        .trim_end()
        .rsplit('\n')
        .next()
        .is_some_and(|last| last.starts_with("[exit code: ") && last != "[exit code: 0]");
    Output {
        call_id: id.id(),
        content,
        outcome: Outcome::failed_if(is_error.is_true() || has_failed),
        ..Output::default()
    }
}

struct Opening {
    /// Its time is the session's start.
    header: Header,
    version: i64,
    /// For a subagent, the session that started it.
    parent: Option<String>,
}

fn read_opening(source: &Source) -> Result<Opening> {
    let opening = FORMAT.first_of_few(source, |json| {
        let event = Event::parse(json).ok().filter(|event| event.kind.is("session") && event.created_at.exists())?;
        let header = Header {
            id: event.id.id()?,
            cwd: event.cwd.string(),
            updated_at: event.created_at.time(),
            ..Header::of("dsh", source.path())
        };
        let parent = event.origin.is("subagent").then(|| event.parent_session.str().into());
        Some(Opening { header, version: event.version.number().unwrap_or(0), parent })
    });
    opening?.ok_or_else(|| not_a_transcript(&Dsh, source.path()))
}

fn last_activity(source: &Source) -> Result<Option<Time>> {
    FORMAT.last(source, |json| Event::parse(json).map(|event| event.time.time().filter(|_| event.surface_op.exists())))
}

fn given_title(source: &Source) -> Result<Option<String>> {
    let title = |json: &str| {
        Event::parse(json).map(|event| event.data.title.string().filter(|_| event.kind.is("session/title")))
    };
    FORMAT.last_with(source, "title\"", title)
}

/// A subagent's log is in the same project folder, and names its parent.
fn read_children(log: &Path, id: &str, warnings: &mut Warnings, visit: &mut dyn FnMut(Result<Session>)) {
    for log in log.ancestors().nth(2).map(|folder| logs_in(folder, Scope::All, warnings)).unwrap_or_default() {
        let opening = Source::open_start(&log).and_then(|start| read_opening(&start));
        if opening.is_ok_and(|child| child.parent.as_deref() == Some(id)) {
            visit(Source::open(&log).and_then(read));
        }
    }
}

fn read(source: Source) -> Result<Session> {
    let Opening { header, version, parent } = read_opening(&source)?;
    let (mut warnings, mut unknown, mut entries) = (Warnings::default(), BTreeMap::new(), Vec::new());
    warnings.unknown_version("dsh", version, KNOWN_VERSIONS.contains(&version));
    let parse = |json: &str, place| {
        let event = Event::parse(json)?;
        let outline = event.turn(header.cwd.as_deref()).map(|turn| Outline::of(&turn, place));
        // Only an event that the model sees can be a loss.
        let is_known =
            matches!(&*event.kind.str(), "user/message" | "assistant/message" | "tool/result" | "system/message");
        let unknown = (event.surface_op.exists() && !is_known).then(|| event.kind.str().into_owned());
        Ok((event.seq.number(), outline, event.replaces(), event.ending(), unknown))
    };
    let mut compacted: Vec<(i64, i64)> = Vec::new();
    let damage = FORMAT.scan(&source, parse, |(seq, outline, replaces, ending, kind)| {
        compacted.extend(replaces.filter(|_| outline.is_some()));
        kind.into_iter().for_each(|kind| *unknown.entry(kind).or_insert(0) += 1);
        entries
            .extend((outline.is_some() || ending.is_some()).then(|| (seq.unwrap_or(0), outline, ending.map(Box::new))));
    });
    damage?.report(&mut warnings);
    warnings.unknown_records(&unknown);
    let created_at = header.updated_at.clone();
    let header =
        Header { title: given_title(&source)?, updated_at: last_activity(&source)?.or(header.updated_at), ..header };
    let turns_of = |json: &str, cwd: Option<&str>| Ok(Event::parse(json)?.turn(cwd).into_iter().collect());
    let (log, id) = (header.path.clone(), header.id.clone());
    let mut history = History::new(Records { source, cwd: header.cwd.clone(), turns_of })
        .with_subagents(move |warnings, visit| read_children(&log, &id, warnings, visit));
    // A later compaction starts at the checkpoint before it, which is written after the turns that it kept.
    let compacted = compacted.into_iter().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    for (seq, outline, ending) in entries {
        if let Some(outline) = outline {
            history.push(Outline {
                compacted: compacted.is_some_and(|(first, last)| (first..=last).contains(&seq)),
                ..outline
            });
        }
        history.ending = ending.map(|ending| *ending).or(history.ending.take());
    }
    Session { created_at, is_subagent: parent.is_some(), ..Session::new(header, history, warnings) }.titled()
}

fn root(env: &Env) -> PathBuf {
    env.folder("DSH_HOME", ".dsh")
}

/// dsh's name for a project's folder. It is JavaScript, so it counts UTF-16 units.
fn folder_name(cwd: &str) -> String {
    let (mut name, mut after_separator) = (String::new(), false);
    for unit in cwd.encode_utf16() {
        let c = char::from_u32(unit.into()).unwrap_or('\0');
        let is_separator = matches!(c, '/' | '\\' | ':');
        match c {
            _ if is_separator => name.extend((!after_separator).then_some('-')),
            'A'..='Z' | 'a'..='z' | '0'..='9' | '.' | '_' | '-' => name.push(c),
            _ => name += &format!("~{unit:04X}"),
        }
        after_separator = is_separator;
    }
    let name = Some(name.trim_start_matches('-')).filter(|name| !name.is_empty()).unwrap_or("root");
    format!("--{}--", &name[..name.len().min(251)])
}

/// The format that a log's name says it has.
fn version_of(name: &str) -> Option<i64> {
    match name.trim_end_matches(".zstd").strip_suffix(".jsonl")?.strip_prefix("session")? {
        "" => Some(0),
        version => version.strip_prefix(".v")?.parse().ok(),
    }
}

/// Each session's newest log. A migration leaves the older ones.
fn logs_in(project_folder: &Path, scope: Scope, warnings: &mut Warnings) -> Vec<PathBuf> {
    let sessions = files::entries(project_folder, warnings).into_iter().filter(|(id, _)| scope.admits_id(id));
    let newest = |(_, folder): (String, PathBuf)| {
        files::entries(&folder, warnings)
            .into_iter()
            .filter_map(|(name, path)| Some((version_of(&name)?, path)))
            .max()
            .map(|(_, path)| path)
    };
    sessions.filter_map(newest).collect()
}

fn logs(env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<PathBuf> {
    let folders = files::entries(&root(env).join("sessions"), warnings).into_iter();
    folders
        .filter(|(name, _)| scope.admits_folder(name, folder_name))
        .flat_map(|(_, folder)| logs_in(&folder, scope, warnings))
        .collect()
}

impl Agent for Dsh {
    fn name(&self) -> &'static str {
        "dsh"
    }

    fn label(&self) -> &'static str {
        "dsh"
    }

    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        files::glance(logs(env, scope, warnings), warnings, |path| {
            let Opening { header, parent, .. } = read_opening(&Source::open_start(path)?)?;
            if parent.is_some() || !scope.admits(&header) {
                return Ok(None);
            }
            let updated_at = match last_activity(&Source::open_end(path)?)? {
                None => last_activity(&Source::open(path)?)?.or(header.updated_at),
                time => time,
            };
            Ok(Some(Header { updated_at, ..header }))
        })
    }

    fn describe(&self, _: &Env, header: Header) -> Result<Option<Header>> {
        let mut title = given_title(&Source::open_end(&header.path)?)?;
        if title.is_none() {
            let source = Source::open(&header.path)?;
            title = given_title(&source)?
                .map_or_else(|| read(source).map(|session| session.header.title), |title| Ok(Some(title)))?;
        }
        Ok(Some(Header { title, ..header }))
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        read(Source::open(&header.path)?)
    }

    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(read_opening(source).is_ok())
    }

    fn is_all_in_file(&self, _: &Header) -> bool {
        true
    }

    fn writer(&self) -> Option<&dyn Writer> {
        Some(self)
    }

    fn caller(&self, env: &Env) -> Option<Caller> {
        env.var("DSH_SESSION_ID").map(|id| Caller::Session(id.into()))
    }
}
