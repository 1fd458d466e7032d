//! How a chat stands after each of its steps. The file has no mark for its end.

use super::notice::Notice;
use crate::agents::limits;
use crate::model::{Ending, StopReason};

#[derive(Default)]
pub struct Progress {
    /// Whether the model owes an answer. Errors and Ctrl-C stop nothing at other times.
    is_waiting: bool,
    /// How the chat ends if nothing follows.
    pub ending: Option<Ending>,
}

impl Progress {
    pub fn input_taken(&mut self) {
        self.is_waiting = false;
    }

    pub fn user_prompted(&mut self) {
        self.is_waiting = true;
        self.ending = None;
    }

    pub fn answer_began(&mut self) {
        self.is_waiting = true;
        self.ending = Some(Ending::in_mid_reply());
    }

    /// If the model had stopped short before, that says more.
    pub fn command_left_open(&mut self, command: &str) {
        if let Some(ending) = &mut self.ending
            && ending.reason == StopReason::Completed
        {
            let detail = format!("The user's own command had not ended: {command}");
            *ending = Ending::new(StopReason::MidToolCall, detail);
        }
    }

    pub fn take(&mut self, notice: Notice) {
        let ending = match notice {
            Notice::Malformed
            | Notice::AskedToFixLint { is_agreed: true }
            | Notice::AskedToFixTests { is_agreed: true } => {
                return self.client_prompted();
            }
            Notice::Answered => Ending::new(StopReason::Completed, ""),
            Notice::GaveUp(text) => Ending::new(StopReason::Interrupted, text),
            // The client tries again after an error, and so is still waiting.
            Notice::RequestFailed(text) if self.is_waiting => {
                let is_limit = text.starts_with("litellm.RateLimitError");
                self.ending = Some(limits::failed_request(text, is_limit));
                return;
            }
            Notice::Interrupted if self.is_waiting => match self.ending.take() {
                Some(error) if error.reason != StopReason::Interrupted => error,
                _ => Ending::by_user(),
            },
            _ => return,
        };
        self.ending = Some(ending);
        self.is_waiting = false;
    }

    /// The client has sent the model something by itself, such as errors to fix.
    pub fn client_prompted(&mut self) {
        self.is_waiting = true;
        let detail = "The model's next answer never came.";
        self.ending = Some(Ending::new(StopReason::Interrupted, detail));
    }
}
