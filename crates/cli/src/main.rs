//! `claude-code-status`: the hook, the helper and the command line, in one binary.

mod arguments;
#[path = "../../service/src/bus.rs"]
mod bus;
#[path = "../../source/src/clock.rs"]
mod clock;
mod commands;
#[path = "../../engine/src/lib.rs"]
mod engine;
mod hook;
#[path = "../../store/src/stored.rs"]
mod kept;
mod output;
#[path = "../../store/src/paths.rs"]
mod paths;
#[path = "../../setup/src/lib.rs"]
mod setup;
#[path = "../../store/src/file.rs"]
mod store;

use std::io;
use std::process::ExitCode;

use clap::Parser;
use tracing::level_filters::LevelFilter;

const NAME: &str = "claude-code-status";
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn main() -> ExitCode {
    // Before clap, whose usage errors exit with 2: Claude Code reads that as "block this action".
    if std::env::args_os().nth(1).is_some_and(|word| word == "hook") {
        hook::run();
        return ExitCode::SUCCESS;
    }

    let command = arguments::Arguments::parse().command;
    let level = std::env::var("CLAUDE_CODE_STATUS_LOG").ok().and_then(|word| word.parse().ok());
    let log = tracing_subscriber::fmt().with_writer(io::stderr).without_time().with_target(false);
    log.log_internal_errors(false).with_max_level(level.unwrap_or(LevelFilter::WARN)).init();

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(commands::run(command))) {
        Ok(code) => code,
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            output::complain(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}
