//! The one model that every agent's sessions become.
//!
//! Its text is foreign and unchecked, so nothing here can be serialized. Outputs have types of
//! their own, which take only text that has passed the gate.

mod builder;
mod call;
mod ending;
pub mod envelope;
mod history;
mod material;
mod outline;
mod output;
mod session;
mod subagents;
mod turn;

pub use builder::HistoryBuilder;
pub use call::{Act, Call, Change, FileEdit, Replacement, Todo, TodoStatus, TodoUpdate};
pub use ending::{Ending, StopReason};
pub use history::{Answer, Aside, CallId, Exchange, History, Loader, TurnEntry, UsersWords};
pub use material::Material;
pub use outline::{Intent, Mark, Outline, Place};
pub use output::{Detail, NOT_KEPT, Outcome, Output, UNAVAILABLE};
pub use session::{Header, LeftOut, Origin, Remark, Session, TITLE_CHARS};
pub use subagents::Subagent;
pub use turn::{HANDOFF_TITLE, IMAGE, Thinking, Turn, Voice};
