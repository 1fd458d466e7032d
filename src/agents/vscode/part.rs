//! One part of a response: a piece of text, a call, an edit, a question and so on.

use serde::Deserialize;

use crate::agents::editor;
use crate::base::paths;
use crate::io::json::Json;

/// The members of all kinds together.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Part<'a> {
    /// Markdown has none.
    #[serde(borrow)]
    pub kind: Json<'a>,
    pub id: Json<'a>,
    pub value: Json<'a>,
    pub content: Json<'a>,
    pub name: Json<'a>,
    pub inline_reference: Json<'a>,

    pub tool_id: Json<'a>,
    pub tool_call_id: Json<'a>,
    pub sub_agent_invocation_id: Json<'a>,
    pub invocation_message: Json<'a>,
    pub past_tense_message: Json<'a>,
    pub is_confirmed: Json<'a>,
    pub tool_specific_data: Json<'a>,
    pub result_details: Json<'a>,

    pub uri: Json<'a>,
    pub original_uri: Json<'a>,
    pub edit_kind: Json<'a>,
    pub edits: Json<'a>,
    pub done: Json<'a>,

    pub questions: Json<'a>,
    pub data: Json<'a>,
}

/// The text of Markdown, which is a string or an object around one.
pub fn markdown(value: Json) -> String {
    value.get("value").or(value).str().into()
}

/// The path in an address, which is a string or an object of its pieces.
pub fn path_in(uri: Json) -> Option<String> {
    let path = match uri.text() {
        Some(address) => editor::path_of(&address),
        None => uri.get("path").or(uri.get("fsPath")).nonblank()?,
    };
    Some(paths::normalize(&path))
}
