//! Writing a word so that a POSIX shell reads it back unchanged.

pub fn quote(word: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./:=+,".contains(&byte);
    if !word.is_empty() && word.bytes().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// The same for a command that passes through a host's prompt first. Hosts act on `@file`,
/// `$skill` and `!command`, so each of those signs is parted from what follows it.
pub fn quote_for_host(word: &str) -> String {
    let mut quoted = quote(word);
    for sign in ['@', '$', '!'] {
        quoted = quoted.replace(sign, &format!(r"'\{sign}'"));
    }
    quoted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoting() {
        for (word, for_shell, for_host) in [
            ("--max=3", "--max=3", "--max=3"),
            ("", "''", "''"),
            ("it's", r"'it'\''s'", r"'it'\''s'"),
            ("see @a", "'see @a'", r"'see '\@'a'"),
            ("$(ls)", "'$(ls)'", r"''\$'(ls)'"),
        ] {
            assert_eq!(quote(word), for_shell);
            assert_eq!(quote_for_host(word), for_host);
        }
    }
}
