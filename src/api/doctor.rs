//! Why a session is not listed: what each store has, and what is installed.
//!
//! The report is for pasting into a bug report. So it has counts, and no session's words, id or
//! folder. Its paths have no home folder or name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Request, Result};
use crate::agents::{self, Agent};
use crate::base::warning::{Code, Warnings};
use crate::catalog::{self, Catalog, Extent};
use crate::hosts::{self, Health, HostAgent, Installer};
use crate::safety::{Inert, printable};
use crate::transfer::Anonymiser;

/// So many of each agent's newest sessions are read whole, for what this release does not know.
const SESSIONS_READ: usize = 10;
const MAX_READ_BYTES: u64 = 64 << 20;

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
        /// It is running this command, so `latest` passes over one of its sessions.
        pub is_caller: bool,
        pub problems: Vec<Problem>,
        /// Empty if nothing is installed.
        pub installed: Vec<InstalledReport>,
    }

    pub struct StoreReport {
        pub path: Inert,
        pub exists: bool,
        /// The variable that moved it there, if one did.
        pub variable: Option<&'static str>,
    }

    pub struct Problem {
        pub code: &'static str,
        pub count: usize,
        /// What was not known, for the codes that say so.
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

        let mut stores: Vec<StoreReport> = Vec::new();
        for root in agent.roots {
            let path = root.locate(env);
            let store = StoreReport {
                path: self.path(&path),
                exists: path.exists(),
                variable: root.variable.filter(|name| env.var(name).is_some()),
            };
            if stores.iter().all(|known| known.path != store.path) {
                stores.push(store);
            }
        }
        Ok(AgentReport {
            tool: agent.name,
            label: agent.label,
            stores,
            sessions: all.len().max(own.len()),
            sessions_in_project: own.len(),
            is_caller: agent.caller(env).is_some(),
            problems: self.problems(found),
            installed: self.installed(agent)?,
        })
    }

    /// Only a message on what is not known is given. The others can name a project or a session.
    fn problems(&self, found: Vec<(Code, String)>) -> Vec<Problem> {
        let mut problems: BTreeMap<Code, Problem> = BTreeMap::new();
        for (code, message) in found {
            let problem = problems.entry(code).or_insert(Problem {
                code: code.into(),
                count: 0,
                details: Vec::new(),
            });
            problem.count += 1;
            let is_about_format = matches!(
                code,
                Code::UnknownRecordsSkipped
                    | Code::UnknownBlocksSkipped
                    | Code::UnknownFormatVersion
            );
            let detail = self.anonymiser.text(&message).start(300);
            if is_about_format && !problem.details.contains(&detail) {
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
        let text = self.anonymiser.text(&path.to_string_lossy());
        self.request.gate.name(&text)
    }
}
