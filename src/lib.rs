//! Reads coding agents' sessions as inert data, so that the work can go on in another agent.
//!
//! ```text
//! store ──> agents ──> session ──> inert ──┬─> view: list, show
//!                                          ├─> handoff: facts ─> fit ─> template
//!                                          └─> share: a bundle, or another agent's store
//! ```
//!
//! The `reader` command and its JSON are the stable interface. This library's API may change in any release.

pub mod agents;
mod atomic;
pub mod catalog;
pub mod cli;
mod command;
mod digest;
pub mod env;
pub mod error;
pub mod handoff;
pub mod hosts;
pub mod inert;
mod json;
pub mod jsonl;
mod parallel;
pub mod project;
pub mod session;
pub mod share;
pub mod time;
pub mod view;
pub mod warning;
