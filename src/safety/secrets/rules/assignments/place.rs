//! Whether an assignment is data, code or prose, going by what is around it.

use super::link::Link;
use crate::model::Material;
use crate::safety::secrets::judge::Slot;
use crate::safety::secrets::lines::{
    grepped_file, is_at_end, is_in_string_or_comment, line_after, line_before, without_gutter,
};
use crate::safety::secrets::looks::{Looks, words};
use crate::safety::secrets::names::{Name, Role};
use crate::safety::secrets::rules::Page;
use crate::safety::secrets::values::{Value, is_expression};
use crate::safety::secrets::{has_digit, is_one_of};

pub struct Place<'a> {
    name: &'a Name<'a>,
    link: Link,
    value: Value<'a>,
    material: Material,
    /// What stands on the line before the name, and after the value.
    lead: &'a str,
    after: &'a str,
    is_in_backticks: bool,
    /// The line above gives a user's name.
    follows_user: bool,
}

impl<'a> Place<'a> {
    pub fn of(page: &Page<'a>, name: &'a Name, link: Link, value: Value<'a>) -> Self {
        let line = line_before(page.text, page.span_of(name.text).start);
        let above = line_before(
            page.text,
            page.text
                .floor_char_boundary(page.span_of(line).start.saturating_sub(1)),
        );
        let label_above = without_gutter(above)
            .split([':', '='])
            .next()
            .unwrap_or_default();
        Self {
            follows_user: is_one_of(label_above.trim(), &["user", "username", "login", "email"]),
            name,
            link,
            value,
            material: grepped_file(line).map_or(page.material, Material::of_file),
            lead: without_gutter(line).trim_start_matches([' ', '\t', '-']),
            after: line_after(page.text, page.span_of(value.text).end),
            is_in_backticks: page.before(value.text).ends_with('`'),
        }
    }

    /// How surely the value is data. Nothing if it is code.
    pub fn slot(&self) -> Option<Slot> {
        if self.material == Material::Settings && matches!(self.link, Link::Tight | Link::Sign) {
            Some(Slot::Data)
        } else if self.is_code() {
            None
        } else if self.value.is_quoted {
            Some(self.slot_of_string())
        } else if self.material == Material::Code && !is_in_string_or_comment(self.lead) {
            self.may_be_in_long_string().then_some(Slot::Near)
        } else {
            Some(self.slot_of_word())
        }
    }

    fn is_code(&self) -> bool {
        let text = self.value.text;
        if self.value.is_quoted {
            // Markdown has code in backticks, as in "pass `force`".
            let is_passed = self.link == Link::Space && self.name.is("pass");
            return self.is_in_backticks && (is_passed || is_expression(text));
        }
        // A password can have dots in it, and a member rarely has digits.
        let is_dotted_password =
            self.sets_variable() && has_digit(text) && !text.contains(['(', '[']);
        (is_expression(text) && !is_dotted_password) || self.passes_variable()
    }

    /// Whether it is `NAME=value`, with nothing after that.
    fn sets_variable(&self) -> bool {
        self.link == Link::Tight && self.name.is_variable() && is_at_end(self.after)
    }

    /// Whether it is an argument or a statement, and the value could be a variable's name.
    fn passes_variable(&self) -> bool {
        let text = self.value.text;
        let is_in_list = self.lead.ends_with([';', '&', '?']);
        let is_statement = (self.after.starts_with([',', ';', ')']) && !is_in_list)
            || words(self.lead).any(|word| ["const", "let", "var", "val"].contains(&word));
        is_statement
            && is_identifier(text)
            && !text.starts_with(char::is_uppercase)
            && matches!(Looks::of(text), Looks::Word | Looks::Name | Looks::Numbered)
    }

    /// One line cannot show that it is within a string of several, but it may be no valid code.
    fn may_be_in_long_string(&self) -> bool {
        let text = self.value.text;
        let is_setting = self.link == Link::Sign && !is_identifier(text) && is_at_end(self.after);
        is_setting || self.sets_variable() || matches!(Looks::of(text), Looks::Random | Looks::Hex)
    }

    fn slot_of_string(&self) -> Slot {
        let is_variable = self.name.is_variable();
        match self.link {
            Link::Tight if is_variable && self.material != Material::Code => Slot::Data,
            Link::Weak if is_variable && self.lead.contains("define(") => Slot::Literal,
            Link::Weak if self.name.is_flag() => Slot::Literal,
            Link::Call if !is_variable && !self.name.text.contains("set") => Slot::Near,
            Link::Space if !self.is_keyword() => Slot::Near,
            Link::Weak => Slot::Near,
            _ => Slot::Literal,
        }
    }

    /// Whether the name takes the string after it, as a flag does, or SQL's `PASSWORD`.
    fn is_keyword(&self) -> bool {
        let name = self.name;
        let is_in_list = self.lead.ends_with(':') || self.lead.ends_with("', ");
        let starts_clause = self
            .word_before(0)
            .is_none_or(|it| is_one_of(it, &["with", "encrypted"]));
        name.is_flag()
            || name.is_variable()
            || name.is("identified")
            || is_in_list
            || (starts_clause && !name.is("pass"))
    }

    fn slot_of_word(&self) -> Slot {
        let name = self.name;
        let is_whole_line = self.lead.is_empty() && is_at_end(self.after);
        let is_property = is_whole_line && name.text.contains('.') && !name.has_suffix;
        let is_variable = name.is_variable() && name.text.contains('_');
        match self.link {
            Link::Tight if name.is_variable() || is_property => Slot::Data,
            Link::Tight | Link::Default => Slot::Literal,
            Link::Sign if is_whole_line && is_variable => Slot::Data,
            Link::Sign
                if is_whole_line && self.follows_user && self.material == Material::Words =>
            {
                Slot::Literal
            }
            Link::Space if self.is_in_netrc() || self.follows_env() => Slot::Data,
            Link::Space if self.material == Material::Words => Slot::Near,
            Link::Space if self.is_whole_argument() => Slot::Literal,
            Link::Sign | Link::Space if is_whole_line && self.material == Material::Config => {
                Slot::Literal
            }
            Link::Sign | Link::Space if is_whole_line => Slot::Open,
            Link::Sign if !matches!(name.role, Role::Password | Role::Secret) => Slot::Open,
            _ => Slot::Near,
        }
    }

    /// In a help text, as in `--token TOKEN  the token to use`, more words follow.
    fn is_whole_argument(&self) -> bool {
        self.name.is_flag() && (is_at_end(self.after) || self.after.starts_with(" -"))
    }

    /// As in `machine HOST login USER password …`.
    fn is_in_netrc(&self) -> bool {
        self.word_before(1) == Some("login") && self.word_before(3) == Some("machine")
    }

    /// As in a Dockerfile's `ENV DB_PASSWORD …`.
    fn follows_env(&self) -> bool {
        let is_setter = |word| is_one_of(word, &["env", "setx", "setenv"]);
        self.name.is_variable()
            && is_at_end(self.after)
            && self.word_before(0).is_some_and(is_setter)
    }

    fn word_before(&self, words_between: usize) -> Option<&str> {
        self.lead.split_whitespace().nth_back(words_between)
    }
}

fn is_identifier(text: &str) -> bool {
    !text.starts_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}
