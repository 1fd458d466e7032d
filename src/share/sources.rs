//! What an import reads.

use std::path::{Path, PathBuf};

use crate::agents::{self, Agent, Scope};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::session::Header;
use crate::warning::Warnings;

pub enum Candidate {
    File(PathBuf),
    /// One of the many in a folder or a store, which may turn out to be nothing worth importing.
    Among(PathBuf),
    Stored(Header),
}

impl Candidate {
    pub fn path(&self) -> &Path {
        match self {
            Self::File(path) | Self::Among(path) => path,
            Self::Stored(header) => &header.path,
        }
    }
}

/// The file at `path`, or the transcripts below it.
pub fn at(path: &Path, source: Option<&dyn Agent>, warnings: &mut Warnings) -> Result<Vec<Candidate>> {
    if !path.metadata().map_err(|cause| Error::reading(path, cause))?.is_dir() {
        return Ok(vec![Candidate::File(path.to_owned())]);
    }
    let endings = source.map_or(agents::TRANSCRIPT_ENDINGS, |agent| agent.file_endings());
    let (mut folders, mut files) = (vec![path.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        for (name, path) in agents::entries(&folder, warnings) {
            // A link to a folder could lead in a circle.
            if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                folders.push(path);
            } else if endings.iter().any(|ending| name.to_ascii_lowercase().ends_with(ending)) {
                files.push(path);
            }
        }
    }
    if files.is_empty() {
        return Err(Error::new(format!("there is no *{} file in {}", endings[0], path.display())));
    }
    files.sort();
    Ok(files.into_iter().map(Candidate::Among).collect())
}

/// The sessions in the stores of all agents but `target`, or in that of `source`.
pub fn in_stores(
    env: &Env,
    source: Option<&'static dyn Agent>,
    target: &dyn Agent,
    warnings: &mut Warnings,
) -> Vec<Candidate> {
    let agents = agents::one_or_all(source);
    let others = agents.into_iter().filter(|agent| agent.name() != target.name());
    let mut headers: Vec<Header> = others.flat_map(|agent| agent.find(env, Scope::All, warnings)).collect();
    headers.sort_by(|a, b| (&b.updated_at, &b.id).cmp(&(&a.updated_at, &a.id)));
    // Of a session's copies, the newest counts.
    let mut seen = foldhash::HashSet::default();
    headers.retain(|header| !header.is_hidden && seen.insert((header.tool, header.id.clone())));
    headers.into_iter().rev().map(Candidate::Stored).collect()
}
