//! From a history file to its sessions.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::AGENT;
use super::blocks::{Block, Blocks};
use super::chats::{self, Chat, HEADING};
use super::conversation::Conversation;
use super::input::Input;
use super::settings::Settings;
use super::typed::{self, Typed};
use crate::agents::Format;
use crate::agents::format::not_a_transcript;
use crate::agents::store::warn_of_other_sessions;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::time::Time;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Header, Session};

pub const FILE_NAME: &str = ".aider.chat.history.md";

pub struct AiderFormat;

impl Format for AiderFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(source.start_as_text(256)?.trim_start().starts_with(HEADING))
    }

    fn read(&self, env: &Env, path: &Path) -> Result<Session> {
        let history = History::read(path, env)?;
        // A copy under another name may lie anywhere.
        let cwd = dunce::canonicalize(files::folder_of(path)).ok();
        let cwd = cwd.filter(|_| path.ends_with(FILE_NAME));
        let mut headers = history.headers(cwd.map(|it| it.to_string_lossy().into_owned()));
        if headers.iter().any(|header| header.title.is_some()) {
            headers.retain(|header| header.title.is_some());
        }
        let count = headers.len();
        let newest = headers.pop();
        let newest = newest.ok_or_else(|| not_a_transcript(AGENT.label, path))?;
        let mut session = read(&history, newest)?;
        warn_of_other_sessions(count, &mut session.warnings);
        Ok(session)
    }

    fn endings(&self) -> &'static [&'static str] {
        &[FILE_NAME]
    }
}

/// A history file, with the record of what was typed that lies beside it.
pub struct History {
    version: Version,
    text: String,
    has_marks: bool,
    chats: Vec<Chat>,
    typed: Typed,
}

/// Tells whether the two files are still as they were read.
#[derive(PartialEq)]
struct Version {
    path: PathBuf,
    size: u64,
    modified: Option<Time>,
    typed: Option<(PathBuf, Option<Time>)>,
}

impl History {
    /// A search opens each of a file's sessions in turn, so the last file that was read is kept.
    pub fn read(path: &Path, env: &Env) -> Result<Arc<Self>> {
        static LAST: Mutex<Option<Arc<History>>> = Mutex::new(None);
        let source = Source::open(path)?;
        let typed_file = typed::file_beside(path, env);
        let version = Version {
            path: path.to_owned(),
            size: source.size(),
            modified: source.modified(),
            typed: typed_file
                .as_ref()
                .map(|it| (it.clone(), files::modified(it))),
        };
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(history) = last.as_ref().filter(|it| it.version == version) {
            return Ok(Arc::clone(history));
        }
        let mut text = source.text()?;
        if text.contains('\r') {
            text = text.replace("\r\n", "\n");
        }
        let has_marks = text.contains("  \n");
        let history = Arc::new(Self {
            version,
            chats: chats::in_text(&text, has_marks),
            typed: typed_file.map(|it| Typed::read(&it)).unwrap_or_default(),
            has_marks,
            text,
        });
        *last = Some(Arc::clone(&history));
        Ok(history)
    }

    /// In the file's order.
    pub fn headers(&self, cwd: Option<String>) -> Vec<Header> {
        let header = |chat: &Chat| {
            let title = self.blocks(chat).find_map(|block| match block {
                Block::Input(text) => Input::of(&text).request()?.title_words(),
                _ => None,
            });
            let last_input = self.typed.last_time_in(chat);
            Header {
                title,
                cwd: cwd.clone(),
                updated_at: Some(chats::local_time(last_input.unwrap_or(chat.started))),
                ..Header::new(&chat.id, &self.version.path)
            }
        };
        self.chats.iter().map(header).collect()
    }

    fn blocks(&self, chat: &Chat) -> Blocks<'_> {
        Blocks::new(&self.text[chat.body.clone()], self.has_marks)
    }
}

pub fn read(history: &History, header: Header) -> Result<Session> {
    let chat = history.chats.iter().find(|chat| chat.id == header.id);
    let chat = chat.ok_or_else(|| Error::bad_file(&header.path, "it holds no such session"))?;
    let blocks: Vec<Block> = history.blocks(chat).collect();
    let settings = Settings::of(&blocks);
    let conversation = Conversation::new(header.cwd.as_deref(), chat, &history.typed, settings);
    let mut session = conversation.read(&blocks).finish_in_memory(header);
    session.created_at = Some(chats::local_time(chat.started));
    Ok(session)
}
