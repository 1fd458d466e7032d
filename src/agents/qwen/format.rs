//! From a file of Qwen Code's to a session.

use std::path::Path;

use super::record::{LINES, Record};
use super::{AGENT, notices, subagents, words};
use crate::agents::Format;
use crate::agents::branch::{self, Link};
use crate::agents::folders::Folders;
use crate::agents::format::not_a_transcript;
use crate::agents::goal::{Goal, Status};
use crate::agents::jobs::{Jobs, News};
use crate::agents::records::{Parsed, RecordFile};
use crate::agents::torn::TornRecords;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::time::Time;
use crate::io::source::Source;
use crate::model::{Header, HistoryBuilder, Loader, Outline, Place, Session, Turn};

pub struct QwenFormat;

impl Format for QwenFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(Opening::read(source).is_ok())
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        read(Source::open(path)?)
    }
}

/// What a file's first record says.
pub struct Opening {
    pub header: Header,
    created_at: Option<Time>,
    is_subagent: bool,
    /// The sessions under whose ids its subagents are filed: its own, and one that it is a fork of.
    owners: Vec<String>,
}

impl Opening {
    pub fn read(source: &Source) -> Result<Self> {
        let opening = LINES.header(source, |json| {
            let record = Record::parse(json).ok().filter(Record::is_qwens)?;
            let id = record.agent_id.or(record.session_id).id()?;
            let owners = [record.session_id, record.forked_from.get("sessionId")];
            Some(Self {
                header: Header {
                    cwd: record.cwd.nonblank(),
                    ..Header::new(id, source.path())
                },
                created_at: record.timestamp.time(),
                is_subagent: record.agent_id.exists(),
                owners: owners.into_iter().filter_map(|id| id.id()).collect(),
            })
        })?;
        opening.ok_or_else(|| not_a_transcript(AGENT.label, source.path()))
    }

    /// The header, with the time and the git branch of the last message in the file.
    pub fn dated_header(&self, source: &Source) -> Result<Header> {
        let last_message = LINES.last(source, |json| {
            let record = Record::parse(json)?;
            let is_message = !record.kind.is("system");
            Ok(is_message.then(|| (record.timestamp.time(), record.git_branch.nonblank())))
        })?;
        let (time, branch) = last_message.unwrap_or_default();
        Ok(Header {
            updated_at: time.or(self.created_at.clone()),
            branch,
            ..self.header.clone()
        })
    }
}

pub fn given_title(source: &Source) -> Result<Option<String>> {
    LINES.last_with(source, "\"customTitle\"", |json| {
        let payload = Record::parse(json)?.payload;
        Ok(payload.and_then(|it| it.custom_title.nonblank()))
    })
}

/// What the pass over the file keeps of a record that adds to the history.
struct Node {
    role: Role,
    outlines: Vec<Outline>,
    /// For each outline, what its turn says of a job.
    news: Vec<Option<News>>,
    skill: Option<String>,
    goal: Option<Status>,
    rest: Parsed,
}

/// What a record is to a prompt that the client has expanded.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It has the next prompt as it was typed.
    Command,
    /// The same, unless a command came first and it is that one's text that mentions files.
    Mention,
    /// It has a prompt as the model got it.
    Prompt,
    Rewind,
    Other,
}

impl Role {
    fn of(record: &Record, turns: &[Turn]) -> Self {
        let is_expanded = |turn: &Turn| !words::sets_goal(&turn.text);
        match &*record.subtype.str() {
            "slash_command" if turns.iter().any(is_expanded) => Self::Command,
            "at_command" => Self::Mention,
            "rewind" => Self::Rewind,
            "" if record.kind.is("user") => Self::Prompt,
            _ => Self::Other,
        }
    }
}

impl Node {
    /// Nothing for bookkeeping, which most records are.
    fn of(record: &Record, place: Place) -> Option<Box<Self>> {
        let mut rest = record.parsed();
        let turns = std::mem::take(&mut rest.turns);
        let role = Role::of(record, &turns);
        let has_effect = role == Role::Rewind || rest.ending.is_some() || !rest.unknown.is_empty();
        let goal = goal_status(record);
        if turns.is_empty() && !has_effect && goal.is_none() {
            return None;
        }
        Some(Box::new(Self {
            role,
            outlines: Outline::of_each(&turns, place),
            news: notices::news(record),
            skill: turns.into_iter().find_map(|turn| turn.defined_in),
            goal,
            rest,
        }))
    }

