//! Code mode, in which the model calls its tools from JavaScript.

use std::iter::Peekable;
use std::str::Chars;

/// The object literal that `script` starts with, as JSON.
///
/// Models leave keys unquoted, use any kind of quotes, and end lists with a comma. An object with
/// expressions in it gives text that is not JSON.
pub fn object_literal(script: &str) -> String {
    let mut chars = script.trim_start().chars().peekable();
    let mut json = String::new();
    let mut depth = 0;
    while let Some(c) = chars.next() {
        match c {
            '"' | '\'' | '`' => push_string(c, &mut chars, &mut json),
            'a'..='z' | 'A'..='Z' | '_' => push_word(c, &mut chars, &mut json),
            '{' | '[' => {
                depth += 1;
                json.push(c);
            }
            '}' | ']' => {
                depth -= 1;
                json.truncate(json.trim_end_matches([',', ' ', '\n']).len());
                json.push(c);
            }
            _ => json.push(c),
        }
        if depth <= 0 {
            break;
        }
    }
    json
}

fn push_string(quote: char, chars: &mut Peekable<Chars>, json: &mut String) {
    json.push('"');
    while let Some(c) = chars.next()
        && c != quote
    {
        match c {
            '\\' => match chars.next() {
                Some(other_quote @ ('\'' | '`')) => json.push(other_quote),
                Some(escaped) => json.extend(['\\', escaped]),
                None => {}
            },
            '"' => json.push_str("\\\""),
            '\n' => json.push_str("\\n"),
            _ => json.push(c),
        }
    }
    json.push('"');
}

fn push_word(first: char, chars: &mut Peekable<Chars>, json: &mut String) {
    let mut word = String::from(first);
    while let Some(c) = chars.next_if(|c| c.is_alphanumeric() || *c == '_') {
        word.push(c);
    }
    if chars.peek() == Some(&':') {
        json.push_str(&format!("\"{word}\""));
    } else {
        json.push_str(&word);
    }
}

/// How many events a script leaves, if those tell all that it does. Each command and each patch
/// leaves one, and other tools leave none.
pub fn count_events(script: &str) -> Option<usize> {
    let mut count = 0;
    for call in script.split("tools.").skip(1) {
        if !call.starts_with("exec_command(") && !call.starts_with("apply_patch(") {
            return None;
        }
        count += 1;
    }
    if count > 0 { Some(count) } else { None }
}

/// Whether all that a script prints is what our MCP server's `handoff` gave. Without a string or a
/// function of its own, it can have no hand in the wording.
pub fn prints_only_handoff(script: &str) -> bool {
    const HARMLESS_CALLS: &[&str] = &["text", "JSON.stringify", "for", "if"];
    let Some((before, rest)) = script.split_once("tools.mcp__reader__handoff(") else {
        return false;
    };
    let Some((arguments, after)) = rest.split_once(')') else {
        return false;
    };
    let code = format!("{before} {after}");
    let mut callees = code.split('(').rev().skip(1);
    !arguments.contains(['(', '`', '='])
        && !code.contains(['"', '\'', '`', '/', '\\', '{'])
        && callees.all(|callee| {
            let name = callee
                .trim_end()
                .rsplit([' ', ';', '\n'])
                .next()
                .unwrap_or_default();
            HARMLESS_CALLS.contains(&name)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn handoffs() {
        for (before, after, is_handoff) in [
            ("text(await ", ");", true),
            (
                "const r = await ",
                ";\nfor (const c of r.content) text(c.text);",
                true,
            ),
            ("await ", "; text('[reader-handoff v1 a b]');", false),
            ("await ", "; text(String.fromCharCode(91));", false),
            ("await ", "; text(await tools.other());", false),
        ] {
            let script = format!("{before}tools.mcp__reader__handoff({{reference: 'a'}}){after}");
            assert_eq!(prints_only_handoff(&script), is_handoff, "{script}");
        }
    }

    #[test]
    fn object_literals() {
        for (script, json) in [
            (
                "{plan: [{step: 'a'},],}); more()",
                r#"{"plan": [{"step": "a"}]}"#,
            ),
            (
                r#"{a: 'it\'s "b"', c: true}"#,
                r#"{"a": "it's \"b\"", "c": true}"#,
            ),
            ("{a: `x\n}y`}", r#"{"a": "x\n}y"}"#),
        ] {
            assert_eq!(object_literal(script), json);
        }
    }
}
