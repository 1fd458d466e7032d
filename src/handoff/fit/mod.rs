//! Cutting the facts to an allowance.
//!
//! `draft` chooses what is worth telling, `sections` and `items` say what there is and what each
//! part may claim, `allocator` shares out the bytes, and `omissions` accounts for the rest.
//!
//! Costs are estimates for the built-in template. `measure` renders the prompt, and comes back with
//! a smaller allowance if that is too large.

mod allocator;
mod draft;
mod items;
mod omissions;
mod sections;

pub use draft::Draft;
pub use omissions::Omission;

use std::collections::BTreeMap;

use super::Commands;
use crate::safety::{Inert, Trusted};
use allocator::Fate;
use omissions::Loss;
use sections::SECTIONS;

/// Whatever the allowance, the start and the end of the last request are kept.
const LEAST_ALLOWANCE: usize = 400;
/// Below this allowance, the commands would take more room than what they bring back.
pub const MIN_ITEMISED: usize = 3000;

/// What fits into one allowance.
pub struct Fitted {
    pub draft: Draft,
    pub omitted: Vec<Omission>,
}

pub fn fit(whole: &Draft, allowance: usize, commands: &Commands) -> Fitted {
    let mut draft = whole.clone();
    let mut claims = Vec::new();
    for section in SECTIONS {
        let costs = (section.items)(&mut draft)
            .iter()
            .map(|it| it.cost())
            .collect();
        claims.push((section.claim, costs));
    }
    let fates = allocator::allocate(&claims, allowance.max(LEAST_ALLOWANCE));

    let mut losses = Vec::new();
    for (section, fates) in SECTIONS.iter().zip(fates) {
        let mut by_session: BTreeMap<Option<usize>, Loss> = BTreeMap::new();
        for (mut item, fate) in (section.items)(&mut draft).into_iter().zip(fates) {
            let loss = by_session.entry(item.hop).or_insert(Loss {
                section,
                hop: item.hop,
                dropped: Vec::new(),
                shortened: Vec::new(),
            });
            match fate {
                Fate::Whole => {}
                Fate::Shortened(bytes) => {
                    item.shorten(bytes, section.claim.shrink);
                    loss.shortened.push(item.turn);
                }
                Fate::Dropped => {
                    *item.text = Inert::default();
                    loss.dropped.push(item.turn);
                }
            }
        }
        losses.extend(by_session.into_values());
    }
    draft.sweep(whole);

    let omission_of = |loss: &Loss| match loss.hop {
        Some(number) => loss.omission(&commands.for_hop(&whole.facts.inherited[number])?),
        None => loss.omission(commands),
    };
    let mut omitted: Vec<Omission> = losses.iter().filter_map(omission_of).collect();
    if allowance < MIN_ITEMISED && omitted.len() > 1 {
        let counts = losses.iter().map(Loss::counts).filter(|it| !it.is_empty());
        omitted[0].what = Trusted::join(counts, ", ");
        omitted.truncate(1);
    }
    Fitted { draft, omitted }
}
