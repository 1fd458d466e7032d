//! A password among a program's arguments, with no name to say so: `mysql -p…` or `curl -u me:…`.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::Page;
use crate::safety::secrets::judge::Slot;
use crate::safety::secrets::lines::line_before;
use crate::safety::secrets::looks::Looks;
use crate::safety::secrets::names::{Name, Role};
use crate::safety::secrets::values::{Value, is_quote};
use crate::safety::secrets::{head, searcher};
use Takes::{Flag, Glued, Input, Last, Login, Maybe, Nth};

const MAX_COMMAND_BYTES: usize = 400;
const MAX_WORDS: usize = 30;
const PASSWORD: Name = Name::unspoken(Role::Password);

/// How a program takes its password.
#[derive(Clone, Copy)]
enum Takes {
    /// As the word after one of these flags.
    Flag(&'static [&'static str]),
    /// The same for a program that is not known, whose flag may mean something else.
    Maybe(&'static [&'static str]),
    /// Right behind this flag, with no space.
    Glued(&'static str),
    /// As `user:password` or `user%password`, after one of these flags.
    Login(&'static [&'static str]),
    /// As the word at this place among those that are no flags.
    Nth(usize),
    Last,
    /// From an `echo` that is piped into it.
    Input,
}

/// Each is given by a part of its name or of its command, in lower case.
#[rustfmt::skip]
const PROGRAMS: &[(&str, &[Takes])] = &[
    ("curl", &[Login(&["-u", "-su", "-sSu", "-fsu", "-ku", "--user", "-U", "--proxy-user"])]),
    ("http -a", &[Login(&["-a"])]),
    ("smbclient", &[Login(&["-U", "--user"])]),
    ("lftp", &[Login(&["-u"])]),
    ("mysql", &[Glued("-p")]),
    ("mariadb", &[Glued("-p")]),
    ("7z ", &[Glued("-p")]),
    ("rar ", &[Glued("-p")]),
    ("mongo", &[Flag(&["-p"])]),
    ("sshpass", &[Flag(&["-p"]), Glued("-p")]),
    (" login ", &[Flag(&["-p"]), Input]),
    ("cqlsh", &[Flag(&["-p"])]),
    ("cypher-shell", &[Flag(&["-p"])]),
    ("redis-cli", &[Flag(&["-a"])]),
    ("valkey-cli", &[Flag(&["-a"])]),
    ("sqlcmd", &[Flag(&["-P"])]),
    ("bcp ", &[Flag(&["-P"])]),
    ("zip ", &[Flag(&["-P"])]),
    ("mosquitto_", &[Flag(&["-P"])]),
    ("ipmitool", &[Flag(&["-P"])]),
    ("ldap", &[Flag(&["-w"])]),
    ("-password ", &[Flag(&["-w"])]),
    ("ssh-keygen", &[Flag(&["-N", "-P"])]),
    ("openssl", &[Flag(&["-k", "-K"])]),
    ("snmp", &[Flag(&["-c", "-A", "-X"])]),
    ("signtool", &[Flag(&["/p"])]),
    ("secret set", &[Flag(&["-b", "--body", "--value"]), Input]),
    ("secret put", &[Input]),
    ("secret create", &[Input]),
    ("secrets create", &[Input]),
    ("env add", &[Input]),
    ("sudo -s", &[Input]),
    ("chpasswd", &[Input]),
    ("passwd --stdin", &[Input]),
    ("htpasswd -", &[Last]),
    ("net user", &[Nth(3)]),
    ("codecov", &[Flag(&["-t"])]),
    ("security import", &[Flag(&["-P"])]),
    ("-keychain ", &[Flag(&["-p"])]),
    ("add_user", &[Nth(2)]),
    ("change_password", &[Nth(2)]),
    ("securestring ", &[Nth(1)]),
    // Any program that is given a user.
    (" -u ", &[Maybe(&["-p", "-P", "-w"])]),
    (" --user", &[Maybe(&["-p", "-P", "-w"])]),
];

