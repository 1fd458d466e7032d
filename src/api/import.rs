//! Writing sessions into an agent's own store.
//!
//! It takes two steps, so that a front end can ask the user in between: [`prepare`] finds what
//! would be imported, and [`Import::run`] imports it.

use std::io::Read;
use std::path::Path;

use tempfile::TempDir;

use super::changes::Received;
use super::{Request, Result};
use crate::agents::{self, AGENTS, Agent, bundle};
use crate::base::error::{self, Error};
use crate::base::parallel;
use crate::base::project::Project;
use crate::base::warning::{Code, Warnings};
use crate::catalog;
use crate::hosts::{Deck, HostAgent, Launch};
use crate::io::git;
use crate::model::{Header, Material, Origin, Session, TITLE_CHARS};
use crate::safety::{Inert, InertWarning, Reference, printable};
use crate::transfer::changes::Comparison;
use crate::transfer::{self, Candidate, ImportResult, ImportStatus, Importer, Target, sandbox};

/// The imported session has all of a longer note.
const NOTE_CHARS: usize = 4000;

pub struct Options<'a> {
    pub into: Option<&'static Agent>,
    /// The format of the files, or the one store to take sessions from.
    pub source: Option<&'static Agent>,
    pub project: Option<&'a Path>,
    pub title: Option<&'a str>,
    pub limit: Option<usize>,
    pub is_dry_run: bool,
    pub only_retitles: bool,
}

