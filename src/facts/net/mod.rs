//! The net change of each file, rebuilt from the transcript alone.
//!
//! The `journal` gathers what edit tools and commands did, as events. The `ledger` replays those,
//! and keeps a `tracked` file for each path. Where no event shows a whole file, `hunks` holds the
//! parts that are known. `unified` writes the outcome as git would.

mod commands;
mod event;
mod hunks;
mod journal;
mod ledger;
mod replace;
mod tracked;
mod unified;

pub use event::{ChangedBy, time_left_after};
pub use journal::{Extent, Journal, root_of};
pub use ledger::EmptiedFolder;
pub use replace::replaced;
pub use tracked::{Comparison, Original, TrackedFile};
pub use unified::{LineCounts, file_header, hunks as whole_hunks, loose_hunks};
