//! From a file of messages to a history, whose turns stay in the file.

use std::ops::Range;

use foldhash::HashMap;

use super::AGENT;
use super::batch::Batches;
use super::compaction::Compaction;
use super::edits::EditedLine;
use super::message::Message;
use super::plan::Plans;
use super::tools::ASK;
use crate::agents::answers::ANSWER;
use crate::agents::jobs::{Jobs, News};
use crate::agents::records::RecordFile;
use crate::base::error::Result;
use crate::base::key::Key;
use crate::base::parallel;
use crate::base::warning::Code;
use crate::io::document::Document;
use crate::io::json::Json;
use crate::io::jsonl::{Span, decode};
use crate::io::source::Source;
use crate::model::{Detail, Header, HistoryBuilder, Loader, Outline, Place, Session, Turn, Voice};

/// Below this many messages, starting threads costs more than they save.
const MIN_PARALLEL_MESSAGES: usize = 512;
/// The summary is in another file, so it is held in memory.
const SUMMARY: Place = Place {
    offset: 0,
    len: 0,
    part: 0,
    file: 1,
};

pub fn read(
    mut source: Source,
    header: Header,
    compaction: Option<Compaction>,
    history: HistoryBuilder,
) -> Result<Session> {
    let mut reader = Reader {
        history,
        compaction,
        ..Reader::default()
    };
    let repaired = source.read(0..source.size(), |bytes| {
        let text = decode(bytes);
        reader.add_all(&text, header.cwd.as_deref());
        // Places are those in the repaired text, so that has to be kept if the repair moved any.
        (text.len() != bytes.len()).then(|| text.into_owned())
    })?;
    if let Some(text) = repaired {
        source = Source::from_bytes(&header.path, text.into());
    }
    let loader = Transcript {
        file: RecordFile {
            source,
            folders: header.cwd.clone().into(),
            parse: |json, cwd| Ok(Message::parse(json, cwd)?.parsed),
        },
        summary: reader.compaction.map(|it| it.summary).unwrap_or_default(),
        questions: reader.questions,
        edited_lines: reader.edited_lines,
    };
    let mut session = reader.history.finish(header, loader);
    reader.plans.give_last_to(&mut session)?;
    Ok(session)
}

/// A message without the text of its turns.
struct Outlined {
    message: Message,
    outlines: Vec<Outline>,
    questions: Vec<(String, String)>,
    edited_lines: Vec<(String, EditedLine)>,
}

impl Outlined {
    fn of(item: Json, file: &str, cwd: Option<&str>) -> Option<Self> {
        let json = item.raw()?;
        let span = Span {
            offset: (item.end_in(file)? - json.len()) as u64,
            len: json.len().try_into().ok()?,
        };
        let mut message = Message::parse(json, cwd).ok()?;
        let turns = std::mem::take(&mut message.parsed.turns);
        let mut questions = Vec::new();
        for call in turns.iter().flat_map(|turn| &turn.calls) {
            if call.name == ASK {
                let question = Json::of(&call.input).get("question").nonblank();
                questions.extend(call.id.clone().zip(question));
            }
        }
        let mut edited_lines = Vec::new();
        for output in turns.iter().flat_map(|turn| &turn.results) {
            if let Some(line) = EditedLine::in_result(&output.content)
                && let Some(id) = &output.call_id
            {
                edited_lines.push((id.clone(), line));
            }
        }
        Some(Self {
            message,
            outlines: Outline::of_each(&turns, span.into()),
            questions,
            edited_lines,
        })
    }
}

#[derive(Default)]
struct Reader {
    history: HistoryBuilder,
    compaction: Option<Compaction>,
    /// How many messages the model has got so far.
    sent: usize,
    /// The turns that the compaction left in the context.
    kept: Vec<Range<usize>>,
    wraps_prompts: bool,
    plans: Plans,
    batches: Batches,
    jobs: Jobs,
    questions: HashMap<String, String>,
    edited_lines: HashMap<String, EditedLine>,
}

