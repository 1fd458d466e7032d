//! Moving a session: into a bundle, or into another agent's own store.
//!
//! Both start from the model, and never from the source's records. So what is not conversation can
//! neither leak into a bundle nor reconfigure the agent that resumes it.
//!
//! `order` decides which messages a history becomes, and `messages` makes them, with `rewrite`
//! changing their text on its way through the gate. `export` and `import` hand them to a writer.
//! `changes` is for the patch that travels with a bundle.

mod anonymiser;
pub mod changes;
mod context;
mod copies;
mod export;
mod import;
mod import_id;
mod messages;
mod order;
mod owner;
mod paths;
mod piped;
mod retitle;
mod rewrite;
pub mod sandbox;
mod sources;

pub use anonymiser::Anonymiser;
pub use export::{Contents, Export, Removed};
pub use import::{ImportResult, ImportStatus, Importer, Target};
pub use piped::read_piped;
pub use sources::{Candidate, files_in, sessions_in_stores};
