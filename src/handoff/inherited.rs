//! What earlier sessions handed to this one.

use super::conversation::Conversation;
use super::facts::{Inherited, Said};
use crate::agents::{self, Scope};
use crate::env::Env;
use crate::error::Result;
use crate::session::relay::{self, Predecessor, Received};
use crate::session::{Intent, Voice};
use crate::warning::Warnings;

impl Conversation<'_> {
    /// The user's requests and the sessions before this one. A handoff is believed only in a request,
    /// or as the output of this program: any file that a tool read could imitate one.
    pub fn requests_and_inherited(&self, env: &Env, warnings: &mut Warnings) -> Result<(Vec<Said>, Vec<Inherited>)> {
        let (mut requests, mut handoffs) = (self.requests()?, Vec::new());
        requests.retain_mut(|request| {
            let mut rest = request.text.to_string();
            while let Some(received) = Received::find(&rest).filter(|_| handoffs.len() < 1000) {
                rest = received.around;
                handoffs.push((request.turn, received.predecessors));
            }
            if let words = relay::own_words(&request.text)
                && words.len() != request.text.len()
            {
                request.text = self.gate.whole(&words);
            }
            !request.text.is_empty()
        });
        for exchange in self.with_intent(Intent::Handoff) {
            let (Some((index, _)), output) = (exchange.result, self.history().output(exchange)?) else { continue };
            let output = output.whole().unwrap_or_default();
            let json: serde_json::Value = serde_json::from_str(&output).unwrap_or_default();
            let Some(received) = Received::find(json["prompt"].as_str().unwrap_or(&output)) else { continue };
            let note = self.gate.whole(&received.note);
            // The model wrote that command. A note counts as the user's only if it was in their request.
            let asked = self
                .history()
                .indexes(Voice::Request)
                .rfind(|request| *request < index)
                .map(|request| self.history().load(request))
                .transpose()?;
            if !note.is_empty()
                && asked.is_some_and(|asked| relay::own_words(&asked.text).is_empty() && asked.text.contains("--note"))
            {
                requests.push(Said { turn: index + 1, text: note });
            }
            handoffs.push((index + 1, received.predecessors));
        }
        requests.sort_by_key(|request| request.turn);
        handoffs.sort_by_key(|(turn, _)| *turn);

        let own = (self.session.header.tool, relay::word(&self.session.header.id));
        let mut inherited: Vec<Inherited> = Vec::new();
        for (received, earlier) in
            handoffs.into_iter().flat_map(|(turn, all)| all.into_iter().map(move |earlier| (turn, earlier)))
        {
            // Work that comes back to this session brings its own requests with it.
            if (earlier.tool.as_str(), &earlier.id) == (own.0, &own.1) {
                continue;
            }
            let (tool, session_id) = (self.gate.name(&earlier.tool), self.gate.name(&earlier.id));
            let at = inherited
                .iter()
                .position(|known| (&known.tool, &known.session_id) == (&tool, &session_id))
                .unwrap_or_else(|| {
                    inherited.push(Inherited {
                        tool,
                        session_id,
                        requests: Vec::new(),
                        decisions: Vec::new(),
                        received,
                    });
                    inherited.len() - 1
                });
            let (requests, decisions) = self.words_of(earlier, env, warnings);
            merge(&mut inherited[at].requests, requests);
            merge(&mut inherited[at].decisions, decisions);
        }
        Ok((requests, inherited))
    }

    /// From the prompt, or from the session itself if a template of the user's gave them no labels.
    fn words_of(&self, earlier: Predecessor, env: &Env, warnings: &mut Warnings) -> (Vec<Said>, Vec<Said>) {
        let gated = |words: Vec<(usize, String)>| {
            words.into_iter().map(|(turn, text)| Said { turn, text: self.gate.whole(&text) }).collect()
        };
        if !(earlier.requests.is_empty() && earlier.decisions.is_empty()) {
            return (gated(earlier.requests), gated(earlier.decisions));
        }
        let from_store = || {
            let agent = agents::named(&earlier.tool)?;
            let header = agent
                .find(env, Scope::Id(&earlier.id), &mut Warnings::default())
                .into_iter()
                .find(|header| header.id == earlier.id)?;
            let session = agent.open(env, header).ok()?;
            let conversation =
                Conversation { session: &session, exchanges: &session.history.exchanges(), gate: self.gate };
            let own = |said: Said| {
                Some((said.turn, relay::own_words(&said.text).into_owned())).filter(|(_, text)| !text.is_empty())
            };
            Some((
                gated(conversation.requests().ok()?.into_iter().filter_map(own).collect()),
                conversation.decisions().ok()?,
            ))
        };
        from_store().unwrap_or_else(|| {
            warnings.add(
                "inherited_unavailable",
                format!(
                    "The handoff from {} {} names no requests, and that session is gone.",
                    earlier.tool, earlier.id
                ),
            );
            Default::default()
        })
    }
}

/// The same session can arrive twice, cut differently. The longer copy of each turn stays.
fn merge(known: &mut Vec<Said>, more: Vec<Said>) {
    let before = known.len();
    for said in more {
        match known[..before].iter_mut().find(|old| old.turn == said.turn) {
            Some(old) if old.text.len() < said.text.len() => *old = said,
            Some(_) => {}
            None => known.push(said),
        }
    }
    known.sort_by_key(|said| said.turn);
}
