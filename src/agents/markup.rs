//! Reading the elements that clients put their own messages in.

/// The text between a tag's first opening and its last closing.
pub fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    let (content, _) = rest.rsplit_once(&format!("</{tag}>"))?;
    Some(content)
}

/// The text of the first element with this tag, from a client that escapes its texts as XML does.
/// The tag may have attributes.
pub fn value(text: &str, tag: &str) -> Option<String> {
    let (before, _) = text.split_once(&format!("</{tag}>"))?;
    let (_, opening) = before.rsplit_once(&format!("<{tag}"))?;
    let (_, content) = opening.split_once('>')?;
    Some(unescaped(content))
}

/// A compaction's summary, without the `<analysis>` in which the model reasons first, and without
/// the tags around it. A tag in the middle of a line is being talked about, and stays.
pub fn bare_summary(text: &str) -> &str {
    let mut text = text.trim();
    if let Some(reasoning) = after_opening(text, "<analysis>") {
        text = match reasoning.split_once("</analysis>") {
            Some((_, after)) => after.trim(),
            None => after_opening(reasoning, "<summary>").unwrap_or_default(),
        };
    }
    let text = text.strip_prefix("<summary>").unwrap_or(text);
    text.strip_suffix("</summary>").unwrap_or(text).trim()
}

/// What follows `tag`, if that starts a line.
fn after_opening<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (before, after) = text.split_once(tag)?;
    (before.is_empty() || before.ends_with('\n')).then_some(after)
}

fn unescaped(text: &str) -> String {
    // The ampersand comes last, or its result would be read again.
    text.replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&quot;", "\"")
        .replace("&apos;", "'")
        .replace("&amp;", "&")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries() {
        for (text, expected) in [
            ("<analysis>a</analysis><summary>b</summary>", "b"),
            ("Here it is.\n<analysis>a</analysis>\nb", "b"),
            ("<analysis>a\n<summary>\nb\n</summary>", "b"),
            ("<analysis>a", ""),
            ("Drop <analysis> tags.", "Drop <analysis> tags."),
        ] {
            assert_eq!(bare_summary(text), expected);
        }
    }

    #[test]
    fn values() {
        for (text, expected) in [
            ("<a>1</a><a>2</a>", Some("1")),
            ("<ab>1</ab><a cut=\"no\">x &gt; y</a>", Some("x > y")),
            ("<a>&amp;lt;</a>", Some("&lt;")),
            ("<a>1", None),
        ] {
            assert_eq!(value(text, "a").as_deref(), expected);
        }
    }
}
