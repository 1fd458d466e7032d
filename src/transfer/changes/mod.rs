//! The changes to files that travel with a bundle, as one patch.
//!
//! For an export, `touched` finds the files that the session changed, `gather` reads each as it was
//! and as it is, and `pack` keeps those that hold nothing private. For an import, `patch` parses
//! what came, `compare` holds it against the checkout, and `apply` writes it.

mod apply;
mod compare;
mod disk;
mod fit;
mod gather;
mod left_out;
mod names;
mod pack;
mod patch;
mod remote;
mod section;
mod touched;

pub use compare::{BaseState, Comparison};
pub use fit::FileFit;
pub use gather::{Gathered, checkout_of_session};
pub use left_out::Reason;
pub use pack::Packed;
pub(super) use pack::pack;
