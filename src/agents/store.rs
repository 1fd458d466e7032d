//! Finding the sessions that an agent keeps on this machine.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::parallel;
use crate::base::paths;
use crate::base::project::Project;
use crate::base::text::starts_with_any_case;
use crate::base::warning::{Code, Warnings};
use crate::io::files::{self, Entry};
use crate::io::source::Source;
use crate::model::{Header, Session};

/// A session is found in two steps. `find` runs over a whole store, and reads as little as it can.
/// `describe` then runs on just those sessions that a list will show.
pub trait Store: Sync {
    /// The sessions in `scope`, each with at least its id, path, folder and last activity. A store
    /// that is not there is empty.
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header>;

    /// Fills in the rest of a list's row, which must agree with what `open` gives. It returns
    /// nothing for a session that lists leave out.
    fn describe(&self, env: &Env, header: Header) -> Result<Option<Header>> {
        Ok(Some(self.open(env, header)?.header))
    }

    /// Reads a session that `find` gave.
    fn open(&self, env: &Env, header: Header) -> Result<Session>;

    /// Confirms that a session worked in `project`. A store in which that takes much reading can
    /// let `find` give a few too many, and decide here.
    fn worked_in(&self, header: &Header, project: &Project) -> Result<bool> {
        Ok(header.cwd.as_deref().is_some_and(|cwd| project.holds(cwd)))
    }

    /// Where a variable or a setting has it look, besides its agent's roots or in their place.
    fn chosen_location(&self, _env: &Env, _project: &Project) -> Option<Location> {
        None
    }

    /// Whether `project` has chosen a folder of its own for sessions. `find` looks there only when
    /// that project is its scope.
    fn has_own_folder(&self, _env: &Env, _project: &Project) -> bool {
        false
    }

    /// Whether all of a session's text is in its file or in [`Store::stored_outputs`]. If so, a
    /// search can rule it out by the bytes of those files, without parsing it.
    fn is_all_in_file(&self, _header: &Header) -> bool {
        false
    }

    /// For a session that is not all in its file: its first records as they are stored, if those
    /// can be had without reading the rest.
    fn first_records(&self, _header: &Header) -> Option<String> {
        None
    }

    /// The files of tool output that the transcripts in `scope` may refer to by name.
    fn stored_outputs(&self, _env: &Env, _scope: Scope) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether a client has the session open, as far as the store shows.
    fn is_running(&self, _env: &Env, _header: &Header) -> bool {
        false
    }
}

/// A folder or a file that sessions are looked for in.
#[derive(PartialEq)]
pub struct Location {
    pub path: PathBuf,
    /// The variable or the setting that moved it there, if one did.
    pub moved_by: Option<&'static str>,
}

/// A folder of an agent's: `$variable/below` if that is set, and otherwise `~/default/below`.
#[derive(Clone, Copy)]
pub struct Root {
    pub variable: Option<&'static str>,
    pub default: &'static str,
    pub below: &'static str,
}

impl Root {
    pub fn locate(&self, env: &Env) -> PathBuf {
        let base = match self.variable.and_then(|name| env.var(name)) {
            Some(chosen) => env.expand(chosen),
            None => env.home.join(self.default),
        };
        if self.below.is_empty() {
            base
        } else {
            base.join(self.below)
        }
    }

    /// Where each of `roots` is, with none twice.
    pub fn locate_all(roots: &[Self], env: &Env) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for folder in roots.iter().map(|root| root.locate(env)) {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        folders
    }
}

