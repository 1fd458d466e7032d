use std::process::ExitCode;

use session_reader::base::env::Env;
use session_reader::cli;

fn main() -> ExitCode {
    cli::run(std::env::args_os(), &Env::of_process())
}
