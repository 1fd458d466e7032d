//! One message, in the shape that any of the usual APIs gives it.
//!
//! Those are Anthropic's, OpenAI's two, Gemini's and Bedrock's, and those of Vercel's AI SDK,
//! LangChain and ShareGPT. They differ mostly in the names of their members.

use super::TOOLS;
use crate::agents::injected;
use crate::agents::markdown::reasoning;
use crate::agents::records::Parsed;
use crate::agents::tools::{self, Keys};
use crate::base::text::{join_lines, push_line};
use crate::base::time::Time;
use crate::io::json::{Json, Members};
use crate::model::{Call, IMAGE, Outcome, Output, Turn, Voice};

const ROLE: Keys = &["role", "from", "sender", "speaker", "author", "type"];
const CONTENT: Keys = &["content", "parts", "text", "value", "message", "refusal"];
const THINKING: Keys = &["thinking", "reasoning_content", "reasoning"];
const CALL_ID: Keys = &[
    "tool_use_id",
    "tool_call_id",
    "call_id",
    "toolCallId",
    "toolUseId",
];
const TOOL_NAME: Keys = &["name", "toolName"];
const INPUT: Keys = &["input", "arguments", "args"];
const OUTPUT: Keys = &["content", "text", "output", "result", "response", "value"];

/// Gemini and Bedrock give a block no type. They put it in a member that is named for its kind.
#[rustfmt::skip]
const WRAPPERS: Keys = &[
    "functionCall", "function_call", "toolUse", "functionResponse", "function_response",
    "toolResult", "reasoningContent", "inlineData", "inline_data", "image",
];

/// Coding agents send their own context in the user's role, as blocks in these tags.
const INJECTED_TAGS: Keys = &[
    "system-reminder",
    "environment_context",
    "environment_details",
    "session_context",
];

pub fn parse(json: &str, _cwd: Option<&str>) -> serde_json::Result<Parsed> {
    let outer: Members = serde_json::from_str(json)?;
    let role = outer.first_of(ROLE);
    let role = role.get("role").or(role).str().trim().to_lowercase();
    // LangChain has all but the role in `data`.
    let message = match outer.get("data").parse() {
        Some(data) if !outer.first_of(CONTENT).exists() => data,
        _ => outer,
    };
    let mut parsed = Parsed::default();
    let mut turn = match &*role {
        "user" | "human" => spoken(Voice::Request, &message, &mut parsed),
        "assistant" | "ai" | "model" | "bot" | "chatbot" | "gpt" => {
            spoken(Voice::Reply, &message, &mut parsed)
        }
        "tool" | "function" => results(&message, &mut parsed),
        // OpenAI's Responses API has these between the messages.
        "function_call" | "custom_tool_call" => Turn::calling(call(&message)),
        "function_call_output" | "custom_tool_call_output" => {
            Turn::answering([output(&message, &mut parsed)])
        }
        "reasoning" => {
            let mut turn = Turn::saying(Voice::Reply, "");
            let thought = message.first_of(&["content", "summary"]);
            turn.thinking.push(&text_in(thought, &mut parsed));
            turn
        }
        "system" | "developer" => {
            parsed.is_instruction = true;
            return Ok(parsed);
        }
        other => return Ok(Parsed::unknown(other)),
    };
    // Anthropic's API has results in the user's role.
    if turn.voice == Voice::Request && turn.text.is_empty() {
        turn.voice = Voice::Results;
    }
    if turn.voice == Voice::Request && injected::is_tool_output(&turn.text) {
        turn.voice = Voice::Note;
    }
    // A number could be in seconds or in milliseconds, so only a spelled time is taken.
    let at = Time::parse(&message.get("timestamp").str());
    parsed.turns.extend(turn.at(at).nonempty());
    if parsed.turns.is_empty() && !message.first_of(CONTENT).exists() {
        parsed.unknown.push(format!("{role} with no content"));
    }
    Ok(parsed)
}

/// A message of the user's or the model's.
fn spoken(voice: Voice, message: &Members, parsed: &mut Parsed) -> Turn {
    let mut turn = Turn::saying(voice, "");
    turn.thinking.push(&message.first_of(THINKING).str());
    // Some programs save the same words under two names, so only the first that has any counts.
    for key in CONTENT {
        for part in parts(unwrapped(message.get(key))) {
            add_part(&mut turn, part, parsed);
        }
        if !turn.text.is_empty() {
            break;
        }
    }
    let listed_calls = message.get("tool_calls").items();
    for item in listed_calls
        .into_iter()
        .chain([message.get("function_call")])
    {
        turn.calls.extend(item.parse().as_ref().map(call));
    }
    if voice == Voice::Reply {
        reasoning::move_to_thinking(&mut turn);
    }
    turn
}

