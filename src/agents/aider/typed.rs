//! The input history, in which the terminal records what was typed and when. Nothing else can
//! confirm that a line of the chat is the user's.

use std::path::{Path, PathBuf};

use chrono::NaiveDateTime;
use foldhash::HashMap;

use super::chats::Chat;
use crate::base::env::Env;
use crate::io::source::Source;
use crate::io::{files, git};

const FILE_NAME: &str = ".aider.input.history";
const VARIABLE: &str = "AIDER_INPUT_HISTORY_FILE";

/// Times are in order, oldest first.
#[derive(Default)]
pub struct Typed {
    times: Vec<NaiveDateTime>,
    times_by_line: HashMap<String, Vec<NaiveDateTime>>,
}

pub fn file_beside(chat_file: &Path, env: &Env) -> Option<PathBuf> {
    let folder = files::folder_of(chat_file);
    let name = env.expand(env.var(VARIABLE).unwrap_or(FILE_NAME));
    if name.is_absolute() {
        return Some(name);
    }
    files::confined(folder, &name)
}

/// Whether git tracks a file of this name, so that anyone may have written it. The index has each
/// path as plain bytes.
fn is_tracked(file: &Path) -> bool {
    let Some(checkout) = git::checkout_of(files::folder_of(file)) else {
        return false;
    };
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    // Its newest version leaves out what a path shares with the one before it.
    let own_part = format!("{}\0", name.trim_start_matches(".aider."));
    let index = Source::open(&git::state_folder(checkout).join("index"));
    let is_in = |bytes: &[u8]| memchr::memmem::find(bytes, own_part.as_bytes()).is_some();
    index.is_ok_and(|index| index.read_start(index.size(), is_in).unwrap_or(false))
}

impl Typed {
    /// One that came with the repository proves nothing, and counts as empty.
    pub fn read(file: &Path) -> Self {
        let mut typed = Self::default();
        if is_tracked(file) {
            return typed;
        }
        for line in files::read_text(file).unwrap_or_default().lines() {
            if let Some(stamp) = line.strip_prefix("# ") {
                let time = NaiveDateTime::parse_from_str(stamp.trim(), "%F %T%.f");
                typed.times.extend(time);
            } else if let (Some(text), Some(time)) = (line.strip_prefix('+'), typed.times.last()) {
                let times = typed.times_by_line.entry(text.trim().into()).or_default();
                times.push(*time);
            }
        }
        typed.times.sort();
        typed
    }

    /// It goes by lines, since a long prompt can be typed as several inputs. Their time is no
    /// matter, since an input that repeats the one before is not recorded.
    pub fn confirms(&self, input: &str) -> bool {
        let mut lines = input.lines().map(str::trim);
        lines.all(|line| line.is_empty() || self.times_by_line.contains_key(line))
    }

    /// When `input` was first typed in a chat, from the time `since` on.
    pub fn time_of(&self, input: &str, since: NaiveDateTime, chat: &Chat) -> Option<NaiveDateTime> {
        let times = self.times_by_line.get(input.lines().next()?.trim())?;
        let time = *times.get(times.partition_point(|time| *time < since))?;
        chat.until.is_none_or(|end| time < end).then_some(time)
    }

    pub fn last_time_in(&self, chat: &Chat) -> Option<NaiveDateTime> {
        let is_before_end = |time: &NaiveDateTime| chat.until.is_none_or(|end| *time < end);
        let last = *self.times[..self.times.partition_point(is_before_end)].last()?;
        (last >= chat.started).then_some(last)
    }
}
