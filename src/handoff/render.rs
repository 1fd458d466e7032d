//! From facts to a prompt. Whatever a template does with foreign text, each of its lines ends up quoted.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, Value, ValueKind};
use minijinja::{AutoEscape, Environment, UndefinedBehavior};

use super::facts::Fitted;
use crate::error::{Error, Result};
use crate::inert::quote::{PREFIX, defuse};
use crate::jsonl::Source;
use crate::session::relay;

const RULES: (&str, &str) = ("rules.md", include_str!("../../templates/rules.md"));
const BODY: (&str, &str) = ("handoff.md", include_str!("../../templates/handoff.md"));
/// Parts that follow a template which makes no use of their variable, so that neither is lost.
const PARTS: [(&str, &str, &str); 2] = [
    ("omitted", "omitted.md", include_str!("../../templates/omitted.md")),
    ("note", "note.md", include_str!("../../templates/note.md")),
];
const MAX_TEMPLATE_BYTES: u64 = 1 << 20;
/// Ends a template that loops without end.
const FUEL: u64 = 2_000_000;
/// Marks a line with foreign text on it. The gate leaves no control character, so that text cannot hold one.
const FOREIGN: char = '\u{1}';
/// The words of our own that a template can be given.
#[rustfmt::skip]
const VOCABULARY: [&str; 11] = [
    "completed", "usage_limit", "api_error", "mid_tool_call", "interrupted", "pending", "in_progress", "as_left",
    "changed_since", "missing", "unknown",
];

pub struct Renderer {
    environment: Environment<'static>,
    /// The templates that make up the prompt, in order.
    names: Vec<String>,
    /// The values that are not foreign in the facts being rendered.
    own: Arc<Mutex<Vec<String>>>,
}

impl Renderer {
    pub fn new(template: Option<&Path>) -> Result<Self> {
        let mut environment = Environment::new();
        let own: Arc<Mutex<Vec<String>>> = Arc::default();
        let known = Arc::clone(&own);
        environment.set_formatter(move |out, _, value| {
            let text = match value.kind() {
                ValueKind::Undefined | ValueKind::None => return Ok(()),
                ValueKind::Bool | ValueKind::Number => return Ok(write!(out, "{value}")?),
                _ => value.to_string(),
            };
            if VOCABULARY.contains(&text.as_str())
                || known.lock().unwrap_or_else(PoisonError::into_inner).contains(&text)
            {
                return Ok(out.write_str(&text)?);
            }
            Ok(write!(out, "{FOREIGN}{}", text.replace('\n', &format!("\n{FOREIGN}")))?)
        });
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        environment.set_fuel(Some(FUEL));
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build();
        environment.set_syntax(syntax.map_err(failure)?);
        for (name, source) in PARTS.map(|(_, name, source)| (name, source)).into_iter().chain([RULES]) {
            environment.add_template(name, source).map_err(failure)?;
        }
        let mut names = vec![RULES.0.to_owned()];
        let Some(path) = template else {
            environment.add_template(BODY.0, BODY.1).map_err(failure)?;
            names.push(BODY.0.into());
            return Ok(Self { environment, names, own });
        };
        let source = Source::open(path)?;
        if source.size() > MAX_TEMPLATE_BYTES {
            return Err(Error::reading(path, "a template may be 1 MiB at most"));
        }
        // The space keeps a file of the user's from taking the name of one of ours.
        let (name, text) = (format!("{} ", path.display()), source.text()?.replace("\r\n", "\n"));
        environment.add_template_owned(name.clone(), text.clone()).map_err(failure)?;
        let used = environment.get_template(&name).map_err(failure)?.undeclared_variables(false);
        names.push(name);
        let unused = PARTS.iter().filter(|(variable, part, _)| !used.contains(*variable) && !text.contains(part));
        names.extend(unused.map(|(_, part, _)| part.to_string()));
        Ok(Self { environment, names, own })
    }

    pub fn render(&self, fitted: &Fitted) -> Result<String> {
        let facts = &fitted.facts;
        let id = relay::word(&facts.session_id);
        let mut own = vec![facts.tool.to_owned(), facts.agent.to_owned(), id.clone()];
        own.extend(
            facts
                .note
                .iter()
                .map(|note| note.to_string())
                .chain(facts.updated_at.iter().map(|time| time.as_str().to_owned())),
        );
        own.extend(fitted.omitted.iter().flat_map(|omission| [omission.what.clone(), omission.command.clone()]));
        own.extend(
            facts.inherited.iter().flat_map(|earlier| [relay::word(&earlier.tool), relay::word(&earlier.session_id)]),
        );
        *self.own.lock().unwrap_or_else(PoisonError::into_inner) = own;

        let variables = Value::from(Serde(fitted));
        let mut prompt = relay::opening(facts.tool, &id);
        for name in &self.names {
            let text = self
                .environment
                .get_template(name)
                .and_then(|template| template.render(&variables))
                .map_err(failure)?;
            text.split_terminator('\n').for_each(|line| push_line(&mut prompt, line));
        }
        Ok(prompt + &relay::closing(facts.tool, &id))
    }
}

fn push_line(prompt: &mut String, line: &str) {
    match line.split_once(FOREIGN) {
        None => prompt.push_str(line),
        Some((before, _)) => {
            let line = line.replace(FOREIGN, "");
            let quoted = if before.starts_with(PREFIX) { &line[PREFIX.len()..] } else { &line };
            prompt.extend([if quoted.is_empty() { PREFIX.trim_end() } else { PREFIX }, &defuse(quoted)]);
        }
    }
    prompt.push('\n');
}

fn failure(error: minijinja::Error) -> Error {
    let detail = error.detail().map(|detail| format!(": {detail}")).unwrap_or_default();
    let line = error.line().map(|line| format!(", line {line}")).unwrap_or_default();
    Error::new(format!("template {}{line}: {}{detail}", error.name().unwrap_or_default().trim_end(), error.kind()))
}
