//! What a shell command line is for, and how to write one. Nothing here runs a command.

mod check;
mod line;
mod purpose;
mod quote;
mod supersede;
mod verdict;

pub use check::Check;
pub use line::CommandLine;
pub use quote::{quote, quote_for_host};
pub use supersede::supersedes;
pub use verdict::{Verdict, verdict_of};
