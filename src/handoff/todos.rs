//! The todo list in its last state.

use super::conversation::Conversation;
use super::facts::Todo;
use crate::error::Result;
use crate::session::{Act, Detail, Exchange, Intent, Status, TodoUpdate};

impl Conversation<'_> {
    pub fn todos(&self) -> Result<Vec<Todo>> {
        // A list that was written just as the client was killed is still the last word.
        let took_effect = |exchange: &&Exchange| exchange.result.is_none() || exchange.succeeded();
        let todo = |exchange: &Exchange, text: &str, status| Todo {
            text: self.gate.whole(text.trim()),
            status,
            turn: exchange.call + 1,
        };
        if !self.session.todos.is_empty() {
            let turn =
                self.with_intent(Intent::SetTodos).next_back().map_or(self.history().turns.len(), |last| last.call + 1);
            let stored = self.session.todos.iter();
            return Ok(stored
                .map(|item| Todo { text: self.gate.whole(item.text.trim()), status: item.status, turn })
                .collect());
        }
        let mut list = Vec::new();
        if let Some(exchange) = self.with_intent(Intent::SetTodos).rfind(took_effect)
            && let Act::SetTodos { todos } = self.history().call(exchange)?.act
        {
            list.extend(todos.iter().map(|item| todo(exchange, &item.text, item.status)));
        }
        let mut tasks: Vec<Option<Todo>> = Vec::new();
        let mut by_id = foldhash::HashMap::default();
        for exchange in self.with_intent(Intent::ChangeTodo).filter(took_effect) {
            match self.history().call(exchange)?.act {
                Act::AddTodo { text } => {
                    if let Detail::TodoId(id) = self.history().output(exchange)?.detail {
                        by_id.insert(id, tasks.len());
                    }
                    tasks.push(Some(todo(exchange, &text, Status::Pending)));
                }
                Act::UpdateTodos { updates, starts_over } => {
                    if starts_over {
                        tasks.clear();
                        by_id.clear();
                    }
                    for TodoUpdate { id, text, status } in updates {
                        // A fork of a compacted session updates tasks that it never saw being added.
                        let at = *by_id.entry(id).or_insert_with_key(|id| {
                            tasks.push(Some(todo(
                                exchange,
                                &format!("Task {id} (its text is not in this transcript)"),
                                Status::Pending,
                            )));
                            tasks.len() - 1
                        });
                        let task = &mut tasks[at];
                        *task = task.take().and_then(|old| match (text, status) {
                            (None, None) => None,
                            (None, Some(status)) => Some(Todo { status, ..old }),
                            (Some(text), status) => Some(todo(exchange, &text, status.unwrap_or(old.status))),
                        });
                    }
                }
                _ => {}
            }
        }
        list.extend(tasks.into_iter().flatten());
        Ok(list)
    }
}
