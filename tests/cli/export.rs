//! What `export` writes into a bundle, and where it puts it.

use serde_json::{Value, json};

use crate::support::{APP, Home, Transcript, codes, column, noise, strings};

fn bundle(home: &Home, args: &[&str]) -> Value {
    home.json(&[&["export", "--output", "-"], args].concat())
}

fn private_session() -> Transcript {
    let mut t = Transcript::new();
    let image = json!({"type": "image", "source": {"data": "IMAGEDATA"}});
    t.user(json!([image, {"type": "text", "text": format!("use ghp_{} in {APP}.", noise(1, 36))}]));
    t.reply(json!({"type": "thinking", "thinking": "HUNCH", "signature": "SIGNATURE"}))
        .write("src/a.rs", APP);
    t.add(
        "attachment",
        json!({"attachment": {"type": "prompt_snapshot"}, "rendered": "VENDOR"}),
    );
    t.bash(
        "/home/dev/app/run.sh >/dev/null",
        "/home/dev/.ssh /home/developer /home/dev/app2 /tmp/dev/x src/dev/y -home-dev-app",
        false,
    );
    t.tool(
        "TodoWrite",
        json!({"todos": [{"content": "tidy /home/dev/app/b"}]}),
        "ok",
        false,
        Value::Null,
    )
    .say("Done.")
    .clone()
}

#[test]
fn a_bundle_has_the_work_and_nothing_private() {
    let bundle = bundle(&Home::with(&private_session()), &[]);
    assert_eq!(
        bundle.as_object().unwrap().keys().collect::<Vec<_>>(),
        [
            "version",
            "exported_at",
            "exported_by",
            "session",
            "context",
            "messages",
            "stats"
        ]
    );
    assert_eq!(bundle["version"], "1.0");
    assert_eq!(bundle["session"]["original_project"], ".");
    assert_eq!(bundle["session"]["title"], "use [REDACTED] in ..");
    assert_eq!(bundle["context"]["modified_files"], json!(["src/a.rs"]));
    assert_eq!(column(&bundle["context"]["todos"], "text"), ["tidy ./b"]);
    assert_eq!(
        bundle["stats"],
        json!({"total_messages": 8, "user_messages": 4, "assistant_messages": 4})
    );
    let text = strings(&bundle);
    assert!(
        text.contains("./run.sh >/dev/null")
            && text
                .contains("~/.ssh /home/developer ~/app2 /tmp/$USER/x src/dev/y -home-$USER-app"),
        "{text}"
    );
    for private in [
        "/home/dev/",
        "ghp_",
        "HUNCH",
        "SIGNATURE",
        "IMAGEDATA",
        "VENDOR",
    ] {
        assert!(!text.contains(private), "{private}");
    }
}

#[test]
fn thinking_and_secrets_are_kept_independently() {
    let home = Home::with(&private_session());
    for (flags, expected) in [
        (&["--include-thinking"][..], [true, false]),
        (&["--no-sanitize"], [false, true]),
        (&["--include-thinking", "--no-sanitize"], [true, true]),
    ] {
        let text = strings(&bundle(&home, flags));
        assert_eq!(["HUNCH", "ghp_"].map(|kept| text.contains(kept)), expected);
        assert!(!text.contains("SIGNATURE") && !text.contains("IMAGEDATA"));
    }
}

#[test]
fn writes_a_private_file_and_never_over_another() {
    let home = Home::with(private_session().title("../Fix: it"));
    let first = home.json(&["export"]);
    let second = home.json(&["export"]);
    assert_eq!(
        first["removed"],
        json!({"secrets": 1, "images": 1, "thinking_blocks": 1, "kinds": [
            {"kind": "GitHub token", "turns": [1]},
            {"kind": "image", "turns": [1]},
            {"kind": "user name", "turns": [5]},
        ]})
    );
    let path = first["path"].as_str().unwrap();
    assert!(
        path.starts_with(
            home.path
                .join("session-shares/session-20")
                .to_str()
                .unwrap()
        ) && path.ends_with("-fix-it.json")
    );
    assert_eq!(second["path"], path.replace(".json", "-2.json"));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(path).unwrap()) & 0o777,
        0o600
    );
    assert!(
        home.error(&["export", "--output", path])
            .contains("already there")
    );
    assert_eq!(
        home.path.join("session-shares").read_dir().unwrap().count(),
        2
    );
}

#[test]
fn defaults_to_the_calling_session() {
    let mut home = Home::with(Transcript::new().chat(&["caller"]));
    home.add(Transcript::numbered(2, APP).chat(&["latest"]));
    assert_eq!(bundle(&home, &[])["session"]["title"], "latest");
    home.vars.push(("CLAUDECODE", "1".into()));
    assert!(
        home.error(&["export"])
            .contains("does not say which session")
    );
    home.vars
        .push(("CLAUDE_CODE_SESSION_ID", Transcript::new().id));
    assert_eq!(bundle(&home, &[])["session"]["title"], "caller");
    assert_eq!(
        bundle(&home, &["--session", "latest"])["session"]["title"],
        "latest"
    );
}

#[test]
fn warns_that_changes_stay_behind_without_a_checkout() {
    let home = Home::with(Transcript::new().user("go").write("a.rs", "").say("Done."));
    assert_eq!(codes(&home.json(&["export"])), ["uncommitted_changes_stay"]);
}
