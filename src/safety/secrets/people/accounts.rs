//! The name of the user's account, which tools print in more ways than could be listed.
//!
//! So a name such as `alicew` goes wherever it is a word of its own. One that is also an ordinary
//! word, such as `dev` or `mark`, goes only where it is plainly the account's.

use std::ops::Range;

use crate::safety::secrets::lines::{line_after, line_before, without_gutter};
use crate::safety::secrets::{is_one_of, leading};

/// Names of accounts, and given names, that code and sentences have too.
#[rustfmt::skip]
const ORDINARY_NAMES: &[&str] = &[
    "admin", "administrator", "agent", "alpine", "amber", "apple", "bash", "bill", "build",
    "builder", "chase", "chip", "circleci", "client", "cloud", "code", "coder",
    "codespace", "core", "data", "debian", "default", "demo", "deploy",
    "developer", "devops", "docker", "drew", "ec2-user", "frank", "gitpod", "grace", "grant",
    "guest", "home", "hope", "hunter", "jack", "jenkins", "june", "kali", "linux", "local", "main",
    "mark", "miles", "nick", "nobody", "node", "office", "owner", "page", "pierce", "postgres",
    "project", "public", "python", "rich", "robin", "rose", "ruby", "runner", "rust", "sandbox",
    "server", "service", "shared", "student", "summer", "system", "temp", "test", "tester",
    "ubuntu", "user", "vagrant", "vscode", "will", "worker", "work", "workspace",
];

/// What comes right before an account's name, in lower case.
#[rustfmt::skip]
const LEADS: &[&str] = &[
    "/home/", "/users/", "\\users\\", "\\users\\\\", "\\/home\\/", "\\/users\\/", "-home-",
    "-users-", "home%2f", "users%2f", "users%5c", "pytest-of-", "/tmp/", "/media/", "/scratch/",
    "/var/mail/", "user=", "logname=", "username=", "chown ", "chown -r ",
];

pub struct Account {
    /// In lower case.
    name: String,
    is_ordinary: bool,
}

impl Account {
    /// As it is, as agents spell it in a folder's name, and as an address has it.
    pub fn spellings(name: &str) -> Vec<Self> {
        let name = name.to_ascii_lowercase();
        let mut spellings = vec![
            name.replace(|c: char| !c.is_ascii_alphanumeric(), "-"),
            percent_encoding::utf8_percent_encode(&name, percent_encoding::CONTROLS)
                .to_string()
                .replace(' ', "%20")
                .to_ascii_lowercase(),
            name.clone(),
        ];
        spellings.sort();
        spellings.dedup();
        // Nobody is called `root`, and a name of other letters leaves only dashes.
        spellings.retain(|it| it != "root" && it.contains(char::is_alphanumeric));
        let account = |spelling: String| Self {
            is_ordinary: spelling.len() <= 3 || is_one_of(&name, ORDINARY_NAMES),
            name: spelling,
        };
        spellings.into_iter().map(account).collect()
    }

    /// `lower` is `text` in lower case.
    pub fn find(&self, text: &str, lower: &str) -> Vec<Range<usize>> {
        let starts = memchr::memmem::find_iter(lower.as_bytes(), &self.name);
        let spans = starts.map(|at| at..at + self.name.len());
        spans
            .filter(|span| self.is_meant(text, lower, span))
            .collect()
    }

    fn is_meant(&self, text: &str, lower: &str, span: &Range<usize>) -> bool {
        let before = line_before(lower, span.start);
        let after = line_after(lower, span.end);
        // A Mac is named `alices-MacBook`.
        let ends_word =
            !after.starts_with(|c: char| c.is_ascii_alphanumeric()) || after.starts_with("s-");
        if !ends_word || !starts_word(before) {
            return false;
        }
        !self.is_ordinary
            || text.trim() == self.name
            || (is_in_path(before, after) && !text[..span.start].ends_with("/users/"))
            || is_in_listing(before, after)
            || is_in_listing(without_gutter(before), after)
    }
}

/// An escape such as `\n` or `%2F` ends a word too.
fn starts_word(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', b'n' | b't'] | [.., b'%', _, _] | [.., b'%', b'2', b'5', _, _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

/// Whether it is where systems put a user's folder. It is not in `/dev/null` or `/api/admin`.
fn is_in_path(before: &str, after: &str) -> bool {
    let goes_on = after
        .trim_start_matches('.')
        .starts_with(|c: char| c.is_alphanumeric() || matches!(c, '_' | '-'));
    if LEADS.iter().any(|lead| before.ends_with(lead)) {
        return !goes_on || before.ends_with('-');
    }
    before.rsplit(' ').next() == Some("~") && !goes_on
}

/// Whether it is an owner in `ls -l` or `ps`, in the output of `id`, or in a shell's prompt.
fn is_in_listing(before: &str, after: &str) -> bool {
    let is_mode = |byte: u8| b"-dlrwxst".contains(&byte);
    let is_owner = leading(before.trim_start(), is_mode) == 10
        && before.split_whitespace().count() <= 3
        && after.starts_with(' ');
    let is_process = before.is_empty()
        && after.starts_with("  ")
        && after.trim_start().starts_with(|c: char| c.is_ascii_digit());
    let is_in_id = before.contains("uid=") && before.ends_with('(');
    let is_in_prompt = after.starts_with('@') && (before.is_empty() || before.ends_with("ssh "));
    is_owner || is_process || is_in_id || is_in_prompt || after.starts_with(":x:")
}
