//! What `show` and `diff` share when they print a page: where it starts, and what names the next.

use std::str::FromStr;

use super::{Request, Result};
use crate::agents;
use crate::base::error::Error;
use crate::catalog;
use crate::model::Header;
use crate::safety::{Page, Trusted, printable};

/// Where a page starts. Long output is made a stretch at a time, so that any page is quick.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    /// How many turns of the selection come before the stretch.
    pub stretch: usize,
    pub byte: usize,
}

impl FromStr for Cursor {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let parsed = text.split_once(':').and_then(|(stretch, byte)| {
            Some(Self {
                stretch: stretch.parse().ok()?,
                byte: byte.parse().ok()?,
            })
        });
        parsed.ok_or("expected the place that the page before this one gave")
    }
}

printable! {
    pub struct PageJson {
        pub page: Trusted,
        pub next: Option<Trusted>,
    }
}

impl From<Page> for PageJson {
    fn from(page: Page) -> Self {
        Self {
            page: page.text,
            next: page.next,
        }
    }
}

/// The command that runs `verb` on this session from any folder, with the request's own settings.
pub fn command(
    request: &Request,
    session: &Header,
    program: &str,
    verb: &'static str,
) -> Result<Trusted> {
    let program = program_name(program)?.for_shell();
    let reference = catalog::lasting_reference(session, request.env, &request.gate);
    let reference = reference.argument().for_shell();
    let agent = agents::of(session).name;
    let mut command = Trusted::fill("{} {} {} {}", &[&program, &agent, &verb, &reference]);
    if &*program != "reader" {
        command = Trusted::fill("{} --program {}", &[&command, &program]);
    }
    if request.settings.leaves_secrets_in {
        command = Trusted::fill("{} --no-sanitize", &[&command]);
    }
    Ok(command)
}

/// What the caller says that printed commands should call this program.
#[expect(clippy::disallowed_methods, reason = "the caller gave it")]
pub fn program_name(program: &str) -> Result<Trusted> {
    if has_line_break(program) {
        return Err(Error::bad_input("--program must be one line").into());
    }
    Ok(Trusted::vouched(program))
}

/// A model may have written an option, and a line break would let it write a heading or a label.
pub fn has_line_break(text: &str) -> bool {
    text.contains(['\n', '\r', '\u{2028}', '\u{2029}'])
}
