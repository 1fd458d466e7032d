//! The many sessions that one import can bring.

use std::path::{Path, PathBuf};

use crate::agents::{self, Agent, JSONL_ENDINGS, Scope};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::warning::Warnings;
use crate::catalog;
use crate::io::files::{self, Entry};
use crate::model::Header;

/// One of many, which may turn out to be nothing worth importing.
pub enum Candidate {
    File(PathBuf),
    Stored(Header),
}

impl Candidate {
    pub fn path(&self) -> &Path {
        match self {
            Self::File(path) => path,
            Self::Stored(header) => &header.path,
        }
    }
}

/// The transcripts at any depth below `folder`, going by how their names end.
pub fn files_in(
    folder: &Path,
    source: Option<&Agent>,
    warnings: &mut Warnings,
) -> Result<Vec<Candidate>> {
    let endings = source.map_or(JSONL_ENDINGS, |agent| agent.format.endings());
    let mut folders = vec![folder.to_owned()];
    let mut paths = Vec::new();
    while let Some(folder) = folders.pop() {
        for Entry { name, path } in files::entries(&folder, warnings) {
            // A link to a folder is not followed, as it could lead in a circle.
            if path
                .symlink_metadata()
                .is_ok_and(|metadata| metadata.is_dir())
            {
                folders.push(path);
            } else if endings
                .iter()
                .any(|ending| name.to_ascii_lowercase().ends_with(ending))
            {
                paths.push(path);
            }
        }
    }
    if paths.is_empty() {
        let message = format!("there is no *{} file in {}", endings[0], folder.display());
        return Err(Error::not_found(message));
    }
    paths.sort();
    Ok(paths.into_iter().map(Candidate::File).collect())
}

/// The sessions that `source` lists, or that all agents but `target` do, oldest first.
pub fn sessions_in_stores(
    source: Option<&'static Agent>,
    target: &Agent,
    env: &Env,
    warnings: &mut Warnings,
) -> Vec<Candidate> {
    let mut headers = Vec::new();
    for agent in agents::one_or_all(source) {
        if agent.name != target.name {
            headers.extend(agent.find(env, Scope::All, warnings));
        }
    }
    headers.retain(|header| !header.is_hidden);
    catalog::sort_newest_first(&mut headers);
    catalog::drop_copies(&mut headers);
    headers.into_iter().rev().map(Candidate::Stored).collect()
}
