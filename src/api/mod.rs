//! What the program can do, with one file for each use case, and all of its public JSON.
//!
//! A front end makes a [`Request`], calls one function here, and prints what comes back. Nothing
//! here prints or asks. The JSON has types of its own, so that no change to the model or the facts
//! can change it by accident, and all their text has passed the request's gate.

pub mod changes;
pub mod diff;
pub mod doctor;
pub mod export;
mod failure;
mod filter;
pub mod handoff;
pub mod import;
pub mod install;
pub mod list;
pub mod page;
pub mod preview;
mod request;
pub mod resume;
pub mod search;
pub mod show;

pub use failure::{Failure, FailureJson, Result};
pub use filter::Filter;
pub use request::{Choice, Request, Settings};
