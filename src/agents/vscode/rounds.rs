//! The calls as the model made them, and the results as it got them. They are stored only when a
//! request ends.

use std::borrow::Cow;
use std::collections::VecDeque;

use foldhash::HashMap;
use serde::Deserialize;

use crate::agents::markup;
use crate::base::text::join_lines;
use crate::io::json::{Json, Members, Object};
use crate::model::IMAGE;

const INVALID_INPUT: &str = "ERROR: Your input to the tool was invalid";

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata<'a> {
    #[serde(borrow)]
    tool_call_rounds: Json<'a>,
    tool_call_results: Object<Members<'a>>,
    summary: Json<'a>,
    summaries: Json<'a>,
    pub max_tool_calls_exceeded: Json<'a>,
}

impl Metadata<'_> {
    /// That of the last compaction during this request.
    pub fn summary(&self) -> Option<String> {
        let last = self.summaries.items().pop().unwrap_or(self.summary);
        let text = last.get("text").nonblank()?;
        Some(markup::bare_summary(&text).to_owned())
    }
}

pub struct ModelsCall<'a> {
    id: String,
    pub arguments: Cow<'a, str>,
    pub result: Option<String>,
}

/// The calls that no part of the response has claimed yet, in order, by their tools' names.
#[derive(Default)]
pub struct Rounds<'a>(HashMap<String, VecDeque<ModelsCall<'a>>>);

impl<'a> Rounds<'a> {
    pub fn of(metadata: &Metadata<'a>) -> Self {
        let mut rounds = Self::default();
        let all = metadata.tool_call_rounds.items().into_iter();
        for call in all.flat_map(|round| round.get("toolCalls").items()) {
            let call: Members = call.parse().unwrap_or_default();
            let id = call.get("id").str();
            let result = text_of(metadata.tool_call_results.get(&id));
            // Such a call never reached its tool, so no part stands for it.
            if result
                .as_ref()
                .is_some_and(|it| it.starts_with(INVALID_INPUT))
            {
                continue;
            }
            let calls = rounds.0.entry(call.get("name").str().into()).or_default();
            calls.push_back(ModelsCall {
                id: id.split("__vscode").next().unwrap_or_default().into(),
                arguments: call.get("arguments").json_text(),
                result,
            });
        }
        rounds
    }

    /// The call that a part stands for. In many releases their ids differ, and only order tells.
    pub fn claim(&mut self, tool: &str, id: &str) -> Option<ModelsCall<'a>> {
        let calls = self.0.get_mut(tool)?;
        let index = calls.iter().position(|call| call.id == id);
        calls.remove(index.unwrap_or_default())
    }
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct ToolResult<'a> {
    #[serde(borrow)]
    content: Vec<Piece<'a>>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Piece<'a> {
    #[serde(borrow)]
    value: Json<'a>,
    mime_type: Json<'a>,
}

/// A piece is plain text, or the tree of elements that the prompt is rendered from.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Element<'a> {
    #[serde(borrow)]
    text: Json<'a>,
    line_break_before: Json<'a>,
    node: Option<Box<Element<'a>>>,
    children: Vec<Element<'a>>,
}

fn text_of(result: Json) -> Option<String> {
    let text_in = |piece: &Piece| {
        if piece.mime_type.str().starts_with("image/") {
            return IMAGE.into();
        }
        let mut text = piece.value.str().into_owned();
        if let Some(tree) = piece.value.parse::<Element>() {
            tree.render(&mut text);
        }
        text
    };
    let pieces = result.parse::<ToolResult>()?.content;
    Some(join_lines(pieces.iter().map(text_in)))
}

impl Element<'_> {
    fn render(&self, text: &mut String) {
        if self.line_break_before.is_true() && !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.push_str(&self.text.str());
        for child in self.node.as_deref().into_iter().chain(&self.children) {
            child.render(text);
        }
    }
}
