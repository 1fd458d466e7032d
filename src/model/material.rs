//! What kind of text something is. The same line can be a secret in one and code in another.

use crate::base::paths::file_name;
use crate::shell::{CommandLine, Shown};

/// Those that are more likely to hold secrets come later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Material {
    /// An id or a path that a client made, which may well look random.
    Identifier,
    /// What the user typed. An ordinary word in it is never a secret.
    Words,
    /// Source code, where only a literal can be a secret.
    Code,
    #[default]
    Unknown,
    /// YAML and its like, where a string needs no quotes.
    Config,
    /// A `.env`, `.netrc` or `.pgpass`, or an environment. Every value in it is data.
    Settings,
    /// A key or a password, with nothing around it.
    Key,
}

#[rustfmt::skip]
const CODE_EXTENSIONS: &[&str] = &[
    "c", "cc", "cjs", "clj", "cpp", "cs", "dart", "ex", "exs", "go", "h", "hpp", "hs", "java", "js",
    "jsx", "kt", "lua", "m", "mjs", "php", "pl", "py", "pyi", "rb", "rs", "scala", "svelte",
    "swift", "ts", "tsx", "vue", "zig",
];
const CONFIG_EXTENSIONS: &[&str] = &["cfg", "cnf", "conf", "ini", "properties", "yaml", "yml"];
const KEY_EXTENSIONS: &[&str] = &["key", "pem", "p8", "secret", "token"];

#[rustfmt::skip]
const SETTINGS_FILES: &[&str] = &[
    ".envrc", ".dev.vars", ".netrc", "_netrc", ".pgpass", "pgpass.conf", ".npmrc", ".pypirc",
    ".my.cnf", "credentials", "environ",
];

/// How the name of a file or a variable ends that holds just a secret.
const KEY_ENDINGS: &[&str] = &["password", "pass", "secret", "token", "key"];

impl Material {
    pub fn of_file(path: &str) -> Self {
        let name = file_name(path);
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let is_plain = matches!(extension, "" | "txt");
        if CODE_EXTENSIONS.contains(&extension) {
            Self::Code
        } else if extension == "env" || name.starts_with(".env.") || SETTINGS_FILES.contains(&name)
        {
            Self::Settings
        } else if CONFIG_EXTENSIONS.contains(&extension) {
            Self::Config
        } else if KEY_EXTENSIONS.contains(&extension)
            || (is_plain && (names_a_key(stem) || path.contains("/run/secrets/")))
            || (stem.is_empty() && names_a_key(extension))
        {
            Self::Key
        } else {
            Self::Unknown
        }
    }

    /// What a command prints. Of several things, the one counts that is most likely to be secret.
    /// Nothing if it prints no file, and nothing else of a known kind.
    pub fn of_output(line: &CommandLine) -> Option<Self> {
        let shown = line.shown();
        if shown.iter().all(|it| *it == Shown::Other) {
            return None;
        }
        let material = |shown| match shown {
            Shown::File(path) => Self::of_file(path),
            Shown::Environment => Self::Settings,
            Shown::Variable(name) if names_a_key(name) => Self::Key,
            Shown::Credential => Self::Key,
            Shown::Variable(_) | Shown::Other => Self::Unknown,
        };
        let all: Vec<Self> = shown.into_iter().map(material).collect();
        let most_secret = all.iter().copied().max()?;
        // Code among it must still be read as code.
        if all.contains(&Self::Code) {
            Some(most_secret.min(Self::Config))
        } else {
            Some(most_secret)
        }
    }

    /// Whether such a text is there to hold secrets.
    pub fn is_for_secrets(self) -> bool {
        self >= Self::Settings
    }
}

fn names_a_key(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    KEY_ENDINGS.iter().any(|ending| name.ends_with(ending)) && !name.contains("pub")
}

#[cfg(test)]
mod tests {
    use super::Material::{self, *};
    use crate::shell::CommandLine;

    #[test]
    fn of_output() {
        for (command, material) in [
            ("cd app && sed -n 1,40p src/db.py | head", Code),
            ("cat src/db.py; ls", Unknown),
            ("grep -n PASS config/app.yml", Config),
            ("cat README.md .env.local", Settings),
            ("cat src/db.py .env.local", Config),
            ("ssh host 'cat /srv/.env'", Settings),
            ("git diff -- .env", Settings),
            ("docker exec db env | sort", Settings),
            ("env A=1 make", Unknown),
            ("head -n 1 config/master.key", Key),
            ("cat ~/.vault-token", Key),
            ("echo \"${DB_PASSWORD}\"", Key),
            ("echo $HOME", Unknown),
            ("gh auth token", Key),
        ] {
            let found = Material::of_output(&CommandLine::parse(command)).unwrap_or_default();
            assert_eq!(found, material, "{command}");
        }
    }
}
