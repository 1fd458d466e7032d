//! The patches that an import will not apply, and the writes that fail.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::changes_team::{LINES, Team};
use crate::support::{Home, fixture_path};

fn adding(path: &str) -> String {
    format!(
        "diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n\
         @@ -0,0 +1 @@\n+x\n"
    )
}

fn half_done() -> Team {
    let mut team = Team::new();
    team.edit("a.txt", LINES.replace("\n2\n", "\ntwo\n"))
        .edit("src/new.txt", "new\n")
        .export(&[]);
    team
}

/// Each patch follows a harmless change, which must not be made either.
#[track_caller]
fn assert_refused(team: &Team, cases: &[(String, &str)]) {
    for (patch, cause) in cases {
        team.alter_bundle(|it| it["changes"]["patch"] = json!(adding("harmless") + patch));
        let message = team.refusal(&[]);
        assert!(message.contains(cause), "{patch}: {message}");
    }
}

#[test]
fn a_patch_stays_in_the_checkout_and_out_of_gits_own_files() {
    let team = half_done();
    team.colleague.shell(
        "mkdir ../elsewhere && ln -s ../elsewhere out && ln -s ../elsewhere/x dangling && \
         ln -s .git meta && git add . && git commit -qm links && git init -q inner && \
         git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module",
    );
    let absolute = format!("{}/x", team.colleague.home.path.display());
    assert_refused(
        &team,
        &[
            (adding(&absolute), "is an absolute path"),
            (adding("../x"), "climbs out"),
            (adding("lib/../../x"), "climbs out"),
            (adding(".git/hooks/pre-commit"), "within .git"),
            (adding("lib/.GiT/config"), "within .git"),
            (adding("git~1/config"), "within .git"),
            (adding(".git./config"), "within .git"),
            (adding(".gi\u{200D}t/config"), "within .git"),
            (adding("out/x"), "symbolic link"),
            (adding("dangling"), "symbolic link"),
            (adding("meta/hooks/pre-commit"), "symbolic link"),
            (adding("inner/x"), "another repository"),
            (adding("module/x"), "another repository"),
            (adding("run.log"), "ignored by git"),
            (adding("a.txt/x"), "differs"),
            (adding("lib"), "differs"),
            (adding("x") + &adding("x/y"), "differs"),
        ],
    );
}

#[test]
fn gits_own_folder_is_known_under_any_name() {
    let team = half_done();
    team.colleague
        .git(&["init", "-q", "--separate-git-dir", "state"]);
    assert_refused(&team, &[(adding("state/hooks/pre-commit"), "git itself")]);
}

