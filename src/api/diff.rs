//! A session's net edits, as a patch.

use super::list::SessionJson;
use super::show::TurnRange;
use super::{Choice, Request, Result};
use crate::base::warning::Code;
use crate::facts::{self, FileDiff};
use crate::model::Header;
use crate::safety::{Inert, InertWarning, Verbatim, printable};

pub struct Diff {
    pub header: Header,
    pub json: DiffJson,
}

printable! {
    pub struct DiffJson {
        #[serde(flatten)]
        session: SessionJson,
        pub files: Vec<FileJson>,
        pub warnings: Vec<InertWarning>,
    }

    pub struct FileJson {
        pub path: Inert,
        turn: usize,
        pub added: Option<usize>,
        pub removed: Option<usize>,
        is_for_git: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub patch: Option<Verbatim>,
    }
}

pub struct Options {
    /// Without a range, it is the whole history.
    pub turns: Option<TurnRange>,
    /// Only the numbers of lines are wanted.
    pub is_stat: bool,
    /// The patch is printed as it is, and not within JSON or a quote.
    pub is_plain: bool,
}

pub fn diff(request: &Request, choice: Choice, options: &Options) -> Result<Diff> {
    let gate = &request.gate;
    let session = request.open(choice)?;
    let turns = match options.turns {
        Some(range) => range.indexes(session.history.turns.len())?,
        None => 0..usize::MAX,
    };
    let (mut files, mut warnings) = gate.settled(|| {
        let mut warnings = session.warnings.clone();
        let files = facts::net_diffs_in(turns.clone(), &session, gate, &mut warnings);
        files.map(|files| (files, warnings))
    })?;
    files.retain(|file| !(options.is_plain && file.is_outside));
    for file in files.iter().filter(|_| options.is_plain) {
        if file.verbatim.has_control_tags(gate) {
            let message = format!(
                "{}: a tag that agents act on was respelled, so its patch will not apply, or not \
                 give the same file. --json has it unchanged.",
                file.path
            );
            warnings.add(Code::PatchAltered, message);
        }
    }
    let file_json = |file: FileDiff| FileJson {
        path: file.path,
        turn: file.turn,
        added: file.lines.map(|lines| lines.added),
        removed: file.lines.map(|lines| lines.removed),
        is_for_git: file.is_for_git,
        patch: Some(file.verbatim).filter(|_| !options.is_stat),
    };
    Ok(Diff {
        json: DiffJson {
            session: SessionJson::of(&session.header, gate),
            files: files.into_iter().map(file_json).collect(),
            warnings: gate.warnings(&warnings),
        },
        header: session.header,
    })
}
