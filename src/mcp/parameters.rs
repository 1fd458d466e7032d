//! What the tools take. The comments on the fields are what a model reads.
//!
//! An empty text stands for one that is not given, as some hosts refuse a schema that allows null.

use std::str::FromStr;

use rmcp::schemars::JsonSchema;
use serde::Deserialize;

use crate::agents;
use crate::api::list::Selection;
use crate::api::page::Paging;
use crate::api::{Choice, Filter, Request, Settings};
use crate::base::error::{Error, Result};
use crate::catalog::Extent;
use crate::handoff::Access;

/// No host is known to return more of a tool's output.
const MAX_BYTES: usize = 50_000;

/// What every tool takes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(crate = "rmcp::schemars")]
pub struct Common {
    /// Only this agent's sessions, by its short name, such as claude or codex
    agent: String,
    /// The project's folder, if it is not the repository that the server runs in
    cwd: String,
    /// Where the page starts, as the page before it says
    from: String,
    /// The size of the answer at most
    max_bytes: usize,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(crate = "rmcp::schemars")]
pub struct List {
    #[serde(flatten)]
    pub common: Common,
    /// Every project, not only this one
    all: bool,
    /// At most so many sessions
    limit: usize,
    /// Only sessions that changed this file or folder. The end of a path will do
    edited: String,
    /// Only sessions that ran a command with this text in it
    ran: String,
    /// Only sessions that were last on this branch
    branch: String,
    /// Only sessions that were active since then: 3h, 7d or a date
    since: String,
    /// Only sessions that stopped so: completed, usage_limit, api_error, mid_tool_call, interrupted
    stopped: String,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars")]
pub struct Search {
    /// Phrases, in any letter case. A session must hold them all
    pub words: Vec<String>,
    #[serde(flatten)]
    pub list: List,
}

/// What the tools about one session take.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(crate = "rmcp::schemars")]
pub struct One {
    /// A session's id, a transcript's path, or words from a title. Without it, the latest session
    reference: String,
    #[serde(flatten)]
    pub common: Common,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(crate = "rmcp::schemars")]
pub struct Show {
    #[serde(flatten)]
    pub session: One,
    /// A..B, A.., ..B or A. Without it, the turns since the last compaction
    pub turns: String,
    /// Only so many of the last turns
    pub last: usize,
    /// Only what the user and the agent said
    pub conversation: bool,
    /// Cut no message, call or result
    pub full: bool,
    /// Cut each call and result at so many characters
    pub max_tool_chars: usize,
    /// Cut each message at so many characters
    pub max_text_chars: usize,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(crate = "rmcp::schemars")]
pub struct Handoff {
    #[serde(flatten)]
    pub session: One,
    /// Tell all, even if the work came from your own session
    pub no_catch_up: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(crate = "rmcp::schemars")]
pub struct Diff {
    #[serde(flatten)]
    pub session: One,
    /// Only the edits of these turns: A..B, A.., ..B or A
    pub turns: String,
    /// Only count the lines that each file gained and lost
    pub stat: bool,
}

pub fn given(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.trim().is_empty())
}

/// The value of the parameter with this name, if it is given.
pub fn parsed<T: FromStr<Err = &'static str>>(name: &str, text: &str) -> Result<Option<T>> {
    let value = given(text).map(str::parse).transpose();
    value.map_err(|cause| Error::bad_input(format!("`{name}` cannot be used: {cause}")))
}

impl Common {
    pub fn settings(&self, mut settings: Settings) -> Result<Settings> {
        if let Some(name) = given(&self.agent) {
            let names: Vec<&str> = agents::AGENTS.iter().map(|agent| agent.name).collect();
            let unknown = || Error::bad_input(format!("`agent` is one of {}", names.join(", ")));
            settings.agent = Some(agents::named(name).ok_or_else(unknown)?);
        }
        if let Some(folder) = given(&self.cwd) {
            settings.cwd = Some(folder.into());
        }
        Ok(settings)
    }

    pub fn max_bytes(&self) -> Option<usize> {
        (self.max_bytes > 0).then_some(self.max_bytes.min(MAX_BYTES))
    }

    pub fn place<T: FromStr<Err = &'static str> + Default>(&self) -> Result<T> {
        Ok(parsed("from", &self.from)?.unwrap_or_default())
    }

    pub fn paging(&self) -> Result<Paging> {
        Ok(Paging {
            max_bytes: self
                .max_bytes()
                .unwrap_or_else(agents::smallest_output_limit),
            cursor: self.place()?,
            access: Access::Tools,
            is_json: false,
        })
    }
}

impl List {
    pub fn selection(&self, request: &Request) -> Result<Selection> {
        let owned = |text| given(text).map(str::to_owned);
        Ok(Selection {
            extent: Extent {
                all_projects: self.all,
                limit: Some(self.limit).filter(|limit| *limit > 0),
            },
            within_min: None,
            filter: Filter {
                edited: Vec::from_iter(owned(&self.edited)),
                ran: Vec::from_iter(owned(&self.ran)),
                branch: owned(&self.branch),
                since: given(&self.since)
                    .map(|it| Filter::time(it, request))
                    .transpose()?,
                stopped: given(&self.stopped).map(Filter::reason).transpose()?,
            },
        })
    }
}

impl One {
    pub fn choice(&self) -> Choice<'_> {
        Choice {
            reference: &self.reference,
            within_min: None,
        }
    }
}
