//! A part that stands for a tool's call. Every stored one claims to be complete, so that says
//! nothing of how it ended.

use serde_json::{Value, json};

use super::part::{Part, markdown, path_in};
use super::request::State;
use super::rounds::ModelsCall;
use super::tools::{self, READ, SUBAGENT, TERMINAL, TODOS};
use crate::base::text::join_lines;
use crate::io::json::{Json, Members};
use crate::model::{IMAGE, Outcome};

const DENIED: i64 = 0;
const SKIPPED: i64 = 5;

const EDITED: &str = "The following files were successfully edited:";
const NOT_EDITED: [&str; 2] = ["String replacement failed", "Applying patch failed"];
/// The client has had the edit rewritten, so the call no longer says what was done.
const CORRECTED: &str = "There was an error applying your original patch";

pub struct Invocation<'a> {
    pub name: &'a str,
    pub input: String,
    pub output: String,
    pub outcome: Outcome,
}

impl<'a> Invocation<'a> {
    /// `state` is that of the request.
    pub fn of(name: &'a str, part: &Part, call: Option<ModelsCall>, state: State) -> Self {
        let data: Members = part.tool_specific_data.parse().unwrap_or_default();
        let mut invocation = match &*data.get("kind").str() {
            "terminal" => Self::of_command(&data, call),
            "todoList" => Self::of_todos(&data),
            "subagent" => Self::of_subagent(&data, call),
            _ => Self::of_other(name, part, &data, call),
        };
        let answer = part.is_confirmed.get("type").number();
        let is_denied = answer == Some(DENIED) || part.is_confirmed.is_false();
        // Stopping a request denies whatever waited for the user's answer.
        if is_denied && state == State::Cancelled {
            invocation.outcome = Outcome::Stopped;
        } else if is_denied || answer == Some(SKIPPED) {
            invocation.outcome = Outcome::Refused;
        }
        invocation
    }

    fn of_command(data: &Members, call: Option<ModelsCall>) -> Self {
        let line = data.get("commandLine");
        let asked_for = line.get("original").or(data.get("command"));
        let mut input = json!({"command": line.get("userEdited").or(asked_for).str()});
        if let Some(folder) = path_in(data.get("cwd")) {
            input["cwd"] = folder.into();
        }
        let is_same = |call: &ModelsCall| {
            Json::of(&call.arguments)
                .get("command")
                .is(&asked_for.str())
        };
        let shown = data.get("terminalCommandOutput").get("text").nonblank();
        let output = shown.or_else(|| call.filter(is_same)?.result);

        let code = data.get("terminalCommandState").get("exitCode").number();
        let is_in_background =
            data.get("isBackground").is_true() || data.get("didContinueInBackground").is_true();
        let outcome = if code.is_none() && is_in_background {
            Outcome::Started
        } else {
            Outcome::of_exit_code(code)
        };
        Self {
            name: TERMINAL,
            input: input.to_string(),
            output: output.unwrap_or_default(),
            outcome,
        }
    }

    /// The part has the whole list, where the call may have only a change.
    fn of_todos(data: &Members) -> Self {
        let list: Option<Value> = data.get("todoList").parse();
        Self {
            name: TODOS,
            input: json!({"todoList": list}).to_string(),
            output: String::new(),
            outcome: Outcome::Returned,
        }
    }

    /// The subagent's own calls follow as parts of the same response.
    fn of_subagent(data: &Members, call: Option<ModelsCall>) -> Self {
        let input = json!({
            "description": data.get("description").str(),
            "prompt": data.get("prompt").str(),
        });
        let report = data.get("result").nonblank().or_else(|| call?.result);
        Self {
            name: SUBAGENT,
            input: input.to_string(),
            outcome: returned_if(report.is_some()),
            output: report.unwrap_or_default(),
        }
    }

    fn of_other(name: &'a str, part: &Part, data: &Members, call: Option<ModelsCall>) -> Self {
        let details: Members = part.result_details.parse().unwrap_or_default();
        let (input, result) = match call {
            Some(call) => (call.arguments.into(), call.result),
            None => (input_as_shown(name, part, data), None),
        };
        let output = result.or_else(|| output_as_shown(part, &details));
        let outcome = match &output {
            _ if details.get("isError").is_true() => Outcome::Failed,
            Some(output) if output.starts_with("ERROR") => Outcome::Failed,
            Some(output) if tools::is_editing(name) => outcome_of_edit(output),
            _ => returned_if(output.is_some()),
        };
        Self {
            name,
            input,
            output: output.unwrap_or_default(),
            outcome,
        }
    }
}

fn returned_if(has_result: bool) -> Outcome {
    if has_result {
        Outcome::Returned
    } else {
        Outcome::Unknown
    }
}

/// A call that was carried out in part has failed. Other parts name the files that it did change.
fn outcome_of_edit(result: &str) -> Outcome {
    if NOT_EDITED.iter().any(|words| result.contains(words)) {
        Outcome::Failed
    } else if result.contains(EDITED) && !result.contains(CORRECTED) {
        Outcome::Succeeded
    } else {
        Outcome::Unknown
    }
}

fn input_as_shown(name: &str, part: &Part, data: &Members) -> String {
    if let Some(input) = data.get("rawInput").raw() {
        return input.into();
    }
    let links: Members = part
        .invocation_message
        .get("uris")
        .parse()
        .unwrap_or_default();
    match links.iter().find_map(|(_, uri)| path_in(uri)) {
        Some(path) if name == READ => json!({"filePath": path}).to_string(),
        _ => json!({"description": markdown(part.invocation_message)}).to_string(),
    }
}

fn output_as_shown(part: &Part, details: &Members) -> Option<String> {
    let text_in = |piece: Json| {
        if piece.get("mimeType").str().starts_with("image/") {
            IMAGE.into()
        } else {
            markdown(piece)
        }
    };
    match details.get("output").parse::<Vec<Json>>() {
        Some(pieces) => Some(join_lines(pieces.into_iter().map(text_in))),
        None => Some(markdown(part.past_tense_message)).filter(|text| !text.is_empty()),
    }
}
