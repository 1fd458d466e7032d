//! Work that goes on in the background, and whose end is told in a later message.

use foldhash::HashMap;

use crate::agents::injected::Element;
use crate::model::{Act, Call, Outcome, Output};

/// What a result or a notice says of a command or a subagent in the background.
pub struct Job {
    pub id: String,
    /// It is `Started` for as long as the job runs.
    pub outcome: Outcome,
    pub report: String,
}

impl Job {
    /// Reads `<task id="…" state="…">`, which wraps all that is said of a subagent.
    pub fn of_task(text: &str) -> Option<Self> {
        let (id, rest) = text
            .strip_prefix("<task id=\"")?
            .split_once("\" state=\"")?;
        let (state, inside) = rest.split_once("\">")?;
        let inside = match Element::at_start(inside) {
            Some(element) if element.name == "summary" => element.after,
            _ => inside,
        };
        let report = Element::at_start(inside).map_or(inside, |element| element.content);
        Some(Self {
            id: id.to_owned(),
            outcome: match state {
                "running" => Outcome::Started,
                _ => Outcome::Reported,
            },
            report: report.trim().to_owned(),
        })
    }
}

/// The id of the call that started each job which has not ended yet.
#[derive(Default)]
pub struct Running(HashMap<String, Option<String>>);

impl Running {
    /// A call's result, and after it the results of the earlier calls whose `jobs` it shows to
    /// have ended.
    pub fn results_of(&mut self, call: &Call, own: Output, jobs: Vec<Job>) -> Vec<Output> {
        let starts_job = matches!(call.act, Act::Run { .. } | Act::Delegate { .. });
        let mut results = vec![own];
        for job in jobs {
            if !starts_job {
                results.extend(self.end(job));
                continue;
            }
            results[0].outcome = job.outcome;
            if job.outcome == Outcome::Started {
                self.0.insert(job.id, call.id.clone());
            }
        }
        results
    }

    /// The result of the call that started `job`, if this is the first news of its end.
    pub fn end(&mut self, job: Job) -> Option<Output> {
        if job.outcome == Outcome::Started {
            return None;
        }
        let starter = self.0.remove(&job.id)?;
        Some(Output::new(starter, job.report, job.outcome))
    }
}
