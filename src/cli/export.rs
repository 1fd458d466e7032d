//! `reader export`

use std::path::PathBuf;

use super::{Context, changes};
use crate::api::Result;
use crate::api::export::{self, Destination, Exported, Options, RemovedKind};
use crate::base::warning::Code;
use crate::safety::Text;

const EXAMPLES: &str = "\
Examples:
  reader claude export --note 'The tests for refunds are still to do'
  reader export 'rate limit' --output - | ssh other 'cd shop && reader import - --apply'";

/// `--json` has all of them.
const MAX_TURNS_NAMED: usize = 20;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// latest, a path, an id or words from a title [default: the calling session, else the latest]
    #[arg(value_name = "REF")]
    reference: Option<String>,

    /// Another way to give REF
    #[arg(
        long,
        value_name = "REF",
        conflicts_with = "reference",
        allow_hyphen_values = true
    )]
    session: Option<String>,

    /// A new file, a folder, or - for the standard output [default: ~/session-shares]
    #[arg(long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Keep the model's thinking
    #[arg(long)]
    include_thinking: bool,

    /// A few words for whoever imports it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,

    /// Leave out the patch of the files that the session changed
    #[arg(long)]
    no_changes: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    let console = context.console;
    #[expect(
        clippy::disallowed_methods,
        reason = "a bundle's writer escapes what it writes"
    )]
    let mut stdout = std::io::stdout();
    let options = Options {
        reference: args.reference.as_deref().or(args.session.as_deref()),
        destination: match &args.output {
            None => Destination::Default,
            Some(path) if path.as_os_str() == "-" => Destination::Stream(&mut stdout),
            Some(path) => Destination::Path(path),
        },
        with_thinking: args.include_thinking,
        with_changes: !args.no_changes,
        note: args.note.as_deref(),
    };
    let mut exported = export::export(context.request, options)?;
    let report = report(&exported, context.request.gate.redacts());
    match &exported.path {
        Some(_) if context.wants_json => return Ok(console.print_json(&exported)?),
        Some(path) => console.print(&Text::fill("Exported to {}\n{}", &[path, &report]))?,
        // The bundle itself has the standard output.
        None => console.tell(&report),
    }
    // The report has counted the secrets already.
    exported
        .warnings
        .retain(|warning| warning.code != <&str>::from(Code::SecretsRedacted));
    console.warn(&exported.warnings);
    Ok(())
}

fn report(
    Exported {
        removed, changes, ..
    }: &Exported,
    is_redacted: bool,
) -> Text {
    let paths = if is_redacted {
        "Paths are relative, without your home folder and name."
    } else {
        "Secrets and paths were left in."
    };
    let mut report = Text::fill(
        "Removed {} secret(s), {} image(s) and {} thinking block(s). {}\n",
        &[
            &removed.secrets,
            &removed.images,
            &removed.thinking_blocks,
            &paths,
        ],
    );
    for RemovedKind { kind, turns } in &removed.kinds {
        report.add("  {}: ", &[kind]);
        add_turns(&mut report, turns);
    }
    if let Some(sent) = changes {
        report.push(&changes::sent(sent));
    }
    report
}

fn add_turns(report: &mut Text, turns: &[usize]) {
    let Some((first, others)) = turns.split_first() else {
        return report.add("in the session's details\n", &[]);
    };
    let word = if others.is_empty() { "turn" } else { "turns" };
    report.add("{} {}", &[&word, first]);
    for turn in others.iter().take(MAX_TURNS_NAMED - 1) {
        report.add(", {}", &[turn]);
    }
    if turns.len() > MAX_TURNS_NAMED {
        report.add(" and {} more", &[&(turns.len() - MAX_TURNS_NAMED)]);
    }
    report.add("\n", &[]);
}
