//! A bundle's changes, as an export and an import tell of them.

use crate::model::{Material, Origin, TITLE_CHARS};
use crate::safety::{Gate, Inert, printable};
use crate::transfer::changes::{Comparison, FileFit, Packed, Reason};

printable! {
    /// What went into a bundle.
    pub struct Sent {
        pub base: Option<Inert>,
        pub files: Vec<SentFile>,
        pub left_out: Vec<LeftOutFile>,
        /// How many other files have changes that are not pushed, and stay behind.
        pub other_files: usize,
    }

    pub struct SentFile {
        pub path: Inert,
        pub change: &'static str,
    }

    pub struct LeftOutFile {
        pub path: Inert,
        pub reason: &'static str,
        pub message: &'static str,
    }

    /// What came in a bundle, and how the checkout compares with it.
    pub struct Received {
        pub status: &'static str,
        /// Why the patch cannot be applied.
        pub refusal: Option<Inert>,
        pub hint: Option<Inert>,
        pub remote: Option<Inert>,
        pub branch: Option<Inert>,
        pub base: Option<Inert>,
        /// Nothing outside git.
        pub checkout: Option<CheckoutState>,
        pub files: Vec<ReceivedFile>,
        pub left_out: Vec<LeftOutFile>,
        /// Other files that the session changed, and that are not here.
        pub missing: Vec<Inert>,
        /// Those that are here, but whose changes may be in a base that the checkout lacks.
        pub not_in_patch: Vec<Inert>,
    }

    pub struct CheckoutState {
        pub branch: Option<Inert>,
        /// Where the bundle's base commit is, if it names one.
        pub base: Option<&'static str>,
    }

    pub struct ReceivedFile {
        pub path: Inert,
        pub change: &'static str,
        pub state: &'static str,
    }
}

/// Its name in snake case is [`Received::status`].
#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum PatchStatus {
    NoPatch,
    Applicable,
    NotApplicable,
    Applied,
    AlreadyThere,
}

impl Sent {
    pub(super) fn of(packed: &Packed, base: Option<Inert>) -> Self {
        let files = packed.files.iter().map(|(path, kind)| SentFile {
            path: path.clone(),
            change: kind.into(),
        });
        let left_out = packed.left_out.iter().cloned();
        Self {
            base,
            files: files.collect(),
            left_out: left_out
                .map(|(path, why)| LeftOutFile::new(path, why))
                .collect(),
            other_files: packed.other_files.len(),
        }
    }
}

impl LeftOutFile {
    fn new(path: Inert, reason: Reason) -> Self {
        Self {
            path,
            reason: reason.into(),
            message: reason.explanation(),
        }
    }
}

impl Received {
    pub(super) fn of(comparison: &Comparison, origin: &Origin, gate: &Gate) -> Self {
        const MESSAGE_CHARS: usize = 2000;
        let name = |text: &String| gate.reading(Material::Identifier).line(text, TITLE_CHARS);
        let message = |text: &String| gate.line(text, MESSAGE_CHARS);
        let refusal = comparison.refusal.as_ref();
        let files = comparison.files.iter().map(|(file, fit)| ReceivedFile {
            path: gate.name(&file.path),
            change: file.kind.into(),
            state: fit.into(),
        });
        let left_out = origin.left_out.iter().map(|file| {
            let reason = file.reason.parse().unwrap_or(Reason::Unknown);
            LeftOutFile::new(name(&file.path), reason)
        });
        Self {
            status: status_of(comparison).into(),
            refusal: refusal.map(|error| message(&error.message)),
            hint: refusal.and_then(|error| error.hint.as_ref()).map(message),
            remote: origin.remote.as_ref().map(name),
            branch: origin.branch.as_ref().map(name),
            base: origin.base.as_ref().map(name),
            checkout: comparison.here.as_ref().map(|here| CheckoutState {
                branch: here.branch.as_ref().map(name),
                base: here.base.map(Into::into),
            }),
            files: files.collect(),
            left_out: left_out.collect(),
            not_in_patch: comparison.not_in_patch.iter().map(name).collect(),
            missing: comparison.missing.iter().map(name).collect(),
        }
    }
}

fn status_of(comparison: &Comparison) -> PatchStatus {
    let has = |wanted| comparison.files.iter().any(|(_, fit)| *fit == wanted);
    if comparison.refusal.is_some() {
        PatchStatus::NotApplicable
    } else if has(FileFit::Applicable) {
        PatchStatus::Applicable
    } else if has(FileFit::Applied) {
        PatchStatus::Applied
    } else if has(FileFit::AlreadyThere) {
        PatchStatus::AlreadyThere
    } else {
        PatchStatus::NoPatch
    }
}