/// Which sessions are wanted.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// Those that worked in this folder or below it.
    Project(&'a Project),
    /// Those whose id starts with this, in any letter case.
    Id(&'a str),
    All,
}

impl<'a> Scope<'a> {
    pub fn project(self) -> Option<&'a Project> {
        match self {
            Self::Project(project) => Some(project),
            Self::Id(_) | Self::All => None,
        }
    }

    pub fn admits(self, header: &Header) -> bool {
        self.admits_cwd(header.cwd.as_deref()) && self.admits_id(&header.id)
    }

    pub fn admits_cwd(self, cwd: Option<&str>) -> bool {
        match self {
            Self::Project(project) => cwd.is_some_and(|cwd| project.holds(cwd)),
            Self::Id(_) | Self::All => true,
        }
    }

    pub fn admits_id(self, id: &str) -> bool {
        match self {
            Self::Id(start) => starts_with_any_case(id, start),
            Self::Project(_) | Self::All => true,
        }
    }

    /// Those of a store's folders that may hold such sessions. `folder_name` says how the agent
    /// names a folder after a project. Two dashes at the end of that are ignored.
    pub fn folders_among(
        self,
        mut folders: Vec<Entry>,
        folder_name: fn(&str) -> String,
    ) -> Vec<Entry> {
        fn open_ended(name: &str) -> &str {
            name.strip_suffix("--").unwrap_or(name)
        }
        let Some(project) = self.project().filter(|project| project.real_name() != "/") else {
            return folders;
        };
        let slug = |path: &str| paths::folded(open_ended(&folder_name(path)));
        let project = project.with_links(folders.iter().map(|it| open_ended(&it.name)), slug);
        let slugs: Vec<String> = project.spellings().iter().map(|path| slug(path)).collect();
        folders.retain(|folder| {
            let name = paths::folded(&folder.name);
            slugs.iter().any(|slug| name.starts_with(slug))
        });
        folders
    }
}

/// A path with dashes for all but its ASCII letters and digits. The clients that name folders so
/// are written in JavaScript, and make a dash of each UTF-16 unit.
pub(super) fn dashed(cwd: &str) -> String {
    let spell = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte),
        _ => '-',
    };
    cwd.encode_utf16().map(spell).collect()
}

/// Resuming a session can leave a second file with its id, and no conversation. Being the newer
/// one, such a stub would stand in for the session.
pub(super) fn without_stubs(store: &dyn Store, env: &Env, headers: Vec<Header>) -> Vec<Header> {
    /// A larger file is taken for a conversation unread.
    const MAX_STUB_BYTES: u64 = 512 << 10;
    let is_stub = |header: &Header| {
        let is_small = |file: std::fs::Metadata| file.len() <= MAX_STUB_BYTES;
        let has_request = |session: Session| session.has_request();
        header.path.metadata().is_ok_and(is_small)
            && !store.open(env, header.clone()).is_ok_and(has_request)
    };
    let mut copies: HashMap<&str, Vec<usize>> = HashMap::default();
    for (at, header) in headers.iter().enumerate() {
        copies.entry(&header.id).or_default().push(at);
    }
    let mut is_kept = vec![true; headers.len()];
    for copies in copies.into_values().filter(|copies| copies.len() > 1) {
        let stubs: Vec<&usize> = copies.iter().filter(|at| is_stub(&headers[**at])).collect();
        if stubs.len() < copies.len() {
            for at in stubs {
                is_kept[*at] = false;
            }
        }
    }
    let kept = headers
        .into_iter()
        .zip(is_kept)
        .filter(|(_, is_kept)| *is_kept);
    kept.map(|(header, _)| header).collect()
}

/// Takes a first look at each file, on all cores if there are many. A file that cannot be read is
/// a warning, and a session with no recorded time gets its file's.
pub(super) fn glance_at_each(
    paths: Vec<PathBuf>,
    warnings: &mut Warnings,
    glance: impl Fn(&Path) -> Result<Option<Header>> + Sync,
) -> Vec<Header> {
    let glances = parallel::map(paths, 32, |path| {
        let Some(header) = glance(&path)? else {
            return Ok(None);
        };
        let updated_at = header.updated_at.or_else(|| files::modified(&path));
        Ok(Some(Header {
            updated_at,
            ..header
        }))
    });
    glances
        .into_iter()
        .filter_map(|glance| warnings.skip_unreadable(glance)?)
        .collect()
}

/// For [`Store::first_records`], where those are at the start of the session's file.
pub(super) fn start_of_file(header: &Header) -> Option<String> {
    const BYTES: u64 = 256 << 10;
    Source::open(&header.path).ok()?.start_as_text(BYTES).ok()
}

pub(super) fn warn_of_old_layout(
    layout: &str,
    folder: &Path,
    remedy: &str,
    warnings: &mut Warnings,
) {
    warnings.add(
        Code::OldLayoutNotRead,
        format!(
            "{} holds sessions in {layout}, which is not read. {remedy}",
            folder.display()
        ),
    );
}

/// For a database that was named by its path, and holds `count` sessions in all.
pub(super) fn warn_of_other_sessions(count: usize, warnings: &mut Warnings) {
    warnings.add_count(
        Code::OtherSessionsInFile,
        count.saturating_sub(1),
        "The file holds {} more session(s). This is the newest one.",
    );
}
