//! Why a session is not listed: what each store has, and what is installed.
//!
//! The report is for pasting into a bug report. So it has counts, and no session's words, id or
//! folder. Its paths have no home folder, account's name or folder of this project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Request, Result};
use crate::agents::{self, Agent, Location};
use crate::base::warning::{Code, Warnings};
use crate::catalog::{self, Catalog, Extent};
use crate::hosts::{self, Health, HostAgent, Installer};
use crate::safety::{Inert, printable};
use crate::transfer::Anonymiser;

/// So many of each agent's newest sessions are read whole, for what this release does not know.
const SESSIONS_READ: usize = 10;
const MAX_READ_BYTES: u64 = 64 << 20;
const SYSTEM_FOLDERS: &[&str] = &["Users", "home", "mnt", "opt", "srv", "tmp", "usr", "var"];

printable! {
    pub struct Report {
        pub version: &'static str,
        pub system: &'static str,
        pub has_git: bool,
        /// How many checkouts the repository around the caller has. None outside git.
        pub checkouts: usize,
        pub agents: Vec<AgentReport>,
    }

    pub struct AgentReport {
        pub tool: &'static str,
        pub label: &'static str,
        pub stores: Vec<StoreReport>,
        pub sessions: usize,
        pub sessions_in_project: usize,
        /// Archived sessions and subagents', which are counted in neither of those.
        pub sessions_hidden: usize,
        /// It is running this command, so `latest` passes over one of its sessions.
        pub is_caller: bool,
        pub problems: Vec<Problem>,
        /// Empty if nothing is installed.
        pub installed: Vec<InstalledReport>,
    }

    pub struct StoreReport {
        pub path: Inert,
        pub exists: bool,
        /// The variable or the setting that moved it there, if one did.
        pub variable: Option<&'static str>,
    }

    pub struct Problem {
        pub code: &'static str,
        pub count: usize,
        /// What was not known, or why something could not be read.
        pub details: Vec<Inert>,
    }

    pub struct InstalledReport {
        pub path: Inert,
        pub status: &'static str,
        /// The program that it names, if that is not this one.
        pub program: Option<Inert>,
    }
}

pub fn doctor(request: &Request) -> Result<Report> {
    let env = request.env;
    let doctor = Doctor {
        request,
        anonymiser: Anonymiser::new(None, &request.gate, env),
        project_names: project_names(request),
    };
    let with_stores = agents::one_or_all(request.settings.agent).into_iter();
    let mut agents: Vec<&Agent> = with_stores.filter(|it| it.store.is_some()).collect();
    agents.sort_by_key(|agent| agent.name);
    Ok(Report {
        version: env!("CARGO_PKG_VERSION"),
        system: std::env::consts::OS,
        has_git: env.find_program("git").is_some(),
        checkouts: request
            .workplace()
            .repository
            .map_or(0, |it| it.checkouts().len()),
        agents: agents
            .into_iter()
            .map(|it| doctor.examine(it))
            .collect::<Result<_>>()?,
    })
}

struct Doctor<'a> {
    request: &'a Request<'a>,
    anonymiser: Anonymiser,
    project_names: Vec<String>,
}

