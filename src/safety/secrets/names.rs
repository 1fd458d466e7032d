//! What a name says of its value.

use super::looks::words;
use super::{has_digit, has_lowercase, is_one_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A person chose it, so it can look like anything.
    Password,
    /// A person may have chosen it, but the word also names a place where secrets are kept.
    Secret,
    /// It was generated, and is named for what it is, as an `api_key` is.
    Key,
    /// The name is also used for other things, as `key` and `token` are.
    Vague,
    /// A header, whose value starts with a scheme.
    Authorization,
    Cookie,
    /// A user's name and then a password may follow.
    Login,
}

impl Role {
    /// What a report calls such a value.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Password | Self::Login => "password",
            Self::Secret | Self::Key | Self::Vague => "key or token",
            Self::Authorization => "authorization header",
            Self::Cookie => "cookie",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub role: Role,
    /// More words follow the telling one, as in `DB_PASSWORD_READONLY` or `passwordPrompt`.
    pub has_suffix: bool,
}

/// A name that tells of a secret holds one of these, in lower case. While these and the cues are
/// at most 64, the library searches for them with vector instructions.
#[rustfmt::skip]
pub const STEMS: &[&str] = &[
    "pass", "pwd", "_pw", " pw", "pw:", "pw=", "psk", "secret", "token", "key", "auth", "cred",
    "cookie", "bearer", "mnemonic", "phrase", "login", "identified", "signature", "sig=", "salt",
    "sessid", "sid=", "onid=", "appid=", "_pat=", "_pin", "community", "contrasena", "senha", "mdp",
    "kennwort", "wachtwoord", "parola", "heslo", "salasana", "sandi", "sifre", "clave",
];

/// These tell of a secret as they stand, and are no names.
#[rustfmt::skip]
pub const CUES: &[(&str, Role)] = &[
    ("key content", Role::Password), ("log in", Role::Login), ("sign in", Role::Login),
    ("connect(", Role::Login), ("connection(", Role::Login), ("wifi", Role::Login),
    ("wi-fi", Role::Login), ("userlist", Role::Login), ("user:", Role::Login),
    ("username", Role::Login), (".sign(", Role::Login), (":5432:", Role::Login),
    ("net user", Role::Login), ("add_user", Role::Login), ("env add", Role::Login),
    ("securestring", Role::Login), ("signtool", Role::Login), ("mysqli(", Role::Login),
    (".env", Role::Vague),
];

#[rustfmt::skip]
const PASSWORD_WORDS: &[&str] = &[
    "pass", "pwd", "pw", "psk", "passcode", "mnemonic", "identified", "contrasena", "senha", "mdp",
    "passe", "passord", "parola", "heslo", "sandi", "sifre", "clave",
];

/// These count at the end of a word too, as in `PGPASSWORD` and `Datenbankpasswort`.
#[rustfmt::skip]
const PASSWORD_ENDINGS: &[&str] = &[
    "password", "passwd", "passphrase", "passwort", "kennwort", "wachtwoord", "salasana",
];

/// Words for a password or a key that are not spelled in ASCII. Those of a language with capitals
/// lack their first letter, and those that are declined their ending.
#[rustfmt::skip]
pub const OTHER_SCRIPTS: &[(Role, &[&str])] = &[
    (Role::Password, &[
        "密码", "密碼", "口令", "パスワード", "暗証番号", "비밀번호", "비번", "암호", "패스워드", "арол", "ontraseñ",
        "asło", "ösenord", "şifre", "Şifre", "elszó", "ật khẩu", "รหัสผ่าน", "पासवर्ड",
        "المرور", "كلمة السر", "رمز عبور", "סיסמ", "ωδικό",
    ]),
    (Role::Key, &["密钥", "秘钥", "金鑰", "令牌", "トークン", "APIキー", "토큰", "люч", "окен", "clé", "chlüssel"]),
];

