//! What the targets share: a scratch home, and the commands that read a file.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use session_reader::base::env::Env;
use session_reader::cli;

pub static HOME: LazyLock<PathBuf> = LazyLock::new(|| tempfile::tempdir().unwrap().keep());

/// Runs one of the commands, picked by the input's length. They may fail, but not panic or hang.
pub fn read(path: &Path, input: &[u8]) {
    let path = path.to_str().unwrap();
    let bundle = HOME.join("bundle.json");
    let command: &[&str] = match input.len() % 6 {
        0 => &["show", path, "--json", "--max-tool-chars=40"],
        1 => &["export", path, "--output", bundle.to_str().unwrap()],
        2 => &["list", "--all"],
        3 => &["import", path, "--into=dsh", "--dry-run"],
        _ => &["handoff", path, "--max-bytes=4000"],
    };
    let env = Env {
        home: HOME.clone(),
        ..Env::default()
    };
    cli::run(
        ["reader", "--cwd=/nowhere"]
            .iter()
            .chain(command)
            .map(Into::into),
        &env,
    );
    let _ = std::fs::remove_file(bundle);
}
