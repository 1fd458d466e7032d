//! Which templates make up a prompt, and the envelope around them.

use std::path::Path;

use super::fit::Fitted;
use super::variables;
use crate::base::error::{Error, Result};
use crate::io::source::Source;
use crate::model::envelope;
use crate::safety::{Gate, Template, Trusted};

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

pub struct Renderer {
    template: Template,
    /// The templates that make up the prompt, in order.
    names: Vec<String>,
}

impl Renderer {
    /// The user's own template takes the place of the body. The rules always come first.
    pub fn new(users_template: Option<&Path>, gate: &Gate) -> Result<Self> {
        let mut template = Template::new(gate);
        for BuiltIn { name, source } in [RULES, OMITTED, NOTE] {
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

    pub fn render(&self, fitted: &Fitted, note: Option<&Trusted>) -> Result<Trusted> {
        let agent = fitted.facts.identity.agent.name;
        let id = Trusted::word(&fitted.facts.identity.id);
        let opening = Trusted::fill(envelope::OPENING, &[&agent, &id]);
        let closing = Trusted::fill(envelope::CLOSING, &[&agent, &id]);
        let body = self
            .template
            .render(&self.names, variables::of(fitted, note))?;
        Ok(Trusted::fill("{}\n{}{}\n", &[&opening, &body, &closing]))
    }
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
