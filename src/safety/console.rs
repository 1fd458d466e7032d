//! The standard output and the standard error. Nothing else in the program writes to them.
#![expect(
    clippy::disallowed_methods,
    reason = "this is the sink that the others must use"
)]

use std::io::{self, BufWriter, IsTerminal, Write};

use super::{Gate, InertWarning, Printable, TagEscaper, Text};
use crate::base::error::{Error, Result};

#[derive(Clone, Copy)]
pub struct Console<'a> {
    gate: &'a Gate,
}

impl<'a> Console<'a> {
    pub fn new(gate: &'a Gate) -> Self {
        Self { gate }
    }

    pub fn print(self, text: &Text) -> Result<()> {
        self.print_in_parts(|print| print(text))
    }

    /// For output that is too long to hold. `produce` is given a function that prints one part.
    pub fn print_in_parts(
        self,
        produce: impl FnOnce(&mut dyn FnMut(&Text) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
        produce(&mut |text| self.write(text, &mut out).map_err(Error::printing))?;
        out.flush().map_err(Error::printing)
    }

    /// For text with styles, which are dropped in a pipe and under `NO_COLOR`.
    pub fn print_styled(self, text: &Text) -> Result<()> {
        let mut out = anstream::stdout().lock();
        self.write(text, &mut out)
            .and_then(|()| out.flush())
            .map_err(Error::printing)
    }

    pub fn print_json(self, value: &impl Printable) -> Result<()> {
        let mut out = TagEscaper::buffered(io::stdout().lock(), self.gate);
        let mut write = || {
            serde_json::to_writer_pretty(&mut out, value)?;
            out.write_all(b"\n")?;
            out.flush()
        };
        write().map_err(Error::printing)
    }

    /// Writes to the standard error. If that fails, there is nowhere left to say so.
    pub fn tell(self, text: &Text) {
        let _ = self.write(text, &mut io::stderr());
    }

    pub fn warn(self, warnings: &[InertWarning]) {
        for warning in warnings {
            self.tell(&Text::fill("warning: {}\n", &[&warning.message]));
        }
    }

    fn write(self, text: &Text, out: &mut impl Write) -> io::Result<()> {
        out.write_all(text.defused(&self.gate.vocabulary.tags).as_bytes())
    }

    pub fn output_is_terminal() -> bool {
        io::stdout().is_terminal()
    }

    pub fn errors_go_to_terminal() -> bool {
        io::stderr().is_terminal()
    }

    pub fn has_colour() -> bool {
        anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
    }
}
