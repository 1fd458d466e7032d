//! One message of the desktop's store.

use serde::Deserialize;

use super::message;
use crate::agents::tools;
use crate::json::{Json, Object};
use crate::project;
use crate::session::{Act, Ending, IMAGE, Outcome, Output, Turn, Voice, push_line};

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
    tool_former_data: Object<Tool<'a>>,
    error_details: Json<'a>,
    workspace_project_dir: Json<'a>,
    workspace_uris: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Tool<'a> {
    name: Json<'a>,
    tool_call_id: Json<'a>,
    status: Json<'a>,
    user_decision: Json<'a>,
    raw_args: Json<'a>,
    params: Json<'a>,
    result: Json<'a>,
    error: Json<'a>,
}

/// The parts of a command's result.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Run<'a> {
    output: Json<'a>,
    exit_code: Json<'a>,
    exit_code_v2: Json<'a>,
    rejected: Json<'a>,
}

impl Bubble<'_> {
    pub fn workspace(&self) -> Option<String> {
        let uri = || Some(project::from_file_url(&self.workspace_uris.items().first()?.text()?));
        uri().or_else(|| self.workspace_project_dir.string())
    }

    pub fn unknown_type(&self) -> Option<String> {
        (!matches!(self.kind.number(), Some(1 | 2))).then(|| self.kind.id().unwrap_or_default())
    }

    /// A bubble that calls a tool also holds its result, which becomes a second turn.
    pub fn turns(&self, cwd: Option<&str>) -> Vec<Turn> {
        let (tool, text) = (&self.tool_former_data, self.text.str());
        let mut turns = match self.kind.number() {
            Some(1) => vec![Turn::saying(Voice::Request, message::as_typed(&text))],
            Some(2) => vec![Turn::saying(Voice::Reply, "")],
            _ => return Vec::new(),
        };
        let turn = &mut turns[0];
        turn.thinking.push(&self.thinking.text().unwrap_or_else(|| self.thinking.get("text").str()));
        match turn.voice {
            Voice::Reply if self.is_thought.is_true() => turn.thinking.push(&text),
            Voice::Reply => turn.text = text.into(),
            _ => self.images.items().iter().for_each(|_| push_line(&mut turn.text, IMAGE)),
        }
        if tool.name.exists() {
            // Some tools have their arguments only as the client parsed them.
            let inputs = [tool.raw_args, tool.params].map(Json::json_text);
            let calls = inputs
                .iter()
                .filter(|input| !matches!(input.trim(), "" | "{}"))
                .map(|input| tools::call(tool.tool_call_id, tool.name, input, cwd));
            let call = calls.min_by_key(|call| matches!(call.act, Act::Other));
            turn.calls.push(call.unwrap_or_else(|| tools::call(tool.tool_call_id, tool.name, "{}", cwd)));
            turns.extend(tool.output().map(Turn::answering));
        }
        let at = self.created_at.or(self.timestamp).time();
        turns.into_iter().filter_map(|turn| turn.at(at.clone()).nonempty()).collect()
    }

    pub fn ending(&self) -> Option<Ending> {
        Some(Ending::error(&self.error_details.get("message").string()?, false))
    }
}

impl Tool<'_> {
    fn output(&self) -> Option<Output> {
        let result =
            Some(self.result.or(self.error)).filter(|result| result.exists()).map(Json::json_text).unwrap_or_default();
        let run: Run = serde_json::from_str(&result).unwrap_or_default();
        let outcome = match &*self.status.str() {
            _ if self.user_decision.is("rejected") || run.rejected.is_true() => Outcome::Refused,
            "error" => Outcome::Failed,
            "cancelled" => Outcome::Stopped,
            status if status == "completed" || self.result.exists() => {
                Outcome::failed_if(run.exit_code_v2.or(run.exit_code).number().is_some_and(|code| code != 0))
            }
            _ => return None,
        };
        let content = run.output.text().unwrap_or(result.as_ref().into()).into();
        Some(Output { call_id: self.tool_call_id.id(), content, outcome, ..Output::default() })
    }
}
