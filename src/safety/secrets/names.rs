//! The names that credentials go by.

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A person chose it, so it can look like anything.
    Password,
    /// It was generated, and is named for what it is.
    Credential,
    /// The name is also used for other things, so the value must look generated.
    Vague,
    /// A header, whose value starts with a scheme.
    Authorization,
    Cookie,
}

/// How names end, without their separators. The first match counts.
const ENDINGS: &[(&str, Kind)] = &[
    ("password", Kind::Password),
    ("passwd", Kind::Password),
    ("passphrase", Kind::Password),
    ("secret", Kind::Credential),
    ("apikey", Kind::Credential),
    ("accesskey", Kind::Credential),
    ("secretkey", Kind::Credential),
    ("secretkeybase", Kind::Credential),
    ("privatekey", Kind::Credential),
    ("accountkey", Kind::Credential),
    ("masterkey", Kind::Credential),
    ("signingkey", Kind::Credential),
    ("encryptionkey", Kind::Credential),
    ("subscriptionkey", Kind::Credential),
    ("licensekey", Kind::Credential),
    ("keydata", Kind::Vague),
    ("accesstoken", Kind::Credential),
    ("authtoken", Kind::Credential),
    ("apitoken", Kind::Credential),
    ("refreshtoken", Kind::Credential),
    ("sessiontoken", Kind::Credential),
    ("token", Kind::Vague),
    ("credential", Kind::Vague),
    ("credentials", Kind::Vague),
    ("authorization", Kind::Authorization),
    ("auth", Kind::Vague),
    ("cookie", Kind::Cookie),
    ("amzsignature", Kind::Vague),
    // Many ordinary words end like these, so `is_meant` asks more of them.
    ("pass", Kind::Password),
    ("pwd", Kind::Password),
    ("pw", Kind::Password),
    ("key", Kind::Vague),
    ("sig", Kind::Vague),
    ("pat", Kind::Vague),
    ("salt", Kind::Vague),
];

/// Last words that leave a name's meaning as it is. `API_KEY_PROD` is a key; `API_KEY_FILE` is not.
const VARIANTS: &[&str] = &[
    "prod",
    "production",
    "dev",
    "test",
    "staging",
    "live",
    "old",
    "new",
    "value",
    "b64",
    "base64",
];

/// What a `pass` can belong to, as in `db_pass`.
const PASSWORD_OWNERS: &[&str] = &[
    "db", "smtp", "user", "admin", "root", "mail", "sql", "redis", "ftp", "ssh", "auth", "key",
];

pub fn kind_of(name: &str) -> Option<Kind> {
    let name = without_variant(name);
    let letters_backward = || {
        let letters = name.bytes().rev().filter(u8::is_ascii_alphabetic);
        letters.map(|letter| letter.to_ascii_lowercase())
    };
    let last_letter = letters_backward().next()?;
    let (ending, kind) = ENDINGS.iter().find(|(ending, _)| {
        ending.as_bytes().last() == Some(&last_letter)
            && letters_backward()
                .take(ending.len())
                .eq(ending.bytes().rev())
    })?;
    let stem = name.get(..name.len() - ending.len())?;
    if !is_meant(name, stem, ending) {
        return None;
    }
    // In a program a token can be many things, but in the environment it is a credential.
    if *ending == "token" && is_variable_name(name) {
        return Some(Kind::Credential);
    }
    Some(*kind)
}

fn without_variant(name: &str) -> &str {
    let is_variant = |word: &str| {
        VARIANTS
            .iter()
            .any(|known| word.eq_ignore_ascii_case(known))
    };
    let name = match name.rsplit_once('_') {
        Some((start, last_word)) if is_variant(last_word) => start,
        _ => name,
    };
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_')
}

/// Whether `name`, which is `stem` and then `ending`, uses that ending for a credential.
fn is_meant(name: &str, stem: &str, ending: &str) -> bool {
    let is_own_word = stem.ends_with(['_', '-', '.']);
    let ends_variable = is_own_word && is_variable_name(name);
    match ending {
        "pass" | "pw" => {
            let has_owner = |owner: &&str| stem[..stem.len() - 1].ends_with(owner);
            ends_variable || (is_own_word && PASSWORD_OWNERS.iter().any(has_owner))
        }
        "pwd" => is_own_word || name == "Pwd" || name == "pwd",
        "key" => {
            let is_harmless = name.contains("PUBLI") || name.contains("CACHE");
            stem.is_empty() || (ends_variable && !is_harmless)
        }
        "pat" | "salt" => ends_variable,
        "sig" => stem.is_empty(),
        _ => true,
    }
}

/// Whether a name is written like an environment variable.
pub fn is_variable_name(name: &str) -> bool {
    !name.bytes().any(|byte| byte.is_ascii_lowercase())
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

pub fn name_at_end(text: &str) -> &str {
    const MAX_NAME_BYTES: usize = 80;
    let last_bytes = text.bytes().rev().take(MAX_NAME_BYTES);
    &text[text.len() - last_bytes.take_while(|byte| is_name_byte(*byte)).count()..]
}
