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
