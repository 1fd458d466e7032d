//! `show` and `diff` with `--max-bytes`.

use proptest::prelude::*;

use crate::support::{Home, Transcript, noise, seeded};

/// Runs `args`, and then each next page's command.
fn pages(home: &Home, args: &[&str], max_bytes: usize) -> Vec<String> {
    let mut pages = vec![home.text(&[args, &["--max-bytes", &max_bytes.to_string()]].concat())];
    loop {
        let page = &pages[pages.len() - 1];
        assert!(page.len() <= max_bytes && page.lines().count() <= 1500);
        assert!(page.starts_with("INERT FOREIGN HISTORY"));
        let last_line = page.lines().last().unwrap();
        let Some(command) = last_line.strip_prefix("There is more. Next page: `reader ") else {
            return pages;
        };
        let words: Vec<&str> = command.trim_end_matches('`').split(' ').collect();
        pages.push(home.text(&words));
        assert!(pages.len() < 500, "the pages do not end");
    }
}

/// All the quoted text, with split lines joined again.
fn quoted(pages: &[String]) -> String {
    let mut text = String::new();
    for line in pages.iter().flat_map(|page| page.lines()) {
        if let Some(rest) = line.strip_prefix('>') {
            text += rest.strip_prefix(' ').unwrap_or(rest);
            text.push('\n');
        } else if line.ends_with("(continued within a line):") {
            text.pop();
        }
    }
    text
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn pages_together_hold_everything_and_none_is_too_large(
        texts in prop::collection::vec("x([a-c >]{0,60}\n|é{0,300}|👩\u{200D}💻|\n){0,12}x", 1..5),
        max_bytes in 700_usize..2500,
    ) {
        let mut session = Transcript::new();
        for (number, text) in texts.iter().enumerate() {
            session.user(text.as_str()).write(&format!("{number}.txt"), text);
        }
        let home = Home::with(&session);
        let show = ["show", "--turns", "1..", "--full"];
        let whole = quoted(&pages(&home, &show, 1 << 20));
        prop_assert!(texts.iter().all(|text| whole.contains(text)));
        for args in [&show[..], &["show"], &["diff"]] {
            let small = pages(&home, args, max_bytes);
            prop_assert_eq!(quoted(&small), quoted(&pages(&home, args, 1 << 20)));
            for page in small {
                prop_assert_eq!(page.matches('👩').count(), page.matches("👩\u{200D}💻").count());
            }
        }
    }
}

#[test]
fn a_page_has_few_enough_lines_and_a_long_session_loses_no_turn() {
    let mut session = Transcript::new();
    session.user("line\n".repeat(4000) + "end");
    for number in 0..3 {
        session.say(&format!("reply {number} {}", "word ".repeat(250_000)));
    }
    let home = Home::with(&session);
    let all = pages(&home, &["show", "--turns", "1", "--full"], 100_000);
    assert_eq!((all.len(), quoted(&all).lines().count()), (3, 4001));
    let all = quoted(&pages(&home, &["show", "--turns", "2.."], 100_000));
    assert_eq!(all.matches("reply ").count(), 3);
}

#[test]
fn named_turns_come_with_only_the_summary_that_stands_among_them() {
    let mut session = Transcript::new();
    session.chat(&["one", "two"]).compact("The gist");
    let home = Home::with(session.chat(&["three"]));
    for (turns, expected) in [
        ("1..1", "one\n"),
        ("3..4", "two\nDone.\nThe gist\n"),
        ("5..5", "The gist\nthree\n"),
        ("6..6", "Done.\n"),
    ] {
        let all = pages(&home, &["show", "--turns", turns, "--full"], 9000);
        assert_eq!(quoted(&all), expected);
    }
}

#[test]
fn a_secret_stays_out_of_every_page() {
    let secret = noise(7, 20);
    let mut session = Transcript::new();
    session
        .user(format!("try {secret} ").repeat(100))
        .say(&format!("DB_PASSWORD={secret}"));
    let all = pages(&Home::with(&session), &["show", "--full"], 700);
    assert!(all.len() > 2 && !quoted(&all).contains(&secret[..6]));
}

#[test]
fn the_next_command_repeats_the_options_and_a_tiny_budget_is_an_error() {
    let mut session = Transcript::new();
    let home = Home::with(session.user("word ".repeat(1000)));
    let args = [
        "show",
        "--full",
        "--no-sanitize",
        "--program",
        "/my bin/r",
        "--max-bytes",
    ];
    let page = home.text(&[&args[..], &["900"]].concat());
    let command = format!(
        "`'/my bin/r' claude show {} --full --no-sanitize --max-bytes 900 --from ",
        session.id
    );
    assert!(page.contains(&command), "{page}");
    assert!(page.ends_with(" --program '/my bin/r'`\n"));
    for verb in ["show", "diff"] {
        assert!(
            home.error(&[verb, "--max-bytes", "50"])
                .contains("too small")
        );
        let beyond = [verb, "--max-bytes", "900", "--from", "0:99999"];
        assert!(home.error(&beyond).contains("no page starts"));
    }
}
