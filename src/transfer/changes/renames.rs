//! The names that a file may have had after a session moved it.

use super::names;
use crate::base::paths;

/// Both are from the top of the checkout, and name a file or a folder.
pub struct Move {
    pub source: String,
    pub target: String,
}

/// Whether `moves`, in their order, took the file at `old` to one of `places`, or into one.
pub fn leads_to(old: &str, moves: &[Move], places: &[&str]) -> bool {
    let mut known = vec![old.to_owned()];
    for Move { source, target } in moves {
        for name in known.clone() {
            if name == *source || names::is_within(&name, source) {
                let rest = &name[source.len()..];
                known.push(format!("{target}{rest}"));
                // If the target was a folder already, the source went into it.
                let nested = format!("{target}/{}{rest}", paths::file_name(source));
                known.push(nested.trim_start_matches('/').to_owned());
            }
        }
    }
    let is_at_place = |name: &String| {
        places
            .iter()
            .any(|it| it == name || names::is_within(name, it))
    };
    known[1..].iter().any(is_at_place)
}
