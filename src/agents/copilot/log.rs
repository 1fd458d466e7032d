//! Getting a turn back from a log.

use std::sync::Arc;

use foldhash::HashMap;

use super::event::{Data, Event};
use super::results;
use super::tools::TASK_COMPLETE;
use crate::agents::records::RecordFile;
use crate::base::error::Result;
use crate::io::jsonl::Span;
use crate::model::{Act, Call, Loader, Outcome, Output, Place, Turn};

/// The part of a subagent's reply that stands for its words as the report to its parent.
pub const AS_REPORT: u16 = u16::MAX;

/// By the offset of a turn, the event that completes it: for a result the user's command or answer,
/// and for a call the whole plan or the accepted summary.
pub type Supplements = HashMap<u64, Span>;

/// A session shares it with its subagents.
#[derive(Clone)]
pub struct Log {
    pub file: Arc<RecordFile>,
    pub supplements: Arc<Supplements>,
}

impl Log {
    fn ask<T>(&self, span: Span, ask: impl FnOnce(&Data) -> T) -> Result<T> {
        let source = &self.file.source;
        source.record(span, |json| Ok(ask(&Event::parse(json)?.data)))
    }
}

impl Loader for Log {
    fn load(&self, place: Place) -> Result<Turn> {
        if place.part == AS_REPORT {
            let reply = self.file.load(Place { part: 0, ..place })?;
            let report = Output::new(None, reply.text, Outcome::Reported);
            return Ok(Turn::answering([report]).at(reply.at));
        }
        let turn = self.file.load(place)?;
        match self.supplements.get(&place.offset) {
            Some(span) => self.ask(*span, |part| supplemented(turn, part)),
            None => Ok(turn),
        }
    }

    fn has_created_file(&self, place: Place) -> bool {
        let is_new = |result: &Data| match result.file_edits.items()[..] {
            [only] => only.get("kind").is("create"),
            _ => false,
        };
        self.ask(place.span(), is_new).unwrap_or(false)
    }
}

fn supplemented(mut turn: Turn, part: &Data) -> Turn {
    for call in &mut turn.calls {
        supplement_call(call, part);
    }
    let Some(output) = turn.results.first_mut() else {
        return turn;
    };
    if let Some(command) = part.arguments.get("command").text() {
        return Turn::shell(&command, &output.content, output.outcome).at(turn.at);
    }
    results::add_response(part.response, output);
    turn
}

fn supplement_call(call: &mut Call, part: &Data) {
    if let Act::Plan { text, .. } = &mut call.act
        && call.id == part.tool_call_id.id()
        && let Some(plan) = part.response.get("planContent").nonblank()
    {
        // The call has only a summary of it.
        *text = plan;
    } else if call.name == TASK_COMPLETE && part.summary.exists() {
        // Its one argument follows as a reply.
        call.input = "{}".into();
    }
}
