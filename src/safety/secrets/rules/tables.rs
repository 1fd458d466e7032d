//! A column whose heading names a secret: in CSV, in Markdown, and as databases print them.

use super::Page;
use crate::model::Material;
use crate::safety::secrets::judge::Slot;
use crate::safety::secrets::lines::{line_after, line_before, lines_below, without_gutter};
use crate::safety::secrets::names::{Name, Role};
use crate::safety::secrets::values::is_expression;

/// Two spaces or more part the columns of a table that has no rules.
const SEPARATORS: &[&str] = &["|", "│", "\t", ",", ";", "  "];

/// Returns where the table ends, if the name heads a column.
pub(super) fn find(page: &mut Page, name: &Name) -> usize {
    let span = page.span_of(name.text);
    let after = &page.text[span.end..];
    let ends_cell = after
        .trim_start_matches(['"', ' '])
        .starts_with(['|', '│', '\t', ',', ';', '\n'])
        || after.starts_with("  ");
    if !ends_cell || page.material == Material::Code || name.role == Role::Login {
        return 0;
    }
    let start = span.start - line_before(page.text, span.start).len();
    let heading = without_gutter(line_after(page.text, start));
    let Some(separator) = SEPARATORS.iter().find(|it| heading.trim().contains(**it)) else {
        return 0;
    };
    // Columns are counted from the right, because a first one of numbers looks like a gutter.
    let is_own =
        |cell: &str| page.span_of(cell).end == span.end && cell.len() <= name.text.len() + 16;
    let Some(column) = cells(heading, separator).rev().position(is_own) else {
        return 0;
    };
    let is_heading = |cell: &str| {
        cell.chars()
            .all(|c| c.is_alphanumeric() || " _-./#()".contains(c))
    };
    if !cells(heading, separator).all(is_heading) {
        return 0;
    }
    let width = cells(heading, separator).count();
    let mut end = span.end;
    for row in lines_below(page.text, span.end) {
        let is_rule = !row.is_empty() && !row.contains(char::is_alphanumeric);
        if !is_rule && !(width.max(3) - 1..=width).contains(&cells(row, separator).count()) {
            break;
        }
        if let Some(cell) = cells(row, separator).nth_back(column)
            && !is_expression(cell)
        {
            page.judge(name, cell, Slot::Near);
        }
        end = page.span_of(row).end;
    }
    end
}

fn cells<'a>(row: &'a str, separator: &str) -> std::vec::IntoIter<&'a str> {
    let all = row
        .split(separator)
        .map(|cell| cell.trim_matches([' ', '"', '\'', '`']));
    let kept: Vec<&str> = all
        .filter(|cell| separator != "  " || !cell.is_empty())
        .collect();
    kept.into_iter()
}
