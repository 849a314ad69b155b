//! `report`: any program tells its state.
//!
//! Other agents run it as a hook, so it is as harmless as our own. Several read exit 2 as "block this message".

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use clap::Parser;
use status_agents::reported::{self, Call};
use status_source::clock;
use status_store::{NAME, Paths};

use crate::hook::never_fail;
use crate::output::complain;

pub fn run() -> ExitCode {
    // These are taken first, since they order this report among those that run beside it.
    let (began, at) = (clock::since_boot(), clock::now());
    never_fail();
    let name = format!("{NAME} report").into();
    let fault = match Call::try_parse_from([name].into_iter().chain(std::env::args_os().skip(2))) {
        Ok(call) => match Paths::find().and_then(|paths| reported::write(&paths, call, began, at)) {
            Ok(()) => return ExitCode::SUCCESS,
            Err(error) => format!("{error:#}"),
        },
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => error.to_string().trim_start_matches("error: ").trim_end().to_owned(),
    };
    if !io::stderr().is_terminal() {
        return ExitCode::SUCCESS;
    }
    complain(fault);
    ExitCode::FAILURE
}
