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

/// The command in backticks that a line ends with.
fn command_in(line: &str) -> Option<&str> {
    Some(line.strip_suffix('`')?.rsplit_once('`')?.1)
}

fn output_of(home: &Home, command: &str) -> String {
    let output = home.command("sh").args(["-c", command]).output().unwrap();
    assert!(output.status.success(), "{command}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn what_is_left_out_comes_back_in_pages_that_every_host_returns() {
    let mut t = Transcript::new();
    let words = crowded(&mut t);
    let home = Home::new();
    let outside_the_store = home.write("a folder/it's.jsonl", t.bytes());
    home.add(&t);
    for (reference, budget) in [
        ("latest", "24000"),
        (outside_the_store.to_str().unwrap(), "9000"),
    ] {
        let program = env!("CARGO_BIN_EXE_reader");
        let prompt = home.text(&[
            "handoff",
            reference,
            "--max-bytes",
            budget,
            "--program",
            program,
        ]);
        assert!(prompt.len() <= budget.parse().unwrap());
        let (_, left_out) = prompt.split_once("## Left out").unwrap();
        for line in left_out.lines().skip(1).take_while(|line| !line.is_empty()) {
            let mut found = String::new();
            let mut next = command_in(line).map(str::to_owned);
            while let Some(command) = next {
                let page = output_of(&home, &command);
                assert!(page.len() <= 10_000, "{command}");
                next = command_in(page.trim_end()).map(str::to_owned);
                found += &page;
            }
            let is_new = |word: &String| found.matches(word).count() > prompt.matches(word).count();
            // A call's line and the middle of a text have no word of their own.
            let has_more_of_a_text = found.contains(&"filler ".repeat(40))
                || (line.contains("call(s)") && found.contains("tool call"));
            assert!(words.iter().any(is_new) || has_more_of_a_text, "{line}");
            if let Some((_, turns)) = line
                .split_once(" show ")
                .and_then(|it| it.1.split_once("--turns "))
            {
                let (first, last) = turns.split(' ').next().unwrap().split_once("..").unwrap();
                assert!(
                    last.parse::<u32>().unwrap() - first.parse::<u32>().unwrap() <= 20,
                    "{line}"
                );
            }
        }
    }
}

#[test]
fn nothing_is_left_out_while_there_is_room() {
    let mut t = Transcript::new();
    crowded(&mut t);
    let home = Home::with(&t);
    for budget in [8000, 24_000, 60_000, 200_000] {
        let prompt = home.text(&["handoff", "--max-bytes", &budget.to_string()]);
        let is_full = prompt.len() * 10 >= budget * 9;
        assert_eq!(
            prompt.contains("## Left out"),
            is_full,
            "{budget}: {}",
            prompt.len()
        );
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
