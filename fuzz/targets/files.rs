//! Any file, through the parser that recognises it. The seeds decide which parsers are reached.
#![no_main]

use session_reader_fuzz::{HOME, read};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let place = match input.first() {
        Some(b'u') => ".cursor/projects/app/agent-transcripts/old.txt",
        _ => ".claude/projects/app/00000000-0000-4000-8000-000000000000.jsonl",
    };
    let path = HOME.join(place);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, input).unwrap();
    read(&path, input);
    std::fs::remove_file(path).unwrap();
});
