//! `search` finds what `show` prints, and nothing else.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{APP, Home, Transcript, column, noise, seeded};

fn turns(home: &Home, phrases: &[&str]) -> Vec<String> {
    let found = home.json(&[&["search", "--"], phrases].concat());
    found["sessions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|session| column(&session["hits"], "turn").join(" "))
        .collect()
}

#[test]
fn a_session_must_hold_every_phrase() {
    let home = Home::with(
        Transcript::new()
            .user("The Rate\nLimiter")
            .compact("summarised")
            .bash("redis-cli", "rate is limited", false),
    );
    home.add(Transcript::numbered(2, APP).chat(&["a limiter of rate", "Redis"]));
    home.add(Transcript::numbered(3, "/other").chat(&["redis"]));
    assert_eq!(turns(&home, &["rate limiter", "REDIS"]), ["1 2"]);
    assert_eq!(turns(&home, &["redis"]), ["3", "2"]);
    assert_eq!(turns(&home, &["summarised"]), ["null"]);
    assert_eq!(
        home.json(&["search", "redis", "--all", "--limit", "1"])["sessions"][0]["cwd"],
        "/other"
    );
    assert!(
        home.text(&["search", "rate limiter"])
            .contains("> turn 1: The «Rate Limiter»\n")
    );
}

#[test]
fn finds_nothing_that_show_would_hide() {
    let mut t = Transcript::new();
    let secret = noise(1, 36);
    let fork = t.chat(&[&format!("ghp_{secret}")]).tip.clone();
    t.chat(&["abandoned"]);
    t.tip = fork;
    t.user("go")
        .reply(json!({"type": "thinking", "thinking": "hunch"}))
        .tool("Read", json!({}), "ok", false, json!({"file": "detail"}));
    let home = Home::with(&t);
    for hidden in [&secret[..12], "abandoned", "hunch", "detail", "parentUuid"] {
        assert_eq!(turns(&home, &[hidden]), [""; 0], "{hidden}");
    }
}

#[test]
fn finds_what_the_files_bytes_spell_otherwise() {
    let mut t = Transcript::new();
    t.chat(&[
        "<command-message>x</command-message><command-name>/fix-issue</command-name>\n\
         <command-args>482</command-args>",
    ]);
    let home = Home::with(&t);
    assert_eq!(turns(&home, &["/fix-issue 482"]), ["1"]);
    for (written, phrase) in [
        (r"\u00c4RGER \ud83d\ude80 \u8cc7", "ärger 🚀 資"),
        (r"q\u0075ux", "quux"),
        ("zo\u{200b}rk", "zork"),
        (r"\u001b[1mre\u001b[0mfused\u001b[K: x", "refused: x"),
        (r"li\u001b]8;;x\u0007nked", "linked"),
        ("cafe\u{301}s", "caf\u{e9}s"),
        (r"caf\u00e9s", "cafe\u{301}s"),
        (r"a\/b \u003cxyz", "a/b <xyz"),
    ] {
        let bytes = String::from_utf8(Transcript::new().chat(&["HERE"]).bytes())
            .unwrap()
            .replace("HERE", written);
        home.write(&t.file(), bytes);
        assert_eq!(turns(&home, &[phrase]), ["1"], "{phrase}");
    }
    let stored = Home::with_fixture("claude/big-output-image", ".claude").json(&[
        "search",
        "order 1777 accepted",
        "--all",
    ]);
    assert_eq!(stored["sessions"].as_array().unwrap().len(), 1);
}

#[test]
fn finds_words_that_are_neighbours_only_in_the_output() {
    let text = format!(
        "<command-name>/ledger</command-name><command-message>{}</command-message>\
         <command-args>December</command-args>",
        "filler ".repeat(200)
    );
    let home = Home::with(Transcript::new().chat(&[&text]));
    assert_eq!(turns(&home, &["ledger December"]), ["1"]);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_stretch_of_what_show_prints_is_found(
        text in "[a-cÉß資 \n\t\"\\\\/<.=-]{12,40}",
        start in 0usize..12,
        len in 1usize..14,
        pick in 0usize..3,
    ) {
        let home = Home::with(Transcript::new().user(format!("x{text}")).bash(&text, &text, false));
        let shown = home.json(&["show", "--full"]);
        let turn = &shown["turns"][pick];
        let printed: &Value = match pick {
            0 => &turn["text"],
            1 => &turn["tool_calls"][0]["input"],
            _ => &turn["tool_results"][0]["content"],
        };
        // A call's input starts with the name of its first member.
        let start = if pick == 1 { start + 8 } else { start };
        let phrase: String = printed.as_str().unwrap().chars().skip(start).take(len).collect();
        prop_assume!(!phrase.trim().is_empty());
        let found = turns(&home, &[&phrase.to_ascii_uppercase()]);
        let number = (pick + 1).to_string();
        let is_found = found.iter().any(|turns| turns.contains(&number));
        prop_assert!(is_found, "{:?} in {}", phrase, printed);
    }
}
