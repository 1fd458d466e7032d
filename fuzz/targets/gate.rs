//! The redactor and the cuts: whatever surrounds a secret, it is gone, and no control character is
//! left.
#![no_main]

use session_reader::agents;
use session_reader::model::Material;
use session_reader::safety::Gate;

const BODY: &str = "Zx9Qw3Er7Ty1Ui5Op2As8Df4Gh6Jk0LzXcVb";

const MATERIALS: [Material; 7] = [
    Material::Identifier,
    Material::Words,
    Material::Code,
    Material::Unknown,
    Material::Config,
    Material::Settings,
    Material::Key,
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    if text.contains(&BODY[..4]) {
        return;
    }
    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let gate = Gate::new(true, agents::vocabulary())
        .reading(MATERIALS[text.len() % MATERIALS.len()])
        .anonymising(&["mark".into(), "Zoë W".into()]);
    let max = text.len() % 200 + 1;
    for text in [text.to_owned(), format!("{before} ghp_{BODY} {after}")] {
        let whole = gate.settled(|| gate.whole(&text));
        let (cut, _) = gate.truncated(&text, max);
        assert!(cut.chars().count() <= max);
        let outputs = [
            gate.line(&text, max),
            gate.input(&text, Some(max)),
            whole.shortened(max + 40, max),
            cut,
            whole,
        ];
        for output in outputs {
            assert!(!output.contains(&BODY[..8]), "{}", &*output);
            assert!(!output.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
        }
    }
});
