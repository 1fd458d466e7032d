//! Writing a session as a bundle.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::messages::{self, Messages};
use super::paths::PathRewriter;
use super::rewrite::Rewriter;
use super::{order, owner};
use crate::agents::bundle::{About, BundleWriter};
use crate::base::digest;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::time::Time;
use crate::base::warning::Warnings;
use crate::facts::{self, EditedFile};
use crate::io::atomic::Draft;
use crate::io::files;
use crate::model::{Material, Session, TITLE_CHARS, Voice};
use crate::safety::{Gate, Inert, TagEscaper};

/// session-share's summary is the start of the last few requests.
const REQUESTS_IN_SUMMARY: usize = 5;
const SUMMARY_CHARS: usize = 500;
const SLUG_CHARS: usize = 30;

pub struct Export<'a> {
    session: &'a Session,
    env: &'a Env,
    now: &'a Time,
    /// For facts, which the rewriter takes afterwards.
    gate: &'a Gate,
    rewriter: Rewriter,
    with_thinking: bool,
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
        with_thinking: bool,
        env: &'a Env,
        now: &'a Time,
        gate: &'a Gate,
    ) -> Result<Self> {
        if session.history.turns.is_empty() {
            let path = session.header.path.display();
            return Err(Error::bad_input(format!(
                "{path} holds no conversation to export"
            )));
        }
        let mut rewriter = Rewriter {
            gate: gate.clone(),
            paths: Default::default(),
            is_for_agent: false,
            losses: Default::default(),
        };
        if gate.redacts() {
            let project = session.header.cwd.as_deref();
            rewriter.paths = PathRewriter::anonymising(project, env).into();
            rewriter.gate = owner::hidden_by(gate, project, env);
        }
        Ok(Self {
            session,
            env,
            now,
            gate,
            rewriter,
            with_thinking,
        })
    }

    /// Writes a new file at `path`, which must be free.
    pub fn to_file(&self, path: &Path, warnings: &mut Warnings) -> Result<PathBuf> {
        let taken = || Error::writing(path, "a file of that name is already there");
        if path.symlink_metadata().is_ok() {
            return Err(taken());
        }
        let draft = self.draft_in(files::folder_of(path), path, warnings)?;
        draft.create([path.to_owned()])?.ok_or_else(taken)
    }

    /// Writes a new file in `folder`, named after the day and the title.
    pub fn to_folder(&self, folder: &Path, warnings: &mut Warnings) -> Result<PathBuf> {
        let draft = self.draft_in(folder, folder, warnings)?;
        // By now the gate knows every secret that the title could hold.
        let stem = self.file_stem();
        let names = (1..).map(|number| match number {
            1 => folder.join(format!("{stem}.json")),
            _ => folder.join(format!("{stem}-{number}.json")),
        });
        let path = draft.create(names)?;
        Ok(path.expect("the names never run out"))
    }

    pub fn to_stream(&self, mut out: &mut dyn Write, warnings: &mut Warnings) -> Result<()> {
        self.write(&mut out, Error::printing, warnings)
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
            thinking_blocks: if self.with_thinking {
                0
            } else {
                lone_thoughts + losses.thoughts.get()
            },
        }
    }

    /// `target` is what an error names.
    fn draft_in(&self, folder: &Path, target: &Path, warnings: &mut Warnings) -> Result<Draft> {
        let mut draft = Draft::new(folder)?;
        self.write(
            &mut draft,
            |cause| Error::writing(target, cause.kind()),
            warnings,
        )?;
        Ok(draft)
    }

    fn write(
        &self,
        out: &mut impl Write,
        failed: impl Fn(io::Error) -> Error,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let history = &self.session.history;
        let files = facts::edited_files(self.session, warnings)?;
        let messages = Messages {
            history,
            pieces: order::pieces(history, &files, None)?,
            rewriter: &self.rewriter,
            with_thinking: self.with_thinking,
            start: messages::start_of(self.session, self.now),
        };
        let gate = &self.rewriter.gate;
        gate.write_settled(out, &failed, |out| {
            self.rewriter.losses.reset();
            let mut out = TagEscaper::buffered(out, gate);
            let mut bundle =
                BundleWriter::start(&self.about(&files)?, &mut out).map_err(&failed)?;
            messages.each(|message| bundle.add(&message).map_err(&failed))?;
            bundle.finish().map_err(&failed)
        })
    }

    fn about(&self, files: &[EditedFile]) -> Result<About> {
        let Session {
            header, history, ..
        } = self.session;
        let Rewriter { gate, paths, .. } = &self.rewriter;
        let requests = facts::requests(history, self.gate)?.own_words;
        let last_requests = &requests[requests.len().saturating_sub(REQUESTS_IN_SUMMARY)..];
        let last_requests: Vec<&str> = last_requests.iter().map(|request| &*request.text).collect();
        let mut modified_files: Vec<Inert> = files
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