impl Doctor<'_> {
    fn examine(&self, agent: &'static Agent) -> Result<AgentReport> {
        let env = self.request.env;
        let catalog = Catalog {
            agent: Some(agent),
            ..self.request.catalog(None)
        };
        let mut warnings = Warnings::default();
        let mut all = catalog.glance(Extent::EVERYWHERE, &mut warnings);
        catalog::drop_copies(&mut all);
        let own = catalog.list(Extent::default(), &mut warnings);

        let mut found: Vec<(Code, String)> = Vec::new();
        let is_small = |path: &Path| path.metadata().is_ok_and(|it| it.len() <= MAX_READ_BYTES);
        let mut newest: Vec<_> = own
            .iter()
            .take(SESSIONS_READ)
            .chain(&all)
            .cloned()
            .collect();
        catalog::drop_copies(&mut newest);
        for header in newest
            .into_iter()
            .filter(|it| is_small(&it.path))
            .take(SESSIONS_READ)
        {
            if let Some(session) = warnings.skip_unreadable(agent.open(env, header)) {
                found.extend(
                    session
                        .warnings
                        .iter()
                        .map(|(code, text)| (code, text.into())),
                );
            }
        }
        found.extend(warnings.iter().map(|(code, text)| (code, text.into())));

        let store = |Location { path, moved_by }| StoreReport {
            path: self.path(&path),
            exists: path.exists(),
            variable: moved_by,
        };
        let locations = agent.locations(env, &catalog.project);
        Ok(AgentReport {
            tool: agent.name,
            label: agent.label,
            stores: locations.into_iter().map(store).collect(),
            sessions: all.len().max(own.len()),
            sessions_in_project: own.len(),
            sessions_hidden: catalog.count_hidden(Extent::EVERYWHERE),
            is_caller: agent.caller(env).is_some(),
            problems: self.problems(found),
            installed: self.installed(agent)?,
        })
    }

    /// Most messages can name a project or a session, so only what is about a format is given.
    fn problems(&self, found: Vec<(Code, String)>) -> Vec<Problem> {
        let mut problems: BTreeMap<Code, Problem> = BTreeMap::new();
        for (code, message) in found {
            let problem = problems.entry(code).or_insert(Problem {
                code: code.into(),
                count: 0,
                details: Vec::new(),
            });
            problem.count += 1;
            let told = match code {
                Code::UnknownRecordsSkipped
                | Code::UnknownBlocksSkipped
                | Code::UnknownFormatVersion
                | Code::OldLayoutNotRead => &message,
                Code::UnreadableSession | Code::UnreadableFolder => {
                    message.rsplit_once(": ").map_or("", |(_, cause)| cause)
                }
                _ => "",
            };
            let detail = self.without_names(told).start(300);
            if !detail.is_empty() && !problem.details.contains(&detail) {
                problem.details.push(detail);
            }
        }
        problems.into_values().collect()
    }

    fn installed(&self, agent: &'static Agent) -> Result<Vec<InstalledReport>> {
        let Some(host) = HostAgent::of(agent) else {
            return Ok(Vec::new());
        };
        let installer = Installer {
            env: self.request.env,
            program: &hosts::own_program(self.request.env)?,
            is_dry_run: true,
        };
        let report = |(path, health): (PathBuf, Health)| InstalledReport {
            path: self.path(&path),
            program: match &health {
                Health::ProgramGone(program) | Health::OtherProgram(program) => {
                    Some(self.path(program))
                }
                _ => None,
            },
            status: health.into(),
        };
        Ok(installer.inspect(host).into_iter().map(report).collect())
    }

    fn path(&self, path: &Path) -> Inert {
        self.without_names(&path.to_string_lossy())
    }

    fn without_names(&self, text: &str) -> Inert {
        let is_separator = |c| matches!(c, '/' | '\\');
        let text = self.anonymiser.text(text);
        let mut masked = String::new();
        let mut parent = "";
        for piece in text.split_inclusive(is_separator) {
            let name = piece.trim_end_matches(is_separator);
            if matches!(parent, "home" | "Users") {
                masked += "$USER";
            } else if self.project_names.iter().any(|it| it == name) {
                masked += "PROJECT";
            } else {
                masked += name;
            }
            masked += &piece[name.len()..];
            parent = name;
        }
        self.request.gate.name(&masked)
    }
}

/// The folders from the home folder, or else the root, down to the project.
fn project_names(request: &Request) -> Vec<String> {
    let project = request.project();
    let home = &request.env.home;
    let own = project.dir().strip_prefix(home).unwrap_or(project.dir());
    let is_telling = |name: &String| {
        name.starts_with(char::is_alphanumeric) && !SYSTEM_FOLDERS.contains(&name.as_str())
    };
    let names = own.iter().map(|name| name.to_string_lossy().into_owned());
    names.filter(is_telling).collect()
}
