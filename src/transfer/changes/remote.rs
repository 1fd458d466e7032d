//! The address of a remote: without its credentials, and as something to compare.

use crate::base::env::Env;
use crate::base::paths;

/// Nothing for a remote that is a command, which could hold anything.
pub fn without_credentials(address: &str) -> Option<String> {
    if address.starts_with("ext::") {
        return None;
    }
    let address = paths::from_file_url(address);
    if is_local(&address) {
        return Some(address);
    }
    let scheme_len = address.find("://").map_or(0, |at| at + "://".len());
    let (scheme, rest) = address.split_at(scheme_len);
    let authority = rest.split('/').next().unwrap_or_default();
    // A password can hold any character, so all up to the last `@` may be one. Where there is no
    // sign of a user, an `@` in the query is the query's.
    let has_user = authority.contains([':', '@']);
    let searched = if has_user {
        rest
    } else {
        rest.split(['?', '#']).next().unwrap_or_default()
    };
    let rest = &rest[searched.rfind('@').map_or(0, |at| at + 1)..];
    let place = rest.split(['?', '#', '&']).next().unwrap_or_default();
    Some(format!("{scheme}{place}"))
}

/// Whether both name one repository, perhaps by different protocols.
pub fn is_same(one: &str, other: &str, env: &Env) -> bool {
    let one = identity(one, env);
    one.is_some() && one == identity(other, env)
}

/// Nothing for a relative path, which means something else in each checkout.
fn identity(address: &str, env: &Env) -> Option<String> {
    let address = without_credentials(address)?;
    let place = if is_local(&address) {
        let path = env.expand(&address).to_string_lossy().into_owned();
        paths::is_absolute(&path).then_some(path)?
    } else {
        let (_, place) = address.split_once("://").unwrap_or(("", &address));
        place.replacen(':', "/", 1).to_lowercase()
    };
    let place = paths::normalize(&place);
    Some(place.trim_end_matches(".git").trim_end_matches('/').into())
}

/// As git tells it: a path has no colon before its first slash.
fn is_local(address: &str) -> bool {
    let start = address.split('/').next().unwrap_or_default();
    paths::is_absolute(address) || !start.contains(':')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_removed() {
        for (address, expected) in [
            ("https://me:p@ss@host/a.git", Some("https://host/a.git")),
            ("https://me:p/w?d@host/a", Some("https://host/a")),
            ("https://host:8443/a?key=1#b", Some("https://host:8443/a")),
            ("https://bob:p@ss/w0rd@host/a", Some("https://host/a")),
            ("https://to/ken@host/a", Some("https://host/a")),
            ("https://host/a?key=x@y", Some("https://host/a")),
            ("git@host:team/a.git", Some("host:team/a.git")),
            ("file:///srv/a@2.git", Some("/srv/a@2.git")),
            ("ext::ssh -i key host", None),
        ] {
            assert_eq!(without_credentials(address).as_deref(), expected);
        }
    }

    #[test]
    fn the_protocol_does_not_count() {
        for (one, other, expected) in [
            ("git@host:Team/a.git", "https://host/team/a/", true),
            ("https://host/team/a", "https://host/team/b", false),
            ("/srv/a/.git", "file:///srv/a", true),
            ("../a", "../a", false),
        ] {
            assert_eq!(is_same(one, other, &Env::default()), expected, "{one}");
        }
    }
}
