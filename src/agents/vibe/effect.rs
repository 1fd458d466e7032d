//! An effect is the entry of a call. It is rewritten with the result once the call has ended.

use std::borrow::Cow;

use serde::Deserialize;

use super::entry::{self, Block, Entry};
use super::folder::Folder;
use super::{ASK, BASH, POLL_PROCESS, READ_FILE, START_PROCESS, TOOLS};
use crate::agents::tools;
use crate::base::paths;
use crate::base::text::{join_lines, push_line};
use crate::io::json::{Content, Json, Members, Object};
use crate::model::{Act, Detail, Outcome, Output, Turn};

/// How the text starts that stands in for a long result.
const STUB: &str = "<system>The tool output is large";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct EffectDetail<'a> {
    kind: Json<'a>,
    tool_name: Json<'a>,
    input: Json<'a>,
    pub child_session_id: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct EffectState<'a> {
    status: Json<'a>,
    output: Object<EffectOutput<'a>>,
    output_text: Json<'a>,
    error: Json<'a>,
    reason: Json<'a>,
    decision: Json<'a>,
    approval_source: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct EffectOutput<'a> {
    structured_content: Json<'a>,
    content: Content<'a, Block<'a>>,
    #[serde(rename = "_meta")]
    meta: Json<'a>,
}

pub struct Effect<'a> {
    entry: &'a Entry<'a>,
    state: &'a EffectState<'a>,
    tool: Cow<'a, str>,
    /// The result, which is JSON for the client's own tools. Of a long one, it is an excerpt.
    result: Cow<'a, str>,
    /// The file that holds a long result whole.
    stored_in: Option<String>,
}

impl<'a> Effect<'a> {
    pub fn of(entry: &'a Entry<'a>, folder: &Folder) -> Option<Self> {
        if !entry.entry_type.is("effect") {
            return None;
        }
        let mut effect = Self {
            entry,
            state: &entry.state,
            tool: entry.detail.tool_name.str(),
            result: Cow::default(),
            stored_in: None,
        };
        match entry.state.output.structured_content.raw() {
            Some(result) => effect.result = result.into(),
            None => effect.read_stub(folder),
        }
        Some(effect)
    }

    fn read_stub(&mut self, folder: &Folder) {
        let stub = self.state.output_text.str();
        if !stub.starts_with(STUB) {
            return;
        }
        self.stored_in = file_named_in(&stub).filter(|name| folder.open(name).is_some());
        let excerpt = excerpt_in(&stub).unwrap_or_default();
        // An excerpt that was cut as a whole is no JSON, and may have lost the exit code.
        let whole = match &self.stored_in {
            Some(name) if !Json::of(excerpt).exists() => folder.text(name),
            _ => None,
        };
        self.result = whole.unwrap_or_else(|| excerpt.to_owned()).into();
    }

    /// The call or, for a `!command` of the user's, the whole of it.
    pub fn call(&self, cwd: Option<&str>) -> Turn {
        let Entry { id, detail, .. } = self.entry;
        let at = self.entry.created_at.time();
        if self.is_users_command() {
            let command = detail.input.get("command").str();
            let outcome = self.outcome().unwrap_or_default();
            return Turn::shell(&command, self.text(), outcome).at(at);
        }
        let input = detail.input.json_text();
        let mut call = tools::call(TOOLS, *id, detail.tool_name, &input, cwd);
        // A session can move to another folder, and only the result has the full path.
        if let Act::Edit { edits } = &mut call.act
            && let [edit] = &mut edits[..]
            && let Some(path) = self.members().first_of(&["file", "path"]).nonblank()
        {
            edit.path = paths::resolve(cwd, &path);
        }
        Turn::calling(call).at(at)
    }

    pub fn is_users_command(&self) -> bool {
        self.entry.detail.kind.is("shell") && self.tool == "shell"
    }

    /// Nothing for a call that has not ended.
    pub fn outcome(&self) -> Option<Outcome> {
        let state = self.state;
        if state.decision.is("skip") && state.approval_source.is("user") {
            return Some(Outcome::Refused);
        }
        // The client was killed during the call, and then resumed.
        let was_cut_off = state.error.get("code").is("effect_recovery_failed");
        Some(match &*state.status.str() {
            "pending" | "running" | "blocked" => return None,
            "completed" => self.outcome_of_completed(),
            "failed" if was_cut_off => Outcome::Stopped,
            "failed" | "skipped" => Outcome::Failed,
            "cancelled" => Outcome::Stopped,
            _ => Outcome::Unknown,
        })
    }

