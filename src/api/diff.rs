//! A session's net edits, as a patch.

use super::list::SessionJson;
use super::page::{Pageable, Paging, add_warnings};
use super::show::TurnRange;
use super::{Choice, Request, Result};
use crate::base::warning::Code;
use crate::facts::{self, FileDiff};
use crate::handoff::Argument;
use crate::model::Header;
use crate::safety::{Inert, InertWarning, Page, Text, Verbatim, printable};

pub const NO_EDITS: &str = "The transcript has no edits to show.\n";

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

/// Without a line break at its end.
pub fn stat(files: &[FileJson]) -> Text {
    let mut text = Text::default();
    for file in files {
        match (file.added, file.removed) {
            (Some(added), Some(removed)) => {
                text.add("{} | +{} -{}\n", &[&file.path, &added, &removed]);
            }
            _ => text.add("{} | not known in full\n", &[&file.path]),
        }
    }
    let added: usize = files.iter().filter_map(|file| file.added).sum();
    let removed: usize = files.iter().filter_map(|file| file.removed).sum();
    let pattern = "{} file(s) changed, {} insertion(s), {} deletion(s)";
    text.add(pattern, &[&files.len(), &added, &removed]);
    text
}

impl Diff {
    pub fn page(&self, request: &Request, options: &Options, paging: &Paging) -> Result<Page> {
        let files = &self.json.files;
        let mut text = Text::default();
        if files.is_empty() {
            text.add("\n{}", &[&NO_EDITS]);
        } else if options.is_stat {
            text.push(&"\nLines added and removed:\n");
            text.push_quoted(&stat(files));
        }
        for (number, patch) in (1_usize..).zip(files.iter().filter_map(|it| it.patch.as_ref())) {
            let patch = patch.to_inert();
            text.add("\nFile {} of {}:\n", &[&number, &files.len()]);
            text.push_quoted(&patch.part(0..patch.len() - 1));
        }
        add_warnings(&mut text, &self.json.warnings);

        let mut repeated = Vec::from_iter(options.turns.map(TurnRange::as_argument));
        if options.is_stat {
            repeated.push(Argument::Flag("stat"));
        }
        let source = Pageable {
            session: &self.header,
            verb: "diff",
            options: repeated,
            text,
            next_stretch: None,
        };
        paging.of_session(request, source)
    }
}
