//! Finding Cursor's sessions in all its places, and choosing between two copies of one.

use foldhash::HashMap;

use super::format::warned_if_empty;
use super::{CONFIG_ROOTS, DATA_ROOT, ROOT, cli, desktop, transcript};
use crate::agents::{Root, Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::text::one_line;
use crate::base::warning::{Code, Warnings};
use crate::io::files;
use crate::model::{Header, IMAGE, Session, Voice};

pub struct CursorStore;

impl Store for CursorStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let mut transcripts: HashMap<String, Header> = transcripts(env, scope, warnings)
            .into_iter()
            .map(|header| (header.id.clone(), header))
            .collect();
        let mut chats = Vec::new();
        for root in Root::locate_all(&[ROOT, CONFIG_ROOTS[0], CONFIG_ROOTS[1]], env) {
            chats.extend(cli::find(&root, scope, warnings));
        }
        chats.extend(desktop::find(env, scope, warnings));
        // A chat stands for its transcript. So one that the desktop hides, or places in another
        // project, is not brought back by its transcript.
        for chat in &mut chats {
            if let Some(twin) = transcripts.remove(&chat.id) {
                chat.title = chat.title.take().or_else(|| transcript::title(&twin).ok()?);
                chat.cwd = chat.cwd.take().or(twin.cwd);
            }
        }
        chats.retain(|chat| scope.admits(chat));
        chats.extend(transcripts.into_values());
        chats
    }

    fn describe(&self, env: &Env, header: Header) -> Result<Option<Header>> {
        if header.title.is_some() {
            return Ok(Some(header));
        }
        let title = match header.source {
            desktop::SOURCE => return desktop::describe(header),
            transcript::SOURCE => transcript::title(&header)?,
            _ => self.open(env, header.clone())?.header.title,
        };
        Ok(Some(Header { title, ..header }))
    }

    fn open(&self, env: &Env, header: Header) -> Result<Session> {
        let chat = match header.source {
            cli::SOURCE => cli::read(&header.path, header.cwd.clone()),
            desktop::SOURCE => desktop::read(header.clone()),
            _ => return transcript::read(header).map(warned_if_empty),
        };
        let unheard = &mut Warnings::default();
        let transcripts = transcripts(env, Scope::Id(&header.id), unheard);
        let session = match transcripts.into_iter().find(|twin| twin.id == header.id) {
            Some(twin) => fuller_copy(
                chat,
                transcript::read(Header {
                    path: twin.path,
                    ..header
                })?,
            )?,
            None => chat?,
        };
        Ok(warned_if_empty(session))
    }

    fn is_all_in_file(&self, header: &Header) -> bool {
        header.source == transcript::SOURCE
    }
}

fn transcripts(env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
    let mut found = Vec::new();
    for root in Root::locate_all(&[ROOT, DATA_ROOT], env) {
        let linked = scope.project().map(|project| {
            let folders = files::entries(&root.join("projects"), warnings);
            let slug = |path: &str| {
                let [_, of_words] = transcript::slugs(path);
                of_words
            };
            project.with_links(folders.iter().map(|folder| folder.name.as_str()), slug)
        });
        let scope = linked.as_ref().map_or(scope, Scope::Project);
        found.extend(transcript::find(&root, scope, warnings));
    }
    found
}

/// The transcript, unless the chat has all of that and more, such as the tools' results.
fn fuller_copy(chat: Result<Session>, mut transcript: Session) -> Result<Session> {
    let Some(mut chat) = transcript.warnings.skip_unreadable(chat) else {
        return Ok(transcript);
    };
    let chat_requests = requests(&chat)?;
    let transcript_requests = requests(&transcript)?;
    let chat_calls = chat.history.calls().count();
    let chat_has_all = chat_requests.starts_with(&transcript_requests)
        && chat_calls >= transcript.history.calls().count()
        && !chat.warnings.has(Code::TranscriptContentUnavailable);
    let chat_has_more = chat_calls > 0 || chat.history.turns.len() > transcript.history.turns.len();

    if transcript.history.turns.is_empty() || (chat_has_all && chat_has_more) {
        if chat_requests == transcript_requests && transcript.history.ending.is_some() {
            chat.history.ending = transcript.history.ending.take();
        }
        chat.history.take_subagents_from(&mut transcript.history);
        return Ok(chat);
    }
    if chat_has_more {
        let message = format!(
            "This is the transcript. {} has another version of the chat, with any tool results.",
            chat.header.path.display()
        );
        transcript
            .warnings
            .add(Code::TranscriptContentUnavailable, message);
    }
    Ok(Session {
        created_at: chat.created_at,
        ..transcript
    })
}

/// The user's words, in a form that both copies share. Only a database marks an image.
fn requests(session: &Session) -> Result<Vec<String>> {
    let words = |index| {
        Ok(one_line(
            &session.history.load(index)?.text.replace(IMAGE, ""),
        ))
    };
    session
        .history
        .in_voice(Voice::Request)
        .map(words)
        .collect()
}
