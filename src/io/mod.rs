//! Reading and writing files, whatever they hold.

pub mod atomic;
pub mod checkout;
pub mod document;
pub mod files;
pub mod git;
pub mod json;
pub mod jsonl;
pub mod repository;
pub mod source;
pub mod sqlite;
mod unpack;
