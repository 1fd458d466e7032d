//! A file that ends at any byte, as after a crash or in the middle of a write, still reads.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::Faults;
use crate::case::{Case, Place, Session};
use crate::content::{self, is_database, pack_like, unpack};
use crate::run::Run;
use crate::support::{Home, codes, column, files, noise};

/// How many cuts are spread over each file, besides those at its two ends.
const SPREAD_CUTS: usize = 5;

pub fn a_cut_file_still_reads(case: &Case) -> Faults {
    let home = case.install();
    let mut faults = Faults::new();
    for session in case.sessions() {
        let whole = requests(&session, &home).unwrap();
        assert!(!whole.is_empty(), "it has no request");
        let shown = session.show(&home);
        let answers = [Place::Reply.texts(&shown), Place::Result.texts(&shown)].concat();
        for file in files(&home.path) {
            let bytes = fs::read(&file).unwrap();
            for offset in offsets(bytes.len()) {
                let cut = Cut {
                    home: &home,
                    session: &session,
                    whole: &whole,
                    answers: &answers,
                    file: &file,
                    bytes: &bytes,
                    offset,
                };
                if let Err(fault) = cut.check() {
                    let name = file.file_name().unwrap().display();
                    faults.push(format!(
                        "{name}, cut at {offset} of {}: {fault}",
                        bytes.len()
                    ));
                }
            }
            fs::write(&file, bytes).unwrap();
        }
    }
    faults
}

/// The same on every run: both ends, and one offset in each of some equal stretches.
fn offsets(len: usize) -> BTreeSet<usize> {
    let mut offsets = BTreeSet::from([0, len.saturating_sub(2)]);
    for stretch in 0..SPREAD_CUTS {
        let digits = noise((len + stretch) as u64, 4);
        let random = usize::from_str_radix(&digits, 36).unwrap();
        offsets.insert((stretch * len + random % len.max(1)) / SPREAD_CUTS);
    }
    offsets
}

/// The requests in a session's handoff, or the message of the error.
fn requests(session: &Session, home: &Home) -> Result<Vec<String>, String> {
    let run = session.run(home, "handoff", &["--json"]);
    let answer = run.json();
    if run.succeeded {
        return Ok(column(&answer["requests"], "text"));
    }
    let message = answer["message"].as_str().unwrap_or_default();
    assert!(
        !message.is_empty() && run.stderr.is_empty(),
        "`{}` gave no clear error",
        run.command
    );
    Err(message.to_owned())
}

struct Cut<'a> {
    home: &'a Home,
    session: &'a Session,
    /// The session's requests before any cut.
    whole: &'a [String],
    /// Its replies and results before any cut.
    answers: &'a [&'a str],
    file: &'a Path,
    /// All of the file.
    bytes: &'a [u8],
    offset: usize,
}

impl Cut<'_> {
    fn check(&self) -> Result<(), String> {
        let kept = &self.bytes[..self.offset];
        let earlier = self.requests_at_the_last_line_end();
        fs::write(self.file, kept).unwrap();

        // One bad file never costs a whole list or search.
        Run::new(self.home, &["list", "--all"]).expect_success();
        Run::new(self.home, &["search", "--all", "e"]).expect_success();
        let shown = self.session.run(self.home, "show", &["--full"]);

        let remaining = match requests(self.session, self.home) {
            Ok(remaining) => remaining,
            Err(_) if is_database(self.bytes) => return Ok(()),
            Err(_) if earlier.is_empty() && self.leaves_nothing() => return Ok(()),
            Err(_) if earlier.is_empty() && self.warns_of_loss() => return Ok(()),
            Err(message) => return Err(format!("it does not open: {message}")),
        };
        if !shown.succeeded {
            return Err(format!("it hands off, but show fails: {}", shown.stderr));
        }
        let kept_text = String::from_utf8_lossy(&unpack(kept)).into_owned();
        for request in &remaining {
            let is_of_the_whole = self.whole.iter().any(|whole| whole.starts_with(request));
            // The cut may have taken the record that rewinds a request.
            let was_there_earlier = earlier.contains(request);
            // Plain text has no records, so its last request runs up to the cut.
            let ends_the_file = kept_text.trim_end().ends_with(request);
            if !(is_of_the_whole || was_there_earlier || ends_the_file) {
                return Err(format!("{request:?} is no request of the whole session"));
            }
        }
        for request in &earlier {
            if !remaining.iter().any(|kept| kept.starts_with(request)) {
                return Err(format!("{request:?} is lost, though its line is whole"));
            }
        }
        Ok(())
    }

    /// What the session held before its client began the line that is cut. A database has no lines.
    fn requests_at_the_last_line_end(&self) -> Vec<String> {
        if is_database(self.bytes) {
            return Vec::new();
        }
        fs::write(self.file, pack_like(self.bytes, &self.whole_lines())).unwrap();
        requests(self.session, self.home).unwrap_or_default()
    }

    /// Whether this is the session's own file, and the cut comes before its first reply or result.
    /// The first request's words prove nothing, as some clients first record them as only queued.
    fn leaves_nothing(&self) -> bool {
        if !self.file.ends_with(&self.session.file) {
            return false;
        }
        let lines = tempfile::NamedTempFile::new().unwrap();
        fs::write(&lines, self.whole_lines()).unwrap();
        let left = content::strings_in(lines.path());
        !left.lines().any(|line| self.answers.contains(&line))
    }

    /// A session that is spread over files can lose all its turns with one of them. It must say so.
    fn warns_of_loss(&self) -> bool {
        let shown = self.session.run(self.home, "show", &["--json"]);
        shown.succeeded && codes(&shown.json()).contains(&"transcript_content_unavailable".into())
    }

    fn whole_lines(&self) -> Vec<u8> {
        let mut text = unpack(&self.bytes[..self.offset]);
        let last_line_end = text.iter().rposition(|byte| *byte == b'\n');
        text.truncate(last_line_end.map_or(0, |at| at + 1));
        text
    }
}
