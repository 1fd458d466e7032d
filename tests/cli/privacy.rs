//! What the gate learns from one turn for another, and who a bundle says that its owner is.

use serde_json::{Value, json};

use crate::support::{Home, Transcript, strings};

const PASSWORD: &str = "briskheronmarsh";

fn exported(home: &Home, more: &[&str]) -> String {
    strings(&home.json(&[&["export", "--output", "-"], more].concat()))
}

fn imported(home: &Home) -> String {
    let path = home.json(&["list"])["sessions"][0]["path"].clone();
    let result = home.json(&["import", path.as_str().unwrap(), "--into", "pi"]);
    std::fs::read_to_string(result["sessions"][0]["path"].as_str().unwrap()).unwrap()
}

#[test]
fn a_secret_is_gone_from_earlier_and_later_turns() {
    let mut session = Transcript::new();
    session.user(format!("is {PASSWORD} right?").as_str());
    session.say(&format!("Trying {PASSWORD}."));
    session.bash("./show-config", &format!("DB_PASSWORD={PASSWORD}"), false);
    session.say(&format!("So {PASSWORD} it is."));
    let home = Home::with(&session);
    let mut outputs = vec![exported(&home, &[])];
    for command in [
        &["handoff"][..],
        &["show"],
        &["show", "--full"],
        &["show", "--max-text-chars", "30"],
        &["search", "PASSWORD", "Trying"],
    ] {
        outputs.extend([home.text(command), strings(&home.json(command))]);
    }
    outputs.push(imported(&home));
    for output in outputs {
        assert!(
            output.contains("Trying") && output.contains("[REDACTED"),
            "{output}"
        );
        assert!(!output.contains(&PASSWORD[..6]), "{output}");
    }
}

#[test]
fn so_it_is_from_a_long_output_even_with_no_place_for_a_draft() {
    let mut session = Transcript::new();
    session.user("go").say(&format!("Trying {PASSWORD}."));
    session.say(&"Some more words. ".repeat(300_000));
    session.say(&format!("DB_PASSWORD={PASSWORD}"));
    let mut home = Home::with(&session);
    let shown = home.text(&["show", "--full"]);
    assert!(shown.contains("Trying [REDACTED].") && !shown.contains(PASSWORD));
    home.vars.push(("TMPDIR", "/no/such/folder".into()));
    assert!(home.text(&["show", "--full"]) == shown);
}

#[test]
fn a_file_of_secrets_counts_even_where_the_output_leaves_it_out() {
    let mut session = Transcript::new();
    session.user("go");
    session.bash("cat .env", &format!("db_password={PASSWORD}"), false);
    session.say(&format!("Trying {PASSWORD}."));
    let shown = Home::with(&session).json(&["show", "--turns", "4"]);
    assert_eq!(shown["turns"][0]["text"], "Trying [REDACTED].");
}

#[test]
fn so_do_the_users_words_and_the_cut_part_of_settings() {
    let lines = "a: b\n".repeat(300);
    let mut typed = Transcript::new();
    typed.user(format!("DB_PASSWORD={PASSWORD}").as_str());
    let mut read = Transcript::new();
    read.user("go");
    read.bash(
        "cat app.yml",
        &format!("{lines}password: {PASSWORD}\n{lines}"),
        false,
    );
    for mut session in [typed, read] {
        let home = Home::with(session.say(&format!("Logged in: {PASSWORD}")));
        for command in [
            &["search", "logged"][..],
            &["show", "--turns", "2.."],
            &["handoff"],
        ] {
            let output = home.text(command);
            assert!(output.contains(" in: [REDACTED]"), "{output}");
        }
    }
}

#[test]
fn a_password_that_is_a_word_stays_in_the_users_sentences() {
    let mut session = Transcript::new();
    session.user("fix the inventory page");
    session.bash("cat .env", "DB_PASSWORD=inventory", false);
    session.bash("pytest inventory", "login failed using inventory", true);
    let prompt = Home::with(&session).text(&["handoff", "--note", "hash the password to argon2id"]);
    for words in [
        "fix the inventory page",
        "to argon2id",
        "pytest inventory",
        "using [REDACTED]",
        "DB_PASSWORD=[REDACTED]",
    ] {
        assert!(prompt.contains(words), "{prompt}");
    }
}