#[test]
fn only_plain_changes_to_text_files_are_taken() {
    let header = "diff --git a/a.txt b/a.txt\n";
    let stray = "--- /dev/null\n+++ b/run.log\n@@ -0,0 +1 @@\n+x\n";
    let unplain = "no part of a plain change";
    let team = half_done();
    assert_refused(
        &team,
        &[
            (adding("x").replace("100644", "120000"), "no regular file"),
            (adding("x").replace("100644", "160000"), "no regular file"),
            (adding("x").replace("100644", "104755"), "no regular file"),
            (
                format!("{header}old mode 100644\nnew mode 120000\n"),
                "no regular file",
            ),
            (format!("{header}index 1..2 120000\n"), "no regular file"),
            (adding("x").replace("+++ b/x", "+++ b/run.log"), unplain),
            (
                adding("x").replace("a/x b/x", r#""a/\056git/x" "b/\056git/x""#),
                "not a plain path",
            ),
            (
                "diff --git a/a.txt b/c.txt\nrename from a.txt\nrename to c.txt\n".into(),
                "rename",
            ),
            (
                format!("{header}copy from ../secret\ncopy to a.txt\n"),
                unplain,
            ),
            (
                format!("{header}index 1..2\nGIT binary patch\nliteral 0\n"),
                unplain,
            ),
            (stray.into(), unplain),
            (adding("x") + "+one too many\n", unplain),
            (
                adding("x").replace("+1 @@", "+1,2 @@") + &adding("y"),
                "other lines than it says",
            ),
            (
                adding("x").replace("+1 @@", "+1,99999999999 @@"),
                "other lines than it says",
            ),
            (adding("x").trim_end().into(), "truncated"),
            (adding("x").replace("+x", "+\0"), "binary"),
            (adding("harmless"), "twice"),
        ],
    );
    team.alter_bundle(|it| it["changes"]["patch"] = json!(["no", "text"]));
    assert!(team.refusal(&[]).contains("cannot be applied"));
    // The conversation can still be had.
    let imported = team.import(&[]);
    assert_eq!(imported["sessions"][0]["status"], "imported");
    assert_eq!(imported["changes"]["status"], "not_applicable");
}

#[test]
fn a_base_or_a_folder_that_is_none_is_passed_over() {
    let team = half_done();
    let hostile = json!({"base": "--output=x", "folder": "../.."});
    team.alter_bundle(|it| it["repository"] = hostile);
    let imported = team.import(&["--apply"]);
    assert_eq!(imported["changes"]["base"], Value::Null);
    assert_eq!(imported["warnings"], json!([]));
    team.assert_same_files();
}

#[test]
fn local_changes_are_never_written_over() {
    for (change, path) in [
        ("echo 13 >> a.txt", "a.txt"),
        (
            "echo 13 >> a.txt && git add . && git show HEAD:a.txt > a.txt",
            "a.txt",
        ),
        ("rm a.txt", "a.txt"),
        ("chmod +x a.txt", "a.txt"),
        (
            "git update-index --assume-unchanged a.txt && echo 13 >> a.txt",
            "a.txt",
        ),
        (
            "git update-index --skip-worktree a.txt && echo 13 >> a.txt",
            "a.txt",
        ),
        ("mkdir src && echo mine > src/new.txt", "src/new.txt"),
    ] {
        let team = half_done();
        team.colleague.shell(change);
        let expected = format!("the patch cannot be applied: {path} has local changes");
        assert_eq!(team.refusal(&[]), expected, "{change}");
        assert_eq!(team.refusal(&["--dry-run"]), expected, "{change}");
    }
}

#[test]
fn local_changes_to_other_files_are_no_obstacle() {
    let team = half_done();
    team.colleague.write("lib/b.txt", "mine\n");
    assert_eq!(team.import(&["--apply"])["changes"]["status"], "applied");
    assert_eq!(team.colleague.read("lib/b.txt"), "mine\n");
}

#[test]
fn a_checkout_that_does_not_fit_is_refused() {
    for (change, cause) in [
        (
            "echo other > a.txt && git commit -qam other",
            "a.txt differs",
        ),
        (
            "git rm -q a.txt && git commit -qm gone",
            "a.txt is not in this checkout",
        ),
        ("rm -rf .git", "is not a git checkout"),
        (
            "rm -rf .git && git init -q && echo 13 >> a.txt && git add . && git commit -qm other",
            "nothing shows that this is the same repository",
        ),
    ] {
        let team = half_done();
        team.colleague.shell(change);
        let message = team.refusal(&[]);
        assert!(message.contains(cause), "{message}");
        assert!(team.import_as_text(&[]).contains(&message));
    }
}

#[test]
fn only_a_bundle_can_be_applied() {
    let team = Team::new();
    fs::write(team.bundle_path(), team.session.bytes()).unwrap();
    assert!(team.refusal(&["--into", "pi"]).contains("only a bundle"));
}

#[test]
fn a_write_that_fails_midway_is_undone() {
    let mut team = Team::new();
    team.run("rm -r lib")
        .edit("a.txt", "a\n")
        .edit("docs/new", "n\n")
        .edit("lib", "l\n")
        .edit("z", "z\n");
    team.export(&[]);
    team.colleague.write("lib/mine", "mine\n");
    assert!(team.refusal(&[]).contains("lib differs"));

    // Git runs this filter only as it writes the last file.
    team.colleague.shell(
        "rm lib/mine && chmod 600 a.txt && echo 'z filter=broken' > .git/info/attributes && \
         git config filter.broken.smudge false && git config filter.broken.required true",
    );
    assert!(team.refusal(&[]).contains("the patch was not applied"));
    assert!(!team.colleague.dir.join("docs").exists());
}

#[test]
fn the_patch_is_undone_if_the_session_cannot_be_written() {
    let team = half_done();
    team.colleague.home.write(".claude", "not a folder");
    assert!(team.refusal(&[]).contains("cannot write"));
    assert!(!team.colleague.dir.join("src").exists());
}

const NOBODY: u32 = 65534;

/// A copy of the program that any account may run.
fn program_in(home: &Home) -> String {
    let program = home.path.join("reader");
    if fs::hard_link(env!("CARGO_BIN_EXE_reader"), &program).is_err() {
        let mut copy = Command::new("cp");
        copy.arg(env!("CARGO_BIN_EXE_reader")).arg(&program);
        assert!(copy.status().unwrap().success());
    }
    program.to_str().unwrap().into()
}

#[test]
fn a_read_only_checkout_is_named_as_the_cause() {
    let team = half_done();
    let colleague = &team.colleague;
    fs::copy(team.bundle_path(), colleague.home.path.join("bundle.json")).unwrap();
    let import = ["import", "../bundle.json", "--apply"];
    let mut command = colleague.command(&program_in(&colleague.home), &import);
    if colleague.dir.metadata().unwrap().uid() == 0 {
        colleague.shell(&format!(
            "chown {NOBODY} .. ../*.json && chown -R {NOBODY} ."
        ));
        command.uid(NOBODY).gid(NOBODY);
    }
    colleague.shell("chmod 555 .");
    let output = command.output().unwrap();
    colleague.shell("chmod 755 .");
    let error = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(
        error.contains("shop: permission denied") && error.contains("sandbox"),
        "{error}"
    );
    assert_eq!(colleague.read("a.txt"), LINES);
}

#[test]
fn a_forbidden_write_gets_a_hint() {
    let home = Home::new();
    let bundle = fs::read(fixture_path("stored-0.1.0/bundle-1.0.json")).unwrap();
    home.write("bundle.json", bundle);
    // Root may write anywhere, so it runs the program as an account that may only read it.
    let is_root = home.path.metadata().unwrap().uid() == 0;
    let program = program_in(&home);
    let set_mode = |mode| fs::set_permissions(&home.path, PermissionsExt::from_mode(mode)).unwrap();
    set_mode(0o555);
    let errors = ["export", "import"].map(|action| {
        let mut command = home.command(&program);
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        let output = command.args([action, "./bundle.json"]).output().unwrap();
        (
            output.status.code(),
            String::from_utf8(output.stderr).unwrap(),
        )
    });
    set_mode(0o700);
    for ((status, error), advice) in errors
        .iter()
        .zip(["with --output", "ask to run it outside"])
    {
        assert_eq!(*status, Some(2));
        assert!(
            error.contains("sandbox") && error.contains(advice),
            "{error}"
        );
    }
}
