//! Writing a session as a bundle.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::changes::{self, Gathered, Packed, Switch, Work};
use super::messages::{self, Messages};
use super::order::Piece;
use super::rewrite::Rewriter;
use super::{Anonymiser, order};
use crate::agents::bundle::{About, BundleWriter, Changes, Repository};
use crate::base::digest;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::project::Project;
use crate::base::time::Time;
use crate::base::warning::{Code, Warnings};
use crate::facts::{self, EditedFile};
use crate::io::atomic::Draft;
use crate::io::files;
use crate::model::{Material, Session, TITLE_CHARS, Voice};
use crate::safety::{Gate, Inert, TagEscaper};

/// session-share's summary is the start of the last few requests.
const REQUESTS_IN_SUMMARY: usize = 5;
const SUMMARY_CHARS: usize = 500;
const SLUG_CHARS: usize = 30;
const MAX_STAYING_NAMED: usize = 5;

pub struct Export<'a> {
    session: &'a Session,
    env: &'a Env,
    now: &'a Time,
    /// For facts, which the rewriter takes afterwards.
    gate: &'a Gate,
    rewriter: Rewriter,
    contents: Contents<'a>,
    files: Vec<EditedFile>,
    /// The paths of those that only the earlier sessions of its chain changed.
    inherited_paths: Vec<String>,
    /// Nothing if the session's checkout could not be read.
    gathered: Option<Gathered>,
    packed: Option<Packed>,
}

/// What goes into a bundle beside the conversation.
#[derive(Clone, Copy)]
pub struct Contents<'a> {
    pub with_thinking: bool,
    pub with_changes: bool,
    pub note: Option<&'a str>,
    /// The top of the checkout that the session worked in.
    pub checkout: Option<&'a Project>,
}

/// What an export left out.
pub struct Removed {
    pub secrets: usize,
    pub images: usize,
    pub thinking_blocks: usize,
    /// Each kind of secret or personal detail, with the numbers of the turns that had it.
    pub kinds: Vec<(&'static str, Vec<usize>)>,
}

impl<'a> Export<'a> {
    pub fn new(
        session: &'a Session,
        contents: Contents<'a>,
        env: &'a Env,
        now: &'a Time,
        gate: &'a Gate,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        if session.history.turns.is_empty() {
            let path = session.header.path.display();
            return Err(Error::bad_input(format!(
                "{path} holds no conversation to export"
            )));
        }
        let cwd = session.header.cwd.as_deref();
        let mut anonymiser = Anonymiser::new(cwd, gate, env);
        if let Some(top) = contents.checkout
            && let Some(within) = cwd.and_then(|cwd| top.relative(cwd))
        {
            anonymiser.paths.add_checkout(top.real_name(), &within);
        }
        let rewriter = Rewriter {
            gate: anonymiser.gate,
            paths: anonymiser.paths.into(),
            is_for_agent: false,
            losses: Default::default(),
        };
        let files = facts::edited_files(session, warnings)?;
        // Nothing of the earlier sessions is written, so their secrets do not count as removed.
        let apart = gate.apart();
        let earlier = facts::earlier_sessions(session, env, &apart, warnings)?;
        for earlier in &earlier {
            learn_secrets(earlier.session(), &apart, now)?;
        }
        rewriter.gate.learn_like(&apart);
        let work = Work::of(session, &earlier, warnings)?;
        let mut gathered = None;
        match contents
            .checkout
            .map(|top| Gathered::read(top, session, &work, contents.with_changes, env))
        {
            Some(Ok(read)) => gathered = Some(read),
            Some(Err(cause)) => {
                let message = format!("The bundle has no patch and no base commit: {cause}.");
                warnings.add(Code::GitUnavailable, message);
            }
            None if work.files.is_empty() => {}
            None => warnings.add(
                Code::UncommittedChangesStay,
                "The bundle has no patch, as this is not a git checkout that the session worked \
                 in. To send its changes, export from the session's folder.",
            ),
        }
        Ok(Self {
            session,
            env,
            now,
            gate,
            rewriter,
            contents,
            files,
            inherited_paths: work.inherited_paths(),
            gathered,
            packed: None,
        })
    }

    /// Writes a new file at `path`, which must be free.
    pub fn to_file(&mut self, path: &Path) -> Result<PathBuf> {
        let taken = || Error::writing(path, "a file of that name is already there");
        if path.symlink_metadata().is_ok() {
            return Err(taken());
        }
        let draft = self.draft_in(files::folder_of(path), path)?;
        draft.create([path.to_owned()])?.ok_or_else(taken)
    }

