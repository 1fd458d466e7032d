//! Tests of the real binary, each in a scratch home folder with an empty environment.

mod aider;
mod budget;
#[cfg(unix)]
mod changes_applied;
#[cfg(unix)]
mod changes_followed;
#[cfg(unix)]
mod changes_refused;
#[cfg(unix)]
mod changes_sent;
#[cfg(unix)]
mod changes_team;
mod checkouts;
mod claude_history;
mod cline;
mod codex;
mod coming_back;
mod copilot;
mod cursor;
mod damage;
mod delivery;
mod diff;
mod discovery;
mod doctor;
mod dsh;
mod export;
mod filters;
mod finding;
mod gemini;
mod goose;
mod grok;
mod guesses;
mod handoff;
mod hosts;
mod import;
mod kilo;
mod kimi;
mod layouts;
mod leftovers;
mod limits;
mod live_state;
mod loose_files;
mod mcp;
mod omp;
mod opencode;
mod pages;
mod pi;
mod privacy;
mod qwen;
mod reading;
mod relay;
mod safety;
mod search;
mod shell_edits;
mod show;
mod situations;
mod snapshots;
mod stored;
mod story;
#[path = "../support/mod.rs"]
mod support;
mod templates;
mod transfer;
mod vibe;
mod vscode;
mod whose_words;
