use std::process::ExitCode;

use session_reader::{cli, env::Env};

fn main() -> ExitCode {
    cli::run(std::env::args_os(), &Env::of_process())
}
