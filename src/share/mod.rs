//! Moving a session: into a bundle, or into another agent's own store.
//!
//! Both start from the model and never from the source's records, so what is not conversation can
//! neither leak into a bundle nor reconfigure the agent that resumes it.

pub mod bundle;
mod images;
pub mod import;
pub mod message;
mod paths;
pub mod sources;

/// Only this module can make one, and only with one can thinking be read.
pub struct MayReadThinking(());
