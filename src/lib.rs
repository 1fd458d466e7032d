//! Reads coding agents' sessions as inert data, so that the work can go on in another agent.
//!
//! The modules are layers. Each uses only those that are declared above it, and
//! `tests/structure.rs` holds them to that. `docs/architecture.md` follows a record through them.
//!
//! The `reader` command and its JSON are the stable interface. This library's API may change in
//! any release.

// The blank lines keep rustfmt from sorting the layers by name.
pub mod base;

pub mod io;

pub mod shell;

pub mod model;

pub mod safety;

pub mod agents;

pub mod catalog;

pub mod facts;

pub mod handoff;

pub mod transfer;

pub mod hosts;

pub mod api;

pub mod mcp;

pub mod cli;