    fn is_step(&self) -> bool {
        self.role == Role::Rewind || !self.outlines.is_empty()
    }
}

pub fn read(source: Source) -> Result<Session> {
    let opening = Opening::read(&source)?;
    let header = Header {
        title: given_title(&source)?,
        ..opening.dated_header(&source)?
    };
    let mut history = HistoryBuilder::default();
    let nodes = active_nodes(&source, &mut history)?;
    let mut goal = Goal::default();
    add_nodes(nodes, &mut history, &mut goal);
    let folders = subagents::folders(source.path(), opening.is_subagent, &opening.owners);
    history.find_subagents_with(move |it, warnings| subagents::find(it, &folders, warnings));

    let file = RecordFile {
        source,
        // Each record names its own folder.
        folders: Folders::default(),
        parse: |json, _| Ok(Record::parse(json)?.parsed()),
    };
    let mut session = history.finish(header, Transcript(file));
    session.created_at = opening.created_at;
    session.is_subagent = opening.is_subagent;
    goal.correct(&mut session.history.ending);
    session.titled_by_first_request()
}

/// The nodes of the active branch, in order.
fn active_nodes(source: &Source, history: &mut HistoryBuilder) -> Result<Vec<Node>> {
    let parse = |json: &str, span| {
        let record = Record::parse(json)?;
        let place = Place::from(span);
        let node = Node::of(&record, place);
        let link = Link {
            id: record.uuid.key(),
            parent: record.parent_uuid.key(),
            offset: place.offset,
            is_step: node.as_deref().is_some_and(Node::is_step),
        };
        Ok((link, node))
    };
    let mut links = Vec::new();
    let mut nodes = Vec::new();
    let damage = LINES.scan(source, parse, |(link, node)| {
        links.push(link);
        nodes.push(node);
    })?;
    let torn = match damage.malformed {
        0 => TornRecords::default(),
        _ => TornRecords::find(source, "parentUuid")?,
    };
    damage.report(&mut history.warnings);
    let branch = branch::active(&links, &torn, history).into_iter();
    Ok(branch.filter_map(|at| Some(*nodes[at].take()?)).collect())
}

fn add_nodes(nodes: Vec<Node>, history: &mut HistoryBuilder, goal: &mut Goal) {
    let mut jobs = Jobs::default();
    // Typed words wait for their prompt, because a rewind takes back only that.
    let mut typed = None;
    for mut node in nodes {
        match node.role {
            Role::Command => typed = node.outlines.pop(),
            Role::Mention => typed = typed.or(node.outlines.pop()),
            Role::Prompt if typed.is_some() => node.outlines = Vec::from_iter(typed.take()),
            _ if node.is_step() => typed = None,
            _ => {}
        }
        if let Some(status) = node.goal {
            goal.take(status);
        } else if node.role == Role::Prompt {
            goal.leave_behind();
        }
        if let Some(path) = node.skill {
            history.define_next(path);
        }
        let mut news = node.news.into_iter();
        for mut outline in node.outlines {
            if let Some(news) = news.next().flatten() {
                jobs.take(news, &mut outline);
            }
            history.push(outline);
        }
        node.rest.add_all_but_turns(history);
    }
}

/// A file of records, whose results also tell what a file held before an edit.
struct Transcript(RecordFile);

impl Transcript {
    fn ask<T>(&self, place: Place, question: fn(&Record) -> T) -> Option<T> {
        let parse = |json: &str| Ok(question(&Record::parse(json)?));
        self.0.source.record(place.span(), parse).ok()
    }
}

impl Loader for Transcript {
    fn load(&self, place: Place) -> Result<Turn> {
        self.0.load(place)
    }

    fn file_before_edit(&self, place: Place) -> Option<String> {
        self.ask(place, |record| record.tool_call_result.file_before_edit())?
    }

    fn has_created_file(&self, place: Place) -> bool {
        let has_created = |record: &Record| record.responses().any(|it| it.has_created_file());
        self.ask(place, has_created) == Some(true)
    }
}

fn goal_status(record: &Record) -> Option<Status> {
    if !record.subtype.is("goal_state") {
        return None;
    }
    let goal = record.payload.as_ref()?.snapshot.get("goal");
    Status::parse(
        &goal.get("status").text()?,
        goal.get("lastReason").nonblank(),
    )
}