pub(super) fn has_flag(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'-', bytes).any(|at| {
        matches!(
            bytes[at.saturating_sub(1)..],
            [b' ' | b'"' | b'\'', b'-', b'-' | b'A'..=b'z', ..]
        )
    })
}

pub(super) fn find(page: &mut Page) {
    static NAMES: LazyLock<AhoCorasick> =
        LazyLock::new(|| searcher(PROGRAMS.iter().map(|(name, _)| name)));
    for hit in NAMES.find_iter(page.lower) {
        let (name, ways) = PROGRAMS[hit.pattern()];
        let start = hit.start() + usize::from(name.starts_with(' '));
        let words = words_of(head(&page.text[start..], MAX_COMMAND_BYTES));
        for way in ways {
            take(page, *way, &words, start);
        }
    }
}

fn take(page: &mut Page, way: Takes, words: &[&str], start: usize) {
    let after = |flags: &[&str]| {
        let pair = words.windows(2).find(|pair| flags.contains(&pair[0]))?;
        Some(pair[1]).filter(|word| !word.starts_with('-'))
    };
    let mut operands = words.iter().copied().filter(|word| !word.starts_with('-'));
    let (password, slot) = match way {
        Flag(flags) => (after(flags), Slot::Data),
        Maybe(flags) => (
            after(flags).filter(|it| Looks::of(it).stands_out()),
            Slot::Near,
        ),
        Glued(flag) => {
            let glued = words.iter().find_map(|word| word.strip_prefix(flag));
            let from_glued = glued.map(|it| &page.text[page.span_of(it).start..]);
            let value = from_glued.map(|rest| Value::at_start(rest, false).text);
            (value, Slot::Literal)
        }
        Login(flags) => (after(flags).and_then(password_of_login), Slot::Data),
        Nth(place) => (operands.nth(place), Slot::Near),
        Last => (
            operands
                .nth(2)
                .map(|third| operands.next_back().unwrap_or(third)),
            Slot::Near,
        ),
        Input => (echoed(line_before(page.text, start)), Slot::Literal),
    };
    // `-p` is also the flag of a port.
    if let Some(password) = password.filter(|it| it.len() > 5 || it.parse::<u16>().is_err()) {
        page.judge(&PASSWORD, password, slot);
    }
}

/// Some services take a key as the user, with no password.
fn password_of_login(login: &str) -> Option<&str> {
    let (user, password) = login.split_once([':', '%', ','])?;
    if password.len() < 4 && matches!(Looks::of(user), Looks::Random | Looks::Hex) {
        return Some(user);
    }
    Some(password)
}

/// What `echo … |` pipes into the command that follows it on the line.
fn echoed(line: &str) -> Option<&str> {
    let (before_pipe, _) = line.rsplit_once('|')?;
    let printed = printed_by(before_pipe)?;
    Some(
        printed
            .split_once(':')
            .map_or(printed, |(_, password)| password),
    )
}

/// The last word of an `echo` or a `printf`.
pub(super) fn printed_by(command: &str) -> Option<&str> {
    let start = command.rfind("echo ").or(command.rfind("printf "))?;
    let words = words_of(head(&command[start..], MAX_COMMAND_BYTES));
    words[1.min(words.len())..]
        .iter()
        .copied()
        .rfind(|word| !word.is_empty())
}

/// The words of a command without their quotes. They may also be given as a list of strings.
fn words_of(command: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = command;
    while words.len() < MAX_WORDS
        && !rest.is_empty()
        && !rest.starts_with(['|', ';', '&', ']', '\n'])
    {
        // The first word starts within its quotes, if it has any.
        let word = Value::at_start(rest, false);
        words.push(word.text);
        let end = word.text.as_ptr().addr() + word.text.len() - rest.as_ptr().addr();
        let after = &rest[end..];
        let closed = after.strip_prefix(is_quote).unwrap_or(after);
        let next = match closed.strip_prefix(',') {
            Some(item) => item.trim_start(),
            None => closed.trim_start_matches([' ', '\t']),
        };
        let next = next.strip_prefix("\\\n").map_or(next, str::trim_start);
        if next.len() == rest.len() {
            break;
        }
        rest = next;
    }
    words
}
