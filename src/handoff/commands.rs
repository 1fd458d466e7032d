//! How a prompt or a page tells its reader to get more: as a shell command, or as a call of one of
//! the MCP server's tools.

use crate::agents;
use crate::facts::Inherited;
use crate::safety::{Reference, Trusted};

/// How the reader reaches this program.
#[derive(Clone)]
pub enum Access {
    /// By this name or path.
    Shell(Trusted),
    Tools,
}

/// An option, by its name on the command line.
#[derive(Clone)]
pub enum Argument {
    Flag(&'static str),
    Number(&'static str, usize),
    Text(&'static str, Trusted),
}

/// The commands about one session.
#[derive(Clone)]
pub struct Commands {
    pub access: Access,
    pub agent: &'static str,
    pub reference: Reference,
}

impl Commands {
    /// The same for an earlier session, if that is still in its store.
    pub fn for_hop(&self, earlier: &Inherited) -> Option<Self> {
        Some(Self {
            access: self.access.clone(),
            agent: earlier.stored_by?.name,
            reference: Reference::new(&earlier.session_id),
        })
    }

    pub fn show(&self, first: usize, last: usize) -> Trusted {
        self.first_page("show", &[turns(first, last), Argument::Flag("full")])
    }

    pub fn diff(&self) -> Trusted {
        self.first_page("diff", &[])
    }

    /// A prompt may be pasted into any host, so its commands print what the strictest one returns.
    /// The tools do that unasked.
    pub fn first_page(&self, verb: &'static str, arguments: &[Argument]) -> Trusted {
        let mut arguments = arguments.to_vec();
        if let Access::Shell(_) = self.access {
            arguments.push(Argument::Number(
                "max-bytes",
                agents::smallest_output_limit(),
            ));
        }
        self.with(verb, &arguments)
    }

    pub fn with(&self, verb: &'static str, arguments: &[Argument]) -> Trusted {
        let reference = self.reference.argument();
        let Access::Shell(program) = &self.access else {
            let session = [
                Argument::Text("agent", self.agent.into()),
                Argument::Text("reference", reference.clone()),
            ];
            let tool = if verb == "show" { "show_session" } else { verb };
            // That is the server's own setting, which no call can change.
            let is_for_call = |it: &&Argument| !matches!(it, Argument::Flag("no-sanitize"));
            let members = session
                .iter()
                .chain(arguments)
                .filter(is_for_call)
                .map(Argument::as_member);
            return Trusted::fill(
                "{} {}{}{}",
                &[&tool, &"{", &Trusted::join(members, ", "), &"}"],
            );
        };
        let mut words = vec![
            program.for_shell(),
            self.agent.into(),
            verb.into(),
            reference.for_shell(),
        ];
        words.extend(arguments.iter().map(Argument::as_option));
        if &**program != "reader" {
            words.push(Argument::Text("program", program.clone()).as_option());
        }
        Trusted::join(words, " ")
    }
}

pub fn turns(first: usize, last: usize) -> Argument {
    Argument::Text("turns", Trusted::fill("{}..{}", &[&first, &last]))
}

impl Argument {
    fn as_option(&self) -> Trusted {
        match self {
            Self::Flag(name) => Trusted::fill("--{}", &[name]),
            Self::Number(name, number) => Trusted::fill("--{} {}", &[name, number]),
            Self::Text(name, text) if text.starts_with('-') => {
                Trusted::fill("--{}={}", &[name, &text.for_shell()])
            }
            Self::Text(name, text) => Trusted::fill("--{} {}", &[name, &text.for_shell()]),
        }
    }

    fn as_member(&self) -> Trusted {
        let (name, value) = match self {
            Self::Flag(name) => (name, "true".into()),
            Self::Number(name, number) => (name, Trusted::fill("{}", &[number])),
            Self::Text(name, text) => (name, text.for_json()),
        };
        let key = Trusted::join(name.split('-').map(Trusted::from), "_");
        Trusted::fill("\"{}\": {}", &[&key, &value])
    }
}
