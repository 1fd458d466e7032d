//! Tables of what must go and what must stay. `<A9>` stands for nine random letters and digits,
//! `<U9>` for the same in capitals and `<H9>` for hexadecimal digits, so that no scanner takes this
//! file for a leak.

use super::vendors::FORMATS;
use super::*;
use Material::{Code, Config, Key, Settings, Unknown, Words};

const LETTERS_AND_DIGITS: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

fn filled(text: &str, seed: u64) -> String {
    let mut state = seed;
    let mut noise = |alphabet: &str, len: usize| -> String {
        let mut next = || {
            state = state
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            char::from(alphabet.as_bytes()[(state >> 33) as usize % alphabet.len()])
        };
        (0..len).map(|_| next()).collect()
    };
    let placeholder = regex::Regex::new(r"<([AUH])(\d+)>").unwrap();
    let fill = |found: &regex::Captures| {
        let len = found[2].parse().unwrap();
        match &found[1] {
            "A" => noise(LETTERS_AND_DIGITS, len),
            "U" => noise(&LETTERS_AND_DIGITS[..36], len).to_uppercase(),
            _ => noise(&LETTERS_AND_DIGITS[..16], len),
        }
    };
    placeholder.replace_all(text, fill).into_owned()
}

/// The text with `«` and `»` around each secret.
fn marked(text: &str, material: Material) -> String {
    let mut marked = text.to_owned();
    for secret in find(text, material).iter().rev() {
        marked.insert(secret.span.end, '»');
        marked.insert(secret.span.start, '«');
    }
    marked
}

