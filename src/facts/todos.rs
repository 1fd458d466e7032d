//! The todo list in its last state.

use foldhash::HashMap;

use crate::base::error::Result;
use crate::model::{
    Act, Detail, Exchange, History, Intent, Outcome, Session, TodoStatus, TodoUpdate,
};
use crate::safety::{Gate, Inert};

#[derive(Clone)]
pub struct Todo {
    pub text: Inert,
    pub status: TodoStatus,
    /// Where its text was written.
    pub turn: usize,
}

impl Todo {
    fn new(text: &str, status: TodoStatus, turn: usize, gate: &Gate) -> Self {
        Self {
            text: gate.whole(text.trim()),
            status,
            turn,
        }
    }
}

pub fn todos(session: &Session, gate: &Gate) -> Result<Vec<Todo>> {
    let history = &session.history;
    if !session.todos.is_empty() {
        let last_write = history.with_intent(Intent::SetTodos).next_back();
        let turn = last_write.map_or(history.turns.len(), |exchange| exchange.call.turn + 1);
        let stored = session.todos.iter();
        return Ok(stored
            .map(|todo| Todo::new(&todo.text, todo.status, turn, gate))
            .collect());
    }
    let mut todos = last_whole_list(history, gate)?;
    todos.extend(built_one_by_one(history, gate)?);
    Ok(todos)
}

/// A list that was written just as the client was killed is still the last word.
fn counts(exchange: &&Exchange) -> bool {
    exchange.took_effect() || exchange.outcome() == Outcome::Unknown
}

fn last_whole_list(history: &History, gate: &Gate) -> Result<Vec<Todo>> {
    for exchange in history.with_intent(Intent::SetTodos).rev().filter(counts) {
        let todos = match history.call(exchange)?.act {
            Act::SetTodos { todos } => Some(todos),
            Act::ShowTodos { list_in_result } => list_in_result(&history.output(exchange)?.content),
            _ => None,
        };
        let Some(todos) = todos else {
            continue;
        };
        let turn = exchange.call.turn + 1;
        return Ok(todos
            .iter()
            .map(|todo| Todo::new(&todo.text, todo.status, turn, gate))
            .collect());
    }
    Ok(Vec::new())
}

fn built_one_by_one(history: &History, gate: &Gate) -> Result<Vec<Todo>> {
    let mut list = TaskList::default();
    for exchange in history.with_intent(Intent::ChangeTodo).filter(counts) {
        let turn = exchange.call.turn + 1;
        match history.call(exchange)?.act {
            Act::AddTodo { text, id_in_result } => {
                let output = history.output(exchange)?;
                let id = match &output.detail {
                    Detail::TodoId(id) => Some(id.as_str()),
                    _ => id_in_result(&output.content),
                };
                list.add(id, Todo::new(&text, TodoStatus::Pending, turn, gate));
            }
            Act::UpdateTodos {
                updates,
                starts_over,
            } => {
                if starts_over {
                    list = TaskList::default();
                }
                for update in updates {
                    list.apply(update, turn, gate);
                }
            }
            _ => {}
        }
    }
    Ok(list.tasks.into_iter().flatten().collect())
}

#[derive(Default)]
struct TaskList {
    /// One that was removed leaves a gap, so that the positions hold.
    tasks: Vec<Option<Todo>>,
    positions: HashMap<String, usize>,
}

impl TaskList {
    fn add(&mut self, id: Option<&str>, todo: Todo) {
        if let Some(id) = id {
            self.positions.insert(id.to_owned(), self.tasks.len());
        }
        self.tasks.push(Some(todo));
    }

    fn apply(&mut self, update: TodoUpdate, turn: usize, gate: &Gate) {
        let (TodoUpdate::Change { id, .. } | TodoUpdate::Remove { id }) = &update;
        // A fork of a compacted session updates tasks that it never saw being added.
        if !self.positions.contains_key(id) {
            let text = format!("Task {id} (its text is not in this transcript)");
            self.add(Some(id), Todo::new(&text, TodoStatus::Pending, turn, gate));
        }
        let task = &mut self.tasks[self.positions[id]];
        match (update, task.as_mut()) {
            (TodoUpdate::Change { text, status, .. }, Some(todo)) => {
                let status = status.unwrap_or(todo.status);
                match text {
                    Some(text) => *todo = Todo::new(&text, status, turn, gate),
                    None => todo.status = status,
                }
            }
            _ => *task = None,
        }
    }
}

/// The turn of the last call that changed the list.
pub fn last_change(history: &History) -> Option<usize> {
    let changes_list = |exchange: &&Exchange| {
        matches!(exchange.intent, Intent::SetTodos | Intent::ChangeTodo) && exchange.took_effect()
    };
    let last = history.exchanges.iter().rfind(changes_list)?;
    Some(last.call.turn + 1)
}
