//! The last commits, pushes and releases, which the next agent must not make again.

use super::Said;
use crate::base::error::Result;
use crate::model::{Act, History, Intent};
use crate::safety::Gate;

const MAX_COMMANDS: usize = 4;

pub fn published(history: &History, gate: &Gate) -> Result<Vec<Said>> {
    let newest_first = history.with_intent(Intent::Publish).rev();
    let mut commands = Vec::new();
    for exchange in newest_first
        .filter(|exchange| exchange.took_effect())
        .take(MAX_COMMANDS)
    {
        if let Act::Run { command, .. } = history.call(exchange)?.act {
            let text = gate.line(&command, 1000).shortened(200, 120);
            commands.push(Said {
                turn: exchange.call.turn + 1,
                text,
            });
        }
    }
    commands.reverse();
    Ok(commands)
}
