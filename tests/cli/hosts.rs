//! `install`, `resume` and `completions`, as far as they go without a terminal.
//! `tests/clients` has the rest.

use std::fs;

use session_reader::model::envelope;

use crate::support::{Home, Transcript, column};

const SKILL: &str = ".codex/skills/resume-claude/SKILL.md";

#[test]
fn installs_for_the_hosts_that_it_finds_and_undoes_it() {
    let home = Home::new();
    assert!(home.error(&["install"]).starts_with("no host was found"));
    home.write(".codex/config.toml", "");
    assert!(
        home.text(&["install", "--dry-run"])
            .contains("would install")
            && !home.path.join(SKILL).exists()
    );
    assert!(home.text(&["install"]).contains("type $resume-claude"));
    let skill = fs::read_to_string(home.path.join(SKILL)).unwrap();
    assert!(
        skill.starts_with("---\nname: resume-claude\n")
            && skill.contains("/reader claude handoff --program=/")
    );
    assert!(
        column(&home.json(&["install"])["files"], "status")
            .iter()
            .all(|status| status == "unchanged")
    );
    home.text(&["install", "--uninstall"]);
    assert_eq!(home.path.join(".codex").read_dir().unwrap().count(), 1);
    assert!(!home.path.join(".claude").exists());
}

#[test]
fn upgrades_its_own_files_and_leaves_all_others() {
    let home = Home::new();
    let older = home.path.join("reader");
    let program = env!("CARGO_BIN_EXE_reader");
    if fs::hard_link(program, &older).is_err() {
        fs::copy(program, &older).unwrap();
    }
    let foreign = home.write(".pi/agent/extensions/reader/index.ts", "// mine\n");
    // A file that was just copied is busy while any other test is between fork and exec.
    let install = || {
        home.command(older.to_str().unwrap())
            .args(["install", "codex", "pi"])
            .output()
    };
    assert!(
        (0..1000)
            .find_map(|_| install().ok())
            .unwrap()
            .status
            .success()
    );
    let edited = fs::read_to_string(home.path.join(SKILL))
        .unwrap()
        .replace("# Resume", "# My");
    home.write(SKILL, &edited);
    assert_eq!(
        column(&home.json(&["install", "codex"])["files"], "status")[..2],
        ["kept", "upgraded"]
    );
    home.text(&["install", "--uninstall"]);
    assert_eq!(fs::read_to_string(home.path.join(SKILL)).unwrap(), edited);
    assert_eq!(fs::read_to_string(foreign).unwrap(), "// mine\n");
    assert!(!home.path.join(".codex/skills/resume-session").exists());
}

#[test]
fn no_foreign_text_goes_into_a_hosts_arguments() {
    let home = Home::new();
    let path = home.write(
        "@a $b !c.jsonl",
        Transcript::new()
            .chat(&["FOREIGN"])
            .title("FOREIGN")
            .bytes(),
    );
    for host in ["pi", "codex", "claude", "gemini", "opencode"] {
        let launch = home.json(&["resume", path.to_str().unwrap(), "--in", host, "--dry-run"]);
        let command = launch["command"].to_string();
        assert_eq!(launch["command"][0], host);
        assert!(
            ["FOREIGN", "@a", "$b", "!c"]
                .iter()
                .all(|text| !command.contains(text)),
            "{command}"
        );
    }
    let prompt = home.json(&[
        "resume",
        path.to_str().unwrap(),
        "--in",
        "codex",
        "--dry-run",
    ])["command"][1]
        .clone();
    let prompt = prompt.as_str().unwrap();
    // A batch file on Windows cannot be given a line break.
    assert_eq!(prompt.lines().count(), 1);
    let printed = home
        .command("sh")
        .arg("-c")
        .arg(prompt.strip_prefix(envelope::LAUNCH).unwrap())
        .output()
        .unwrap();
    assert!(
        String::from_utf8(printed.stdout)
            .unwrap()
            .contains("> FOREIGN")
    );
}

#[cfg(unix)]
#[test]
fn nothing_waits_for_input_without_a_terminal() {
    let mut home = Home::with(Transcript::new().chat(&["go"]));
    home.vars
        .push(("PATH", home.path.join("bin").display().to_string()));
    assert!(
        home.error(&["resume", "--in", "pi"])
            .contains("Pi is not installed")
    );
    for host in ["pi", "codex"] {
        let program = home.write(&format!("bin/{host}"), "#!/bin/sh\n");
        fs::set_permissions(program, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    }
    assert_eq!(
        home.error(&["resume"]),
        "choose a host with --in: codex, pi"
    );
    assert!(
        home.error(&["resume", "--in", "pi"])
            .contains("needs a terminal")
    );
    let bare = home.run(&[]);
    assert!(
        bare.status.code() == Some(2)
            && String::from_utf8_lossy(&bare.stderr).contains("Examples:")
    );
}

#[test]
fn completions_know_the_commands_below_an_agent() {
    let home = Home::new();
    let script = home.text(&["completions", "bash"])
        + "COMP_WORDS=(reader claude han); COMP_CWORD=2; \
           _reader reader han claude; echo $COMPREPLY";
    let script = home.write("complete.sh", script);
    assert_eq!(
        home.command("bash").arg(script).output().unwrap().stdout,
        b"handoff\n"
    );
}

#[test]
fn an_agent_that_is_no_host_cannot_be_installed_into() {
    let home = Home::new();
    home.write(".claude/settings.json", "{}");
    let failure = home.failure(&["cursor", "install"]);
    assert_eq!(failure["kind"], "bad_input");
    assert!(!home.path.join(".claude/skills").exists());
}
