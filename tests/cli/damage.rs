//! Damage costs only the record that it hit.

use proptest::prelude::*;
use serde_json::json;

use crate::support::{Home, Transcript, codes, column, seeded};

const PROMPTS: [&str; 3] = ["one", "two", "three"];

fn chat() -> Transcript {
    Transcript::new().chat(&PROMPTS).clone()
}

fn replace(line: &mut Vec<u8>, from: &str, to: &[u8]) {
    let at = line
        .windows(from.len())
        .position(|window| window == from.as_bytes())
        .unwrap();
    line.splice(at..at + from.len(), to.iter().copied());
}

#[test]
fn damaged_lines_give_up_their_records_with_a_warning() {
    type Damage = fn(&mut Transcript);
    let cases: [(&str, Damage); 6] = [
        ("damaged_records_repaired", |t| {
            t.lines[1].pop();
        }),
        ("damaged_records_repaired", |t| {
            t.lines[2] = [&[0; 300], &t.lines[2][..]].concat()
        }),
        ("damaged_records_repaired", |t| {
            replace(&mut t.lines[1], "Done", b"\xff\xfe")
        }),
        ("damaged_records_repaired", |t| {
            replace(&mut t.lines[1], "Done", br"\ud83d \ude00\ud83d")
        }),
        ("malformed_records_skipped", |t| {
            t.lines[2] = [br#"{"a":{"type":"text"},"b":"#, &t.lines[2][..]].concat()
        }),
        ("unknown_records_skipped", |t| {
            t.raw(json!({"type": "from-the-future"}));
        }),
    ];
    for (code, damage) in cases {
        let mut t = chat();
        damage(&mut t);
        let handoff = Home::with(&t).handoff();
        assert_eq!(column(&handoff["requests"], "text"), PROMPTS, "{code}");
        assert_eq!(codes(&handoff), [code]);
    }
}

#[test]
fn a_lone_surrogate_is_one_replacement_character_and_a_pair_is_an_emoji() {
    let mut t = chat();
    replace(&mut t.lines[0], "one", br"a\ud83d b\ud83d\ude00 c\\ud83d");
    assert_eq!(Home::with(&t).requests()[0], "a\u{fffd} b😀 c\\ud83d");
}

#[test]
fn gaps_and_loops_in_the_chain_are_bridged() {
    let mut gap = Transcript::new();
    gap.chat(&["one", "two"]);
    gap.tip = json!("never-written");
    gap.chat(&["three"]);
    let mut looped = Transcript::new();
    for prompt in PROMPTS {
        looped
            .add("saved_hook_context", json!({"uuid": "same"}))
            .chat(&[prompt]);
    }
    for (transcript, code) in [(gap, "missing_parent_bridged"), (looped, "parent_cycle")] {
        let handoff = Home::with(&transcript).handoff();
        assert_eq!(column(&handoff["requests"], "text"), PROMPTS);
        assert_eq!(codes(&handoff), [code]);
    }
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let mut t = chat();
    t.title("Näme").chat(&["資料 😀"]);
    let home = Home::with(&t);
    let outputs = || [home.json(&["list"]), home.json(&["show"]), home.handoff()];
    let clean = outputs();
    let text = String::from_utf8(t.bytes()).unwrap();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let respaced = text.lines().map(|line| {
        let mut record: serde_json::Value = serde_json::from_str(line).unwrap();
        record.sort_all_objects();
        format!(
            "  {}\n\n",
            serde_json::to_string_pretty(&record)
                .unwrap()
                .replace('\n', " ")
        )
    });
    let variants: [Vec<u8>; 5] = [
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        respaced.collect::<String>().into(),
        text.trim_end().into(),
    ];
    for variant in variants {
        home.write(&t.file(), variant);
        assert_eq!(outputs(), clean);
    }
}

#[test]
fn a_file_that_is_no_transcript_is_named_and_does_not_break_the_list() {
    let home = Home::with(&chat());
    let bad = home.write(
        &Transcript::numbered(2, crate::support::APP).file(),
        b"\x89PNG\r\n\x1a\n\0\0",
    );
    let message = home.error(&["claude", "show", bad.to_str().unwrap()]);
    assert!(
        message.contains(bad.to_str().unwrap()) && message.contains("not a Claude Code transcript"),
        "{message}"
    );
    let list = home.json(&["list"]);
    assert_eq!(column(&list["sessions"], "title"), ["three"]);
    assert_eq!(codes(&list), ["unreadable_session"]);
    assert_eq!(home.requests(), PROMPTS);
    assert!(
        home.error(&["show", "/no/such/file.jsonl"])
            .contains("cannot read /no/such/file.jsonl")
    );
}

#[test]
fn lines_that_straddle_blocks_are_each_read_once() {
    let mut t = Transcript::new();
    let prompts: Vec<String> = (0..40)
        .map(|number| format!("{number} {}", "x".repeat(number * number * 431 % 600_000)))
        .collect();
    for prompt in &prompts {
        t.chat(&[prompt]);
    }
    let handoff = Home::with(&t).handoff();
    assert!(
        column(&handoff["requests"], "text")
            .iter()
            .eq(prompts.iter().map(|prompt| prompt.trim()))
    );
    assert_eq!(codes(&handoff), [""; 0]);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_transcript_cut_at_any_byte_keeps_every_whole_record(cut in any::<prop::sample::Index>()) {
        let mut t = Transcript::new();
        t.chat(&["один", "two 😀"]).bash("ls", "a {\"b\": 1}", false).chat(&["three"]);
        let bytes = t.bytes();
        let cut = t.lines[0].len() + cut.index(bytes.len() - t.lines[0].len());
        let home = Home::new();
        home.write(&t.file(), &bytes[..cut]);
        let whole = bytes[..=cut].iter().filter(|byte| **byte == b'\n').count();
        prop_assert_eq!(home.json(&["show"])["turns"].as_array().unwrap().len(), whole);
    }

    #[test]
    fn noise_in_one_record_costs_no_other(
        noise in prop::collection::vec(any::<u8>(), 1..40),
        at in any::<prop::sample::Index>(),
    ) {
        let mut t = chat();
        let at = at.index(t.lines[3].len());
        t.lines[3].splice(at..at, noise);
        prop_assert_eq!(Home::with(&t).requests(), PROMPTS);
    }
}
