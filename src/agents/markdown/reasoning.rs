//! A model's reasoning, where it was saved within the text of its reply.

use super::fence;
use crate::base::text::starts_with_one_of;
use crate::model::Turn;

const TAGS: &[&str] = &["think", "thinking", "thought", "reasoning"];
/// What follows the emoji, if any, in the caption of a folded or quoted block of reasoning.
const CAPTIONS: &[&str] = &[
    "thinking",
    "thought process",
    "thoughts",
    "thought",
    "reasoning",
];

/// Takes the reasoning out of a reply's text. A text that has none stays exactly as it is.
pub fn move_to_thinking(reply: &mut Turn) {
    let lines: Vec<&str> = reply.text.split_inclusive('\n').collect();
    let mut words = String::new();
    let mut index = 0;
    while index < lines.len() {
        let rest = &lines[index..];
        if let Some(closer) = closing_tag(rest[0], &rest[1..]) {
            // A reply can break off in the middle of its reasoning.
            let length = length_up_to(&closer, rest).unwrap_or(rest.len());
            let block = rest[..length].concat();
            let (thought, after) = block.split_once(&closer).unwrap_or((&block, ""));
            let thought = thought.split_once('>').map_or("", |(_tag, inner)| inner);
            reply.thinking.push(thought.trim());
            words.push_str(after.trim_start());
            index += length;
        } else if let Some(length) = quoted_length(rest) {
            reply.thinking.push(rest[..length].concat().trim());
            index += length;
        } else {
            let mut length = 1;
            if fence::fence_of(rest[0]).is_some() {
                length +=
                    fence::block_length(rest[0], &rest[1..], |_| false).unwrap_or(rest.len() - 1);
            }
            words.extend(rest[..length].iter().copied());
            index += length;
        }
    }
    if words.len() < reply.text.len() {
        reply.text = words.trim().into();
    }
}

/// How many of `lines` belong to the reasoning that `opening` starts, if it is closed.
pub fn block_length(opening: &str, lines: &[&str]) -> Option<usize> {
    let closer = closing_tag(opening, lines)?;
    if opening.contains(&closer) {
        return Some(0);
    }
    for (index, line) in lines.iter().enumerate() {
        // A closing tag after a second opening one belongs to that.
        if closing_tag(line, &lines[index + 1..]).as_ref() == Some(&closer) {
            return None;
        } else if line.contains(&closer) {
            return Some(index + 1);
        }
    }
    None
}

fn length_up_to(closer: &str, lines: &[&str]) -> Option<usize> {
    Some(lines.iter().position(|line| line.contains(closer))? + 1)
}

/// The tag that ends the reasoning which `opening` starts, if it starts any.
fn closing_tag(opening: &str, below: &[&str]) -> Option<String> {
    let (tag, _) = opening.trim_start().strip_prefix('<')?.split_once('>')?;
    let name = tag.split(' ').next()?;
    let is_reasoning = if name == "details" {
        let mut lines = [&opening].into_iter().chain(below.iter().take(2));
        let summary = lines.find_map(|line| line.split_once("<summary>"));
        tag.contains("\"reasoning\"") || summary.is_some_and(|(_, rest)| has_caption(rest))
    } else {
        TAGS.iter().any(|known| known.eq_ignore_ascii_case(name))
    };
    is_reasoning.then(|| format!("</{name}>"))
}

fn has_caption(after_summary_tag: &str) -> bool {
    let summary = after_summary_tag
        .split("</summary>")
        .next()
        .unwrap_or_default();
    // The caption may be within tags of its own.
    let mut texts = summary
        .split('>')
        .filter_map(|piece| piece.split('<').next());
    texts.any(is_caption)
}

/// How many lines a quote takes that has a caption such as `*Thinking...*` above it or in it.
fn quoted_length(lines: &[&str]) -> Option<usize> {
    if !is_caption(lines[0]) {
        return None;
    }
    let blank = lines[1..].iter().take_while(|line| line.trim().is_empty());
    let start = 1 + blank.count();
    let quoted = lines[start..]
        .iter()
        .take_while(|line| line.starts_with('>'));
    match quoted.count() {
        0 => None,
        count => Some(start + count),
    }
}

pub fn is_caption(text: &str) -> bool {
    let words = text.trim_matches(|c: char| !c.is_alphanumeric());
    CAPTIONS
        .iter()
        .any(|known| known.eq_ignore_ascii_case(words))
        || starts_with_one_of(words, &["Thought for "])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Voice;

    #[test]
    fn what_is_left_of_a_reply() {
        for (text, expected) in [
            ("<think>a</think>Done", "Done"),
            ("One\n<thinking>\na\n</thinking>\nTwo", "One\nTwo"),
            ("One\n<think>\nbroke off", "One"),
            (
                "<details>\n<summary>💭 <b>Thinking</b></summary>\na\n</details>\nDone",
                "Done",
            ),
            ("<details type=\"reasoning\">\na\n</details>\nDone", "Done"),
            ("*Thinking...*\n\n> a\n> b\n\nDone", "Done"),
        ] {
            let mut reply = Turn::saying(Voice::Reply, text);
            move_to_thinking(&mut reply);
            assert_eq!(reply.text, expected);
            assert!(!reply.thinking.is_empty(), "{text}");
        }
        for text in [
            " Strip the <think> tag.\n",
            "```\n<think>a</think>\n```",
            "<details><summary>Log</summary>a</details>",
            "Thinking about it:\n\n> a",
        ] {
            let mut reply = Turn::saying(Voice::Reply, text);
            move_to_thinking(&mut reply);
            assert_eq!(reply.text, text);
        }
    }
}
