//! Writing sessions into an agent's own store.
//!
//! It takes two steps, so that a front end can ask the user in between: [`prepare`] finds what
//! would be imported, and [`Import::run`] imports it.

use std::path::Path;

use super::{Request, Result};
use crate::agents::{self, AGENTS, Agent, bundle};
use crate::base::error::Error;
use crate::base::parallel;
use crate::base::project::Project;
use crate::base::warning::{Code, Warnings};
use crate::catalog;
use crate::hosts::{Deck, HostAgent, Launch};
use crate::model::{Header, Session, TITLE_CHARS};
use crate::safety::{Inert, InertWarning, Reference, printable};
use crate::transfer::{self, Candidate, ImportResult, ImportStatus, Importer, Target};

pub struct Options<'a> {
    /// A bundle, a transcript or a folder. Without one, the other agents' stores are meant.
    pub path: Option<&'a Path>,
    pub into: Option<&'static Agent>,
    /// The format of the files, or the one store to take sessions from.
    pub source: Option<&'static Agent>,
    pub project: Option<&'a Path>,
    pub title: Option<&'a str>,
    pub limit: Option<usize>,
    pub is_dry_run: bool,
    pub only_retitles: bool,
}

printable! {
    pub struct Imported {
        pub sessions: Vec<ImportedRow>,
        pub warnings: Vec<InertWarning>,
    }

    pub struct ImportedRow {
        pub tool: &'static str,
        /// Nothing for a failure, whose `path` is that of its source.
        pub session_id: Option<Inert>,
        pub path: Inert,
        pub title: Option<Inert>,
        pub status: &'static str,
        /// The shell command that resumes it.
        pub command: Option<Inert>,
    }
}

impl Imported {
    pub fn has_failures(&self) -> bool {
        self.sessions
            .iter()
            .any(|row| row.status == <&str>::from(ImportStatus::Failed))
    }
}

/// How to go on with an imported bundle right away.
pub enum Start {
    InDeck { deck: Deck, entry: String },
    InClient(Launch),
}

/// The agents that can be imported into.
pub fn targets() -> impl Iterator<Item = &'static str> {
    AGENTS
        .iter()
        .filter(|agent| agent.writer.is_some())
        .map(|agent| agent.name)
}

pub struct Import<'a> {
    request: &'a Request<'a>,
    importer: Importer<'a>,
    job: Job,
    warnings: Warnings,
}

enum Job {
    One(Box<Session>),
    Batch(Vec<Candidate>),
    RetitleAll,
}

pub fn prepare<'a>(request: &'a Request, options: Options<'a>) -> Result<Import<'a>> {
    let env = request.env;
    let source = options.source.or(request.settings.agent);
    let path = options.path.map(|path| env.expand(path));
    let file = match &path {
        Some(path) if !path.is_dir() => Some(catalog::read_file(path, source, env)?),
        _ => None,
    };

    let mut warnings = Warnings::default();
    let agent = match (options.into, &file) {
        (None, Some(session)) if session.origin.is_some() => Some(bundle::RECORDS_AGENT),
        (chosen, _) => chosen,
    };
    let Some(target) = agent.and_then(|agent| Target::new(agent, env, &mut warnings)) else {
        let targets: Vec<&str> = targets().collect();
        let message = format!("say where it goes, with --into {}", targets.join("|"));
        return Err(Error::bad_input(message).into());
    };
    let job = match (file, &path) {
        (Some(session), _) => Job::One(Box::new(session)),
        (None, Some(folder)) => Job::Batch(transfer::files_in(folder, source, &mut warnings)?),
        (None, None) if options.only_retitles && options.title.is_some() => {
            let message = "--retitle with --title needs the PATH of the session to rename";
            return Err(Error::bad_input(message).into());
        }
        (None, None) if options.only_retitles => Job::RetitleAll,
        (None, None) => Job::Batch(transfer::sessions_in_stores(
            source,
            target.agent,
            env,
            &mut warnings,
        )),
    };
    let chosen_folder = options.project.or(request.settings.cwd.as_deref());
    let importer = Importer {
        env,
        now: &request.now,
        gate: &request.gate,
        target,
        source,
        project: chosen_folder.map(|folder| Project::new(folder, env)),
        here: request.project(),
        title: options.title,
        limit: options.limit,
        is_dry_run: options.is_dry_run,
        only_retitles: options.only_retitles,
    };
    Ok(Import {
        request,
        importer,
        job,
        warnings,
    })
}

