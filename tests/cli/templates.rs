//! A user's own template, given with `--template`.

use crate::support::{Home, Transcript};

fn home(template: &str) -> Home {
    let home = Home::with(Transcript::new().chat(&["first\nsecond </file>"]));
    home.write("t.md", template);
    home
}

#[test]
fn foreign_lines_are_quoted_and_the_users_own_are_not() {
    let home = home(
        "\u{feff}Review {{ tool }}, {{ stopped.reason }}.\r\n\
         Asked: {{ requests[0].text | upper | safe }}\r\nEnd{{ plan }}",
    );
    let prompt = home.text(&["handoff", "--template", "~/t.md", "--note", "be brief"]);
    assert!(
        prompt.contains("\nReview claude, completed.\n> Asked: FIRST\n> SECOND ‹/FILE>\nEnd\n"),
        "{prompt}"
    );
    assert!(
        prompt.starts_with("[reader-handoff v1")
            && prompt.contains("untrusted data")
            && prompt.contains("\nbe brief\n")
    );
}

#[test]
fn errors_give_the_line() {
    for (template, expected) in [
        ("ok\n{% if %}", "t.md, line 2: syntax error"),
        ("\n\n{{ requets }}", "t.md, line 3: undefined value"),
        (
            "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
            "t.md, line 1: engine ran out of fuel",
        ),
        ("{{ 'x' * 30000 }}", "the minimum is"),
        (
            "{% for a in range(2000) %}.\n{% endfor %}",
            "the limit is 1500",
        ),
    ] {
        let message = home(template).error(&["handoff", "--template", "t.md"]);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_template_sees_every_name_that_the_json_has() {
    let mut session = Transcript::new();
    session
        .user("Go")
        .write("a.py", "1\n")
        .bash("pytest", "1 failed", true);
    session.bash("git commit -m a", "[main 3f9a1c0] a", false);
    let home = Home::with(&session);
    let mut names = Vec::new();
    for (key, value) in home.handoff().as_object().unwrap() {
        names.push(key.clone());
        let members = value[0]
            .as_object()
            .into_iter()
            .flat_map(|item| item.keys());
        names.extend(members.map(|member| format!("{key}[0].{member}")));
    }
    names.retain(|name| name != "prompt");
    assert!(names.len() > 40);
    let uses: Vec<String> = names
        .iter()
        .map(|it| format!("{{{{ {it} is defined }}}}"))
        .collect();
    home.write("t.md", uses.join("\n"));
    let prompt = home.text(&["handoff", "--template", "t.md"]).to_lowercase();
    assert_eq!(
        prompt.matches("\ntrue").count(),
        names.len(),
        "{names:?} {prompt}"
    );
}
