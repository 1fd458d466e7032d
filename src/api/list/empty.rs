//! The cause of an empty list, as far as it can be seen.

use super::Selection;
use crate::agents::{self, Location, Scope};
use crate::api::Request;
use crate::base::warning::Warnings;
use crate::catalog::{self, Catalog, Extent};

pub fn cause(request: &Request, selection: &Selection) -> String {
    let catalog = request.catalog(None);
    let count = |catalog: &Catalog, extent: Extent| {
        let mut headers = catalog.glance(extent, &mut Warnings::default());
        headers.retain(|it| extent.all_projects || Scope::Project(&catalog.project).admits(it));
        catalog::drop_copies(&mut headers);
        headers.len()
    };
    let is_narrowed = selection.within_min.is_some() || !selection.filter.is_empty();
    if is_narrowed && let found @ 1.. = count(&catalog, selection.extent) {
        return format!("{found} session(s) are there, and none meets all of the filters.");
    }
    if let found @ 1.. = catalog.count_hidden(selection.extent) {
        return format!(
            "{found} session(s) are archived or a subagent's. Only their ids open those."
        );
    }
    let repository = Catalog {
        project: catalog.workplace.with_all_checkouts(),
        ..request.catalog(None)
    };
    if catalog.workplace.is_named
        && let found @ 1.. = count(&repository, Extent::default())
    {
        return format!("The rest of its repository has {found}. Leave out --cwd to list those.");
    }
    let of_all_agents = Catalog {
        agent: None,
        ..request.catalog(None)
    };
    if catalog.agent.is_some()
        && let found @ 1.. = count(&of_all_agents, selection.extent)
    {
        return format!("Other agents have {found}. Leave out the agent's name to list those.");
    }
    if !selection.extent.all_projects
        && let found @ 1.. = count(&catalog, Extent::EVERYWHERE)
    {
        return format!("Other projects have {found}, which --all shows.");
    }
    let agents = agents::one_or_all(catalog.agent).into_iter();
    let mut locations = agents.flat_map(|agent| agent.locations(request.env, &catalog.project));
    if catalog.agent.is_some()
        && let Some(location) = locations.next()
    {
        return format!("{} `reader doctor` tells more.", state_of(&location));
    }
    // These variables move the data of many programs, of which the user has only a few.
    let is_moved_alone = |it: &Location| it.moved_by.is_some_and(|name| !name.starts_with("XDG_"));
    let moved = locations
        .filter(is_moved_alone)
        .map(|it| state_of(&it) + " ");
    let moved: String = moved.collect();
    format!("No store has any. {moved}`reader doctor` shows where they were looked for.")
}

/// The same for a search, unless there were sessions to go through.
pub fn cause_of_no_hits(request: &Request, selection: &Selection) -> Option<String> {
    let extent = Extent {
        limit: Some(1),
        ..selection.extent
    };
    let listed = selection.with_catalog(request, |it| it.list(extent, &mut Warnings::default()));
    listed.is_empty().then(|| cause(request, selection))
}

fn state_of(Location { path, moved_by }: &Location) -> String {
    let state = if path.exists() {
        "has none"
    } else {
        "is not there"
    };
    let moved = moved_by.map(|name| format!(", where {name} points,"));
    format!(
        "The store {}{} {state}.",
        path.display(),
        moved.unwrap_or_default()
    )
}
