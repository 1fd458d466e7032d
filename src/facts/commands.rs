//! Whether a session, its user or one of its subagents ran some command.

use super::files::visit_work;
use crate::base::error::Result;
use crate::base::paths::folded;
use crate::base::text::one_line;
use crate::base::warning::Warnings;
use crate::model::{Act, History, Intent, Outcome, Session, Voice};
use crate::safety::Gate;

/// In any letter case and spacing. A command counts as `gate` shows it, so that a match cannot
/// betray a secret.
pub fn has_run(session: &Session, text: &str, gate: &Gate) -> Result<bool> {
    let text = folded(&one_line(text));
    let holds_it = |command: &str| folded(&one_line(command)).contains(&text);
    let mut found = Vec::new();
    visit_work(&session.history, &mut Warnings::default(), |work| {
        found.extend(
            commands_in(work.history)?
                .into_iter()
                .filter(|it| holds_it(it)),
        );
        Ok(())
    })?;
    if !found.is_empty() {
        gate.study(&session.history)?;
        gate.study_requests(&session.history)?;
    }
    Ok(gate.settled(|| found.iter().any(|command| holds_it(&gate.whole(command)))))
}

fn commands_in(history: &History) -> Result<Vec<String>> {
    let mut commands = Vec::new();
    for exchange in history
        .calls()
        .filter(|it| it.outcome() != Outcome::Refused)
    {
        // Edits are the largest calls, and are not worth loading.
        if !matches!(exchange.intent, Intent::Edit(_) | Intent::Read(_))
            && let Act::Run { command, .. } = history.call(exchange)?.act
        {
            commands.push(command);
        }
    }
    for index in history.in_voice(Voice::Shell) {
        commands.push(history.load(index)?.text);
    }
    Ok(commands)
}
