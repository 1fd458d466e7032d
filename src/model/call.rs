//! A call of a tool, and what it does whatever its agent names that tool.

#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The agent's own id for it, which may be missing or used twice. See [`super::CallId`].
    pub id: Option<String>,
    pub name: String,
    /// JSON, or free text for a tool that takes that.
    pub input: String,
    pub act: Act,
    /// Its tool is one of an agent's own, and not a server's or a plugin's.
    pub is_built_in: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Act {
    /// It does nothing that a handoff tells of, or its tool is not known.
    #[default]
    Other,
    Run {
        command: String,
        cwd: Option<String>,
    },
    Read {
        path: String,
    },
    Edit {
        edits: Vec<FileEdit>,
    },
    SetTodos {
        todos: Vec<Todo>,
    },
    /// It changes the todo list, and only its result shows what the list has become.
    ShowTodos {
        list_in_result: fn(&str) -> Option<Vec<Todo>>,
    },
    AddTodo {
        text: String,
        /// Reads the new todo's id from the text of the call's result.
        id_in_result: fn(&str) -> Option<&str>,
    },
    UpdateTodos {
        updates: Vec<TodoUpdate>,
        /// Whether the list is emptied first.
        starts_over: bool,
    },
    Plan {
        text: String,
        /// A draft has not been put to the user yet.
        is_draft: bool,
    },
    /// It asks the user a question.
    Ask,
    /// It gets a handoff from this program's MCP server, and does nothing else.
    GetHandoff,
    /// It starts a subagent.
    Delegate {
        task: String,
    },
}

#[derive(Clone, Debug)]
pub struct FileEdit {
    /// Normalized, and absolute if the session's folder is known.
    pub path: String,
    pub change: Change,
}

#[derive(Clone, Debug)]
pub enum Change {
    /// The file gets this content.
    Write(String),
    /// The same, for a file that was not there.
    Create(String),
    /// The file gets this text after what it has.
    Append(String),
    Replace(Vec<Replacement>),
    Delete,
    /// The same, for a file that had this content.
    DeleteKnown(String),
    /// The file gets this path. If it is changed too, an edit of that path follows.
    MoveTo(String),
    Unknown,
}

impl Change {
    /// Whether it leaves no file at its path.
    pub fn is_removal(&self) -> bool {
        matches!(self, Self::Delete | Self::DeleteKnown(_) | Self::MoveTo(_))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    /// Whether every occurrence of `old` is replaced. Otherwise there must be just one.
    pub everywhere: bool,
    /// Whether both texts are whole lines, as in a patch. Otherwise they may start or end in one.
    pub is_whole_lines: bool,
    /// The number of the line at which `old` starts, once the replacements before it are made.
    pub line: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Todo {
    pub text: String,
    pub status: TodoStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum TodoStatus {
    Pending,
    InProgress,
    Completed,
}

impl TodoStatus {
    /// Reads the words that clients use for a status. A todo that was given up has none.
    pub fn parse(word: &str) -> Option<Self> {
        match word
            .trim_start_matches("TODO_STATUS_")
            .to_lowercase()
            .as_str()
        {
            "completed" | "done" => Some(Self::Completed),
            "in_progress" | "in-progress" | "inprogress" => Some(Self::InProgress),
            "deleted" | "cancelled" | "canceled" => None,
            _ => Some(Self::Pending),
        }
    }
}

#[derive(Clone, Debug)]
pub enum TodoUpdate {
    /// What is not given stays as it was.
    Change {
        id: String,
        text: Option<String>,
        status: Option<TodoStatus>,
    },
    Remove {
        id: String,
    },
}

impl TodoUpdate {
    /// From what a call says of the todo with this id. Nothing if it says nothing new.
    pub fn new(id: String, text: Option<String>, status_word: Option<&str>) -> Option<Self> {
        let Some(word) = status_word else {
            return Some(Self::Change {
                id,
                text: Some(text?),
                status: None,
            });
        };
        Some(match TodoStatus::parse(word) {
            Some(status) => Self::Change {
                id,
                text,
                status: Some(status),
            },
            None => Self::Remove { id },
        })
    }
}
