//! Previews are made on another thread, so that a huge session never holds up the keys.

use std::sync::mpsc;

use foldhash::HashMap;

use crate::api::Request;
use crate::api::preview::{self, Preview};
use crate::model::Header;

pub struct Previews {
    /// By the ids of their sessions.
    ready: HashMap<String, Preview>,
    /// The session that the thread is working on.
    awaited: Option<String>,
    questions: mpsc::Sender<Header>,
    answers: mpsc::Receiver<Preview>,
}

impl Previews {
    pub fn start(request: &Request) -> Self {
        let (questions, inbox) = mpsc::channel::<Header>();
        let (outbox, answers) = mpsc::channel();
        let env = request.env.clone();
        let settings = request.settings.clone();
        std::thread::spawn(move || {
            for header in inbox {
                let request = Request::new(&env, settings.clone());
                let preview = preview::preview(&request, header).unwrap_or_else(|error| Preview {
                    stopped: "unreadable",
                    lines: vec![request.gate.name(&error.message)],
                });
                if outbox.send(preview).is_err() {
                    break;
                }
            }
        });
        Self {
            ready: HashMap::default(),
            awaited: None,
            questions,
            answers,
        }
    }

    /// Works towards having those of `wanted`, in that order. Returns whether any is still to come.
    pub fn prepare<'a>(&mut self, mut wanted: impl Iterator<Item = &'a Header>) -> bool {
        if let Ok(preview) = self.answers.try_recv() {
            self.ready
                .extend(self.awaited.take().map(|id| (id, preview)));
        }
        if self.awaited.is_none()
            && let Some(next) = wanted.find(|header| !self.ready.contains_key(&header.id))
            && self.questions.send(next.clone()).is_ok()
        {
            self.awaited = Some(next.id.clone());
        }
        self.awaited.is_some()
    }

    pub fn get(&self, header: &Header) -> Option<&Preview> {
        self.ready.get(&header.id)
    }
}