    /// Writes a new file in `folder`, named after the day and the title.
    pub fn to_folder(&mut self, folder: &Path) -> Result<PathBuf> {
        let draft = self.draft_in(folder, folder)?;
        // By now the gate knows every secret that the title could hold.
        let stem = self.file_stem();
        let names = (1..).map(|number| match number {
            1 => folder.join(format!("{stem}.json")),
            _ => folder.join(format!("{stem}-{number}.json")),
        });
        let path = draft.create(names)?;
        Ok(path.expect("the names never run out"))
    }

    pub fn to_stream(&mut self, mut out: &mut dyn Write) -> Result<()> {
        self.write(&mut out, Error::printing)
    }

    pub fn base(&self) -> Option<Inert> {
        Some(self.gate.name(self.gathered.as_ref()?.base.as_ref()?))
    }

    /// What the patch has and lacks, once a bundle with one has been written.
    pub fn packed(&self) -> Option<&Packed> {
        self.packed.as_ref()
    }

    /// Tells the sender of the checkout's changes that the written bundle lacks.
    pub fn warn_of_changes_that_stay(&self, warnings: &mut Warnings) {
        let Some(gathered) = &self.gathered else {
            return;
        };
        self.warn_of_switch(gathered, warnings);
        let mut warn = |count, message: &str| {
            warnings.add_count(Code::UncommittedChangesStay, count, message);
        };
        if let Some(packed) = &self.packed {
            warn(
                packed.left_out.len(),
                "{} file(s) that the session changed are not in the patch.",
            );
            let message = format!(
                "{{}} other file(s) with uncommitted or unpushed changes stay behind, as the \
                 session does not show that it changed them: {}.",
                first_few(&packed.other_files)
            );
            warn(packed.other_files.len(), &message);
        } else {
            let message = format!(
                "{{}} file(s) with uncommitted or unpushed changes stay behind: {}.",
                first_few(&Vec::from_iter(gathered.changed.iter().cloned()))
            );
            warn(gathered.changed.len(), &message);
        }
    }

    fn warn_of_switch(&self, gathered: &Gathered, warnings: &mut Warnings) {
        let Some(Switch {
            from,
            has_work_followed,
        }) = &gathered.switch
        else {
            return;
        };
        let went_on_here =
            gathered.branch.is_some() && gathered.branch == self.session.header.branch;
        if !has_work_followed {
            let message = format!(
                "The session worked on {from}, which is no longer checked out, so no changes were \
                 sent. Go back to it, restore any stash, and export again."
            );
            warnings.add(Code::BranchSwitched, message);
        } else if !went_on_here {
            let message = format!(
                "The session worked on {from}, and the checkout has left it. None of the work was \
                 found to have stayed there, so its files are taken as they are here."
            );
            warnings.add(Code::BranchSwitched, message);
        }
    }

    /// Complete once the bundle has been written.
    pub fn removed(&self) -> Removed {
        let losses = &self.rewriter.losses;
        let asides = self.session.history.asides.iter();
        let lone_thoughts = asides.filter(|aside| aside.voice == Voice::Thought).count();
        Removed {
            secrets: self.rewriter.gate.secrets_removed(),
            kinds: self.rewriter.gate.removals(),
            images: losses.images.get(),
            thinking_blocks: if self.contents.with_thinking {
                0
            } else {
                lone_thoughts + losses.thoughts.get()
            },
        }
    }

    /// `target` is what an error names.
    fn draft_in(&mut self, folder: &Path, target: &Path) -> Result<Draft> {
        let mut draft = Draft::new(folder)?;
        self.write(&mut draft, |cause| Error::writing(target, cause.kind()))?;
        Ok(draft)
    }

    fn write(&mut self, out: &mut impl Write, failed: impl Fn(io::Error) -> Error) -> Result<()> {
        let history = &self.session.history;
        let mut pieces = order::pieces(self.session, &self.files, None)?;
        // The receiver has no store to find these in, and must not take them for strangers.
        if !self.inherited_paths.is_empty() {
            let first_reply = pieces
                .iter()
                .position(|it| matches!(it, Piece::Replies { .. }));
            let inherited = Piece::InheritedEdits(self.inherited_paths.clone());
            pieces.insert(first_reply.unwrap_or(pieces.len()), inherited);
        }
        let messages = Messages {
            history,
            pieces,
            rewriter: &self.rewriter,
            with_thinking: self.contents.with_thinking,
            start: messages::start_of(self.session, self.now),
        };
        let gate = &self.rewriter.gate;
        let to_pack = self
            .gathered
            .as_ref()
            .filter(|_| self.contents.with_changes);
        let mut packed = None;
        gate.write_settled(out, &failed, |out| {
            self.rewriter.losses.reset();
            let mut out = TagEscaper::buffered(out, gate);
            let mut bundle = BundleWriter::start(&self.about()?, &mut out).map_err(&failed)?;
            messages.each(|message| bundle.add(&message).map_err(&failed))?;
            // By now the gate knows the secrets that only the conversation names.
            packed = to_pack.map(|gathered| changes::pack(gathered, &self.rewriter));
            let changes = packed.as_ref().map(|packed| Changes {
                patch: &packed.patch,
                left_out: Vec::from_iter(
                    packed
                        .left_out
                        .iter()
                        .map(|(path, why)| (path.clone(), why.into())),
                ),
            });
            bundle.finish(changes).map_err(&failed)
        })?;
        self.packed = packed;
        Ok(())
    }

