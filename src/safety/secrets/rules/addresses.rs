//! The password before the `@` of an address: `scheme://user:…@host` and its relatives.

use super::Page;
use crate::safety::secrets::judge::{Slot, is_secret};
use crate::safety::secrets::looks::Looks;
use crate::safety::secrets::names::{Name, Role};
use crate::safety::secrets::{head, leading, tail, trailing};

const KIND: &str = "password in an address";
const MAX_BYTES: usize = 300;

pub(super) fn find(page: &mut Page) {
    let text = page.text;
    let is_in_address = |byte: u8| byte.is_ascii_graphic() && !b"\"'`<>".contains(&byte);
    let mut done = 0;
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        if at < done {
            continue;
        }
        let start = at - trailing(tail(&text[done..at], MAX_BYTES), is_in_address);
        let end = at + leading(head(&text[at..], MAX_BYTES), is_in_address);
        let (login, host) = split_at_host(&text[start..end], at - start);
        done = page.span_of(host).start;
        match login.rsplit_once("://") {
            Some((_, login)) => in_url(page, login),
            None => without_scheme(page, login, host),
        }
    }
}

/// People leave `@` and `/` unescaped in passwords, so one ends at the last `@` before the path.
fn split_at_host(address: &str, first_at: usize) -> (&str, &str) {
    let next = |ends: &[char]| {
        let len = address[first_at..].find(ends);
        len.map_or(address.len(), |len| first_at + len)
    };
    let mut host_end = next(&['/', '?', ',']);
    if !address[first_at..host_end].contains(['.', ':']) {
        host_end = next(&[',']);
    }
    let at = address[..host_end].rfind('@').unwrap_or(first_at);
    (&address[..at], &address[at + 1..])
}

fn in_url(page: &mut Page, login: &str) {
    let (user, password) = login.split_once(':').unwrap_or((login, &login[..0]));
    // In `localhost:8080/@me`, what follows the colon is a port.
    let digits = leading(password, |byte| byte.is_ascii_digit());
    if user.contains('/') || (digits > 0 && password[digits..].starts_with(['/', '?', ','])) {
        return;
    }
    if user.len() >= 16 && matches!(Looks::of(user), Looks::Random | Looks::Hex) {
        page.add(user, KIND);
    }
    let is_fixture = password == user || password == "x-oauth-basic";
    if !is_fixture && is_secret(&Name::unspoken(Role::Password), password, Slot::Data) {
        page.add(password, KIND);
    }
}

/// Go's `user:…@tcp(host)`, Oracle's `user/…@host:1521`, and `user:…@host` as a proxy is given.
fn without_scheme(page: &mut Page, login: &str, host: &str) {
    let login = login.rsplit("thin:").next().unwrap_or(login);
    let Some((user, password)) = login.split_once([':', '/']) else {
        return;
    };
    if login.contains(['[', '|']) {
        return;
    }
    let is_database =
        host.starts_with("tcp(") || host.starts_with("unix(") || host.contains(":1521");
    // Packages, images and actions are named `owner/name@version`.
    let may_be_login = !user.contains(['.', '@', '('])
        && !user.ends_with("mailto")
        && !password.contains(['/', ':'])
        && host.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && !["sha", "v", "main", "master", "latest"]
            .iter()
            .any(|it| host.starts_with(it))
        && Looks::of(password).stands_out();
    let slot = if is_database { Slot::Data } else { Slot::Near };
    if (is_database || may_be_login) && is_secret(&Name::unspoken(Role::Password), password, slot) {
        page.add(password, KIND);
    }
}
