//! Files that are there to hold secrets, where a value needs no telling name.

use super::{Page, commands};
use crate::model::Material;
use crate::safety::secrets::decode::text_in_base64;
use crate::safety::secrets::judge::{Slot, is_secret};
use crate::safety::secrets::lines::{grepped_file, without_gutter};
use crate::safety::secrets::looks::Looks;
use crate::safety::secrets::names::{Name, Role, is_of_something_public};
use crate::safety::secrets::values::Value;
use crate::safety::secrets::{head, leading};

const PASSWORD: Name = Name::unspoken(Role::Password);

pub(super) fn find(page: &mut Page) {
    let text = page.text;
    match page.material {
        Material::Key => in_key_file(page, text.lines().map(without_gutter).collect()),
        // An edit may replace a value alone.
        Material::Settings
            if Looks::of(head(text.trim(), 200)).stands_out() && !text.contains(['=', ':']) =>
        {
            page.add(text.trim(), PASSWORD.role.kind());
        }
        _ => in_lines_of_files(page),
    }
    if page.material == Material::Settings || text.contains(":5432:") {
        for line in text.lines() {
            // A host and its port look like grep's file and line.
            in_pgpass(page, line.trim());
            in_pgpass(page, without_gutter(line).trim());
        }
    }
    if text.contains("kind: Secret") || text.contains("\"kind\": \"Secret\"") {
        for document in text.split("---") {
            if document.contains("kind: Secret") || document.contains("\"Secret\"") {
                in_kubernetes_secret(page, document);
            }
        }
    }
}

/// A text may itself say which file a line is of: grep and diffs do, and commands that write one.
fn in_lines_of_files(page: &mut Page) {
    let mut material = page.material;
    for line in page.text.lines() {
        if let Some(path) = line.strip_prefix("+++ ") {
            material = Material::of_file(path.trim());
        } else if let Some((command, path)) = redirection(line) {
            if line.contains("<<") {
                material = Material::of_file(path);
            } else if let Some(printed) = commands::printed_by(command) {
                in_written_line(page, printed, Material::of_file(path));
            }
        }
        if grepped_file(line).map_or(material, Material::of_file) == Material::Settings {
            in_setting(page, without_gutter(line).trim());
        }
    }
}

/// The command and the path in `COMMAND > PATH`.
fn redirection(line: &str) -> Option<(&str, &str)> {
    let (command, rest) = line.rsplit_once("> ")?;
    Some((
        command.trim_end_matches('>'),
        Value::at_start(rest, true).text,
    ))
}

fn in_written_line(page: &mut Page, line: &str, material: Material) {
    if material == Material::Key {
        page.judge(&PASSWORD, line, Slot::Literal);
    } else if material == Material::Settings {
        in_setting(page, line);
        in_pgpass(page, line);
    }
}

/// A word on a line of its own. One that could be a message counts only if it is all there is.
fn in_key_file(page: &mut Page, mut lines: Vec<&str>) {
    lines.retain(|line| !line.trim().is_empty());
    let slot = if lines.len() == 1 {
        Slot::Literal
    } else {
        Slot::Near
    };
    // The lines of a certificate are public, and those of a private key have their own rule.
    if page.text.contains("-----BEGIN") {
        return;
    }
    for line in lines {
        let value = line.trim();
        if !value.contains([' ', '\t'])
            && !value.trim_end_matches('=').contains('=')
            && is_secret(&PASSWORD, value, slot)
        {
            page.add(value, "content of a key file");
        }
    }
}

fn in_setting(page: &mut Page, line: &str) {
    // A `.netrc` can have all of an entry on one line.
    if let Some((before, rest)) = line.split_once("password ")
        && (before.is_empty() || before.contains("login "))
    {
        page.judge(
            &PASSWORD,
            Value::at_start(rest.trim_start(), false).text,
            Slot::Data,
        );
    }
    let Some((name, rest)) = line.split_once('=') else {
        return;
    };
    let value = Value::at_start(rest.trim_start(), false).text;
    let is_generated = match Looks::of(head(value, 200)) {
        Looks::Hex => value.len() >= 32 && !value.contains('-'),
        Looks::Random => value.len() >= 12 && !value.contains([':', ';', ',']),
        _ => false,
    };
    if is_generated && !is_of_something_public(name) {
        page.add(value, "key or token");
    }
}

/// `host:port:database:user:password`
fn in_pgpass(page: &mut Page, line: &str) {
    let fields: Vec<&str> = line.splitn(5, ':').collect();
    if let [host, port, _, user, password] = fields[..]
        && (port == "*" || (port.len() >= 4 && port.parse::<u16>().is_ok()))
        && ![host, user].iter().any(|field| field.contains([' ', '=']))
    {
        page.judge(&PASSWORD, password, Slot::Data);
    }
}

/// All that is indented below its `data` or `stringData`.
fn in_kubernetes_secret(page: &mut Page, document: &str) {
    let mut data_indent = None;
    for line in document.lines().map(without_gutter) {
        let indent = leading(line, |byte| byte == b' ');
        let Some((name, rest)) = line.split_once(':') else {
            continue;
        };
        if data_indent.is_some_and(|outer| indent > outer) {
            let value = Value::at_start(rest.trim_start(), false).text;
            page.judge(&PASSWORD, value, Slot::Near);
            if text_in_base64(value).is_some() && value.len() >= 8 {
                page.add(value, PASSWORD.role.kind());
            }
        } else if ["data", "stringData"].contains(&name.trim_matches([' ', '"'])) {
            data_indent = Some(indent);
        } else {
            data_indent = None;
        }
    }
}
