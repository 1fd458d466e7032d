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
