//! From a file of oh-my-pi's to a session.

use std::path::Path;

use super::edits::EditedFile;
use super::turns::turns;
use super::walk::{self, EditResults, Sign, Walk};
use super::{VARIANT, todos};
use crate::agents::Format;
use crate::agents::pi::entry::Entry;
use crate::agents::pi::format::{Opening, Tree};
use crate::agents::records::{Parsed, RecordFile};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::key::Key;
use crate::io::source::Source;
use crate::model::{Act, Loader, Place, Session, Turn};

pub struct OmpFormat;

impl Format for OmpFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(Opening::read(&VARIANT, source).is_ok_and(|opening| opening.is_own))
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        read(Source::open(path)?)
    }
}

pub fn read(source: Source) -> Result<Session> {
    let mut tree = Tree::read(&VARIANT, &source, walk::signs_in)?;
    let mut walk = Walk::default();
    for at in &tree.branch {
        walk.visit(&mut tree.nodes, *at, std::mem::take(&mut tree.signs[*at]));
    }
    // The signs that are left are not on the branch.
    for sign in tree.signs.drain(..).flatten() {
        if let Sign::StartedSubagent(name) = sign {
            walk.subagents.rewound.push(name);
        }
    }
    let path = source.path().to_owned();
    let named = walk.subagents;
    tree.history
        .find_subagents_with(move |history, warnings| named.find(&path, history, warnings));

    let transcript = Transcript {
        file: RecordFile {
            source,
            folders: tree.header.cwd.clone().into(),
            parse: |json, cwd| Ok(Parsed::turns(turns(&Entry::parse(json)?, cwd))),
        },
        edit_results: walk.edit_results,
    };
    let mut session = tree.into_session(transcript)?;
    session.todos = todos::decode(&walk.todos);
    session.given_plan = walk.plan;
    session.is_subagent = walk.is_subagents;
    Ok(session)
}

/// Gives each edit the changes that its result shows.
struct Transcript {
    file: RecordFile,
    edit_results: EditResults,
}

impl Transcript {
    fn with_files<T>(&self, result: Place, take: impl FnOnce(&[EditedFile]) -> T) -> Result<T> {
        self.file.source.record(result.span(), |json| {
            Ok(take(&EditedFile::all_in(&Entry::parse(json)?)))
        })
    }
}

impl Loader for Transcript {
    fn load(&self, place: Place) -> Result<Turn> {
        let mut turn = self.file.load(place)?;
        for call in &mut turn.calls {
            let id = call.id.as_deref().map(Key::of);
            if let Some(result) = self.edit_results.get(&(place.offset, id)) {
                let edits = self.with_files(*result, |files| {
                    files.iter().flat_map(EditedFile::edits).collect()
                })?;
                call.act = Act::Edit { edits };
            }
        }
        Ok(turn)
    }

    fn file_before_edit(&self, place: Place) -> Option<String> {
        let old_text = |files: &[EditedFile]| match files {
            [only] if only.paths().count() == 1 => only.old_text(),
            _ => None,
        };
        self.with_files(place, old_text).ok()?
    }
}
