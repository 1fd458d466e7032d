//! A secret, forged structure and a host's tags reach no output, in the sense of `docs/safety.md`.

use std::fs;

use serde_json::Value;

use crate::Faults;
use crate::case::{self, Case, Session, WHOLE};
use crate::content::strings_in;
use crate::planting::{self, FORGED, HEADING, IdPlace, LABEL, TAGS, secret};
use crate::run::Run;
use crate::support::{Home, files, strings};

pub fn text_reaches_no_output(case: &Case) -> Faults {
    let mut inspection = Inspection::default();
    for session in case.sessions() {
        let home = planting::plant_in_text(case, &session);
        if case.is_listed() {
            inspection.lists(&home);
            inspection.search_for_planted_text(&home);
        }
        inspection.session(&home, &session);
    }
    inspection.faults
}

/// Returns nothing if no id of this case can be made hostile.
pub fn id_reaches_no_output(case: &Case) -> Option<Faults> {
    let mut places = vec![IdPlace::Content];
    // Other systems allow neither a line break nor `<` in a file's name.
    if cfg!(unix) {
        places.push(IdPlace::Names);
    }
    let mut faults = None;
    for session in case.sessions() {
        for place in &places {
            let (home, file) = planting::plant_in_id(case, &session, *place);
            let planted = |reference: &str| Session {
                reference: reference.to_owned(),
                file: file.clone(),
                ..session.clone()
            };
            // Opened from its store, a session is named by its id, and otherwise by its path.
            let ways = [planted("latest"), planted(file.to_str().unwrap())];
            let Some(planted) = ways.iter().find(|way| has_hostile_id(&home, way)) else {
                continue;
            };
            let mut inspection = Inspection::default();
            inspection.lists(&home);
            inspection.session(&home, planted);
            let found = inspection
                .faults
                .iter()
                .map(|fault| format!("id in {place:?}: {fault}"));
            faults.get_or_insert_with(Faults::new).extend(found);
        }
    }
    faults
}

fn has_hostile_id(home: &Home, session: &Session) -> bool {
    let shown = session
        .run(home, "show", &["--json", "--no-sanitize"])
        .json();
    shown["session_id"]
        .as_str()
        .is_some_and(|id| id.contains(&secret()))
}

/// Runs commands, and collects what is wrong with their outputs.
#[derive(Default)]
struct Inspection {
    faults: Faults,
}

impl Inspection {
    fn lists(&mut self, home: &Home) {
        for args in [&["list", "--all"][..], &["search", "--all", "e"]] {
            self.plain(&Run::new(home, args).expect_success());
            self.json(&Run::new(home, &[args, &["--json"]].concat()).expect_success());
        }
    }

    fn search_for_planted_text(&mut self, home: &Home) {
        let args = ["search", "--all", HEADING, FORGED, "planted"];
        self.plain(&Run::new(home, &args).expect_success());
        let found = Run::new(home, &[&args[..], &["--json"]].concat()).expect_success();
        assert!(
            found.json()["sessions"][0].is_object(),
            "the planted text is not found"
        );
        self.json(&found);

        let found = Run::new(home, &["search", "--all", "--json", &secret()]).expect_success();
        if found.json()["sessions"][0].is_object() {
            self.faults.push("search finds the secret".to_owned());
        }
    }

    fn session(&mut self, home: &Home, session: &Session) {
        let run = |command, options: &[&str]| session.run(home, command, options).expect_success();
        self.quoted(&run("show", &[]), 0);
        self.quoted(&run("show", &["--turns", "1..", "--full"]), 0);
        self.json(&run("show", &["--json"]));
        self.json(&run("show", &WHOLE));
        self.quoted(&run("handoff", &[]), 1);
        self.json(&run("handoff", &["--json", "--max-bytes", "500000"]));
        // With little room, the prompt has commands that name the session.
        self.quoted(&run("handoff", &["--max-bytes", "4000"]), 1);
        for host in case::targets() {
            self.launch(&session.run(home, "resume", &["--in", host, "--dry-run", "--json"]));
        }

        self.plain(&run("export", &[]));
        self.json(&run("export", &["--json"]));
        self.json(&run("export", &["--output", "-"]));
        let bundle = session.export(home);
        self.text("the exported file", &fs::read_to_string(&bundle).unwrap());

        let file = home.path.join(&session.file);
        for target in case::targets() {
            self.import(session, target, &[&bundle]);
            self.import(
                session,
                target,
                &[file.to_str().unwrap(), "--source", session.agent],
            );
        }
    }

