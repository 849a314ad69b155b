//! Tells the user each step of `install` and `uninstall`. A step that fails does not stop the others.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

/// Unlike `println!`, this reports a closed pipe and does not panic.
pub fn say(line: impl Display) -> io::Result<()> {
    io::stdout().lock().write_all(format!("{line}\n").as_bytes())
}

pub fn complain(message: impl Display) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{}: {message}", status_store::NAME);
}

pub struct Printer {
    pub dry_run: bool,
    failed: bool,
}

impl Printer {
    pub fn new(dry_run: bool) -> Self {
        Self { dry_run, failed: false }
    }

    /// A closed pipe must not leave the work half done.
    pub fn note(&self, line: impl Display) {
        let _ = say(line);
    }

    /// `done` in the past tense, `plan` as in "Would ...".
    pub fn step(&self, done: &str, plan: &str, what: impl Display) {
        self.note(if self.dry_run { format!("Would {plan} {what}") } else { format!("{done} {what}") });
    }

    pub fn check<T>(&mut self, result: anyhow::Result<T>) -> Option<T> {
        result.map_err(|error| self.fail(error)).ok()
    }

    pub fn fail(&mut self, error: anyhow::Error) {
        self.failed = true;
        complain(format_args!("{error:#}"));
    }

    pub fn has_failed(&self) -> bool {
        self.failed
    }

    pub fn exit_code(&self) -> ExitCode {
        if self.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}
