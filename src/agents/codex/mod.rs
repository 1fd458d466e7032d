//! Codex CLI, in its current and legacy formats.
//!
//! Sessions are found by their files. The database only adds names, so nothing hides when it is missing or locked.

mod record;
mod rollout;
mod script;
mod store;
mod write;

use memchr::memmem::Finder;

use super::{Agent, Caller, Scope, Writer, files};
use crate::env::Env;
use crate::error::Result;
use crate::jsonl::Source;
use crate::session::{Header, Session};
use crate::warning::Warnings;
use record::{FORMAT, Record};
use store::Meta;

pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn label(&self) -> &'static str {
        "Codex"
    }

    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let root = store::root(env);
        let rollouts = store::live_rollouts(&root, matches!(scope, Scope::Id(_)), warnings).into_iter();
        let paths = rollouts.filter(|rollout| scope.admits_id(&rollout.thread)).map(|rollout| rollout.path).collect();
        let mut headers = files::glance(paths, warnings, |path| {
            let Meta { header, is_subagent, .. } = Meta::read(&Source::open_start(path)?)?;
            if (is_subagent && !matches!(scope, Scope::Id(_))) || !scope.admits(&header) {
                return Ok(None);
            }
            Ok(Some(Header {
                updated_at: store::last_activity(&Source::open_end(path)?)?.or(header.updated_at),
                ..header
            }))
        });
        if !headers.is_empty() {
            let only = (headers.len() == 1).then(|| headers[0].id.clone());
            let mut names = store::names(&root, only.as_deref(), warnings);
            headers.iter_mut().for_each(|header| header.title = names.remove(&header.id));
        }
        headers
    }

    fn describe(&self, env: &Env, header: Header) -> Result<Option<Header>> {
        if header.title.is_some() {
            return Ok(Some(header));
        }
        let (source, rollback) = (Source::open(&header.path)?, Finder::new(b"thread_rolled_back"));
        let first_event = |json: &str| {
            let record = Record::parse(json)?;
            Ok(record.kind.is("event_msg").then(|| record.turns(None).first()?.typed_words()).flatten())
        };
        let is_linear =
            Meta::read(&source)?.base.is_none() && source.find_forward(|lines| rollback.find(lines.bytes))?.is_none();
        let title = match if is_linear { FORMAT.first(&source, first_event)? } else { None } {
            None => self.open(env, header.clone())?.header.title,
            title => title,
        };
        Ok(Some(Header { title, ..header }))
    }

    fn open(&self, env: &Env, header: Header) -> Result<Session> {
        let root = store::root_of(&header.path, env);
        let mut session = rollout::read(&header.path, &root, 0)?;
        session.header.title = header.title;
        if header.id.is_empty() {
            let (id, warnings) = (&session.header.id, &mut session.warnings);
            session.header.title = store::names(&root, Some(id), warnings).remove(id);
            let live = store::live_rollouts(&root, true, warnings).into_iter().find(|rollout| rollout.thread == *id);
            if let Some(live) =
                live.filter(|live| live.path.file_name() != header.path.file_name() && header.path.starts_with(&root))
            {
                warnings
                    .add("superseded_file", format!("The thread was rewound, and goes on in {}.", live.path.display()));
            }
        }
        session.titled()
    }

    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(Meta::read(source).is_ok())
    }

    fn is_all_in_file(&self, header: &Header) -> bool {
        Source::open_start(&header.path).and_then(|start| Meta::read(&start)).is_ok_and(|meta| meta.base.is_none())
    }

    fn writer(&self) -> Option<&dyn Writer> {
        Some(self)
    }

    fn caller(&self, env: &Env) -> Option<Caller> {
        env.var("CODEX_THREAD_ID").map(|id| Caller::Session(id.into()))
    }
}