/// Words before `key` or `token` that leave no doubt.
#[rustfmt::skip]
const SURE_OWNERS: &[&str] = &[
    "access", "account", "admin", "api", "app", "auth", "bearer", "bot", "client", "consumer",
    "deploy", "encryption", "hmac", "jwt", "licence", "license", "master", "oauth", "personal",
    "priv", "private", "recovery", "refresh", "role", "secret", "session", "shared", "preshared",
    "signing", "subscription", "unseal", "webhook",
];

/// Words before a telling one that give it another meaning, as in `first_pass` and `cacheKey`.
#[rustfmt::skip]
const OTHER_OWNERS: &[&str] = &[
    "by", "cache", "cancellation", "com", "compiler", "continuation", "dedup", "dkim", "example",
    "existing", "first", "foreign", "has", "hide", "host", "idempotency", "is", "last", "multi",
    "next", "object", "one", "page", "partition", "pub", "public", "publishable", "pull", "recv",
    "render", "row", "second", "show", "single", "site", "sort", "sur", "sync", "two",
];

/// Words after a telling one that make the value a fact about the secret, as in `API_KEY_FILE`.
#[rustfmt::skip]
const ABOUT_WORDS: &[&str] = &[
    "address", "age", "algorithm", "alias", "arn", "at", "button", "chars", "class", "count", "dir",
    "domain", "encoder", "endpoint", "env", "error", "expiry", "field", "file", "format", "header",
    "hint", "host", "icon", "input", "label", "len", "length", "lifetime", "duration", "expires",
    "expiration", "interval", "max", "message", "method", "min", "mode", "name", "param", "path",
    "pattern", "placeholder", "policy", "prefix", "prompt", "provider", "ref", "regex", "selector",
    "size", "stdin", "text", "timeout", "title", "ttl", "type", "uri", "url", "user", "username",
    "var",
];

/// Words that name a value which looks random and is meant to be seen.
#[rustfmt::skip]
const PUBLIC_WORDS: &[&str] = &[
    "address", "alphabet", "arn", "boundary", "branch", "checksum", "cid", "commit", "continuation",
    "cursor", "digest", "etag", "fingerprint", "guid", "hash", "id", "idempotency", "ids",
    "integrity", "kid", "md", "nonce", "oid", "page", "peer", "pub", "pubkey", "public",
    "publickey", "publishable", "rev", "revision", "sha", "site", "sitekey", "slug", "thumbprint",
    "uid", "uuid", "version",
];

/// Last words that leave a name's meaning as it is.
const EMPTY_SUFFIXES: &[&str] = &[
    "b", "base", "data", "hex", "plain", "str", "string", "value",
];

impl<'a> Name<'a> {
    /// Nothing if it names no secret. In a label such as "API key", `word_before` is its first
    /// word.
    pub fn rate(text: &'a str, word_before: &str) -> Option<Self> {
        // In Vault this is the secret itself.
        if super::tail(text, 9).eq_ignore_ascii_case("secret_id") {
            return Some(Self {
                text,
                role: Role::Vague,
                has_suffix: false,
            });
        }
        let mut previous = word_before;
        let mut name: Option<Self> = None;
        for word in words(text) {
            if let Some(role) = role_of(word, previous, text) {
                // In `secret_token` and `password_key` the first word is the surer one.
                let surer = name.filter(|first| role == Role::Vague && first.role == Role::Key);
                name = Some(Self {
                    text,
                    role: surer.map_or(role, |first| first.role),
                    has_suffix: false,
                });
            } else if let Some(told) = &mut name {
                if is_one_of(word, ABOUT_WORDS) || is_one_of(word, PUBLIC_WORDS) {
                    name = None;
                } else if !has_digit(word) && !is_one_of(word, EMPTY_SUFFIXES) {
                    told.has_suffix = true;
                }
            }
            previous = word;
        }
        // Such a name is far more often about tests, as `passRate` is.
        let starts_with_pass = words(text)
            .next()
            .is_some_and(|it| it.eq_ignore_ascii_case("pass"));
        name.filter(|name| !(name.has_suffix && starts_with_pass))
    }

    /// For a value whose place says what it is.
    pub const fn unspoken(role: Role) -> Self {
        Self {
            text: "",
            role,
            has_suffix: false,
        }
    }

    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_flag(&self) -> bool {
        self.text.starts_with('-')
    }

