//! `reader doctor`

use super::Context;
use crate::api::Result;
use crate::api::doctor::{self, AgentReport, InstalledReport, StoreReport};
use crate::safety::Text;

pub const EXAMPLES: &str = "\
Examples:
  reader doctor          it names no session, project or user, so it can go into a bug report
  reader codex doctor";

pub fn run(context: &Context) -> Result<()> {
    let report = doctor::doctor(context.request)?;
    if context.wants_json {
        return Ok(context.console.print_json(&report)?);
    }
    let git = if report.has_git { "with" } else { "without" };
    let mut text = Text::fill(
        "reader {} on {}, {} git\n",
        &[&report.version, &report.system, &git],
    );
    match report.checkouts {
        0 => text.push(&"This project is a folder outside git.\n"),
        count => text.add(
            "This project is a git repository with {} checkout(s).\n",
            &[&count],
        ),
    }
    for agent in &report.agents {
        add_agent(&mut text, agent);
    }
    Ok(context.console.print(&text)?)
}

fn add_agent(text: &mut Text, agent: &AgentReport) {
    text.add(
        "\n{}: {} session(s), {} of them this project's\n",
        &[&agent.label, &agent.sessions, &agent.sessions_in_project],
    );
    for StoreReport {
        path,
        exists,
        variable,
    } in &agent.stores
    {
        text.add("  store {}", &[path]);
        if let Some(variable) = variable {
            text.add(", set by {}", &[variable]);
        }
        text.push(&if *exists { "\n" } else { " (not there)\n" });
    }
    if agent.sessions_hidden > 0 {
        text.add(
            "  {} more are archived or a subagent's, and are not listed.\n",
            &[&agent.sessions_hidden],
        );
    }
    if agent.is_caller {
        text.push(&"  It runs this command, so `latest` passes over the calling session.\n");
    }
    for problem in &agent.problems {
        text.add(
            "  warning {}, {} time(s)\n",
            &[&problem.code, &problem.count],
        );
        for detail in &problem.details {
            text.add("    {}\n", &[detail]);
        }
    }
    let faulty: Vec<&InstalledReport> = agent
        .installed
        .iter()
        .filter(|it| it.status != "current")
        .collect();
    if faulty.is_empty() && !agent.installed.is_empty() {
        text.push(&"  Its skills are installed, and up to date.\n");
    }
    for file in &faulty {
        let program = file.program.clone().unwrap_or_default();
        text.add("  {} ", &[&file.path]);
        match file.status {
            "program_gone" => text.add("names {}, which is gone\n", &[&program]),
            "other_program" => text.add("names {}, and not this program\n", &[&program]),
            status => text.add("is {}\n", &[&status]),
        }
    }
    if faulty.iter().any(|file| file.status != "edited") {
        text.add("  `reader install {}` mends that.\n", &[&agent.tool]);
    }
}