    fn about(&self) -> Result<About> {
        let Session {
            header, history, ..
        } = self.session;
        let Rewriter { gate, paths, .. } = &self.rewriter;
        let requests = facts::requests(history, self.gate)?.own_words;
        let last_requests = &requests[requests.len().saturating_sub(REQUESTS_IN_SUMMARY)..];
        let last_requests: Vec<&str> = last_requests.iter().map(|request| &*request.text).collect();
        let mut modified_files: Vec<Inert> = self
            .files
            .iter()
            .map(|file| gate.name(&paths.whole_path(&file.path)))
            .collect();
        modified_files.sort();
        let todos = facts::todos(self.session, self.gate)?;
        let stopped = facts::stopped(history, self.gate)?;
        let id = if digest::is_uuid(&header.id) {
            header.id.clone()
        } else {
            digest::uuid(&[header.agent, &header.id])
        };
        Ok(About {
            exported_at: self.now.clone(),
            exported_by: match self.env.var("USER") {
                Some(user) if !gate.redacts() => gate.name(user),
                _ => "$USER".into(),
            },
            id,
            title: self.title(),
            project: gate.name(&paths.in_path(header.cwd.as_deref().unwrap_or("."))),
            agent: header.agent,
            source_id: gate.name(&header.id),
            branch: header
                .branch
                .as_ref()
                .map(|branch| gate.reading(Material::Identifier).line(branch, TITLE_CHARS)),
            summary: gate
                .reading(Material::Words)
                .line(&paths.in_text(&last_requests.join("\n")), SUMMARY_CHARS),
            modified_files,
            todos: todos
                .iter()
                .map(|todo| (self.rewriter.text(&todo.text), todo.status))
                .collect(),
            stop_reason: stopped.reason,
            stop_detail: stopped.detail.map(|detail| self.rewriter.text(&detail)),
            note: self
                .contents
                .note
                .map(|note| gate.reading(Material::Words).whole(&paths.in_text(note))),
            repository: self.gathered.as_ref().map(|gathered| {
                let name = |text: &String| gate.name(&paths.in_path(text));
                Repository {
                    remote: gathered.remote.as_ref().map(name),
                    branch: gathered.branch.as_ref().map(name),
                    base: self.base(),
                    folder: gathered.folder.as_ref().map(name),
                }
            }),
        })
    }

    fn title(&self) -> Inert {
        let title = self.session.header.title.as_deref().unwrap_or("exported");
        self.rewriter.title(title)
    }

    fn file_stem(&self) -> String {
        let title = self.title().to_lowercase();
        let words = title
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        let slug: String = words
            .collect::<Vec<_>>()
            .join("-")
            .chars()
            .take(SLUG_CHARS)
            .collect();
        let slug = if slug.is_empty() {
            "exported"
        } else {
            slug.trim_end_matches('-')
        };
        let (day, _) = self.now.as_str().split_once('T').unwrap_or_default();
        format!("session-{day}-{slug}")
    }
}

/// Has `gate` meet all of `session`, as an export of that one would.
fn learn_secrets(session: &Session, gate: &Gate, now: &Time) -> Result<()> {
    let rewriter = Rewriter {
        gate: gate.clone(),
        paths: Default::default(),
        is_for_agent: false,
        losses: Default::default(),
    };
    let messages = Messages {
        history: &session.history,
        pieces: order::pieces(session, &[], None)?,
        rewriter: &rewriter,
        with_thinking: false,
        start: messages::start_of(session, now),
    };
    messages.each(|_| Ok(()))
}

fn first_few(paths: &[String]) -> String {
    if paths.len() <= MAX_STAYING_NAMED {
        return paths.join(", ");
    }
    let (named, others) = paths.split_at(MAX_STAYING_NAMED);
    format!("{} and {} more", named.join(", "), others.len())
}
