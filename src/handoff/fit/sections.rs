//! The sections of a prompt, most important first. To add one, add a row here, a function in
//! `items`, and its lines in the template.

use super::Draft;
use super::allocator::Enough::{Bytes, EveryItem};
use super::allocator::Keep::{BothEnds, End, Start};
use super::allocator::Shrink::Drop;
use super::allocator::{Claim, Enough, Item, Keep, Shrink};
use super::items::*;
use crate::model::envelope;

pub struct Section {
    /// Its texts, most important first.
    pub items: fn(&mut Draft) -> Vec<Item<'_>>,
    pub claim: Claim,
    /// How "Left out" counts its items. `{}` stands for their number.
    pub counted: &'static str,
    pub source: Source,
}

/// The command that has what a section left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Show,
    Diff,
    DiffStat,
    /// The template itself says where the rest is: in git, or in an earlier session.
    Elsewhere,
}
use Source::{Diff, DiffStat, Elsewhere, Show};

/// Each row has the section's items, its minimum in bytes, what is enough for it, how it shrinks,
/// and how to count and to get what it leaves out.
#[rustfmt::skip]
pub const SECTIONS: &[Section] = &[
    // The last request, and what it answers.
    row(last_request,   1500, Bytes(8400), evenly(300, BothEnds),   "{} request", Show),
    row(answered_reply,  600, Bytes(3300), in_order(200, End),      "{} answered reply", Show),
    // What must never be forgotten.
    row(task_words,      600, Bytes(5000), evenly(200, BothEnds),   WORDS, Show),
    row(earlier_words,  1200, EveryItem,   evenly(200, BothEnds),   WORDS, Show),
    row(cues,            300, EveryItem,   evenly(200, End),        "{} lead-in(s)", Show),
    row(open_todos,     1000, EveryItem,   evenly(200, Start),      "{} open todo(s)", Show),
    row(senders_note,    600, Bytes(3000), in_order(200, BothEnds), "", Elsewhere),
    // The task in hand.
    row(errors,         1000, Bytes(2500), in_order(200, BothEnds), "{} error(s)", Show),
    row(agents_words,   1500, Bytes(5500), in_order(200, BothEnds), "{} message(s)", Show),
    row(diffs,          1500, Bytes(2700), evenly(700, Start),      "{} diff(s)", Diff),
    row(net_diffs,      3000, Bytes(8000), evenly(800, Start),      "{} patch(es)", Diff),
    row(reports,        2000, Bytes(6600), in_order(300, BothEnds), "{} report(s)", Show),
    row(files_read,      600, Bytes(1500), Drop,                    "{} file(s) read", Show),
    row(calls,           600, Bytes(1800), Drop,                    "{} call(s)", Show),
    row(results,         400, Bytes(2000), in_order(300, Start),    "{} output(s)", Show),
    // The state of the work.
    row(changed_files,  2400, EveryItem,   Drop,                    "{} file(s)", DiffStat),
    row(live_lines,      600, EveryItem,   Drop,                    "", Elsewhere),
    row(checks,          500, Bytes(1000), Drop,                    "{} check(s)", Show),
    row(check_outputs,   400, Bytes(1200), in_order(200, BothEnds), "{} check log(s)", Show),
    row(published,       400, Bytes(800),  Drop,                    "{} commit(s)", Show),
    // What the earlier sessions of its chain did.
    row(hop_replies,     600, Bytes(3000), evenly(300, BothEnds),   "", Elsewhere),
    row(hop_files,       600, Bytes(2000), Drop,                    "", Elsewhere),
    row(hop_checks,      300, Bytes(800),  Drop,                    "", Elsewhere),
    row(hop_published,   300, Bytes(800),  Drop,                    "", Elsewhere),
    row(hop_todos,       400, Bytes(1500), evenly(200, Start),      "", Elsewhere),
    // The background.
    row(summary,        2500, Bytes(5000), in_order(300, End),      "{} summary", Show),
    row(plan,            800, Bytes(4000), in_order(300, BothEnds), "{} plan", Show),
    row(hop_plan,        400, Bytes(3000), in_order(300, BothEnds), "", Elsewhere),
    row(reply_before,    400, Bytes(1500), in_order(200, End),      "{} earlier reply", Show),
    row(endings,         400, Bytes(3000), Drop,                    "{} ending(s)", Show),
    row(done_todos,      200, Bytes(600),  Drop,                    "{} done todo(s)", Show),
    row(earlier_reports,   0, Bytes(1500), in_order(300, BothEnds), "{} old report(s)", Show),
];

const WORDS: &str = envelope::WORDS_LEFT_OUT;

const fn row(
    items: fn(&mut Draft) -> Vec<Item<'_>>,
    minimum: usize,
    enough: Enough,
    shrink: Shrink,
    counted: &'static str,
    source: Source,
) -> Section {
    let claim = Claim {
        minimum,
        enough,
        shrink,
    };
    Section {
        items,
        claim,
        counted,
        source,
    }
}

const fn evenly(floor: usize, keep: Keep) -> Shrink {
    Shrink::Evenly { floor, keep }
}

const fn in_order(floor: usize, keep: Keep) -> Shrink {
    Shrink::InOrder { floor, keep }
}
