//! `reader export`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde_json::json;

use super::{Context, output};
use crate::agents::Caller;
use crate::atomic::{self, Draft};
use crate::error::{Error, Result};
use crate::session::Session;
use crate::share::bundle::{self, Export};
use crate::warning::Warnings;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  reader claude export\n  reader export 'rate limit' --output - | ssh other 'cat > session.json'"
)]
pub struct Args {
    /// latest, a path, an id or words from a title [default: the calling session, else the latest]
    #[arg(value_name = "REF")]
    reference: Option<String>,

    /// Another way to give REF
    #[arg(long, value_name = "REF", conflicts_with = "reference", allow_hyphen_values = true)]
    session: Option<String>,

    /// A new file, a folder, or - for the standard output [default: ~/session-shares]
    #[arg(long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Keep the model's thinking
    #[arg(long)]
    include_thinking: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    let (env, gate) = (context.env, &context.gate);
    let session = choose(context, args.reference.as_deref().or(args.session.as_deref()))?;
    let (export, mut warnings) = (Export::new(&session, env, gate, args.include_thinking)?, Warnings::default());
    let target = args.output.as_ref().map_or_else(|| env.home.join("session-shares"), |path| env.expand(path));
    let (path, removed) = if target.as_os_str() == "-" {
        let mut out = BufWriter::with_capacity(64 << 10, output::TagEscaper(io::stdout().lock()));
        let removed = export.write(&mut out, Error::printing, &mut warnings)?;
        (None, out.flush().map(|()| removed).map_err(Error::printing)?)
    } else {
        let is_folder =
            args.output.is_none() || target.is_dir() || target.to_string_lossy().ends_with(std::path::is_separator);
        let taken = || Error::writing(&target, "a file of that name is already there");
        if !is_folder && target.symlink_metadata().is_ok() {
            return Err(taken());
        }
        let mut draft = Draft::new(if is_folder { &target } else { atomic::folder_of(&target) })?;
        let removed = export.write(&mut draft, |cause| Error::writing(&target, cause.kind()), &mut warnings)?;
        let stem = bundle::file_stem(&export.title(), env);
        let numbered = (1..).map(|number| {
            target.join(if number == 1 { format!("{stem}.json") } else { format!("{stem}-{number}.json") })
        });
        let path = if is_folder { draft.create(numbered)? } else { draft.create([target.clone()])? };
        (Some(gate.name(&path.ok_or_else(taken)?.to_string_lossy())), removed)
    };
    warnings.add(
        "uncommitted_changes_stay",
        "Uncommitted changes do not travel with the bundle: commit and push what the reader needs.",
    );
    let mut warnings = gate.warnings(&warnings);
    if let (true, Some(path)) = (context.json, &path) {
        let header = &session.header;
        return output::json(
            &json!({"tool": header.tool, "session_id": gate.name(&header.id), "path": path, "removed": removed, "warnings": warnings}),
        );
    }
    warnings.retain(|warning| warning.code != "secrets_redacted");
    let paths = if gate.redacts() {
        " Paths are relative, without your home folder and name."
    } else {
        " Secrets and paths were left in."
    };
    let report = format!(
        "Removed {} secret(s), {} image(s) and {} thinking block(s).{paths}\n",
        removed.secrets, removed.images, removed.thinking_blocks
    );
    match path {
        Some(path) => output::text(&format!("Exported to {path}\n{report}"))?,
        None => output::tell(&report),
    }
    output::warn(&warnings);
    Ok(())
}

fn choose(context: &Context, reference: Option<&str>) -> Result<Session> {
    let mut catalog = context.catalog(0);
    if let Some(reference) = reference {
        return catalog.open(reference, &context.gate);
    }
    let callers: Vec<_> =
        catalog.agents.iter().filter_map(|agent| Some((*agent, agent.caller(context.env)?))).collect();
    match &callers[..] {
        [] => catalog.open("latest", &context.gate),
        [(agent, Caller::Session(id))] => {
            catalog.agents = vec![*agent];
            catalog.open(id, &context.gate)
        }
        [(agent, Caller::Unnamed)] => Err(Error::new(format!(
            "{} does not say which session is calling, so name one (`reader list` shows them)",
            agent.label()
        ))),
        _ => Err(Error::new("this runs inside several agents, so name one or a session (`reader list` shows them)")),
    }
}
