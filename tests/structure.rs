//! Rules about the source that the compiler cannot hold it to.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use session_reader::agents::AGENTS;
use session_reader::base::warning::Code;
use session_reader::model::envelope;
use strum::VariantArray;

const MAX_COLUMNS: usize = 100;

struct SourceFile {
    /// From the repository's root.
    path: PathBuf,
    text: String,
}

/// The files below `folder` whose names end in `.extension`. Tests run in the repository's root.
fn files(folder: impl AsRef<Path>, extension: &str) -> Vec<SourceFile> {
    let mut found = Vec::new();
    for entry in folder.as_ref().read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(&path, extension));
        } else if path.extension().is_some_and(|own| own == extension) {
            let text = fs::read_to_string(&path).unwrap();
            found.push(SourceFile { path, text });
        }
    }
    found
}

/// The first group of each match.
fn captured(pattern: &str, text: &str) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let matches = pattern.captures_iter(text);
    matches.map(|found| found[1].to_owned()).collect()
}

/// Without comments, which may point to any module.
fn code_of(file: &SourceFile) -> String {
    let is_code = |line: &&str| !line.trim_start().starts_with("//");
    let lines: Vec<&str> = file.text.lines().filter(is_code).collect();
    lines.join("\n")
}

#[test]
fn a_layer_uses_only_the_layers_before_it() {
    let layers = captured(
        r"pub mod (\w+);",
        &fs::read_to_string("src/lib.rs").unwrap(),
    );
    assert_eq!(layers.first().unwrap(), "base");
    for (position, layer) in layers.iter().enumerate() {
        let allowed = &layers[..=position];
        for file in files(Path::new("src").join(layer), "rs") {
            let path = file.path.display();
            let code = code_of(&file);
            // These would name a layer where the pattern below cannot see it.
            assert!(!code.contains("crate::{"), "{path} groups its imports");
            assert!(!code.contains("super::super"), "{path} climbs two levels");
            let is_root_of_layer = file.path == Path::new("src").join(layer).join("mod.rs");
            let code_before_tests = code.split("#[cfg(test)]").next().unwrap();
            assert!(
                !(is_root_of_layer && code_before_tests.contains("super::")),
                "{path} climbs out of its layer"
            );
            for used in captured(r"crate::(\w+)", &code) {
                assert!(allowed.contains(&used), "{path} uses {used}");
            }
        }
    }
}

#[test]
fn no_shared_code_knows_an_agent_by_its_name() {
    for file in files("src", "rs") {
        let code = code_of(&file);
        let code = code.split("#[cfg(test)]").next().unwrap();
        let is_in_folder = |name: &str| file.path.starts_with(Path::new("src/agents").join(name));
        if is_in_folder("bundle") || AGENTS.iter().any(|agent| is_in_folder(agent.name)) {
            continue;
        }
        // There a cursor is what pages through a list.
        let code = if file.path.ends_with("secrets/names.rs") {
            &code.replace("\"cursor\"", "")
        } else if file.path.ends_with("people/accounts.rs") {
            // There it is the name of the account in a development container.
            &code.replace("\"vscode\"", "")
        } else {
            code
        };
        for agent in AGENTS.iter().filter(|agent| agent.store.is_some()) {
            let name = format!("{:?}", agent.name);
            assert!(!code.contains(&name), "{}: {name}", file.path.display());
        }
    }
}

#[test]
fn every_warning_code_is_tested_and_explained() {
    let tests: String = files("tests", "rs").into_iter().map(|it| it.text).collect();
    let manual = fs::read_to_string("docs/commands.md").unwrap();
    for code in Code::VARIANTS {
        let code: &str = code.into();
        assert!(tests.contains(&format!("\"{code}\"")), "{code}: no test");
        assert!(manual.contains(&format!("`{code}`")), "{code}: no docs");
    }
}

/// A template that spelled a marker could be reworded, and stored sessions would stop being known.
#[test]
fn no_template_spells_a_marker() {
    let markers = [
        envelope::OPENING,
        envelope::CLOSING,
        envelope::REQUEST,
        envelope::DECISION,
        envelope::INHERITED,
        envelope::STOPPED,
        envelope::LEFT_OUT,
        envelope::NOTE,
        envelope::AFTER_NOTE,
        envelope::LAUNCH,
        envelope::IMPORTED,
    ];
    for template in files("templates", "md") {
        for marker in markers {
            let start = marker.split("{}").next().unwrap();
            let path = template.path.display();
            assert!(!template.text.contains(start), "{path} spells {marker}");
        }
    }
}

/// By its headings, a handoff that was pasted without its end is told from the words after it.
#[test]
fn every_heading_of_a_template_is_known_again() {
    for template in files("templates", "md") {
        for line in template.text.lines().filter(|line| line.starts_with("## ")) {
            assert!(envelope::is_own_heading(line), "{line}");
        }
    }
}

/// rustfmt leaves comments, strings and macros as they are.
#[test]
fn no_line_is_wider_than_rustfmt_makes_them() {
    for folder in ["src", "tests", "fuzz/targets"] {
        for file in files(folder, "rs") {
            for (number, line) in (1..).zip(file.text.lines()) {
                let path = file.path.display();
                assert!(line.chars().count() <= MAX_COLUMNS, "{path}:{number}");
            }
        }
    }
}