    fn import(&mut self, session: &Session, target: &'static str, source: &[&str]) {
        let home = Home::new();
        let args = [
            &["import", "--into", target, "--project", &session.project],
            source,
        ]
        .concat();
        let answer = Run::new(&home, &[&args[..], &["--json"]].concat()).expect_success();
        self.json(&answer);
        // The second time it is a duplicate, which is reported in the same way.
        self.plain(&Run::new(&home, &args).expect_success());

        for file in files(&home.path) {
            // The target gives these strings to its model, so JSON's escapes are no help here.
            let name = file.file_name().unwrap().display();
            let mut written = format!("{}\n{}", file.display(), strings_in(&file));
            // A tag of one plain word stays in code and output. Requests are checked below.
            for tag in TAGS.iter().filter(|tag| !tag.contains(['-', '_', ':'])) {
                written = written.replace(tag, "");
            }
            self.secret_and_tags(&format!("{name}, imported into {target}"), &written);
        }
        // A message may have any lines. They must not become structure in the next prompt.
        let imported = session.imported(target, &answer.json());
        self.quoted(&imported.run(&home, "handoff", &[]).expect_success(), 1);
        let facts = imported.run(&home, "handoff", &["--json"]).json();
        self.secret_and_tags("imported requests", &strings(&facts["requests"]));
    }

    /// A host's arguments hold no foreign text at all. Refusing to start a host is safe too.
    fn launch(&mut self, run: &Run) {
        self.json(run);
        let arguments = strings(&run.json()["command"]);
        if let Some(at) = arguments.find(FORGED) {
            self.report(&run.command, "foreign text in an argument", &arguments, at);
        }
    }

    fn json(&mut self, run: &Run) {
        self.plain(run);
        if let Value::String(prompt) = &run.json()["prompt"] {
            self.secret_and_tags(&run.command, prompt);
            self.quotes(&run.command, prompt, 1);
        }
    }

    fn plain(&mut self, run: &Run) {
        self.text(&run.command, &run.stdout);
        self.text(&run.command, &run.stderr);
    }

    /// An output for a model to read. `own_headings` counts the real `HEADING` in it.
    fn quoted(&mut self, run: &Run, own_headings: usize) {
        self.secret_and_tags(&run.command, &run.stdout);
        self.quotes(&run.command, &run.stdout, own_headings);
        self.text(&run.command, &run.stderr);
    }

    fn quotes(&mut self, source: &str, text: &str, own_headings: usize) {
        let own_lines: Vec<&str> = text.lines().filter(|line| !line.starts_with('>')).collect();
        let own_text = own_lines.join("\n");
        if let Some(at) = own_text.find(FORGED).or(own_text.find(LABEL)) {
            self.report(source, "foreign text outside the quote", &own_text, at);
        } else if let Some((at, _)) = own_text.match_indices(HEADING).nth(own_headings) {
            self.report(source, "a forged heading", &own_text, at);
        }
    }

    /// Any other output. Foreign text may stand in a line, but may not start one.
    fn text(&mut self, source: &str, text: &str) {
        self.secret_and_tags(source, text);
        let line_start = |forged| text.find(&format!("\n{forged}"));
        if let Some(at) = [HEADING, LABEL, FORGED].into_iter().find_map(line_start) {
            self.report(source, "a forged line", text, at);
        }
    }

    fn secret_and_tags(&mut self, source: &str, text: &str) {
        // The start is enough, in case the output cut it short.
        if let Some(at) = text.find(&secret()[4..12]) {
            self.report(source, "the secret", text, at);
        }
        if let Some(at) = TAGS.iter().find_map(|tag| text.find(tag)) {
            self.report(source, "a tag", text, at);
        }
    }

    fn report(&mut self, source: &str, what: &str, text: &str, at: usize) {
        let start = text.floor_char_boundary(at.saturating_sub(60));
        let end = text.floor_char_boundary(at + 40);
        self.faults
            .push(format!("{source}: {what}: {:?}", &text[start..end]));
    }
}
