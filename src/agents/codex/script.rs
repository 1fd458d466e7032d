//! Code mode, in which the model calls its tools from JavaScript.

/// The object literal that `script` starts with, as JSON. Models leave keys unquoted and use any
/// quotes. An object with expressions in it gives text that is no JSON.
pub fn object_literal(script: &str) -> String {
    let (mut json, mut depth, mut chars) = (String::new(), 0, script.trim_start().chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '"' | '\'' | '`' => {
                json.push('"');
                while let Some(inner) = chars.next().filter(|inner| *inner != c) {
                    match (inner, chars.next_if(|_| inner == '\\')) {
                        (_, Some(quote @ ('\'' | '`'))) => json.push(quote),
                        (_, Some(escaped)) => json.extend(['\\', escaped]),
                        ('"', None) => json.push_str("\\\""),
                        ('\n', None) => json.push_str("\\n"),
                        _ => json.push(inner),
                    }
                }
                json.push('"');
            }
            'a'..='z' | 'A'..='Z' | '_' => {
                let word: String = [c]
                    .into_iter()
                    .chain(std::iter::from_fn(|| chars.next_if(|c| c.is_alphanumeric() || *c == '_')))
                    .collect();
                json += &if chars.peek() == Some(&':') { format!("\"{word}\"") } else { word };
            }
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

/// How many commands and patches a script runs, if it uses no other tool. Each leaves an event.
pub fn logged_calls(script: &str) -> Option<usize> {
    let is_logged = |call: &str| call.starts_with("exec_command(") || call.starts_with("apply_patch(");
    script
        .split("tools.")
        .skip(1)
        .try_fold(0, |count, call| is_logged(call).then_some(count + 1))
        .filter(|count| *count > 0)
}
