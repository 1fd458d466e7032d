//! An imported session has its source's turns, so a chain with both would tell those twice.

use super::hops::{Hop, is_same_request};
use crate::facts::Said;
use crate::model::envelope::{self, SessionName};
use crate::model::{Session, Voice};

/// Leaves each request with one session: the one that is handed off, or else the original.
pub fn drop_repeats(hops: &mut Vec<Hop>, session: &Session, own_words: &[Said]) {
    if hops.is_empty() {
        return;
    }
    let own_originals = originals_of(session);
    let own_name = SessionName::of(&session.header);
    let words_of = |hop: &Hop| {
        (
            hop.name.clone(),
            [&hop.requests[..], &hop.decisions].concat(),
        )
    };
    let words_of_hops: Vec<_> = hops.iter().map(words_of).collect();
    hops.retain_mut(|hop| {
        if own_originals.contains(&hop.name) {
            drop_words(hop, own_words, usize::MAX);
            return !hop.requests.is_empty();
        }
        let Some(stored) = hop.stored.clone() else {
            return true;
        };
        let imported_turns = stored.session.history.first_own_turn();
        for original in originals_of(&stored.session) {
            if original == own_name {
                drop_words(hop, own_words, imported_turns);
            }
            for (_, words) in words_of_hops.iter().filter(|(name, _)| *name == original) {
                drop_words(hop, words, imported_turns);
            }
        }
        true
    });
}

/// The sessions that this one is an export or an import of.
fn originals_of(session: &Session) -> Vec<SessionName> {
    let history = &session.history;
    let notes = history
        .in_voice(Voice::Note)
        .filter_map(|index| history.load(index).ok());
    let imported = notes.filter_map(|note| envelope::imported_from(&note.text));
    let exported = session
        .origin
        .iter()
        .map(|it| SessionName::new(&it.agent, &it.id));
    imported.chain(exported).collect()
}

/// Drops the words of its first `turns` that are among `known`.
fn drop_words(hop: &mut Hop, known: &[Said], turns: usize) {
    let is_new =
        |said: &Said| said.turn > turns || !known.iter().any(|it| is_same_request(it, said));
    hop.requests.retain(is_new);
    hop.decisions.retain(is_new);
}
