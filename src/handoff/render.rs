//! Which templates make up a prompt, and the envelope around them.

use std::path::Path;

use crate::base::error::{Error, Result};
use crate::facts::Identity;
use crate::io::source::Source;
use crate::model::envelope;
use crate::safety::{Gate, Template, Trusted, Variable};

const MAX_TEMPLATE_BYTES: u64 = 1 << 20;

struct BuiltIn {
    name: &'static str,
    source: &'static str,
}

const RULES: BuiltIn = BuiltIn {
    name: "rules.md",
    source: include_str!("../../templates/rules.md"),
};
const BODY: BuiltIn = BuiltIn {
    name: "handoff.md",
    source: include_str!("../../templates/handoff.md"),
};
const OMITTED: BuiltIn = BuiltIn {
    name: "omitted.md",
    source: include_str!("../../templates/omitted.md"),
};
const NOTE: BuiltIn = BuiltIn {
    name: "note.md",
    source: include_str!("../../templates/note.md"),
};
const ENDING: BuiltIn = BuiltIn {
    name: "ending.md",
    source: include_str!("../../templates/ending.md"),
};
const FILE: BuiltIn = BuiltIn {
    name: "file.md",
    source: include_str!("../../templates/file.md"),
};
const CHECK: BuiltIn = BuiltIn {
    name: "check.md",
    source: include_str!("../../templates/check.md"),
};
const PART_START: BuiltIn = BuiltIn {
    name: "part-start.md",
    source: include_str!("../../templates/part-start.md"),
};
const PART_END: BuiltIn = BuiltIn {
    name: "part-end.md",
    source: include_str!("../../templates/part-end.md"),
};

pub struct Renderer {
    template: Template,
    /// The templates that make up the prompt, in order.
    names: Vec<String>,
}

impl Renderer {
    /// The user's own template takes the place of the body. The rules always come first.
    pub fn new(users_template: Option<&Path>, gate: &Gate) -> Result<Self> {
        let mut template = Template::new(gate);
        let pieces = [
            RULES, OMITTED, NOTE, ENDING, FILE, CHECK, PART_START, PART_END,
        ];
        for BuiltIn { name, source } in pieces {
            template.add(name, &source.into())?;
        }
        let Some(path) = users_template else {
            template.add(BODY.name, &BODY.source.into())?;
            return Ok(Self {
                template,
                names: vec![RULES.name.into(), BODY.name.into()],
            });
        };

        // The space keeps a file of the user's from taking the name of one of ours.
        let name = format!("{} ", path.display());
        let source = read_users_template(path)?;
        template.add(&name, &source)?;
        let mut names = vec![RULES.name.into(), name.clone()];
        // These two must not be lost, so they follow a template that makes no use of them.
        for (variable, part) in [("omitted", OMITTED), ("note", NOTE)] {
            if !template.uses(&name, variable) && !source.contains(part.name) {
                names.push(part.name.into());
            }
        }
        Ok(Self { template, names })
    }

    /// All of a prompt but its envelope.
    pub fn body(&self, variables: Variable) -> Result<Trusted> {
        self.template.render(&self.names, variables)
    }

    /// What one part of a prompt has before its share of the body, and after that.
    pub fn around_part(&self, variables: impl Fn() -> Variable) -> Result<[Trusted; 2]> {
        let render = |part: BuiltIn| self.template.render(&[part.name], variables());
        Ok([render(PART_START)?, render(PART_END)?])
    }
}

pub fn in_envelope(body: &Trusted, identity: &Identity) -> Trusted {
    let agent = identity.agent.name;
    let id = Trusted::word(&identity.id.shortened(200, 100));
    let opening = Trusted::fill(envelope::OPENING, &[&agent, &id]);
    let closing = Trusted::fill(envelope::CLOSING, &[&agent, &id]);
    Trusted::fill("{}\n{}{}\n", &[&opening, body, &closing])
}

#[expect(
    clippy::disallowed_methods,
    reason = "the user wrote this template, and named it"
)]
fn read_users_template(path: &Path) -> Result<Trusted> {
    let source = Source::open(path)?;
    if source.size() > MAX_TEMPLATE_BYTES {
        return Err(Error::bad_file(path, "a template may be 1 MiB at most"));
    }
    Ok(Trusted::vouched(&source.text()?))
}