/// Each row is a text in which exactly the marked parts are secrets.
fn check(material: Material, rows: &[&str]) {
    let mut wrong = Vec::new();
    for row in rows {
        let expected = filled(row, 1);
        let found = marked(&expected.replace(['«', '»'], ""), material);
        if found != expected {
            wrong.push(found);
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_vendors_example_is_found_whole_and_by_its_own_row() {
    for format in FORMATS {
        let token = filled(&format!("{}{}", format.start, format.example), 1);
        let text = format!("use {token}.");
        let found = find(&text, Unknown);
        let found: Vec<_> = found
            .iter()
            .map(|it| (&text[it.span.clone()], it.kind))
            .collect();
        assert_eq!(found, [(token.as_str(), format.kind)]);
    }
}

#[test]
fn assignments() {
    check(
        Unknown,
        &[
            "DB_PASSWORD=«hunter2»\nPORT=80",
            "DB_PASSWORD_READONLY=«Marlin4821»",
            "JWT_SECRET=\"«brisk purple walrus dances»\"",
            "SMTP_PASS=«qwer tyui opas dfgh»",
            "DB_PASSWORD=${DB_PASSWORD:-«Marlin4821»}",
            "{\"apiKey\": \"«<H32>»\"}",
            "const API_KEY =\n  \"«<H64>»\";",
            "db:\n  password: «briskheronmarsh»\n",
            "static TOKEN: &str = \"«<H32>»\";",
            "<a:Password Type=\"Text\"><![CDATA[«Cargo&Crate51»]]></a:Password>",
            "ds.setPassword(\"«sunshine»\");",
            "Server=x;Pwd=«Marlin4821»;Encrypt=yes",
            "https://example.com/?key=«<H32>»&page=2",
            "Authorization: SSWS «<H40>»",
            "Cookie: theme=dark; sid=«<H32>»",
            "create user bob identified by '«sunshine»';",
            "- name: DB_PASSWORD\n  value: «sunshine»",
            "id,password\n1,«Marlin4821»\n2,«osprey9034x»\n\nTotal2024x",
            "data:\n  URL: «cmVkaXM6Ly9jYWNoZQ==»\nkind: Secret\nmetadata:\n  name: Shop2024",
        ],
    );
}

#[test]
fn addresses_and_commands() {
    check(
        Unknown,
        &[
            "postgres://app:«p@ss/w0rd»@db.example.com/shop",
            "redis://:«p%40ss%2Fw0rd»@cache:6379",
            "app:«sunshine»@tcp(db:3306)/shop",
            "https://hooks.example.com/in/«<H32>»",
            "curl -u admin:«hunter2» example.com",
            "[\"curl\", \"-u\", \"admin:«hunter2»\", \"example.com\"]",
            "mysql -p«hunter2» shop",
            "cat > .env <<'EOF'\nMAILER=«<H32>»\nEOF",
            "echo 'db:5432:shop:bob:«sunshine»' >> ~/.pgpass",
            "echo -n «Marlin4821» > .vault_pass",
            ".env:3:MAILER=«<H32>»\nnotes.txt:4:SUM=<H32>",
            "tool -u bob -p «Marlin4821»",
            "echo '«sunshine»' | sudo -S ls",
            "db.example.com:5432:shop:bob:«sunshine»",
            "bob:«$6$salt$<A86>»:19000:0",
        ],
    );
}

#[test]
fn what_tools_put_around_text() {
    check(
        Unknown,
        &[
            "    21→  - name: DB_PASSWORD\n    22→    value: «sunshine»",
            "+  password:\n+    «hunter2x»",
            "k8s.yaml:4:  - name: DB_PASSWORD\nk8s.yaml-5-    value: «sunshine»",
            r#""{\\\"password\\\": \\\"«sunshine»\\\"}""#,
            r"A=1\nSMTP_PASS=«sunshine»\nB=2",
            r"\u001b[1mDB_PASS\u001b[0m=«sunshine»\u001b[0m",
            "{&quot;password&quot;:&quot;«sunshine»&quot;}",
            "next=%2Flogin%3Fpassword%3D«Marlin4821»%26a%3D1",
            "«sk-ant-api03-<A40>\n<A20>» is the key",
            "-----BEGIN PRIVATE KEY-----\n«<A64>\n<A4>»\n-----END PRIVATE KEY-----",
            "«REJfUEFTU1dPUkQ9TWFybGluNDgyMQ==»",
        ],
    );
}

#[test]
fn sentences() {
    check(
        Words,
        &[
            "the password for the staging db is «Marlin4821».",
            "use «Marlin4821» as the password",
            "log in with admin / «Marlin4821»",
            "数据库密码是«hunter2x»，请登录",
            "パスワードは «Marlin4821» です",
            "Das Passwort lautet «Marlin4821»",
            "Пароль: «Лето2024»",
            "try «Zubr!Las2020» there",
            "here you go: «<A40>»",
            "the password is \"«sunshine»\"",
            "the password is\n«Marlin4821»",
            "username: bob\npassword: «sunshine»",
            "«Marlinosprey4821x»",
            "rename password to passwordHash2",
            "the password field is input2",
            "the password is \"hashed\"",
            "hash the password to argon2id",
            "the password is sunshine",
            "reset the password for user Osprey",
            "why is the password sha256-hashed?",
            "the secret leaked in 96f18cc6, see Issue#4821",
            "pass `strict=False` and `repoRoot` to it",
        ],
    );
}

#[test]
fn the_same_line_means_what_its_file_says() {
    check(Code, &["password = hunter2", "password = \"«hunter2»\""]);
    check(Unknown, &["password: sunshine", "MAILER=<H32>", "<H32>"]);
    check(Config, &["password: «sunshine»", "password: ${DB_PASS}"]);
    check(Key, &["«<H32>»\n", "«sunshine»"]);
    check(
        Settings,
        &[
            "db_password=«config.value»",
            "DB_PASSWORD=«test4Marlin»\nA_PW='«$ecure99»'\nB_PW=«correct horse battery» # old",
            "JWT_SECRET=«my_super_secret_jwt»",
            "«Marlin4821»",
            "MAILER=«<H32>»\nCOMMIT_SHA=<H40>\nPORT=3000",
            "machine h\n  login bob\n  password «sunshine»",
        ],
    );
}

#[test]
fn look_alikes_stay() {
    check(
        Unknown,
        &[
            "def connect(password=None):",
            "patch/sessions/-shop/2027-01-02T15-11-12-802Z_01a2d6f4-6da2-77e5-9d03-2b7a65ad4930.md",
            "connect(user=u, password=pw_hash2)",
            "const password = await prompt()",
            "password: String!",
            "API_KEY=$API_KEY",
            "API_KEY=<your key here>",
            "API_KEY=your-api-key",
            "API_KEY_FILE=/run/secrets/key",
            "POSTGRES_PASSWORD=postgres",
            "\"password\": \"Mot de passe\"",
            "existingSecret: postgres-auth-v2",
            "\"generate-password\": \"1.7.1\"",
            "grep \"password=\" settings.ini",
            "src/password.ts:14:export const x",
            "http://localhost:8080/users/@me",
            "docker run --name mysql -p3306:3306 img",
            "git checkout sk-1234-fix-the-login-page",
            "commit <H40>",
            "arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db-Ab3xZ9",
            "toolu_<A24> call_<A24>",
            "\"request_id\": \"<A32>\"",
            "golang.org/x/oauth2 v0.21.0 h1:<A43>=",
            "\"integrity\": \"sha512-<A86>==\"",
            "data:image/png;base64,<A200>",
            "ssh-ed25519 AAAAC3Nza<A59> bob@host",
            "-----BEGIN CERTIFICATE-----\nMIID<A60>\n<A64>\n<A64>\n-----END CERTIFICATE-----",
            "/var/folders/xy/<A30>/T/build",
            "https://docs.example.com/document/d/<A44>/edit",
        ],
    );
}

/// Chance can make a generated value look like a name or a placeholder.
#[test]
fn generated_values_are_rarely_missed() {
    const TRIES: u64 = 2000;
    for (row, allowed) in [
        ("{\"password\": \"«<A14>»\"}", 2),
        ("DB_PASSWORD=«<A10>»", 0),
        ("token: «<A24>»", 2),
        ("x «ghp_<A36>»", 0),
        ("x «sk-<A48>»", 0),
        ("x «<A32>»", 4),
    ] {
        let is_missed = |seed: &u64| {
            let expected = filled(row, *seed);
            marked(&expected.replace(['«', '»'], ""), Unknown) != expected
        };
        let missed: Vec<_> = (0..TRIES)
            .filter(is_missed)
            .map(|it| filled(row, it))
            .collect();
        assert!(missed.len() <= allowed, "{missed:#?}");
    }
}
