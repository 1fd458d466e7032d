//! Keeping foreign text inside its quote, and a host from acting on it.

use std::borrow::Cow;

/// Opens every line that holds foreign text.
pub const PREFIX: &str = "> ";

/// Tags that a host or a model gives a meaning to.
#[rustfmt::skip]
const HOST_TAGS: [&str; 24] = [
    "system", "file", "skill", "human", "assistant", "user", "developer", "instructions", "invoke", "parameter",
    "thinking", "think", "function_calls", "function_results", "environment_context", "persisted-output",
    "pasted_content", "state_snapshot", "session_context", "hook_context", "untrusted_context", "turn_aborted",
    "activated_skill", "skill_content",
];
/// Families of such tags, by how their names start.
#[rustfmt::skip]
const HOST_TAG_FAMILIES: [&str; 21] = [
    "system-", "system_", "command-", "local-command-", "bash-", "task-notification", "agent-notification",
    "user-prompt", "user_query", "user_instructions", "user_shell", "user_info", "ide_", "tool_use", "tool_result",
    "tool_call", "tool_response", "codex_", "antml:", "skill_instructions", "teammate-",
];

/// Whether the `<` that came before `rest` opens or closes a host's tag, or a model's special token.
pub fn is_host_tag(rest: &[u8]) -> bool {
    if let [b'|', letter, ..] = rest {
        return letter.is_ascii_alphabetic();
    }
    let closing = rest.trim_ascii_start().strip_prefix(b"/").map(<[u8]>::trim_ascii_start);
    let tag = closing.unwrap_or(rest);
    let len = tag.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_:".contains(byte)).count();
    let name = &tag[..len];
    // `Vec<User>` and `Option<File>` are code.
    let is_type = closing.is_none()
        && matches!(name, [first, second, ..] if first.is_ascii_uppercase() && second.is_ascii_lowercase());
    (!is_type && HOST_TAGS.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes())))
        || HOST_TAG_FAMILIES
            .iter()
            .any(|family| name.get(..family.len()).is_some_and(|start| start.eq_ignore_ascii_case(family.as_bytes())))
}

/// Writes a host's tags with `‹`, and a backslash before an `@` that a host would read as a file to attach.
pub fn defuse(text: &str) -> Cow<'_, str> {
    defuse_only(text, b'<', b'@')
}

pub(super) fn defuse_only(text: &str, sign: u8, other_sign: u8) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let (mut defused, mut copied) = (String::new(), 0);
    for at in memchr::memchr2_iter(sign, other_sign, bytes) {
        let replacement = match bytes[at] {
            b'<' if is_host_tag(&bytes[at + 1..]) => "‹",
            b'@' if mentions_file(&bytes[..at], &bytes[at + 1..]) => r"\@",
            _ => continue,
        };
        defused.extend([&text[copied..at], replacement]);
        copied = at + 1;
    }
    if copied == 0 { text.into() } else { (defused + &text[copied..]).into() }
}

fn mentions_file(before: &[u8], after: &[u8]) -> bool {
    let is_address = before.last().is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b']')
        && after.first().is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'^');
    !is_address
        && !before.ends_with(b"\\")
        && after.first().is_some_and(|byte| !byte.is_ascii_whitespace() && *byte != b'@')
}

/// Appends each line of cleaned `text` behind the prefix.
pub fn push_quoted(out: &mut String, text: &str) {
    for line in text.split('\n') {
        out.extend([if line.is_empty() { PREFIX.trim_end() } else { PREFIX }, &defuse(line), "\n"]);
    }
}

/// A quoted line as it was before it was quoted and defused.
pub fn unquote(line: &str) -> String {
    let line =
        line.strip_prefix(PREFIX).or_else(|| line.strip_prefix(PREFIX.trim_end())).unwrap_or(line).replace(r"\@", "@");
    let mut pieces = line.split('‹');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |line, rest| line + if is_host_tag(rest.as_bytes()) { "<" } else { "‹" } + rest)
}
