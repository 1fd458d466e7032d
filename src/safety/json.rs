//! JSON that holds no text but what passed the gate.

use std::io::{self, Write};
use std::ops::Range;

use serde::Serialize;

use super::{Gate, HostTags, Inert, Trusted};
use crate::base::time::Time;

/// A value that may be printed as JSON. `String` is not one, so foreign text cannot be serialized
/// by mistake. Declare a struct with [`printable!`] to make it one.
pub trait Printable: Serialize {}

impl Printable for Inert {}
impl Printable for Trusted {}
impl Printable for &'static str {}
impl Printable for bool {}
impl Printable for usize {}
impl Printable for i64 {}
impl Printable for Time {}
impl Printable for Range<usize> {}
impl<T: Printable> Printable for Option<T> {}
impl<T: Printable> Printable for Vec<T> {}

/// Declares structs that are serializable and [`Printable`]. It does not compile unless each of
/// their fields is printable too.
macro_rules! printable {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $kind:ty,)*
        }
    )*) => {$(
        #[derive(serde::Serialize)]
        $(#[$attribute])*
        $visibility struct $name {
            $($(#[$field_attribute])* $field_visibility $field: $kind,)*
        }

        impl $crate::safety::Printable for $name where $($kind: $crate::safety::Printable,)* {}
    )*};
}
pub(crate) use printable;

/// Passes JSON on with the `<` of a host's tag spelled `\u003c`. The JSON means the same, but an
/// agent that reads it does not have its own tags closed by it.
pub struct TagEscaper<W> {
    out: W,
    tags: &'static HostTags,
}

impl<W: Write> TagEscaper<W> {
    /// The buffer joins writes and never splits one, so no tag arrives in two pieces.
    pub fn buffered(out: W, gate: &Gate) -> io::BufWriter<Self> {
        io::BufWriter::with_capacity(
            64 << 10,
            Self {
                out,
                tags: &gate.vocabulary.tags,
            },
        )
    }
}

impl<W: Write> Write for TagEscaper<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut copied = 0;
        for at in memchr::memchr_iter(b'<', bytes) {
            if self.tags.starts_tag(&bytes[at + 1..]) {
                self.out.write_all(&bytes[copied..at])?;
                self.out.write_all(br"\u003c")?;
                copied = at + 1;
            }
        }
        self.out.write_all(&bytes[copied..])?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
