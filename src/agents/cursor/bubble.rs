//! One message of the desktop's database, which calls it a bubble.

use serde::Deserialize;

use super::message;
use super::tools::TOOLS;
use crate::agents::records::Parsed;
use crate::agents::{limits, tools};
use crate::base::paths;
use crate::base::text::push_line;
use crate::io::json::{Json, Object};
use crate::model::{Act, Call, IMAGE, Outcome, Output, Turn, Voice};

const USER: i64 = 1;
const ASSISTANT: i64 = 2;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Bubble<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    text: Json<'a>,
    thinking: Json<'a>,
    is_thought: Json<'a>,
    images: Json<'a>,
    created_at: Json<'a>,
    timestamp: Json<'a>,
    tool_former_data: Object<ToolUse<'a>>,
    error_details: Json<'a>,
    workspace_project_dir: Json<'a>,
    workspace_uris: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct ToolUse<'a> {
    name: Json<'a>,
    tool_call_id: Json<'a>,
    status: Json<'a>,
    user_decision: Json<'a>,
    raw_args: Json<'a>,
    params: Json<'a>,
    result: Json<'a>,
    error: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct CommandResult<'a> {
    output: Json<'a>,
    exit_code: Json<'a>,
    exit_code_v2: Json<'a>,
    rejected: Json<'a>,
}

impl Bubble<'_> {
    pub fn workspace(&self) -> Option<String> {
        match self
            .workspace_uris
            .items()
            .first()
            .and_then(|uri| uri.text())
        {
            Some(uri) => Some(paths::from_file_url(&uri)),
            None => self.workspace_project_dir.nonblank(),
        }
    }

    /// A bubble that calls a tool also holds its result, which becomes a second turn.
    pub fn parsed(&self, cwd: Option<&str>) -> Parsed {
        let mut turn = match self.kind.number() {
            Some(USER) => self.request(),
            Some(ASSISTANT) => self.reply(),
            _ => return Parsed::unknown(self.kind.id().unwrap_or_default()),
        };
        let tool = &self.tool_former_data;
        let mut output = None;
        if tool.name.exists() {
            turn.calls.push(tool.call(cwd));
            output = tool.output();
        }
        let at = self.created_at.or(self.timestamp).time();
        let error = self.error_details.get("message").nonblank();
        Parsed {
            ending: error.map(|error| limits::failed_request(&error, false)),
            ..Parsed::turns([turn.at(at.clone()), Turn::answering(output).at(at)])
        }
    }

    fn request(&self) -> Turn {
        let mut request = Turn::saying(Voice::Request, message::as_typed(&self.text.str()));
        for _ in self.images.items() {
            push_line(&mut request.text, IMAGE);
        }
        request
    }

    fn reply(&self) -> Turn {
        let mut reply = Turn::saying(Voice::Reply, "");
        reply
            .thinking
            .push(&self.thinking.get("text").or(self.thinking).str());
        if self.is_thought.is_true() {
            reply.thinking.push(&self.text.str());
        } else {
            reply.text = self.text.str().into();
        }
        reply
    }
}

impl ToolUse<'_> {
    /// Some tools have their arguments only as the client parsed them, so both forms are tried.
    fn call(&self, cwd: Option<&str>) -> Call {
        let call_with = |input: &str| tools::call(TOOLS, self.tool_call_id, self.name, input, cwd);
        let inputs = [self.raw_args.json_text(), self.params.json_text()];
        let given = inputs
            .iter()
            .filter(|input| !matches!(input.trim(), "" | "{}"));
        let calls = given.map(|input| call_with(input));
        calls
            .min_by_key(|call| matches!(call.act, Act::Other))
            .unwrap_or_else(|| call_with("{}"))
    }

    /// Nothing for a call that has not ended.
    fn output(&self) -> Option<Output> {
        let result = self.result.or(self.error);
        let json = if result.exists() {
            result.json_text()
        } else {
            "".into()
        };
        let command: CommandResult = serde_json::from_str(&json).unwrap_or_default();
        let outcome = if self.user_decision.is("rejected") || command.rejected.is_true() {
            Outcome::Refused
        } else if self.status.is("error") {
            Outcome::Failed
        } else if self.status.is("cancelled") {
            Outcome::Stopped
        } else if self.status.is("completed") || self.result.exists() {
            let exit_code = command.exit_code_v2.or(command.exit_code).number();
            match exit_code {
                None => Outcome::Returned,
                code => Outcome::of_exit_code(code),
            }
        } else {
            return None;
        };
        let text = command.output.text().unwrap_or(json.as_ref().into());
        Some(Output::new(self.tool_call_id.id(), text, outcome))
    }
}
