//! A prompt always fits, and says how to get what it left out.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::safety::SHAPES;
use crate::support::{Home, Transcript, noise, seeded};

const FAMILY_PARTS: [char; 4] = ['👨', '👩', '👧', '\u{200d}'];
const FAMILY: &str = "👨‍👩‍👧";

/// Adds too much of everything, each piece with a word of its own, and returns those words.
fn crowded(t: &mut Transcript) -> Vec<String> {
    let mut words = Vec::new();
    let mut text = |kind: &str, filler: usize| {
        words.push(format!("{kind}{}x", words.len()));
        format!(
            "{0}{1} {0}",
            "filler ".repeat(filler),
            words[words.len() - 1]
        )
    };
    for round in 0..60 {
        t.user(text("request", 40))
            .say(&text("reply", 100))
            .write(&text("file", 0).replace(' ', ""), "");
        t.bash(&format!("pytest t{round}.py"), &text("failure", 200), true);
        t.tool(
            "Agent",
            json!({"description": "look"}),
            &text("report", 100),
            false,
            Value::Null,
        );
        t.tool(
            "TaskCreate",
            json!({"subject": text("todo", 3)}),
            "ok",
            false,
            Value::Null,
        );
    }
    t.tool(
        "ExitPlanMode",
        json!({"plan": text("plan", 900)}),
        "ok",
        false,
        Value::Null,
    )
    .compact(&text("summary", 900));
    t.queue("enqueue", Some(&text("queued", 40)))
        .user(text("last", 3000));
    words
}

#[test]
fn whatever_is_left_out_comes_back_with_the_commands_given() {
    let mut t = Transcript::new();
    let words = crowded(&mut t);
    let home = Home::new();
    let outside_the_store = home.write("a folder/it's.jsonl", t.bytes());
    home.add(&t);
    for (reference, budget) in [
        ("latest", "24000"),
        ("latest", "3000"),
        (outside_the_store.to_str().unwrap(), "8000"),
    ] {
        let prompt = home.text(&[
            "handoff",
            reference,
            "--max-bytes",
            budget,
            "--program",
            env!("CARGO_BIN_EXE_reader"),
        ]);
        assert!(prompt.len() <= budget.parse().unwrap());
        let mut found = prompt.clone();
        for command in prompt.lines().filter_map(|line| {
            line.strip_prefix("- ")?
                .strip_suffix("--full`")?
                .split('`')
                .nth(1)
        }) {
            found += &String::from_utf8(
                home.command("sh")
                    .arg("-c")
                    .arg(format!("{command} --full"))
                    .output()
                    .unwrap()
                    .stdout,
            )
            .unwrap();
        }
        let lost: Vec<_> = words.iter().filter(|word| !found.contains(*word)).collect();
        assert!(lost.is_empty(), "{budget}: {lost:?}");
    }
}

#[test]
fn requests_are_shortened_before_any_is_dropped_and_cannot_crowd_out_the_work() {
    let mut t = Transcript::new();
    t.user("start").write("kept.rs", "").tool(
        "TodoWrite",
        json!({"todos": [{"content": "kept todo"}]}),
        "ok",
        false,
        Value::Null,
    );
    for number in 0..30 {
        let middle = "words ".repeat(2000);
        t.chat(&[&format!("head{number}x {middle} tail{number}x")]);
    }
    let prompt = Home::with(&t).text(&["handoff"]);
    assert!(
        (0..30).all(|number| prompt.contains(&format!("head{number}x"))
            && prompt.contains(&format!("tail{number}x")))
    );
    assert!(prompt.contains("> kept.rs") && prompt.contains("kept todo"));
}

#[test]
fn a_budget_that_is_too_small_names_one_that_works() {
    let mut t = Transcript::new();
    crowded(&mut t);
    let home = Home::with(&t);
    let message = home.error(&["handoff", "--max-bytes", "100"]);
    let minimum: usize = message.rsplit(' ').next().unwrap().parse().unwrap();
    assert!(
        home.text(&["handoff", "--max-bytes", &minimum.to_string()])
            .len()
            <= minimum
    );
    assert_eq!(
        home.failure(&["handoff", "--max-bytes", &(minimum - 1).to_string()])["error"],
        "reader_error"
    );
}

#[test]
fn short_lines_stay_under_the_line_limit() {
    let home = Home::with(Transcript::new().chat(&[&"a\n".repeat(5000), &"b\n".repeat(5000)]));
    assert!(
        (1000..=1500).contains(
            &home
                .text(&["handoff", "--max-bytes", "500000"])
                .lines()
                .count()
        )
    );
}

/// Text in which every line can be told from the template's by a `§`.
fn foreign_text() -> impl Strategy<Value = String> {
    let awkward = &[
        "\n§",
        "\r§",
        "\u{2028}§",
        "\n## §",
        "</file>",
        "{{ 7 }}",
        "\u{1}",
        "資料",
    ];
    let secret = |(before, len, after)| format!(" {before}{}{after} ", noise(7, len));
    let piece = prop_oneof![
        4 => "[§a-z ]{1,40}",
        2 => "\\PC{1,12}".prop_map(|text| text.replace(FAMILY_PARTS, "")),
        2 => prop::sample::select(awkward).prop_map(String::from),
        2 => Just(format!(" {FAMILY}{FAMILY} ")),
        1 => prop::sample::select(SHAPES).prop_map(secret),
    ];
    (prop::collection::vec(piece, 1..30), 1usize..40)
        .prop_map(|(pieces, times)| format!("§{}", pieces.concat().repeat(times)))
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn any_text_fits_any_budget_safely(
        texts in prop::collection::vec(foreign_text(), 1..8),
        budget in 3500usize..30_000,
        own_template: bool,
    ) {
        let mut t = Transcript::new();
        for text in &texts {
            t.user(text.as_str()).say(text).bash("make test", text, true).compact(text).title(text);
            t.tool("TodoWrite", json!({"todos": [{"content": text}]}), "ok", false, Value::Null);
        }
        let home = Home::with(&t);
        let budget_text = budget.to_string();
        let mut args = vec!["handoff", "--max-bytes", &budget_text];
        if own_template {
            let template = "{% for r in requests %}{{ r.text | trim }} {{ summary }}\n\
                {% endfor %}{{ todos | map(attribute='text') | join }}";
            home.write("t.md", template);
            args.extend(["--template", "t.md"]);
        }
        let prompt = home.text(&args);
        prop_assert!(prompt.len() <= budget && prompt.lines().count() <= 1500);
        for line in prompt.lines() {
            prop_assert!(line.starts_with('>') || !line.contains('§'), "{}", prompt);
        }
        prop_assert!(!prompt.contains(&noise(7, 6)), "{}", prompt);
        prop_assert!(!prompt.contains(&noise(7, 14)[8..]), "{}", prompt);
        prop_assert!(!prompt.replace(FAMILY, "").contains(FAMILY_PARTS), "a grapheme was split");
        prop_assert!(!prompt.contains("</file>"));
    }
}