    /// Whether it is written like an environment variable.
    pub fn is_variable(&self) -> bool {
        is_variable_name(self.text)
    }
}

pub fn is_variable_name(name: &str) -> bool {
    name.is_ascii() && !name.is_empty() && !has_lowercase(name)
}

/// The role that one word of `name` gives it.
fn role_of(word: &str, previous: &str, name: &str) -> Option<Role> {
    let is = |known: &str| word.eq_ignore_ascii_case(known);
    // What comes before an ending within the word, or else the word before.
    let owner_of = |ending: &str| {
        let (start, end) = word.split_at_checked(word.len().checked_sub(ending.len())?)?;
        let owner = if start.is_empty() { previous } else { start };
        end.eq_ignore_ascii_case(ending).then_some(owner)
    };
    let is_meant = |owner: &&str| !is_one_of(owner, OTHER_OWNERS);

    if let Some(owner) = ["key", "keys", "token", "tokens"]
        .into_iter()
        .find_map(owner_of)
    {
        let is_token_variable = is("token") && is_variable_name(name);
        let is_sure = is_one_of(owner, SURE_OWNERS) || is_token_variable;
        let role = if is_sure { Role::Key } else { Role::Vague };
        return is_meant(&owner).then_some(role);
    }
    if PASSWORD_ENDINGS.iter().any(|it| owner_of(it).is_some()) {
        return Some(Role::Password);
    }
    if is_one_of(word, PASSWORD_WORDS) || owner_of("pass").is_some() {
        // Alone, these two are a test's verdict and the current folder.
        let is_password = is_meant(&owner_of("pass").unwrap_or(previous))
            && !["PASS", "PWD", "OLDPWD"].contains(&name);
        return is_password.then_some(Role::Password);
    }
    if let Some(owner) = owner_of("secret").or_else(|| owner_of("secrets")) {
        return is_meant(&owner).then_some(Role::Secret);
    }
    other_role_of(word, previous, name)
}

fn other_role_of(word: &str, previous: &str, name: &str) -> Option<Role> {
    let is_variable = is_variable_name(name) && name.contains('_');
    let is_any = |list: &[&str]| is_one_of(word, list);
    if is_any(&["authorization", "bearer"]) {
        Some(Role::Authorization)
    } else if is_any(&["cookie", "cookies"]) {
        Some(Role::Cookie)
    } else if is_any(&[
        "auth",
        "oauth",
        "credential",
        "credentials",
        "creds",
        "login",
    ]) {
        Some(Role::Login)
    } else if is_any(&["phrase"]) && is_one_of(previous, &["seed", "recovery", "secret"])
        || is_any(&["pin"]) && is_one_of(previous, &["user", "card", "sim", "hsm", "admin"])
        || is_any(&["community"]) && is_one_of(previous, &["snmp", "snmp-server"])
    {
        Some(Role::Password)
    } else if is_any(&["sig", "salt", "sid", "appid"])
        || is_any(&["sessionid", "jsessionid", "phpsessid"])
        || is_any(&["pat"]) && is_variable
        // One that signs an address opens it. Others are meant to be seen.
        || is_any(&["signature"]) && name.ends_with("Signature")
    {
        Some(Role::Vague)
    } else {
        None
    }
}

/// Whether a name or a label is that of an id, a checksum or a public key.
pub fn is_of_something_public(name: &str) -> bool {
    // `h1` is what Go calls its checksums.
    name == "h1"
        || words(name).any(|word| is_one_of(word, PUBLIC_WORDS) || is_one_of(word, &["signature"]))
}

/// Whether a word after "password" makes that part of a longer name, as "field" does.
pub fn is_about_word(word: &str) -> bool {
    is_one_of(word, ABOUT_WORDS)
}

/// Whether a value speaks of a secret, as the name of a header or a variable does.
pub fn mentions_a_secret(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let stems = ["pass", "pwd", "secret", "token", "key", "cred", "auth"];
    stems.iter().any(|stem| lower.contains(stem)) || words(&lower).any(|word| word == "pw")
}
