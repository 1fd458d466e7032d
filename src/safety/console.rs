//! The standard output and the standard error. Nothing else in the program writes to them.
#![expect(
    clippy::disallowed_methods,
    reason = "this is the sink that the others must use"
)]

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::{Command, Stdio};

use super::{Gate, InertWarning, Printable, TagEscaper, Text};
use crate::base::env::Env;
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
        let mut out = io::stdout().lock();
        self.write(text, &mut out)
            .and_then(|()| out.flush())
            .map_err(Error::printing)
    }

    /// For output that is too long to hold. `produce` is given a function that prints one part.
    /// It may be called twice: see [`Gate::write_settled`].
    pub fn print_in_parts(
        self,
        mut produce: impl FnMut(&mut dyn FnMut(&Text) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        self.gate
            .write_settled(&mut io::stdout().lock(), Error::printing, |out| {
                let mut out = BufWriter::with_capacity(64 << 10, out);
                produce(&mut |text| self.write(text, &mut out).map_err(Error::printing))?;
                out.flush().map_err(Error::printing)
            })
    }

    /// For text with styles, which are dropped in a pipe and under `NO_COLOR`.
    pub fn print_styled(self, text: &Text) -> Result<()> {
        let mut out = anstream::stdout().lock();
        self.write(text, &mut out)
            .and_then(|()| out.flush())
            .map_err(Error::printing)
    }

    /// At a terminal, it goes through the user's pager if that works.
    pub fn print_paged(self, text: &Text, env: &Env) -> Result<()> {
        let pager = pager(env).filter(|_| Self::output_is_terminal());
        let Some(mut pager) = pager.and_then(|mut pager| pager.spawn().ok()) else {
            return self.print(text);
        };
        let mut input = pager.stdin.take().expect("its input is piped");
        // This fails if the user leaves before the end, which is no error.
        let _ = self.write(text, &mut input);
        drop(input);
        let status = pager.wait().map_err(Error::printing)?;
        if status.code().is_some_and(|code| code != 0) {
            return self.print(text);
        }
        Ok(())
    }

    pub fn print_json(self, value: &impl Printable) -> Result<()> {
        self.write_json(value, &mut io::stdout().lock())
    }

    /// For a value whose text passes the gate only as it is written, perhaps twice.
    pub fn print_json_in_parts(self, value: &impl Printable) -> Result<()> {
        let write = |out: &mut dyn Write| self.write_json(value, out);
        self.gate
            .write_settled(&mut io::stdout().lock(), Error::printing, write)
    }

    fn write_json(self, value: &impl Printable, out: &mut dyn Write) -> Result<()> {
        let mut out = TagEscaper::buffered(out, self.gate);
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

    pub fn output_is_file() -> bool {
        std::fs::metadata("/dev/stdout").is_ok_and(|output| output.is_file())
    }

    pub fn errors_go_to_terminal() -> bool {
        io::stderr().is_terminal()
    }

    pub fn has_colour() -> bool {
        anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
    }
}

/// An empty `$PAGER` asks for none.
fn pager(env: &Env) -> Option<Command> {
    let is_set = env.vars.contains_key(std::ffi::OsStr::new("PAGER"));
    let line = if is_set { env.var("PAGER")? } else { "less" };
    let mut words = line.split_whitespace();
    let mut command = Command::new(env.find_program(words.next()?)?);
    command.args(words).stdin(Stdio::piped());
    // As git has it: keep the colours, and do not page what fits one screen.
    command.env("LESS", env.var("LESS").unwrap_or("FRX"));
    Some(command)
}
