//! The sessions of the caller's project that are filed under another folder, because the project
//! was moved or has another clone.

use std::path::Path;

use super::kinship;
use crate::agents;
use crate::base::warning::Warnings;
use crate::base::{parallel, paths};
use crate::catalog::{self, Catalog, Extent};
use crate::model::Header;

/// So many of the folders that were last worked in are tried, each by its newest few sessions.
const MAX_FOLDERS: usize = 24;
const SESSIONS_PER_FOLDER: usize = 3;
/// A larger session is not opened for this.
const MAX_SESSION_BYTES: u64 = 32 << 20;
const MAX_FOUND: usize = 10;

/// Newest first.
pub fn stray_sessions(catalog: &Catalog) -> Vec<Header> {
    if !catalog.workplace.folder.exists() {
        return Vec::new();
    }
    let mut headers = catalog.glance(Extent::EVERYWHERE, &mut Warnings::default());
    catalog::drop_copies(&mut headers);
    let project = catalog.workplace.with_all_checkouts();
    let mut folders: Vec<&str> = Vec::new();
    for cwd in headers.iter().filter_map(|header| header.cwd.as_deref()) {
        if folders.len() < MAX_FOLDERS && !folders.contains(&cwd) && !project.holds(cwd) {
            folders.push(cwd);
        }
    }
    let names = parallel::map(folders, 4, |folder| former_name(folder, &headers, catalog));
    let names: Vec<String> = names.into_iter().flatten().collect();

    let is_stray = |header: &Header| {
        let cwd = paths::normalize(header.cwd.as_deref().unwrap_or_default());
        names.iter().any(|name| paths::below(&cwd, name).is_some())
    };
    let strays = headers.into_iter().filter(is_stray);
    let rows = strays.filter_map(|header| catalog.describe(header).ok()?);
    rows.filter(|row| row.title.is_some())
        .take(MAX_FOUND)
        .collect()
}

fn former_name(folder: &str, headers: &[Header], catalog: &Catalog) -> Option<String> {
    let Catalog { env, workplace, .. } = catalog;
    if kinship::repository_at(folder, env).is_some_and(|it| kinship::is_clone(&it, workplace)) {
        return Some(paths::normalize(folder));
    }
    // Opening sessions takes time, so that is kept for the folders that are gone.
    if paths::is_on_network(folder) || Path::new(folder).exists() {
        return None;
    }
    let is_small = |header: &&Header| {
        let is_own_file = agents::of(header)
            .store
            .is_some_and(|it| it.is_all_in_file(header));
        !is_own_file
            || header
                .path
                .metadata()
                .is_ok_and(|it| it.len() <= MAX_SESSION_BYTES)
    };
    let own = headers
        .iter()
        .filter(|it| it.cwd.as_deref() == Some(folder));
    own.filter(is_small)
        .take(SESSIONS_PER_FOLDER)
        .find_map(|header| {
            let session = agents::of(header).open(env, header.clone()).ok()?;
            kinship::former_name(&session, workplace, env)
        })
}
