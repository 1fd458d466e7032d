//! Finding the messages in a file that is JSON as a whole, such as an array or a request to an API.

use std::borrow::Cow;

use serde_json::{Deserializer, json};

use crate::agents::tools::Keys;
use crate::io::json::{Json, Members};

/// The members in which an object has its list of messages.
#[rustfmt::skip]
const LISTS: Keys = &[
    "messages", "contents", "chat_messages", "conversations", "conversation", "history", "input",
];
/// The members in which a log or an export has such an object.
const WRAPPERS: Keys = &["request", "body", "chat", "conversation", "data"];
const INSTRUCTIONS: Keys = &[
    "system",
    "instructions",
    "systemInstruction",
    "system_instruction",
];

#[derive(Default)]
pub struct Conversation<'a> {
    pub title: Option<String>,
    /// Each is the JSON of one message.
    pub messages: Vec<Cow<'a, str>>,
    /// Whether there is a system prompt beside the messages.
    pub has_instructions: bool,
}

/// The conversations in `text`, of which there is at least one. Nothing if it is not valid JSON.
pub fn conversations(text: &str) -> Option<Vec<Conversation<'_>>> {
    let values = Deserializer::from_str(text).into_iter();
    let mut values: Vec<Json> = values.collect::<Result<_, _>>().ok()?;
    if let [only] = values[..]
        && let Some(items) = only.parse()
    {
        values = items;
    }
    let held: Vec<Conversation> = values.iter().filter_map(|it| held_by(*it)).collect();
    if !held.is_empty() && held.len() == values.len() {
        return Some(held);
    }
    Some(vec![Conversation {
        messages: values.into_iter().map(Json::json_text).collect(),
        ..Conversation::default()
    }])
}

/// Whether `json` is an object with a list of messages in it.
pub fn holds_messages(json: &str) -> bool {
    held_by(Json::of(json)).is_some()
}

fn held_by(value: Json<'_>) -> Option<Conversation<'_>> {
    let outer: Members = value.parse()?;
    if outer.get("role").exists() {
        return None;
    }
    let mut conversation =
        request_in(&outer).or_else(|| request_in(&outer.first_of(WRAPPERS).parse()?))?;
    // A log may have the API's answer beside the request.
    let response: Option<Members> = outer.get("response").parse();
    let answers = answers_in(response.as_ref().unwrap_or(&outer), outer.get("response"));
    conversation
        .messages
        .extend(answers.into_iter().filter_map(Json::raw).map(Cow::from));
    Some(conversation)
}

fn request_in<'a>(object: &Members<'a>) -> Option<Conversation<'a>> {
    let list = LISTS
        .iter()
        .find_map(|key| object.get(key).parse::<Vec<Json>>());
    let messages = match list {
        Some(list) if object.get("contents").exists() => list.into_iter().map(with_role).collect(),
        Some(list) => list.into_iter().map(Json::json_text).collect(),
        // OpenAI's Responses API takes a lone request as a string.
        None if object.get("model").exists() => {
            let request = json!({"role": "user", "content": object.get("input").text()?});
            vec![request.to_string().into()]
        }
        None => return None,
    };
    Some(Conversation {
        title: object.get("title").nonblank(),
        messages,
        has_instructions: object.first_of(INSTRUCTIONS).exists(),
    })
}

/// In a request to Gemini, a message with no role is the user's.
fn with_role(message: Json<'_>) -> Cow<'_, str> {
    match message.get("parts").raw() {
        Some(parts) if !message.get("role").exists() => {
            format!(r#"{{"role": "user", "parts": {parts}}}"#).into()
        }
        _ => message.json_text(),
    }
}

/// The model's messages in an API's response. Anthropic's response is `itself` the message.
fn answers_in<'a>(response: &Members<'a>, itself: Json<'a>) -> Vec<Json<'a>> {
    if response.get("role").exists() {
        return vec![itself];
    }
    match response
        .first_of(&["choices", "candidates"])
        .items()
        .first()
    {
        Some(choice) => vec![choice.get("message").or(choice.get("content"))],
        None => response.get("output").items(),
    }
}
