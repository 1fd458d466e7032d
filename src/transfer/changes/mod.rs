//! The changes to files that travel with a bundle, as one patch.
//!
//! For an export, `work` and `touched` find the files that the session's chain changed, `position`
//! finds their base, `gather` reads each as it was and as it is, and `pack` keeps those that hold
//! nothing private. For an import, `patch` parses what came, `compare` holds it against the
//! checkout, `merge` fits it to files that have moved on, and `apply` writes it.

mod apply;
mod compare;
mod disk;
mod fit;
mod gather;
mod left_out;
mod merge;
mod names;
mod pack;
mod patch;
mod position;
mod remote;
mod renames;
mod section;
mod touched;
mod work;

pub use compare::{BaseState, Comparison};
pub use fit::FileFit;
pub use gather::{Gathered, checkout_of_session};
pub use left_out::Reason;
pub use pack::Packed;
pub(super) use pack::pack;
pub(super) use position::Switch;
pub(super) use work::Work;
