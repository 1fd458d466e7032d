//! From the parts of a response to turns.

use foldhash::HashSet;
use serde_json::json;

use super::dialogs::{self, Dialog};
use super::invocation::Invocation;
use super::part::{Part, markdown, path_in};
use super::request::State;
use super::rounds::Rounds;
use super::tools::{self, FILE_DELETED, FILE_EDITED, PLAN, QUESTIONS};
use crate::agents::records::Parsed;
use crate::base::paths;
use crate::io::json::Json;
use crate::model::{Act, Outcome, Output, Turn, Voice};

/// Kinds that only serve the window.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "autoModeResolution", "clearToPreviousToolInvocation", "codeblockUri", "command",
    "confirmation", "disabledClaudeHooks", "elicitation", "elicitationSerialized", "extensions",
    "hook", "info", "mcpServersStarting", "multiDiffData", "prepareToolInvocation",
    "progressMessage", "progressTask", "progressTaskSerialized", "pullRequest",
    "systemNotification", "treeData", "undoStop", "warning",
];
/// The kinds that make up the window's view of an edit.
const EDIT_KINDS: &[&str] = &["undoStop", "codeblockUri", FILE_EDITED, "notebookEditGroup"];

pub struct Response<'a> {
    parsed: Parsed,
    /// What was said since the last call.
    reply: Turn,
    rounds: Rounds<'a>,
    state: State,
    cwd: Option<&'a str>,
    /// The files whose latest edits are known from their calls, and need not be told again.
    edited: HashSet<String>,
}

impl<'a> Response<'a> {
    pub fn read(parts: &[Part], rounds: Rounds<'a>, state: State, cwd: Option<&'a str>) -> Parsed {
        let mut response = Self {
            parsed: Parsed::default(),
            reply: Turn::saying(Voice::Reply, ""),
            rounds,
            state,
            cwd,
            edited: HashSet::default(),
        };
        for (index, part) in parts.iter().enumerate() {
            if !is_fence_of_edit(parts, index) {
                response.add(part);
            }
        }
        response.finish_reply();
        response.parsed
    }

    fn add(&mut self, part: &Part) {
        match &*part.kind.str() {
            "" => self.reply.text.push_str(&part.value.str()),
            "markdownContent" | "markdownVuln" => self.reply.text += &markdown(part.content),
            "inlineReference" => self.reply.text += &format!("`{}`", name_in(part)),
            "thinking" => {
                for piece in [part.value].into_iter().chain(part.value.items()) {
                    self.reply.thinking.push(&piece.str());
                }
            }
            "toolInvocationSerialized" => self.add_invocation(part),
            FILE_EDITED | "notebookEditGroup" => self.add_edit_group(part),
            "workspaceEdit" => {
                for edit in part.edits.items() {
                    self.add_file_change(FILE_DELETED, edit.get("oldResource"));
                    self.add_file_change(FILE_EDITED, edit.get("newResource"));
                }
            }
            "externalEdit" if part.edit_kind.is("delete") => {
                self.add_file_change(FILE_DELETED, part.uri);
            }
            "externalEdit" => {
                if part.edit_kind.is("rename") {
                    self.add_file_change(FILE_DELETED, part.original_uri);
                }
                self.add_file_change(FILE_EDITED, part.uri);
            }
            QUESTIONS => self.add_exchange(dialogs::questions(part)),
            PLAN => self.add_exchange(dialogs::plan_review(part)),
            kind if BOOKKEEPING.contains(&kind) => {}
            kind => self.parsed.unknown.push(kind.into()),
        }
    }

    fn add_invocation(&mut self, part: &Part) {
        let tool_id = part.tool_id.str();
        // One tool has called another, and the first stands for both.
        if tool_id.ends_with("_internal") {
            return;
        }
        let name = tools::name_of(&tool_id);
        // The rounds have none of a subagent's calls.
        let models_call = if part.sub_agent_invocation_id.exists() {
            None
        } else {
            self.rounds.claim(name, &part.tool_call_id.str())
        };
        let found = Invocation::of(name, part, models_call, self.state);
        let call = tools::call(part.tool_call_id, found.name, &found.input, self.cwd);
        match &call.act {
            Act::Edit { edits } if found.outcome.is_accepted() => {
                self.edited.extend(edits.iter().map(|it| it.path.clone()));
            }
            _ if tools::is_editing(name) => self.edited.clear(),
            _ => {}
        }
        let outcome = match (found.outcome, self.state) {
            // The part after it says whether an edit was made.
            (outcome, _) if tools::is_editing(name) => outcome,
            (Outcome::Unknown, State::Open) => return self.add_exchange((call, None)),
            (Outcome::Unknown, State::Cancelled) => Outcome::Stopped,
            (outcome, _) => outcome,
        };
        let output = Output::new(call.id.clone(), found.output, outcome);
        self.add_exchange((call, Some(output)));
    }

    /// A group is a list of lists. One that changed nothing has only empty ones.
    fn add_edit_group(&mut self, part: &Part) {
        let is_empty = |edits: &Json| edits.parse::<Vec<Json>>().is_some_and(|it| it.is_empty());
        if !part.done.is_false() && !part.edits.items().iter().all(is_empty) {
            self.add_file_change(FILE_EDITED, part.uri);
        }
    }

    /// The window shows that a file has changed, but not in a form that can be replayed.
    fn add_file_change(&mut self, tool: &str, uri: Json) {
        let Some(path) = path_in(uri).filter(|path| !self.edited.contains(path)) else {
            return;
        };
        let input = json!({"filePath": path}).to_string();
        let call = tools::call(Json::default(), tool, &input, self.cwd);
        self.add_exchange((call, Some(Output::new(None, "", Outcome::Succeeded))));
    }

    fn add_exchange(&mut self, (call, output): Dialog) {
        self.reply.calls.push(call);
        self.finish_reply();
        self.parsed.turns.extend(Turn::answering(output).nonempty());
    }

    fn finish_reply(&mut self) {
        let mut reply = std::mem::replace(&mut self.reply, Turn::saying(Voice::Reply, ""));
        reply.text = reply.text.trim().into();
        self.parsed.turns.extend(reply.nonempty());
    }
}

/// The window draws an edit inside an empty code block, which the model did not write.
fn is_fence_of_edit(parts: &[Part], index: usize) -> bool {
    let text = parts[index].value.str();
    let mut around = parts.iter().skip(index.saturating_sub(1)).take(3);
    text.contains("```")
        && text.trim_matches(['`', '\n']).is_empty()
        && around.any(|part| EDIT_KINDS.contains(&&*part.kind.str()))
}

/// What a link in mid-sentence shows: a symbol's name, or a file's.
fn name_in(part: &Part) -> String {
    let target = part.inline_reference;
    part.name
        .or(target.get("name"))
        .nonblank()
        .unwrap_or_else(|| {
            let path = path_in(target.get("uri").or(target)).unwrap_or_default();
            paths::file_name(&path).into()
        })
}
