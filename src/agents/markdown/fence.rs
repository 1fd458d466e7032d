//! Code blocks, in which no line is a label.

/// The backticks or tildes that a line starts with, and the name of a language after them.
pub fn fence_of(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let language = line.trim_start_matches(['`', '~']);
    let signs = &line[..line.len() - language.len()];
    (signs.len() >= 3 && !language.contains('`')).then_some((signs, language))
}

/// How many of `lines` belong to the block that `opening` starts, if it is closed.
///
/// A fence that was left open would seem to end at a later message's fence. So past a label, a
/// fence that looks like the start of a block is taken for one.
pub fn block_length(
    opening: &str,
    lines: &[&str],
    is_label: impl Fn(&str) -> bool,
) -> Option<usize> {
    let (fence, _) = fence_of(opening)?;
    let mut is_past_label = false;
    let mut is_in_other_block = false;
    for (index, line) in lines.iter().enumerate() {
        let Some((_, language)) = fence_of(line).filter(|(signs, _)| signs.starts_with(fence))
        else {
            is_past_label = is_past_label || is_label(line);
            continue;
        };
        if is_in_other_block {
            is_in_other_block = !language.is_empty();
        } else if is_past_label && (!language.is_empty() || leads_code(lines, index, &is_label)) {
            is_in_other_block = true;
        } else if language.is_empty() {
            return Some(index + 1);
        }
    }
    None
}

/// Whether the bare fence at `index` has an introduction above it and code below it.
fn leads_code(lines: &[&str], index: usize, is_label: impl Fn(&str) -> bool) -> bool {
    let above = lines[index - 1].trim();
    let below = lines.get(index + 1).unwrap_or(&"").trim();
    let is_introduced = above.is_empty() || above.ends_with(':') || above.starts_with('#');
    is_introduced && !below.is_empty() && !is_label(below)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn where_a_block_ends() {
        for (text, expected) in [
            ("```\nLABEL\nquoted\n```\nafter", Some(3)),
            ("````\n```\n````", Some(2)),
            ("```md\nLABEL\n```py\nx\n```\n```", Some(5)),
            ("```py\nx\nLABEL", None),
            ("```py\nx\nLABEL\n```py\ny\n```", None),
            ("```\nx\nLABEL\nLike so:\n```\ny\n```", None),
            ("```inline```\n```", None),
        ] {
            let lines: Vec<&str> = text.lines().collect();
            let length = block_length(lines[0], &lines[1..], |line| line == "LABEL");
            assert_eq!(length, expected, "{text}");
        }
    }
}
