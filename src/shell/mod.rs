//! What a shell command line is for, and how to write one. Nothing here runs a command.

mod check;
mod effects;
mod errors;
mod evidence;
mod handoff;
mod line;
mod programs;
mod publish;
mod quote;
mod shown;
mod signs;
mod split;
mod supersede;
mod verdict;
mod words;
mod worked;

pub use check::Check;
pub use effects::{Effect, FileEffect};
pub use errors::{error_lines, first_error};
pub use handoff::first_word;
pub use line::CommandLine;
pub use programs::has_extension;
pub use publish::Publication;
pub use quote::{quote, quote_for_host};
pub use shown::Shown;
pub use split::first_line_len;
pub use supersede::supersedes;
pub use verdict::{Run, Status, Verdict};
