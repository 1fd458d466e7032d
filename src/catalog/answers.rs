//! What the stores have answered during one request.

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use crate::agents::{Agent, Scope};
use crate::base::env::Env;
use crate::base::warning::Warnings;
use crate::model::Header;

/// The sessions that each agent's store has for each project that it was asked about. A list and a
/// handoff both ask again, to see where work went on.
#[derive(Clone, Default)]
pub struct Answers(Arc<Mutex<HashMap<Question, Vec<Header>>>>);

/// An agent, and the spellings of a project. All projects have none.
type Question = (&'static str, Vec<String>);

impl Answers {
    /// Only the first to ask gets the warnings.
    pub fn of(
        &self,
        agent: &Agent,
        scope: Scope,
        env: &Env,
        warnings: &mut Warnings,
    ) -> Vec<Header> {
        let spellings = match scope {
            Scope::Project(project) => project.spellings().to_vec(),
            Scope::All => Vec::new(),
            Scope::Id(_) => return agent.find(env, scope, warnings),
        };
        let question = (agent.name, spellings);
        let answers = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(headers) = answers().get(&question) {
            return headers.clone();
        }
        let headers = agent.find(env, scope, warnings);
        answers().insert(question, headers.clone());
        headers
    }
}
