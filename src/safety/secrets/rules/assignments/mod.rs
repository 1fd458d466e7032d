//! A name, a sign and a value, as programs and their settings have them.

mod link;
mod place;

use super::Page;
use crate::model::Material;
use crate::safety::secrets::judge::{Slot, is_secret};
use crate::safety::secrets::names::{Name, Role};
use crate::safety::secrets::values::{self, Value, is_quote};
use crate::safety::secrets::{has_digit, has_lowercase, head};
use link::Link;
use place::Place;

const MAX_HEADER_BYTES: usize = 4096;

pub(super) fn find(page: &mut Page, name: &Name) {
    let Some((link, rest)) = link::after(page, name) else {
        return;
    };
    if matches!(name.role, Role::Authorization | Role::Cookie) {
        if link != Link::Space || name.is("bearer") {
            page.judge(name, header_value(rest), Slot::Literal);
        }
        return;
    }
    if name.role == Role::Password
        && matches!(link, Link::Tight | Link::Sign | Link::Weak)
        && let Some(list) = values::list_of_words(rest)
    {
        return page.add(list, name.role.kind());
    }
    let value = value_of(name, link, page.before(name.text), rest);
    let Some(slot) = Place::of(page, name, link, value).slot() else {
        return;
    };
    page.judge(name, value.text, slot);
    if slot == Slot::Data && matches!(name.role, Role::Password | Role::Secret) {
        find_as_dotenv_reads(page, name, value);
    }
    // Terraform's plans give the old value and the new one.
    if let Some(new) = page.after(value.text).strip_prefix("\" -> ") {
        page.judge(name, Value::at_start(new, false).text, slot);
    }
}

/// In a `.env` file a value runs to the end of its line, and single quotes hold no variable.
fn find_as_dotenv_reads(page: &mut Page, name: &Name, value: Value) {
    if value.is_quoted {
        let is_literal = page.before(value.text).ends_with('\'') && has_digit(value.text);
        if is_literal && value.text.starts_with('$') && has_lowercase(value.text) {
            page.add(value.text, name.role.kind());
        }
    } else if page.material == Material::Settings && !value.text.is_empty() {
        let line = up_to(head(page.from(value.text), 200), &['\n', '#']).trim_end();
        if !line.contains('=') && is_secret(name, value.text, Slot::Data) {
            page.add(line, name.role.kind());
        }
    }
}

fn header_value(rest: &str) -> &str {
    let unopened = rest.trim_start_matches(|c| is_quote(c) || c == '[');
    up_to(head(unopened, MAX_HEADER_BYTES), &['\n', '"'])
}

fn value_of<'a>(name: &Name, link: Link, before_name: &str, rest: &'a str) -> Value<'a> {
    if link == Link::Element {
        return Value::quoted(element_text(rest));
    }
    // ODBC puts a value in braces if it has a semicolon.
    if link == Link::Tight
        && before_name.ends_with(';')
        && let Some(braced) = rest.strip_prefix('{')
    {
        return Value::quoted(up_to(head(braced, 100), &['}']));
    }
    let is_chosen_freely = matches!(name.role, Role::Password | Role::Secret);
    let is_in_list = before_name.ends_with(['?', '&', ';']) || !is_chosen_freely;
    Value::at_start(rest, is_in_list)
}

/// It is empty if the element has others in it.
fn element_text(rest: &str) -> &str {
    if let Some(data) = rest.strip_prefix("<![CDATA[") {
        return up_to(head(data, 2048), &[']']);
    }
    let text = up_to(head(rest, 2048), &['<']);
    if rest[text.len()..].starts_with("</") {
        text.trim()
    } else {
        &text[..0]
    }
}

fn up_to<'a>(text: &'a str, ends: &[char]) -> &'a str {
    &text[..text.find(ends).unwrap_or(text.len())]
}
