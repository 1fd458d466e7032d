//! How the client tells of commands and subagents in the background.

use super::record::Record;
use crate::agents::jobs::News;
use crate::agents::markup;
use crate::base::key::Key;
use crate::base::text::join_lines;
use crate::model::{Outcome, Output, Turn, Voice};

const OPENING: &str = "<task-notification>";

/// A turn for each notice in the record.
pub fn turns(record: &Record) -> Vec<Turn> {
    let notices = notices_in(record);
    if notices.is_empty() {
        return vec![Turn::saying(Voice::Note, join_lines(record.texts()))];
    }
    notices.iter().map(Notice::turn).collect()
}

/// What each of the record's turns says of a job.
pub fn news(record: &Record) -> Vec<Option<News>> {
    if record.subtype.is("notification") {
        return notices_in(record).iter().map(Notice::news).collect();
    }
    let started = record.responses().find_map(|response| {
        Some(News::Started {
            job: Key::of(&response.started_job()?),
            call: response.id.key()?,
        })
    });
    started.map_or_else(Vec::new, |news| vec![Some(news)])
}

fn notices_in(record: &Record) -> Vec<Notice> {
    let text = join_lines(record.texts());
    let notices = text.split(OPENING).skip(1);
    notices.map(|it| Notice(it.to_owned())).collect()
}

struct Notice(String);

impl Notice {
    fn get(&self, name: &str) -> String {
        markup::value(&self.0, name).unwrap_or_default()
    }

    /// A monitor sends notices while it runs too.
    fn is_end(&self) -> bool {
        matches!(&*self.get("status"), "completed" | "failed" | "cancelled")
    }

    fn news(&self) -> Option<News> {
        let job = Key::of(&self.get("task-id"));
        self.is_end().then_some(News::Ended { job })
    }

    fn turn(&self) -> Turn {
        let (summary, result) = (self.get("summary"), self.get("result"));
        if !self.is_end() || self.get("kind") == "monitor" {
            return Turn::saying(Voice::Note, join_lines([summary, result]));
        }
        let status = self.get("status");
        let (content, outcome) = if self.get("kind") == "shell" {
            let outcome = match &*status {
                "completed" => Outcome::of_exit_code(self.get("exit-code").parse().ok()),
                "failed" if !result.contains("signal") => Outcome::Failed,
                _ => Outcome::Stopped,
            };
            (join_lines([self.get("output-tail"), result]), outcome)
        } else if status == "completed" {
            (result, Outcome::Reported)
        } else {
            (join_lines([&summary, &result]), Outcome::Reported)
        };
        let content = if content.is_empty() { summary } else { content };
        Turn::answering([Output::new(None, content, outcome)])
    }
}