    /// A command is `completed` however it ended.
    fn outcome_of_completed(&self) -> Outcome {
        if self.entry.detail.child_session_id.exists() {
            return Outcome::Started;
        }
        match &*self.tool {
            BASH => {
                let result = self.members();
                let code = result.get("returncode").number();
                // A negative code is a signal's.
                if result.get("timed_out").is_true() || code.is_some_and(|code| code < 0) {
                    return Outcome::Stopped;
                }
                Outcome::of_exit_code(code)
            }
            START_PROCESS => Outcome::Started,
            POLL_PROCESS if has_ended(self.members().get("status")) => Outcome::Reported,
            ASK if self.members().get("cancelled").is_true() => Outcome::Refused,
            _ => Outcome::Succeeded,
        }
    }

    pub fn answer(&self) -> Turn {
        let outcome = self.outcome().unwrap_or_default();
        let mut output = Output::new(self.entry.id.id(), self.text(), outcome);
        if self.tool == ASK && outcome.is_accepted() {
            output.detail = Detail::UserSaid(output.content.clone());
        } else if let Some(name) = self
            .stored_in
            .as_ref()
            .filter(|_| self.tool != POLL_PROCESS)
        {
            // A poll keeps its excerpt, as the process's verdict is read from that.
            output.detail = Detail::Elsewhere;
            output.content = format!("{}\n{name}", self.tool);
        }
        Turn::answering([output]).at(self.entry.updated_at.time())
    }

    fn text(&self) -> String {
        let state = self.state;
        let has_stub = !state.output.structured_content.exists() && !self.result.is_empty();
        let mut text = match known_result(&self.tool, &self.result) {
            Some(text) => text,
            None if has_stub => self.result.to_string(),
            None if !state.output.content.is_empty() => entry::text_of(&state.output.content),
            None => state
                .output_text
                .nonblank()
                .unwrap_or(self.result.to_string()),
        };
        push_line(&mut text, &state.error.get("message").str());
        push_line(&mut text, &state.reason.str());
        text
    }

    /// The process that the call started or asked after.
    pub fn process(&self) -> Option<String> {
        if !matches!(&*self.tool, START_PROCESS | POLL_PROCESS) {
            return None;
        }
        self.members().get("processId").nonblank()
    }

    pub fn file_before_edit(&self) -> Option<String> {
        let notes: Members = self.state.output.meta.parse()?;
        let note = notes.first_of(&[
            "mistralai.vibe.sdk.search_replace",
            "mistralai.vibe.sdk.write_file",
        ]);
        Some(note.get("previous_content").text()?.into_owned())
    }

    pub fn has_created_file(&self) -> bool {
        self.members().get("file_existed").is_false()
    }

    fn members(&self) -> Members<'_> {
        tools::arguments(&self.result).unwrap_or_default()
    }
}

/// The whole of a long result. Its stub has the tool's name and the file's, on a line each.
pub fn stored_result(stub: &Output, folder: &Folder) -> Option<String> {
    let (tool, name) = stub.content.rsplit_once('\n')?;
    let result = folder.text(name)?;
    Some(known_result(tool, &result).unwrap_or(result))
}

/// Whether a process with this status has ended.
pub fn has_ended(status: Json) -> bool {
    let status = status.str();
    matches!(&*status, "completed" | "failed" | "stopped" | "orphaned")
}

/// The exit code of a process that ended by itself.
pub fn own_exit_code(status: Json, code: Json) -> Option<i64> {
    let code = code.number()?;
    let is_own = status.is("completed") || (status.is("failed") && code != 0);
    (is_own && code >= 0).then_some(code)
}

pub fn end_notice(exit_code: Option<i64>) -> String {
    match exit_code {
        Some(code) => format!("[The process ended with exit code {code}]"),
        None => "[The process was stopped, and has no exit code]".into(),
    }
}

/// What is worth reading in the result of one of the client's own tools.
fn known_result(tool: &str, result: &str) -> Option<String> {
    let result = tools::arguments(result)?;
    let text = |name| result.get(name).str();
    match tool {
        BASH => Some(join_lines([text("stdout"), text("stderr")])),
        READ_FILE => Some(result.get("content").text()?.into_owned()),
        POLL_PROCESS => {
            let mut output = text("output").replace("\r\n", "\n");
            let status = result.get("status");
            if has_ended(status) {
                let code = own_exit_code(status, result.get("exitCode"));
                push_line(&mut output, &end_notice(code));
            }
            Some(output)
        }
        ASK => {
            let line =
                |it: Json| format!("{} {}", it.get("question").str(), it.get("answer").str());
            let answers = result.get("answers").items();
            Some(join_lines(answers.into_iter().map(line)))
        }
        _ => None,
    }
}

/// Only the last part of the path is used, as the store may have moved.
fn file_named_in(stub: &str) -> Option<String> {
    let path = stub.lines().next()?.strip_suffix('.')?;
    Some(format!("tool-results/{}", paths::file_name(path)))
}

fn excerpt_in(stub: &str) -> Option<&str> {
    let (_, rest) = stub.split_once("<truncated-output>")?;
    Some(rest.rsplit_once("</truncated-output>")?.0.trim())
}