/// A message in a tool's role, which is one result or holds several.
fn results(message: &Members, parsed: &mut Parsed) -> Turn {
    let results = spoken(Voice::Results, message, &mut Parsed::default()).results;
    if results.is_empty() {
        Turn::answering([output(message, parsed)])
    } else {
        Turn::answering(results)
    }
}

/// Some exports have the content one level further down, as in `{"parts": ["Hello"]}`.
fn unwrapped(content: Json<'_>) -> Json<'_> {
    match content.parse::<Members>() {
        Some(inner) if !inner.get("type").exists() => {
            inner.first_of(&["parts", "content"]).or(content)
        }
        _ => content,
    }
}

/// Content is a string, a block, or a list of either.
fn parts(content: Json<'_>) -> Vec<Json<'_>> {
    match content.parse() {
        Some(items) => items,
        None => Vec::from_iter(content.exists().then_some(content)),
    }
}

fn add_part(turn: &mut Turn, part: Json, parsed: &mut Parsed) {
    let Some((kind, block)) = kind_and_members(part) else {
        push_line(&mut turn.text, &part.json_text());
        return;
    };
    let words = block.first_of(&["thinking", "text", "refusal"]);
    match &*kind {
        "thinking" | "reasoning" | "redacted_thinking" => turn.thinking.push(&words.str()),
        "reasoningContent" => turn
            .thinking
            .push(&block.get("reasoningText").get("text").str()),
        _ if block.get("thought").is_true() => turn.thinking.push(&words.str()),
        "" | "text" | "input_text" | "output_text" | "refusal" if words.text().is_some() => {
            if turn.voice == Voice::Request && is_injected(&words.str()) {
                parsed.is_instruction = true;
            } else {
                push_line(&mut turn.text, &words.str());
            }
        }
        "tool_use" | "tool-call" | "toolUse" | "functionCall" | "function_call" => {
            turn.calls.push(call(&block));
        }
        "tool_result" | "tool-result" | "toolResult" | "functionResponse" | "function_response" => {
            turn.results.push(output(&block, parsed));
        }
        _ if is_image(&kind, &block) => push_line(&mut turn.text, IMAGE),
        // It only marks a place in the message.
        "step-start" => {}
        _ => parsed.unknown.push(kind),
    }
}

fn kind_and_members(part: Json<'_>) -> Option<(String, Members<'_>)> {
    let block: Members = part.parse()?;
    if let Some(kind) = block.get("type").nonblank() {
        return Some((kind, block));
    }
    for name in WRAPPERS {
        if let Some(wrapped) = block.get(name).parse() {
            return Some((name.to_string(), wrapped));
        }
    }
    Some((String::new(), block))
}

fn is_image(kind: &str, block: &Members) -> bool {
    let media_type = block.first_of(&["mimeType", "mime_type", "mediaType"]);
    kind.contains("image") || media_type.str().starts_with("image/")
}

fn is_injected(text: &str) -> bool {
    let text = text.trim();
    INJECTED_TAGS.iter().any(|tag| {
        let after_tag = text.split_once(&format!("</{tag}>"));
        text.starts_with(&format!("<{tag}>")) && after_tag.is_some_and(|(_, rest)| rest.is_empty())
    })
}

fn call(item: &Members) -> Call {
    let id = item.first_of(CALL_ID).or(item.get("id"));
    let function: Option<Members> = item.get("function").parse();
    let function = function.as_ref().unwrap_or(item);
    let input = function.first_of(INPUT).json_text();
    tools::call(TOOLS, id, function.first_of(TOOL_NAME), &input, None)
}

fn output(result: &Members, parsed: &mut Parsed) -> Output {
    let content = result.first_of(OUTPUT);
    let has_failed = result.first_of(&["is_error", "isError"]).is_true()
        || result.get("status").is("error")
        || content.get("type").str().starts_with("error")
        || content.get("error").nonblank().is_some();
    // Only Gemini names the call by `id`. Elsewhere that is the message's own.
    let call_id = if result.get("response").exists() {
        result.get("id")
    } else {
        result.first_of(CALL_ID)
    };
    let outcome = if has_failed {
        Outcome::Failed
    } else if result.first_of(&["is_error", "isError"]).is_false() {
        Outcome::Succeeded
    } else {
        Outcome::Returned
    };
    Output::new(call_id.id(), text_in(content, parsed), outcome)
}

/// The text of a result. One that is data is given as its JSON.
fn text_in(content: Json, parsed: &mut Parsed) -> String {
    let mut texts = Vec::new();
    for part in parts(content) {
        let (kind, block) = kind_and_members(part).unwrap_or_default();
        let words = block.first_of(&["text", "value", "output"]);
        if is_image(&kind, &block) {
            texts.push(IMAGE.into());
        } else if words.exists() {
            texts.push(words.json_text());
        } else if kind.is_empty() {
            texts.push(part.json_text());
        } else {
            parsed.unknown.push(kind);
        }
    }
    join_lines(texts)
}
