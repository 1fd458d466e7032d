//! Telling a copy of a session from one that has gone on somewhere else under the same id.
//!
//! A bundle's texts were redacted and rewritten, so the two are compared by their times and counts.

use crate::agents::Agent;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::model::{Header, History, Session, Voice};

/// Whether `stored`, which is a session of `agent`'s, has all that `copy` has.
pub fn is_all_in(copy: &Session, stored: &Header, agent: &Agent, env: &Env) -> Result<bool> {
    if copy.header.path == stored.path {
        return Ok(true);
    }
    let Ok(stored) = agent.open(env, stored.clone()) else {
        return Ok(false);
    };
    let requests = |history: &History| history.in_voice(Voice::Request).collect::<Vec<usize>>();
    let own_requests = requests(&copy.history);
    let stored_requests = requests(&stored.history);
    if let Some(last) = own_requests.last() {
        let Some(counterpart) = stored_requests.get(own_requests.len() - 1) else {
            return Ok(false);
        };
        // Both can have gone on from the same start.
        let own_time = copy.history.load(*last)?.at;
        let stored_time = stored.history.load(*counterpart)?.at;
        if let (Some(own), Some(stored)) = (own_time, stored_time)
            && own.millis() != stored.millis()
        {
            return Ok(false);
        }
    }
    let last_reply = copy.history.last_in_voice(Voice::Reply)?;
    let last_reply_time = last_reply.and_then(|reply| reply.at);
    match (last_reply_time, stored.header.updated_at) {
        (Some(own), Some(stored)) => Ok(own.millis() <= stored.millis()),
        _ => Ok(true),
    }
}
