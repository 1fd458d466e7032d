//! One turn, as `show` gives it.

use crate::model::{Call, Detail, History, Material, Output, TITLE_CHARS, Turn, UNAVAILABLE};
use crate::safety::{Gate, Inert, printable};

#[derive(Clone, Copy)]
pub struct Limits {
    /// For a call's input and for a result.
    pub tool_chars: usize,
    pub text_chars: usize,
}

impl Limits {
    /// Those of `session_reader.py`.
    pub const DEFAULT: Self = Self {
        tool_chars: 300,
        text_chars: 2000,
    };
}

printable! {
    pub struct TurnJson {
        pub turn: usize,
        pub role: &'static str,
        pub text: Inert,
        pub tool_calls: Vec<CallJson>,
        pub tool_results: Vec<ResultJson>,
        inert: bool,
        #[serde(skip)]
        pub(super) was_cut: bool,
    }

    pub struct CallJson {
        pub id: Option<Inert>,
        pub name: Inert,
        pub input: Inert,
        inert: bool,
    }

    pub struct ResultJson {
        pub tool_use_id: Option<Inert>,
        pub content: Inert,
        pub is_error: bool,
        pub unavailable: bool,
        inert: bool,
    }
}

impl TurnJson {
    pub(super) fn of(
        index: usize,
        turn: &Turn,
        history: &History,
        limits: Option<Limits>,
        gate: &Gate,
    ) -> Self {
        let (text, was_cut) = match turn.voice.material() {
            Material::Unknown => text(&turn.text, limits, gate),
            material => text(&turn.text, limits, &gate.reading(material)),
        };
        let results = turn.results.iter();
        Self {
            turn: index + 1,
            role: turn.voice.role(),
            text,
            tool_calls: turn
                .calls
                .iter()
                .map(|call| CallJson::of(call, limits, gate))
                .collect(),
            tool_results: results
                .map(|result| ResultJson::of(result, history, limits, gate))
                .collect(),
            inert: true,
            was_cut,
        }
    }
}

/// A message's text, and whether it was cut.
pub(super) fn text(text: &str, limits: Option<Limits>, gate: &Gate) -> (Inert, bool) {
    match limits {
        Some(limits) => gate.truncated(text, limits.text_chars),
        None => (gate.whole(text), false),
    }
}

impl CallJson {
    fn of(call: &Call, limits: Option<Limits>, gate: &Gate) -> Self {
        Self {
            id: call.id.as_ref().map(|id| gate.name(id)),
            name: gate.line(&call.name, TITLE_CHARS),
            input: gate.input(&call.input, limits.map(|limits| limits.tool_chars)),
            inert: true,
        }
    }
}

impl ResultJson {
    fn of(result: &Output, history: &History, limits: Option<Limits>, gate: &Gate) -> Self {
        let gate = &gate.reading(result.material);
        let content = match limits {
            Some(_) if result.detail == Detail::Elsewhere => None,
            Some(limits) => Some(gate.line(&result.content, limits.tool_chars)),
            None => history.whole_text(result).map(|text| gate.whole(&text)),
        };
        Self {
            tool_use_id: result.call_id.as_ref().map(|id| gate.name(id)),
            unavailable: content.is_none(),
            content: content.unwrap_or_else(|| UNAVAILABLE.into()),
            is_error: result.outcome.is_error(),
            inert: true,
        }
    }
}
