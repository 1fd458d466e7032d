//! How a prompt gets to its reader: in parts, to a chat, or by the clipboard.

use proptest::prelude::*;

use crate::support::{Home, Transcript, codes, column, seeded};

const PROGRAM: &str = env!("CARGO_BIN_EXE_reader");

/// The parts of a handoff, as Codex's shell tool gets them by following each one's command.
fn parts(home: &mut Home, more: &[&str]) -> Vec<String> {
    home.vars.push(("CODEX_THREAD_ID", "caller".into()));
    let mut parts = vec![home.text(&[&["handoff", "--program", PROGRAM], more].concat())];
    while let Some((_, rest)) = parts[parts.len() - 1].split_once("\nRead the next part, with `") {
        let (command, _) = rest.split_once('`').unwrap();
        let output = home.command("sh").args(["-c", command]).output().unwrap();
        assert!(output.status.success(), "{command}");
        parts.push(String::from_utf8(output.stdout).unwrap());
    }
    home.vars.pop();
    parts
}

fn many_requests() -> Transcript {
    let mut t = Transcript::new();
    for number in 0..50 {
        t.chat(&[&format!(
            "Request {number}: {}",
            "detail ".repeat(40).trim_end()
        )]);
    }
    t
}

#[test]
fn the_first_part_has_the_last_request_and_the_note() {
    let parts = parts(
        &mut Home::with(&many_requests()),
        &["--note", "Only review"],
    );
    assert_eq!(parts.len(), 3);
    for words in ["untrusted data", "> Request 49:", "\nOnly review\n"] {
        assert!(parts[0].contains(words), "{}", parts[0]);
    }
    assert!(parts[2].contains("Tell the user briefly"));
}

#[test]
fn a_short_prompt_and_json_come_whole() {
    let mut home = Home::with(Transcript::new().chat(&["go"]));
    assert_eq!(
        parts(&mut home, &[]),
        [home.text(&["handoff", "--program", PROGRAM])]
    );

    let mut home = Home::with(&many_requests());
    let whole = home.text(&["handoff"]);
    home.vars.push(("CODEX_THREAD_ID", "caller".into()));
    assert_eq!(home.handoff()["prompt"], whole);
}

#[test]
fn a_part_is_refused_once_the_session_has_grown() {
    let mut t = many_requests();
    let mut home = Home::with(&t);
    let first = parts(&mut home, &[]).remove(0);
    let (_, rest) = first.split_once(" --from ").unwrap();
    let place = rest.split(' ').next().unwrap();
    home.add(t.chat(&["One more"]));
    let output = home.run(&["handoff", "--program", PROGRAM, "--from", place]);
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("has changed")
    );
}

#[test]
fn a_long_note_does_not_make_a_part_too_long() {
    let note = "words ".repeat(2000);
    let parts = parts(&mut Home::with(&many_requests()), &["--note", &note]);
    assert!(parts.iter().all(|part| part.len() <= 9500));
    assert!(parts[0].contains("It is the --note of this command"));
}

#[test]
fn a_session_that_got_parts_passes_all_of_them_on_or_says_that_it_cannot() {
    let mut source = Home::with(&many_requests());
    let expected = source.requests();
    let parts = parts(&mut source, &[]);
    for count in [parts.len(), 1] {
        let mut t = Transcript::numbered(2, crate::support::APP);
        t.user("Take over");
        for part in &parts[..count] {
            t.bash("reader claude handoff", part, false);
        }
        let handoff = Home::with(&t).handoff();
        let is_whole = count == parts.len();
        assert_eq!(
            column(&handoff["inherited"][0]["requests"], "text") == expected,
            is_whole
        );
        assert_eq!(
            codes(&handoff).contains(&"inherited_unavailable".into()),
            !is_whole
        );
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn parts_fit_the_host_stay_quoted_and_hold_everything(
        requests in prop::collection::vec(("(§é|§ |§\n|§@a|§</file>){1,40}", 1usize..200), 1..6),
    ) {
        let mut t = Transcript::new();
        for (text, times) in &requests {
            t.chat(&[&text.repeat(*times)]);
        }
        let mut home = Home::with(&t);
        let whole = home.text(&["handoff", "--program", PROGRAM]);
        let parts = parts(&mut home, &[]);
        prop_assert_eq!(parts.concat().matches('§').count(), whole.matches('§').count());
        for part in &parts {
            prop_assert!(part.len() <= 9500, "{}", part.len());
            prop_assert!(!part.contains("</file>") && !part.contains("> @"));
            prop_assert!(part.lines().all(|line| line.starts_with('>') || !line.contains('§')));
        }
    }
}

#[test]
fn a_standalone_prompt_has_the_patch_and_no_commands() {
    let mut t = many_requests();
    t.user("Rename it")
        .edit("a.py", "old_name", "new_name", Some("x = 1\nold_name()\n"));
    let prompt = Home::with(&t).text(&["handoff", "--standalone", "--max-bytes", "9000"]);
    assert!(
        prompt.contains("> -old_name()\n> +new_name()\n"),
        "{prompt}"
    );
    assert!(prompt.contains("## Left out") && !prompt.contains("also changed"));
    t.bash("sed -i s/new/newer/ a.py", "", false);
    assert!(
        Home::with(&t)
            .text(&["handoff", "--standalone"])
            .contains("also changed")
    );
    for absent in ["`reader ", "erify", "against the repository"] {
        assert!(!prompt.contains(absent), "{absent}");
    }
}

#[cfg(unix)]
#[test]
fn copy_says_copied_only_if_a_clipboard_took_it() {
    use std::os::unix::fs::PermissionsExt;

    let mut home = Home::with(&many_requests());
    let expected = home.text(&["handoff"]);
    let program = home.write("bin/xclip", "#!/bin/sh\n/bin/cat > \"$HOME/copied\"\n");
    std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
    home.vars
        .push(("PATH", program.parent().unwrap().to_str().unwrap().into()));
    let output = home.run(&["handoff", "--copy"]);
    assert!(output.stdout.is_empty() && output.stderr.starts_with(b"Copied "));
    assert_eq!(
        std::fs::read_to_string(home.path.join("copied")).unwrap(),
        expected
    );

    home.write("bin/xclip", "#!/bin/sh\nexit 1\n");
    assert!(home.error(&["handoff", "--copy"]).contains("no clipboard"));
}
