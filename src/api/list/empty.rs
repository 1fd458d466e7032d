//! The cause of an empty list, as far as it can be seen.

use super::Selection;
use crate::agents::Scope;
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
    let Some(root) = catalog.agent.and_then(|agent| agent.roots.first()) else {
        return "No store has any. `reader doctor` shows where they were looked for.".into();
    };
    let folder = root.locate(request.env);
    let state = if folder.exists() {
        "has none"
    } else {
        "is not there"
    };
    let variable = root.variable.filter(|name| request.env.var(name).is_some());
    let moved = variable
        .map(|name| format!(", where {name} points,"))
        .unwrap_or_default();
    format!(
        "The store {}{moved} {state}. `reader doctor` tells more.",
        folder.display()
    )
}