pub enum Input<'a> {
    /// The other agents' stores.
    Stores,
    /// A bundle, a transcript or a folder.
    Path(&'a Path),
    /// A bundle or a transcript.
    Stream(&'a mut dyn Read),
}

printable! {
    pub struct Imported {
        pub sessions: Vec<ImportedRow>,
        /// The sender's. Only a bundle has this and `changes`.
        pub note: Option<Inert>,
        pub changes: Option<Received>,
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
    /// Only for a bundle.
    comparison: Option<Comparison>,
    applies_patch: bool,
    warnings: Warnings,
    /// It holds what came through a stream.
    _piped: Option<TempDir>,
}

enum Job {
    One(Box<Session>),
    Batch(Vec<Candidate>),
    RetitleAll,
}

pub fn prepare<'a>(request: &'a Request, input: Input, options: Options<'a>) -> Result<Import<'a>> {
    let env = request.env;
    let source = options.source.or(request.settings.agent);
    let (mut file, mut folder, mut piped) = (None, None, None);
    match input {
        Input::Stores => {}
        Input::Path(path) if env.expand(path).is_dir() => folder = Some(env.expand(path)),
        Input::Path(path) => file = Some(catalog::read_file(&env.expand(path), source, env)?),
        Input::Stream(stream) => {
            let read = transfer::read_piped(stream, source, env).map_err(with_sandbox_hint)?;
            (file, piped) = (Some(read.0), Some(read.1));
        }
    }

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
    let job = match (file, &folder) {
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
    let mut importer = Importer {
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
    let comparison = match &job {
        Job::One(session) => compare(session, &mut importer, false)?,
        _ => None,
    };
    let comparison = comparison.filter(|_| !options.only_retitles);
    Ok(Import {
        request,
        importer,
        job,
        comparison,
        applies_patch: false,
        warnings,
        _piped: piped,
    })
}

/// Nothing for a session that is not from a bundle. At a checkout's top, a subfolder's session is
/// sent to its own folder, which with `is_patched` may be one that the patch makes.
fn compare(
    session: &Session,
    importer: &mut Importer,
    is_patched: bool,
) -> Result<Option<Comparison>> {
    let Some(origin) = &session.origin else {
        return Ok(None);
    };
    let is_chosen = importer.project.is_some();
    let project = importer.project.as_ref().unwrap_or(&importer.here);
    let comparison = Comparison::new(session, origin, project, is_chosen, importer.env)?;
    let is_at_top = git::checkout_of(project.dir()) == Some(project.dir());
    if !is_chosen
        && is_at_top
        && let Some(folder) = comparison.usable_session_folder(is_patched)
        && folder != project.dir()
    {
        importer.here = Project::new(folder, importer.env);
    }
    Ok(Some(comparison))
}

fn warn_of_folder(comparison: &Comparison, importer: &Importer, warnings: &mut Warnings) {
    let project = importer.project.as_ref().unwrap_or(&importer.here);
    let here = project.real_name();
    let own_folder = comparison
        .here
        .as_ref()
        .and_then(|it| it.session_folder.as_ref());
    if let Some(own) = own_folder.filter(|own| *own != project.dir()) {
        let message = format!(
            "The session's folder in this checkout is {}, so its paths will be wrong in {here}. \
             Import it there.",
            own.display()
        );
        warnings.add(Code::FolderAssumed, message);
    }
    let is_in_checkout = project.dir().is_dir() && git::checkout_of(project.dir()).is_some();
    if is_in_checkout && comparison.here.is_none() {
        let message = "Git could not read the checkout, so it was not compared with the bundle.";
        warnings.add(Code::GitUnavailable, message);
    }
    if is_outside_any_project(importer) {
        let message = format!(
            "The session is for {here}, which is in no git repository. Name its folder with \
             --project."
        );
        warnings.add(Code::FolderAssumed, message);
    }
}

fn is_outside_any_project(importer: &Importer) -> bool {
    importer.project.is_none() && git::checkout_of(importer.here.dir()).is_none()
}

fn with_sandbox_hint(error: Error) -> Error {
    sandbox::with_hint(error, sandbox::IMPORT_HINT)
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

    /// The folder that a bundle would go to, if nobody chose it and it is in no repository.
    pub fn doubtful_folder(&self) -> Option<Inert> {
        let is_doubtful = self.comparison.is_some() && is_outside_any_project(&self.importer);
        is_doubtful.then(|| self.request.gate.path(self.importer.here.dir()))
    }

    /// What the sender of a bundle wrote.
    pub fn note(&self) -> Option<Inert> {
        let gate = self.request.gate.reading(Material::Words);
        Some(gate.truncated(self.origin()?.note.as_ref()?, NOTE_CHARS).0)
    }

    /// How a bundle compares with the checkout.
    pub fn changes(&self) -> Option<Received> {
        let (comparison, origin) = (self.comparison.as_ref()?, self.origin()?);
        Some(Received::of(comparison, origin, &self.request.gate))
    }

    /// Whether there is a patch that can be applied, and that would change anything.
    pub fn can_apply(&self) -> bool {
        self.comparison
            .as_ref()
            .is_some_and(Comparison::is_applicable)
    }

    /// Has [`Self::run`] apply the bundle's patch, or says why it cannot.
    pub fn with_patch(mut self) -> Result<Self> {
        // The checkout may have changed while the user was being asked.
        if let Job::One(session) = &self.job {
            self.comparison = compare(session, &mut self.importer, true)?;
        }
        let Some(comparison) = &mut self.comparison else {
            return Err(Error::bad_input("only a bundle has changes to apply").into());
        };
        if let Some(refusal) = comparison.refusal.take() {
            return Err(refusal.into());
        }
        self.applies_patch = !self.importer.is_dry_run;
        Ok(self)
    }

    /// `on_progress` is called after each session of a batch.
    pub fn run(mut self, on_progress: impl Fn() + Sync) -> Result<(Imported, Option<Start>)> {
        let request = self.request;
        let (importer, warnings) = (&mut self.importer, &mut self.warnings);
        if let Some(comparison) = &self.comparison {
            warn_of_folder(comparison, importer, warnings);
        }
        let mut start = None;
        let results = match &mut self.job {
            Job::One(session) => {
                let to_apply = self.comparison.as_mut().filter(|_| self.applies_patch);
                let result = import_one(importer, session, to_apply).map_err(with_sandbox_hint)?;
                if let Some(ImportResult { status, header, .. }) = &result
                    && session.origin.is_some()
                    && matches!(status, ImportStatus::Imported | ImportStatus::Duplicate)
                    && !importer.is_dry_run
                {
                    start = way_to_start(request, header, warnings);
                }
                Vec::from_iter(result)
            }
            Job::Batch(candidates) => {
                importer.target.look_up_all(request.env);
                import_batch(importer, std::mem::take(candidates), on_progress)
            }
            Job::RetitleAll => importer.retitle_all(warnings),
        };
        let (note, changes) = (self.note(), self.changes());
        let imported = Imported {
            note,
            changes,
            ..report(request, self.target(), &results, self.warnings)
        };
        Ok((imported, start))
    }

    fn origin(&self) -> Option<&Origin> {
        match &self.job {
            Job::One(session) => session.origin.as_ref(),
            Job::Batch(_) | Job::RetitleAll => None,
        }
    }
}

/// The patch and the session are both written, or neither is.
fn import_one(
    importer: &Importer,
    session: &Session,
    to_apply: Option<&mut Comparison>,
) -> error::Result<Option<ImportResult>> {
    let undo = to_apply
        .map(Comparison::apply)
        .transpose()?
        .unwrap_or_default();
    importer
        .import(session)
        .map_err(|error| undo.because_of(error))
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
        note: None,
        changes: None,
        warnings: gate.warnings(&warnings),
    }
}
