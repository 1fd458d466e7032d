//! Tests of the real binary, each in a scratch home folder with an empty environment.

mod budget;
mod claude_history;
mod damage;
mod discovery;
mod handoff;
mod live_state;
mod safety;
mod show;
mod support;
mod templates;
