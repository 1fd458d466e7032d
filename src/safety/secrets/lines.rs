//! Lines, without what tools print before them: numbers, a diff's marks and grep's file names.

use super::{head, leading, tail};

/// No rule looks further along a line than this.
const MAX_LINE_BYTES: usize = 400;

/// What stands on the line before `at`, gutter included.
pub fn line_before(text: &str, at: usize) -> &str {
    let near = tail(&text[..at], MAX_LINE_BYTES);
    match memchr::memrchr(b'\n', near.as_bytes()) {
        Some(line_break) => &near[line_break + 1..],
        None => near,
    }
}

/// What stands on the line from `at` on.
pub fn line_after(text: &str, at: usize) -> &str {
    let near = head(&text[at..], MAX_LINE_BYTES);
    &near[..memchr::memchr(b'\n', near.as_bytes()).unwrap_or(near.len())]
}

/// The lines below the one that `at` is in, without their gutters. A long line ends them.
pub fn lines_below(text: &str, at: usize) -> impl Iterator<Item = &str> {
    let mut end = at + line_after(text, at).len();
    std::iter::from_fn(move || {
        text[end..].strip_prefix('\n')?;
        let line = line_after(text, end + 1);
        end += 1 + line.len();
        Some(without_gutter(line))
    })
}

/// A line's own text, with its indentation.
pub fn without_gutter(line: &str) -> &str {
    let line = after_file_name(line)
        .or_else(|| after_number(line))
        .or_else(|| after_service(line))
        .unwrap_or(line);
    match line.as_bytes() {
        // A YAML list's dash has one space after it, and a key's first line has five dashes.
        [b'-', b' ', next, ..] if *next != b' ' => line,
        [b'-', b'-', ..] => line,
        [b'+' | b'-' | b'>', ..] => &line[1..],
        _ => line,
    }
}

/// As in `    12→`, `12: ` and `12 | `.
fn after_number(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(' ');
    let digits = leading(line, |byte| byte.is_ascii_digit());
    if !(1..=6).contains(&digits) {
        return None;
    }
    let marks = ["→", "\t", ":", "|", " |", " │", "-"];
    marks.iter().find_map(|it| line[digits..].strip_prefix(it))
}

/// As in `k8s/app.yaml:12:`, and in `k8s/app.yaml-13-` for a line of context.
fn after_file_name(line: &str) -> Option<&str> {
    let file = grepped_file(line)?;
    after_number(&line[file.len() + 1..])
}

/// The file that grep says a line is from.
pub fn grepped_file(line: &str) -> Option<&str> {
    let is_in_path = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte);
    let path = &line[..leading(line, is_in_path)];
    let dot = path.rfind('.')?;
    let extension = leading(&path[dot + 1..], |byte| byte.is_ascii_alphabetic());
    let (file, rest) = line.split_at(dot + 1 + extension);
    (extension > 0 && rest.starts_with([':', '-'])).then_some(file)
}

/// As in Compose's `web-1  | `.
fn after_service(line: &str) -> Option<&str> {
    let (name, rest) = head(line, 40).split_once("  | ")?;
    let is_service =
        name.trim_end().ends_with(|c: char| c.is_ascii_digit()) && !name.starts_with(' ');
    is_service.then(|| &line[head(line, 40).len() - rest.len()..])
}

/// Whether nothing but a comment, or the end of a string, is left of a line.
pub fn is_at_end(rest: &str) -> bool {
    let rest = head(rest, 80).trim_start_matches([' ', '\t']);
    rest.is_empty() || rest.starts_with(['\n', '#', '"', '\'', '`', '\u{FFFD}'])
}

/// Whether what follows the start of a line of code is in a string or a comment.
pub fn is_in_string_or_comment(line: &str) -> bool {
    let is_open = |quote: char| line.matches(quote).count() % 2 == 1;
    ['"', '\'', '`'].into_iter().any(is_open) || line.contains("//") || line.contains("# ")
}
