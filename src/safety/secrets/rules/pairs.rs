//! A name that is itself a value, with its own value in a later member: `name: DB_PASSWORD` and
//! then `value: …`, in YAML, JSON, XML or Terraform.

use super::Page;
use crate::safety::secrets::judge::Slot;
use crate::safety::secrets::names::Name;
use crate::safety::secrets::values::{Value, is_expression};
use crate::safety::secrets::{head, leading, tail};

const MAX_DISTANCE: usize = 200;
const LABELS: &[&str] = &["name", "key", "variable", "output", "id"];
const VALUE_LABELS: &[&str] = &["value", "default", "<string", "secretstring"];

pub(super) fn find(page: &mut Page, name: &Name) {
    let span = page.span_of(name.text);
    let rest = head(&page.lower[span.end..], MAX_DISTANCE);
    if !rest.starts_with(['"', '\'', '\n', '<', ',', '>', ':']) {
        return;
    }
    let is_object = ["\": {", ">\n", "><", ":\n"]
        .iter()
        .any(|it| rest.starts_with(it));
    if !is_object && (rest.starts_with(['>', ':']) || !has_label(&page.lower[..span.start])) {
        return;
    }
    // In YAML, only indentation would tell where the object ends.
    let rest = match rest.strip_prefix(":\n") {
        Some(below) => &rest[..2 + below.find('\n').unwrap_or(below.len())],
        None => rest,
    };
    let Some(value_start) = value_start(rest) else {
        return;
    };
    let rest = &page.text[span.end + value_start..];
    let value = Value::at_start(rest, false);
    if value.is_quoted || !is_expression(value.text) {
        let slot = if name.is_variable() {
            Slot::Data
        } else if is_object {
            Slot::Open
        } else {
            Slot::Literal
        };
        page.judge(name, value.text, slot);
    }
}

/// Whether `before` ends with something like `name: ` or `"Name": "/prod/db/`.
fn has_label(before: &str) -> bool {
    let before = tail(before, 80);
    let before = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "/_-.".contains(c));
    let label = before.trim_end_matches(['"', '\'', ':', '=', '>', ' ']);
    label.len() < before.len() && LABELS.iter().any(|known| label.ends_with(known))
}

/// Where the value of the same object starts.
fn value_start(rest: &str) -> Option<usize> {
    let ends = [
        "}",
        "/>",
        "name:",
        "name\"",
        "name=",
        "<key>",
        "valuefrom",
        " - ",
        "\n- ",
    ];
    let end = ends.iter().filter_map(|end| rest.find(end)).min();
    let object = &rest[..end.unwrap_or(rest.len())];
    let labels = VALUE_LABELS
        .iter()
        .flat_map(|label| object.match_indices(label));
    let starts = labels.filter_map(|(at, label)| {
        let after = &rest[at + label.len()..];
        let closed = after.trim_start_matches(['"', '\'', ' ']);
        let value = closed.strip_prefix([':', '=', '>'])?;
        Some(rest.len() - value.len() + leading(value, |byte| byte == b' '))
    });
    starts.min()
}
