//! Going through a log, in which a later record can take earlier ones back.

use foldhash::HashSet;

use super::backups::{Backup, Backups};
use super::record::{EVENT, MESSAGE, Record};
use super::results;
use super::subagents::Spawn;
use crate::agents::jobs::{Jobs, News};
use crate::agents::records::Parsed;
use crate::base::key::Key;
use crate::model::{Ending, HistoryBuilder, Outcome, Outline, Place, Turn, Voice};

/// What the pass over the log keeps of a record.
pub struct Entry {
    outline: Option<Outline>,
    /// Its turn is a piece of a step, and more may follow.
    is_streamed: bool,
    effect: Option<Effect>,
    rest: Parsed,
}

/// What a record does besides holding a turn.
enum Effect {
    /// It gives the model one of the user's prompts, which may have an id.
    Prompts(Option<Key>),
    /// It holds a prompt with this id until the model can take it.
    Queues(Key),
    Undoes(usize),
    EndsStep,
    StartsTask {
        task: Key,
        call: Key,
    },
    EndsTask(Key),
    /// It tells the model that this task has ended.
    Notifies(Key),
    Spawns(Spawn),
    /// It holds the last answer of this subagent.
    Completes(Option<Key>),
    BacksUp(Backup),
}

impl Entry {
    /// Nothing for bookkeeping.
    pub fn of(record: &Record, place: Place, cwd: Option<&str>) -> Option<Self> {
        let mut rest = record.parsed(cwd);
        let turn = rest.turns.pop();
        let effect = Effect::of(record, turn.as_ref(), cwd);
        let says_more = rest.ending.is_some() || !rest.unknown.is_empty();
        (turn.is_some() || effect.is_some() || says_more).then(|| Self {
            outline: turn.map(|turn| Outline::of(&turn, place)),
            is_streamed: record.kind.is(EVENT),
            effect,
            rest,
        })
    }
}

impl Effect {
    fn of(record: &Record, turn: Option<&Turn>, cwd: Option<&str>) -> Option<Self> {
        let message = &record.message;
        match &*record.kind.str() {
            EVENT if record.event.kind.is("step.end") => Some(Self::EndsStep),
            EVENT => {
                let result = turn?.results.first();
                let result = result.filter(|it| it.outcome == Outcome::Started)?;
                Some(Self::StartsTask {
                    task: Key::of(results::started_task(&result.content)?),
                    call: Key::of(result.call_id.as_ref()?),
                })
            }
            MESSAGE if message.is_prompt() => Some(Self::Prompts(message.id.key())),
            MESSAGE => message.origin.task_id.key().map(Self::Notifies),
            "prompt.steered" => record.message_id.key().map(Self::Queues),
            "context.undo" => Some(Self::Undoes(record.count.number()?.try_into().ok()?)),
            "task.terminated" => record.info.get("taskId").key().map(Self::EndsTask),
            "subagent.spawned" => Spawn::of(record).map(Self::Spawns),
            "subagent.completed" => Some(Self::Completes(record.subagent_id.key())),
            "file_history.tracked" => Backup::of(record, cwd).map(Self::BacksUp),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Replay {
    /// Those that have not been undone.
    entries: Vec<Entry>,
    /// Where the prompts are among them.
    prompts: Vec<usize>,
    delivered_prompts: HashSet<Key>,
}

/// What a log tells besides its history.
#[derive(Default)]
pub struct Traces {
    pub spawns: Vec<Spawn>,
    pub backups: Backups,
}

impl Replay {
    pub fn take(&mut self, entry: Entry) {
        match entry.effect {
            Some(Effect::Undoes(count)) => return self.undo(count),
            Some(Effect::Prompts(id)) => {
                self.prompts.push(self.entries.len());
                self.delivered_prompts.extend(id);
            }
            _ => {}
        }
        self.entries.push(entry);
    }

    fn undo(&mut self, count: usize) {
        let kept = self.prompts.len().saturating_sub(count);
        if let Some(first_undone) = self.prompts.get(kept) {
            self.entries.truncate(*first_undone);
        }
        self.prompts.truncate(kept);
    }

    pub fn finish(mut self, history: &mut HistoryBuilder) -> Traces {
        self.drop_repeats();
        let mut traces = Traces::default();
        let mut jobs = Jobs::default();
        let mut is_mid_reply = false;
        for entry in self.entries {
            let mut news = None;
            match entry.effect {
                Some(Effect::StartsTask { task, call }) => {
                    news = Some(News::Started { job: task, call });
                }
                Some(Effect::EndsTask(job) | Effect::Notifies(job)) => {
                    news = Some(News::Ended { job });
                }
                Some(Effect::EndsStep) => is_mid_reply = false,
                Some(Effect::Spawns(mut spawn)) => {
                    if entry.outline.is_some() {
                        spawn.request = Some(history.position());
                    }
                    traces.spawns.push(spawn);
                }
                Some(Effect::BacksUp(backup)) => traces.backups.expect_edit(backup),
                _ => {}
            }
            if let Some(mut outline) = entry.outline {
                if let Some(news) = news {
                    jobs.take(news, &mut outline);
                }
                if matches!(outline.voice, Voice::Request | Voice::Reply) {
                    is_mid_reply = entry.is_streamed && outline.marks.is_empty();
                }
                traces.backups.see(&outline);
                history.push(outline);
            }
            entry.rest.add_all_but_turns(history);
        }
        if is_mid_reply && !history.has_ended() {
            history.end(Ending::in_mid_reply());
        }
        traces
    }

    /// A queued prompt and a task's end are each recorded again when the model gets them. That
    /// record is the better one: it stands in the right place, and has the task's output. So is
    /// a subagent's answer, unless it answers the user's `/init`.
    fn drop_repeats(&mut self) {
        let notified_task = |entry: &Entry| match entry.effect {
            Some(Effect::Notifies(task)) => Some(task),
            _ => None,
        };
        let notified: HashSet<Key> = self.entries.iter().filter_map(notified_task).collect();
        let agent_of_init = |entry: &Entry| match &entry.effect {
            Some(Effect::Spawns(spawn)) => spawn.agent_of_init(),
            _ => None,
        };
        let of_init: HashSet<Key> = self.entries.iter().filter_map(agent_of_init).collect();
        self.entries.retain(|entry| match entry.effect {
            Some(Effect::Completes(agent)) => agent.is_some_and(|it| of_init.contains(&it)),
            Some(Effect::Queues(prompt)) => !self.delivered_prompts.contains(&prompt),
            Some(Effect::EndsTask(task)) => !notified.contains(&task),
            _ => true,
        });
    }
}
