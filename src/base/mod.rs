//! Small things that every layer uses. None of them knows what a session is.

pub mod digest;
pub mod env;
pub mod error;
pub mod key;
mod links;
pub mod parallel;
pub mod paths;
pub mod project;
pub mod text;
pub mod time;
pub mod warning;
