//! The one way from foreign text to any output.
//!
//! Three types hold that line:
//!
//! - [`Inert`] is foreign text that the [`Gate`] has cleaned, redacted and cut. Only the gate makes
//!   one.
//! - [`Trusted`] is text that no session had a hand in, or that was made harmless as a whole. Only
//!   this may stand outside a prompt's quote, or go into a command.
//! - [`Text`] is put together from both, and remembers which parts are foreign.
//!
//! The sinks take nothing else: the [`Console`], JSON that is [`Printable`], and a [`Template`].
//! Each defuses the foreign parts on their way out, so no caller has to think of it.

mod clean;
pub mod clipboard;
mod console;
mod cut;
mod defuse;
mod gate;
mod inert;
mod input;
mod json;
mod memory;
mod page;
mod private;
mod removals;
mod secrets;
mod template;
mod text;
mod trusted;
mod verbatim;

pub use clean::strip_colours;
pub use console::Console;
pub use defuse::HostTags;
pub use gate::{Gate, InertWarning, Vocabulary};
pub use inert::Inert;
pub use input::InertJson;
pub(crate) use json::printable;
pub use json::{Printable, TagEscaper};
pub use page::{Page, Pager};
pub use private::Private;
pub use template::{Template, Variable};
pub use text::{Piece, Text};
pub use trusted::{Reference, Trusted, TrustedPiece};
pub use verbatim::Verbatim;

/// What these locks guard stays sound even if a thread has panicked.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
