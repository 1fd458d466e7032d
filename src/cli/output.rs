//! Writing to the terminal or a pipe.

use std::io::{self, BufWriter, IsTerminal, Write};

use serde::Serialize;

use crate::error::{Error, Result};
use crate::inert::{Warning, quote};

const BUFFER_BYTES: usize = 64 << 10;

/// Runs `write` on the buffered standard output.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).map_err(Error::printing)
}

pub fn text(text: &str) -> Result<()> {
    print(|out| out.write_all(text.as_bytes()))
}

/// Text with styles, which are dropped in a pipe and under `NO_COLOR`.
pub fn styled(text: &str) -> Result<()> {
    let mut out = anstream::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(Error::printing)
}

pub fn has_colour() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

pub fn json(value: &impl Serialize) -> Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, TagEscaper(io::stdout().lock()));
    let written = serde_json::to_writer_pretty(&mut out, value).map_err(io::Error::from);
    written.and_then(|()| out.write_all(b"\n")).and_then(|()| out.flush()).map_err(Error::printing)
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn warn(warnings: &[Warning]) {
    warnings.iter().for_each(|warning| tell(&format!("warning: {}\n", quote::defuse(&warning.message))));
}

/// The terminal's width, if that is where the output goes.
pub fn columns() -> Option<usize> {
    io::stdout().is_terminal().then(|| terminal_size::terminal_size().map_or(80, |(width, _)| width.0.into()))
}

/// Spells the `<` of a host's tag as `\u003c`. The JSON means the same, and an agent that runs this
/// command does not have its own tags closed by the output. A buffer never splits a write, nor so a tag.
pub struct TagEscaper<W>(pub W);

impl<W: Write> Write for TagEscaper<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut copied = 0;
        for at in memchr::memchr_iter(b'<', bytes).filter(|at| quote::is_host_tag(&bytes[at + 1..])) {
            self.0.write_all(&bytes[copied..at])?;
            self.0.write_all(br"\u003c")?;
            copied = at + 1;
        }
        self.0.write_all(&bytes[copied..])?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
