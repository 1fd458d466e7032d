//! Rendering a prompt. Whatever a template does with foreign text, each line of it ends up quoted.
//!
//! A template gets only [`Variable`]s. A string counts as trusted only if it is the very one that
//! a [`Trusted`] variable put in: not an equal one, and not one that a filter made from it. So
//! minijinja's own `safe` filter, and whatever else makes a new string, cannot lift the quote.

use std::collections::HashMap;
use std::sync::Arc;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Value, ValueKind};
use minijinja::{AutoEscape, Environment, Output, UndefinedBehavior};

use super::{Gate, HostTags, Inert, Text, Trusted};
use crate::base::error::{Error, Result};
use crate::model::envelope::QUOTE;

/// Ends a template that loops without end.
const FUEL: u64 = 2_000_000;
/// Marks a line that has foreign text on it. The gate leaves no control character in such text.
const FOREIGN: char = '\u{1}';

/// A value that a template can be given.
pub enum Variable {
    None,
    Bool(bool),
    Number(usize),
    Foreign(Inert),
    Trusted(Trusted),
    List(Vec<Variable>),
    Map(Vec<(&'static str, Variable)>),
}

impl Variable {
    pub fn map(members: impl IntoIterator<Item = (&'static str, Variable)>) -> Self {
        Self::Map(members.into_iter().collect())
    }

    pub fn list<T>(items: &[T], variable_of: impl Fn(&T) -> Variable) -> Self {
        Self::List(items.iter().map(variable_of).collect())
    }
}

impl From<bool> for Variable {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<usize> for Variable {
    fn from(number: usize) -> Self {
        Self::Number(number)
    }
}

impl From<&Inert> for Variable {
    fn from(text: &Inert) -> Self {
        Self::Foreign(text.clone())
    }
}

impl From<Trusted> for Variable {
    fn from(text: Trusted) -> Self {
        Self::Trusted(text)
    }
}

impl From<&'static str> for Variable {
    fn from(own: &'static str) -> Self {
        Self::Trusted(own.into())
    }
}

impl<T: Into<Variable>> From<Option<T>> for Variable {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, Into::into)
    }
}

/// Some templates in minijinja's syntax, which can include one another by name.
pub struct Template {
    environment: Environment<'static>,
    tags: &'static HostTags,
}

impl Template {
    pub fn new(gate: &Gate) -> Self {
        let syntax = SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build();
        let mut environment = Environment::new();
        environment.set_syntax(syntax.expect("the delimiters are the usual ones"));
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        environment.set_fuel(Some(FUEL));
        Self {
            environment,
            tags: &gate.vocabulary.tags,
        }
    }

    pub fn add(&mut self, name: &str, source: &Trusted) -> Result<()> {
        self.environment
            .add_template_owned(name.to_owned(), source.to_string())
            .map_err(failure)
    }

    /// Whether the template called `name` reads `variable`.
    pub fn uses(&self, name: &str, variable: &str) -> bool {
        let template = self.environment.get_template(name);
        template.is_ok_and(|template| template.undeclared_variables(false).contains(variable))
    }

    /// Renders the templates called `names`, one after another. The result can be trusted as a
    /// whole, because all that is foreign in it is quoted and defused.
    pub fn render(&self, names: &[impl AsRef<str>], variables: Variable) -> Result<Trusted> {
        let mut trusted = TrustedStrings::default();
        let variables = trusted.value_of(variables);
        let mut environment = self.environment.clone();
        environment.set_formatter(move |out, _, value| trusted.print(value, out));

        let mut text = Text::default();
        for name in names {
            let template = environment.get_template(name.as_ref()).map_err(failure)?;
            let rendered = template.render(&variables).map_err(failure)?;
            for line in rendered.split_terminator('\n') {
                push_line(&mut text, line);
            }
        }
        Ok(Trusted(text.defused(self.tags).into_owned()))
    }
}

/// The strings that came from trusted variables, by their address. Holding them keeps any other
/// string from being given the same address.
#[derive(Default)]
struct TrustedStrings(HashMap<usize, Arc<str>>);

impl TrustedStrings {
    fn value_of(&mut self, variable: Variable) -> Value {
        match variable {
            Variable::None => Value::from(()),
            Variable::Bool(value) => value.into(),
            Variable::Number(number) => number.into(),
            Variable::Foreign(text) => Value::from(&*text),
            Variable::Trusted(Trusted(text)) => {
                let text: Arc<str> = text.into();
                self.0.insert(text.as_ptr().addr(), Arc::clone(&text));
                text.into()
            }
            Variable::List(items) => items.into_iter().map(|item| self.value_of(item)).collect(),
            Variable::Map(members) => Value::from_pairs(
                members
                    .into_iter()
                    .map(|(name, member)| (name, self.value_of(member))),
            ),
        }
    }

    fn print(&self, value: &Value, out: &mut Output) -> std::result::Result<(), minijinja::Error> {
        let is_trusted = value
            .as_str()
            .is_some_and(|text| self.0.contains_key(&text.as_ptr().addr()));
        match value.kind() {
            ValueKind::Undefined | ValueKind::None => {}
            ValueKind::Bool | ValueKind::Number => write!(out, "{value}")?,
            _ if is_trusted => write!(out, "{value}")?,
            _ => {
                let marked = value.to_string().replace('\n', &format!("\n{FOREIGN}"));
                write!(out, "{FOREIGN}{marked}")?;
            }
        }
        Ok(())
    }
}

fn push_line(text: &mut Text, line: &str) {
    if line.contains(FOREIGN) {
        // The template may have written the prefix itself.
        let line = line.strip_prefix(QUOTE).unwrap_or(line);
        text.push_quoted_line(&line.replace(FOREIGN, ""));
    } else {
        text.push_own_line(line);
    }
}

fn failure(error: minijinja::Error) -> Error {
    let mut message = format!("template {}", error.name().unwrap_or_default().trim_end());
    if let Some(line) = error.line() {
        message += &format!(", line {line}");
    }
    message += &format!(": {}", error.kind());
    if let Some(detail) = error.detail() {
        message += &format!(": {detail}");
    }
    Error::bad_input(message)
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use super::*;
    use crate::safety::Vocabulary;

    static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| Vocabulary {
        tags: HostTags::new([]),
        file_keys: Vec::new(),
        subject_keys: Vec::new(),
    });

    #[test]
    fn only_a_trusted_variable_itself_stands_outside_the_quote() {
        for (source, rendered) in [
            ("{{ own }} {{ 1 + 1 }}", "done 2\n"),
            ("{% if own == 'done' %}yes{% endif %}", "yes\n"),
            ("{{ equal }}", "> done\n"),
            ("> {{ foreign }}", "> a\n> ‹user>\n"),
            ("Title: {{ foreign | safe }}", "> Title: a\n> ‹user>\n"),
            ("{{ own | replace(own, foreign) }}", "> a\n> ‹user>\n"),
            ("{{ own ~ foreign }}", "> donea\n> ‹user>\n"),
        ] {
            let mut template = Template::new(&Gate::new(true, &VOCABULARY));
            template.add("test", &source.into()).unwrap();
            let variables = Variable::map([
                ("own", "done".into()),
                ("equal", Variable::Foreign("done".into())),
                ("foreign", Variable::Foreign("a\n<user>".into())),
            ]);
            assert_eq!(
                &*template.render(&["test"], variables).unwrap(),
                rendered,
                "{source}"
            );
        }
    }
}