impl Reader {
    fn add_all(&mut self, file: &str, cwd: Option<&str>) {
        let document = Document::read(file, "messages");
        document.report_damage(&mut self.history.warnings);
        if let Some(version) = document.get("version").number().filter(|it| *it != 1) {
            self.history.unknown_version(AGENT.label, version);
        }
        let outline = |item| Outlined::of(item, file, cwd);
        let mut malformed = 0;
        for outlined in parallel::map(document.items, MIN_PARALLEL_MESSAGES, outline) {
            match outlined {
                Some(outlined) => self.add(outlined),
                None => malformed += 1,
            }
        }
        self.history.warnings.add_count(
            Code::MalformedRecordsSkipped,
            malformed,
            "Skipped {} malformed message(s).",
        );
    }

    fn add(&mut self, outlined: Outlined) {
        let message = outlined.message;
        self.questions.extend(outlined.questions);
        self.edited_lines.extend(outlined.edited_lines);
        if message.approves_plan {
            self.plans.approve();
        }
        for parts in &message.batches {
            self.batches.open(parts);
        }
        if let Some(mode) = message.mode {
            self.plans.enter(mode);
            self.wraps_prompts = true;
        }
        let first_turn = self.history.position();
        let mut news = message.news.into_iter().peekable();
        for (index, outline) in outlined.outlines.into_iter().enumerate() {
            // A client that wraps the user's prompts has written any bare one itself.
            if outline.voice == Voice::Request && self.wraps_prompts && message.mode.is_none() {
                self.history.skip_instruction();
                continue;
            }
            let own_news = news.next_if(|(turn, _)| *turn == index);
            self.add_turn(outline, own_news.map(|(_, news)| news));
        }
        message.parsed.add_in_memory(&mut self.history);
        if !message.is_display_only {
            self.count_sent(message.id, first_turn..self.history.position());
        }
    }

    fn add_turn(&mut self, mut outline: Outline, news: Option<News>) {
        if let Some(news) = news {
            self.jobs.take(news, &mut outline);
            // The end of a run is told several times, and only the first answers its call.
            if outline.results().all(|(call, _)| call.is_none()) {
                return;
            }
        }
        if outline.voice == Voice::Reply && outline.marks.is_empty() {
            self.plans.answer_at(self.history.position());
        }
        self.batches.share_errors(&mut outline);
        self.history.push(outline);
    }

    /// Adds the summary once the last of the messages that it stands for has come.
    fn count_sent(&mut self, id: Option<Key>, turns: Range<usize>) {
        self.sent += 1;
        let Some(compaction) = &self.compaction else {
            return;
        };
        if id.is_some_and(|id| compaction.kept.contains(&id)) {
            self.kept.push(turns);
        }
        if self.sent == compaction.message_count {
            self.history.push(Outline::of(&compaction.summary, SUMMARY));
            for turns in self.kept.drain(..) {
                self.history.keep_in_context(turns);
            }
        }
    }
}

struct Transcript {
    file: RecordFile,
    summary: Turn,
    /// By the ids of their calls. An answer does not repeat its question.
    questions: HashMap<String, String>,
    /// By the ids of their calls too.
    edited_lines: HashMap<String, EditedLine>,
}

impl Loader for Transcript {
    fn load(&self, place: Place) -> Result<Turn> {
        if place == SUMMARY {
            return Ok(self.summary.clone());
        }
        let mut turn = self.file.load(place)?;
        for call in &mut turn.calls {
            if let Some(line) = call.id.as_ref().and_then(|id| self.edited_lines.get(id)) {
                line.widen(call);
            }
        }
        for output in &mut turn.results {
            if output.outcome.is_accepted()
                && let Some(id) = &output.call_id
                && let Some(question) = self.questions.get(id)
            {
                output.detail = Detail::UserSaid(format!("{question}{ANSWER}{}", output.content));
            }
        }
        Ok(turn)
    }
}
