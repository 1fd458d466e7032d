//! Which session is calling a tool.
//!
//! A server outlives its host's sessions, so the variables that it was started with may name an
//! old one.

use serde_json::Value;

use crate::agents::AGENTS;
use crate::base::env::Env;

/// `env`, with the variables that the client would set for a shell command. It stays as it is for a
/// client that is not known. `meta` is the call's `_meta`.
pub fn environment(env: &Env, client: &str, meta: &Value) -> Env {
    let mut env = env.clone();
    let known = AGENTS.iter().find_map(|agent| {
        let mcp = agent.host.as_ref()?.mcp.as_ref()?;
        (mcp.client_name == client).then_some((&agent.caller, mcp))
    });
    let Some((variables, mcp)) = known else {
        return env;
    };
    for name in AGENTS.iter().flat_map(|agent| agent.caller.names()) {
        env.vars.remove(std::ffi::OsStr::new(name));
    }
    let id = mcp
        .session_in_meta
        .and_then(|pointer| meta.pointer(pointer)?.as_str());
    if let (Some(name), Some(id)) = (variables.session_id, id) {
        env.vars.insert(name.into(), id.into());
    } else if let Some(marker) = variables.markers.first() {
        env.vars.insert(marker.into(), "1".into());
    }
    env
}
