//! `claude-code-status`: the hook, the helper and the command line, in one binary.

mod arguments;
mod commands;
mod help;
mod hook;
mod manuals;
mod output;
mod report;
mod tray;

use std::io;
use std::process::ExitCode;

use tracing::level_filters::LevelFilter;

fn main() -> ExitCode {
    // Before clap, whose usage errors exit with 2: Claude Code reads that as "block this action".
    let first = std::env::args_os().nth(1).unwrap_or_default();
    if first == "hook" {
        hook::run();
        return ExitCode::SUCCESS;
    }
    if first == "report" {
        return report::run();
    }

    if let Some(code) = status_machine::proxy::act_as_shell() {
        return code;
    }

    let started_at = status_source::clock::now();
    let command = help::parse_arguments().command;
    let level = std::env::var("CLAUDE_CODE_STATUS_LOG").ok().and_then(|word| word.parse().ok());
    let log = tracing_subscriber::fmt().with_writer(io::stderr).without_time().with_target(false);
    log.log_internal_errors(false).with_max_level(level.unwrap_or(LevelFilter::WARN)).init();

    match run(command, started_at) {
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

fn run(command: arguments::Command, started_at: status_model::Time) -> anyhow::Result<ExitCode> {
    share_one_heap();
    let runtime = status_source::workers::runtime()?;
    let result = runtime.block_on(commands::run(command, started_at));
    runtime.shutdown_background();
    result
}

/// glibc would give each worker thread a heap of its own, and keep it after the thread has ended.
fn share_one_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: no other thread has started yet.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
