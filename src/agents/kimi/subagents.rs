//! Finding the logs of a session's subagents, which alone hold their edits.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::format::{self, LOG};
use super::record::Record;
use crate::base::key::Key;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::model::{CallId, History, Intent, Subagent};

/// What the subagent of `/init` has in place of the id of a call.
pub const INIT_CALL: &str = "generate-agents-md";

/// The start of a subagent. One call can start several, or take up an earlier one again.
pub struct Spawn {
    agent: String,
    call: Option<String>,
    /// The turn of the request that started it, if no call did.
    pub request: Option<usize>,
}

impl Spawn {
    pub fn of(record: &Record) -> Option<Self> {
        Some(Self {
            agent: record.subagent_id.nonblank()?,
            call: record.parent_tool_call_id.id(),
            request: None,
        })
    }

    /// The subagent, if `/init` started it.
    pub fn agent_of_init(&self) -> Option<Key> {
        (self.call.as_deref() == Some(INIT_CALL)).then(|| Key::of(&self.agent))
    }

    /// Its folder is beside its parent's.
    fn subagent(&self, parents_log: &Path) -> Subagent {
        let agents = format::session_folder(parents_log).map(|it| it.join("agents"));
        let log = Path::new(&self.agent).join(LOG);
        match agents.and_then(|agents| files::confined(&agents, &log)) {
            Some(log) => Subagent::found(&self.agent, move || format::read(&log)),
            None => Subagent::missing(&self.agent),
        }
    }
}

pub fn find(
    history: &History,
    spawns: &[Spawn],
    log: &Path,
    warnings: &mut Warnings,
) -> Vec<Subagent> {
    let spawning_calls: HashSet<&String> = spawns.iter().flat_map(|it| &it.call).collect();
    let expected: HashSet<CallId> = history.delegations().map(|it| it.call).collect();
    let mut subagents = Vec::new();
    let mut turns_by_call = HashMap::default();
    for exchange in history.with_intent(Intent::Delegate) {
        let call = warnings.skip_unreadable(history.call(exchange));
        let id = call.and_then(|call| call.id).unwrap_or_default();
        if expected.contains(&exchange.call) && !spawning_calls.contains(&id) {
            subagents.push(Subagent::missing(&id));
        }
        turns_by_call.insert(id, exchange.last_turn());
    }
    for spawn in spawns {
        let subagent = spawn.subagent(log);
        let turn = spawn.call.as_ref().and_then(|call| turns_by_call.get(call));
        subagents.push(match turn.or(spawn.request.as_ref()) {
            Some(turn) => subagent.under_turn(*turn),
            None => subagent,
        });
    }
    subagents
}
