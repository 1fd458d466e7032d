//! Where one session of a history file ends, and the next begins.

use std::ops::Range;

use chrono::{Local, NaiveDateTime};
use foldhash::HashMap;
use memchr::memmem;

use crate::base::time::Time;

pub const HEADING: &str = "# aider chat started at ";

/// One run of the client. Its times are as the clock on the wall showed them.
pub struct Chat {
    /// Its time of starting, which stays the same as the file grows or the project moves.
    pub id: String,
    pub started: NaiveDateTime,
    /// When the next one started.
    pub until: Option<NaiveDateTime>,
    pub body: Range<usize>,
}

pub fn in_text(text: &str, has_marks: bool) -> Vec<Chat> {
    let mut chats: Vec<Chat> = Vec::new();
    let mut started_at_once = HashMap::default();
    for at in memmem::find_iter(text.as_bytes(), HEADING) {
        let (before, rest) = text.split_at(at);
        if !(before.is_empty() || before.ends_with('\n')) {
            continue;
        }
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        let Ok(started) = NaiveDateTime::parse_from_str(line[HEADING.len()..].trim(), "%F %T")
        else {
            continue;
        };
        if let Some(previous) = chats.last_mut() {
            if is_in_answer(before, after, has_marks) {
                continue;
            }
            previous.body.end = at;
            previous.until = Some(started).filter(|next| *next > previous.started);
        }
        let mut id = started.format("%Y%m%d-%H%M%S").to_string();
        let count = started_at_once.entry(started).or_insert(0);
        *count += 1;
        if *count > 1 {
            id += &format!("-{count}");
        }
        chats.push(Chat {
            id,
            started,
            until: None,
            body: text.len() - after.len()..text.len(),
        });
    }
    chats
}

/// A model can write such a heading too. The client's has notices after it, and before it either
/// one of the client's own lines or the empty line that ends an answer.
fn is_in_answer(before: &str, after: &str, has_marks: bool) -> bool {
    let next = after.trim_start();
    let opens_chat = next.is_empty() || next.starts_with('>') || next.starts_with(HEADING);
    if !opens_chat || next.starts_with("> Tokens: ") {
        return true;
    }
    let last_line = before.trim_end_matches('\n').lines().next_back();
    let last_line = last_line.unwrap_or_default();
    let follows_client = last_line.ends_with("  ") || last_line.starts_with(['>', '#']);
    has_marks && !follows_client && !before.ends_with("\n\n\n")
}

/// The client writes no time zone, so this machine's is assumed.
pub fn local_time(time: NaiveDateTime) -> Time {
    let local = time.and_local_timezone(Local).earliest();
    local.map_or(time.and_utc(), |it| it.to_utc()).into()
}
