//! Finding Codex's threads.

use std::path::Path;

use super::meta::Meta;
use super::record::{LINES, Record};
use super::rollouts::{self, Archived};
use super::{ROOT, moved, names, thread};
use crate::agents::store::glance_at_each;
use crate::agents::{Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::io::source::Source;
use crate::model::{Header, Session};

pub struct CodexStore;

impl Store for CodexStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let root = ROOT.locate(env);
        // Archived threads and subagents' threads are found only by their ids.
        let is_by_id = matches!(scope, Scope::Id(_));
        let archived = if is_by_id {
            Archived::Included
        } else {
            Archived::LeftOut
        };
        let mut rollouts = rollouts::newest_of_each(&root, archived, warnings);
        rollouts.retain(|rollout| scope.admits_id(&rollout.thread));

        let may_have_moved = match scope.project() {
            Some(project) => moved::suspects(&root, &rollouts, project),
            None => Default::default(),
        };
        let paths = rollouts.into_iter().map(|rollout| rollout.path).collect();
        let mut headers = glance_at_each(paths, warnings, |path| {
            let meta = Meta::read(&Source::open_start(path)?)?;
            if meta.is_subagent && !is_by_id {
                return Ok(None);
            }
            if !scope.admits(&meta.header) {
                let is_here_now = may_have_moved.contains(path)
                    && scope.admits_cwd(moved::last_folder(path)?.as_deref());
                if !is_here_now {
                    return Ok(None);
                }
            }
            let mut header = meta.dated_header(&Source::open_end(path)?)?;
            header.is_hidden = meta.is_subagent || path.starts_with(root.join("archived_sessions"));
            Ok(Some(header))
        });
        let mut names = match &headers[..] {
            [] => return headers,
            [only] => names::read(&root, Some(&only.id), warnings),
            _ => names::read(&root, None, warnings),
        };
        for header in &mut headers {
            header.title = names.remove(&header.id);
        }
        headers
    }

    fn describe(&self, env: &Env, mut header: Header) -> Result<Option<Header>> {
        if header.title.is_none() {
            header.title = sure_first_request(&header.path)?;
        }
        if header.title.is_none() {
            header.title = self.open(env, header.clone())?.header.title;
        }
        Ok(Some(header))
    }

    fn open(&self, env: &Env, header: Header) -> Result<Session> {
        let mut session = thread::read(&header.path, &rollouts::root_of(&header.path, env))?;
        session.header.title = header.title;
        session.titled_by_first_request()
    }

    fn worked_in(&self, header: &Header, project: &Project) -> Result<bool> {
        let scope = Scope::Project(project);
        Ok(scope.admits(header) || scope.admits_cwd(moved::last_folder(&header.path)?.as_deref()))
    }

    fn is_all_in_file(&self, header: &Header) -> bool {
        let meta = Source::open_start(&header.path).and_then(|start| Meta::read(&start));
        meta.is_ok_and(|meta| meta.base.is_none())
    }
}

/// The words of the file's first request, unless the thread starts elsewhere or was rolled back.
fn sure_first_request(path: &Path) -> Result<Option<String>> {
    let (source, meta) = rollouts::open(path)?;
    if meta.base.is_some() || source.contains_any(&["thread_rolled_back"])? {
        return Ok(None);
    }
    LINES.first(&source, |json| {
        let record = Record::parse(json)?;
        if !record.kind.is("event_msg") {
            return Ok(None);
        }
        Ok(record
            .turns(None)
            .first()
            .and_then(|turn| turn.title_words()))
    })
}