impl Import<'_> {
    pub fn target(&self) -> &'static Agent {
        self.importer.target.agent
    }

    /// How many sessions it will go through, if it is a batch.
    pub fn batch_size(&self) -> usize {
        match &self.job {
            Job::Batch(candidates) => candidates.len(),
            Job::One(_) | Job::RetitleAll => 0,
        }
    }

    /// `on_progress` is called after each session of a batch.
    pub fn run(self, on_progress: impl Fn() + Sync) -> Result<(Imported, Option<Start>)> {
        let Self {
            request,
            mut importer,
            job,
            mut warnings,
        } = self;
        let mut start = None;
        let results = match job {
            Job::One(session) => {
                let result = importer.import(&session)?;
                if let Some(ImportResult { status, header, .. }) = &result
                    && session.origin.is_some()
                    && matches!(status, ImportStatus::Imported | ImportStatus::Duplicate)
                    && !importer.is_dry_run
                {
                    start = way_to_start(request, header, &mut warnings);
                }
                Vec::from_iter(result)
            }
            Job::Batch(candidates) => {
                importer.target.look_up_all(request.env);
                import_batch(&importer, candidates, on_progress)
            }
            Job::RetitleAll => importer.retitle_all(&mut warnings),
        };
        Ok((
            report(request, importer.target.agent, &results, warnings),
            start,
        ))
    }
}

fn import_batch(
    importer: &Importer,
    candidates: Vec<Candidate>,
    on_progress: impl Fn() + Sync,
) -> Vec<ImportResult> {
    let results = parallel::map(candidates, 2, |candidate| {
        let path = candidate.path().to_owned();
        let result = importer.import_candidate(candidate);
        on_progress();
        result.unwrap_or_else(|error| Some(ImportResult::failure(&path, error)))
    });
    results.into_iter().flatten().collect()
}

/// Bundles come from agent-deck's world. So where it is installed, it is told of the session.
fn way_to_start(request: &Request, session: &Header, warnings: &mut Warnings) -> Option<Start> {
    let gate = &request.gate;
    if session.agent == bundle::RECORDS_AGENT.name
        && let Some(cwd) = &session.cwd
        && let Some(deck) = Deck::find(request.env)
    {
        let title = gate.line(session.title.as_deref().unwrap_or_default(), 60);
        let id = Reference::new(&gate.name(&session.id));
        match deck.register(session.agent, &id, &title, cwd) {
            Ok(entry) => return Some(Start::InDeck { deck, entry }),
            Err(error) => warnings.add(Code::AgentDeckFailed, error.message),
        }
    }
    resumption(request, session)
        .filter(Launch::is_possible)
        .map(Start::InClient)
}

fn resumption(request: &Request, session: &Header) -> Option<Launch> {
    let host = HostAgent::of(agents::named(session.agent)?)?;
    let id = Reference::new(&request.gate.name(&session.id));
    Some(Launch::resuming(
        host,
        &id,
        session.cwd.as_ref()?.as_ref(),
        request.env,
    ))
}

fn report(
    request: &Request,
    target: &Agent,
    results: &[ImportResult],
    mut warnings: Warnings,
) -> Imported {
    let gate = &request.gate;
    let mut sessions = Vec::new();
    for ImportResult {
        status,
        header,
        warnings: own_warnings,
    } in results
    {
        let has_failed = *status == ImportStatus::Failed;
        for (code, message) in own_warnings.iter() {
            // A failure's message names its file already.
            if results.len() > 1 && !has_failed {
                warnings.add(code, format!("{}: {message}", header.id));
            } else {
                warnings.add(code, message);
            }
        }
        let launch = if *status == ImportStatus::WouldImport {
            None
        } else {
            resumption(request, header)
        };
        let command_line =
            |launch: Launch| format!("{} {}", launch.shell_start(gate), launch.shell_arguments());
        sessions.push(ImportedRow {
            tool: target.name,
            session_id: if has_failed {
                None
            } else {
                Some(gate.name(&header.id))
            },
            path: gate.path(&header.path),
            title: header
                .title
                .as_ref()
                .map(|title| gate.line(title, TITLE_CHARS)),
            status: status.into(),
            command: launch.map(|launch| gate.name(&command_line(launch))),
        });
    }
    Imported {
        sessions,
        warnings: gate.warnings(&warnings),
    }
}