#[test]
fn a_call_says_what_its_text_is() {
    let line = "password = hunter2x9";
    for (file, stays) in [("db.py", true), ("db.ini", false), (".env", false)] {
        let mut read = Transcript::new();
        read.user("go");
        read.tool("Read", json!({"file_path": file}), line, false, Value::Null);
        let printed = Transcript::new()
            .user("go")
            .bash(&format!("cat {file}"), line, false)
            .clone();
        let written = Transcript::new().user("go").write(file, line).clone();
        for session in [read, printed, written] {
            let home = Home::with(&session);
            for output in [home.text(&["show"]), exported(&home, &[])] {
                assert_eq!(output.contains(line), stays, "{output}");
            }
        }
    }
}

#[test]
fn a_command_may_be_a_list_of_words() {
    let input = json!({"args": ["-x", "--password", PASSWORD, "--port", "8080"]});
    let mut session = Transcript::new();
    session
        .user("go")
        .tool("Run", input, "ok", false, Value::Null);
    assert_eq!(
        Home::with(&session).json(&["show"])["turns"][1]["tool_calls"][0]["input"],
        r#"{"args":["-x","--password","[REDACTED]","--port","8080"]}"#
    );
}

/// The output of one command in a bundle, for a session of the account with this name.
fn anonymised(account: &str, output: &str) -> String {
    let project = format!("/home/{account}/app");
    let mut session = Transcript::numbered(1, &project);
    session.user("go").bash("run", output, false);
    let id = session.id.clone();
    let bundle = Home::with(&session).json(&["export", &id, "--output", "-"]);
    let result = &bundle["messages"][2]["message"]["content"][0]["content"];
    result.as_str().unwrap().to_owned()
}

#[test]
fn a_bundle_has_no_account_name() {
    let forms = "\
        -rw-r--r-- 1 NAME NAME 1 May 4 a\n\
        --- a/home/NAME/app/a.py\n\
        http://localhost:5173/@fs/home/NAME/app/a.ts\n\
        file%3A%2F%2F%2Fhome%2FNAME%2Fapp\n\
        -home-NAME-app /tmp/pytest-of-NAME/x ~NAME/notes\n\
        C:\\Users\\NAME\\app /mnt/c/Users/NAME/app\n\
        uid=1000(NAME) gid=1000(NAME)\n\
        NAME@laptop:~$ ls\n\
        NAME     4821  0.0  0.1 node\n\
        USER=NAME";
    for account in ["alicew", "mark"] {
        let output = anonymised(account, &forms.replace("NAME", account));
        assert_eq!(output, forms.replace("NAME", "$USER"));
    }
    assert_eq!(anonymised("alicew", "on AliceW/fix"), "on $USER/fix");
    let words = "mark it in src/mark/a.rs with mark(1), at /api/mark/1 and /users/mark";
    assert_eq!(anonymised("mark", words), words);
}

#[test]
fn a_bundle_has_no_author() {
    let log = "\
        by Ada Byron, ada@lab.example\n\
        Author: Ada Byron <ada@lab.example>\n\
        3f9a1c07 (Ada Byron 2024-05-04 09:00:00 +0000 1) x\n\
        Co-Authored-By: Claude <noreply@anthropic.com>\n\
        write to help@lab.example";
    let expected = log
        .replace("Ada Byron", "[NAME]")
        .replace("ada@lab.example", "[EMAIL]");
    assert_eq!(anonymised("alicew", log), expected);
}

#[test]
fn nor_the_one_that_git_is_set_up_with() {
    let mut home = Home::with(
        &Transcript::new()
            .chat(&["Copyright Ada Byron, ada@lab.example"])
            .clone(),
    );
    home.write(
        ".gitconfig",
        "[user]\nname = Ada Byron\nemail = ada@lab.example\n",
    );
    home.vars.push(("PATH", std::env::var("PATH").unwrap()));
    assert!(exported(&home, &[]).contains("Copyright [NAME], [EMAIL]"));
    assert!(exported(&home, &["--no-sanitize"]).contains("Ada Byron"));
}

#[test]
fn an_export_tells_what_it_removed_and_where() {
    let mut session = Transcript::new();
    session
        .user("go")
        .bash("env", &format!("DB_PASSWORD={PASSWORD}"), false);
    session.say(&format!("It is {PASSWORD}."));
    let report = Home::with(&session).text(&["export"]);
    assert!(report.contains("\n  password: turns 3, 4\n"), "{report}");
    assert!(!report.contains(PASSWORD));
}
