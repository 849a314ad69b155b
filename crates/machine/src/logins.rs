//! The user's own ssh log-ins on this machine, and the sizes of their terminals.

use std::collections::BTreeSet;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::termios::{Winsize, tcgetwinsize, tcsetwinsize};
use status_model::Time;
use status_process::{Process, terminal};
use status_source::clock;

use crate::proxy::program_name;

/// ssh's options that take a value.
const WITH_VALUE: &str = "BbcDEeFIiJLlmOoPpQRSWw";

/// Returns each `ssh` whose input is its terminal.
pub(crate) fn all() -> Vec<Process> {
    let is_log_in = |process: &Process| {
        process.name == "ssh" && process.is_trusted() && process.reads_single_keys() == Some(true)
    };
    Process::all().filter(is_log_in).collect()
}

fn words_of(process: &Process) -> Vec<String> {
    process.arguments().into_iter().filter_map(|word| word.into_string().ok()).collect()
}

/// Where the user is logged in, as names for `machine add`. Nothing is connected to.
pub fn destinations() -> BTreeSet<String> {
    let found = all().into_iter().filter_map(|ssh| Destination::of(&words_of(&ssh))?.name());
    found.filter(|name| crate::check_name(name).is_ok()).collect()
}

/// When the user's latest log-in to a machine began: an ssh to its name, or its own command in a terminal.
pub(crate) fn latest_to(name: &str, command: &[String]) -> Option<Time> {
    let leads_there = |ssh: &Process| {
        Destination::of(&words_of(ssh)).is_some_and(|destination| host_in(&destination.host) == host_in(name))
    };
    let command = command.strip_suffix(&["--".to_owned()]).unwrap_or(command);
    let runs_its_command = |process: &Process| {
        let words = words_of(process);
        // A script's interpreter comes before it.
        let mut runs = words.windows(command.len()).take(3);
        runs.any(|run| program_name(&run[0]) == program_name(&command[0]) && run[1..] == command[1..])
    };
    let in_terminals = Process::all().filter(|process| !command.is_empty() && process.has_terminal());
    let by_command = in_terminals.filter(|process| process.is_trusted() && runs_its_command(process));
    let log_ins = all().into_iter().filter(leads_there).chain(by_command);
    log_ins.map(|process| clock::booted_at() + process.start_ms() as i64).max()
}

/// Returns a destination without its scheme, user and port.
fn host_in(destination: &str) -> &str {
    let in_address = destination.strip_prefix("ssh://").and_then(|rest| rest.rsplit_once(':'));
    let with_user = in_address.map_or(destination.trim_start_matches("ssh://"), |(host, _port)| host);
    with_user.rsplit('@').next().unwrap_or(with_user)
}

/// Where an ssh command line leads.
#[derive(Default)]
struct Destination {
    host: String,
    user: Option<String>,
    port: Option<String>,
    /// The log-in has options that a name alone would not repeat.
    has_own_route: bool,
}

impl Destination {
    fn of(arguments: &[String]) -> Option<Self> {
        let mut words = arguments.iter().skip(1);
        let mut destination = Self::default();
        loop {
            let word = words.next()?;
            let Some(flags) = word.strip_prefix('-') else {
                return Some(Self { host: word.clone(), ..destination });
            };
            let Some(at) = flags.find(|flag| WITH_VALUE.contains(flag)) else { continue };
            let value = match &flags[at + 1..] {
                "" => words.next()?.clone(),
                attached => attached.to_owned(),
            };
            match &flags[at..=at] {
                "l" => destination.user = Some(value),
                "p" => destination.port = Some(value),
                "F" | "J" | "i" => destination.has_own_route = true,
                _ => {}
            }
        }
    }

    fn name(self) -> Option<String> {
        let user = self.user.map(|user| format!("{user}@")).unwrap_or_default();
        let name = match self.port {
            Some(port) => format!("ssh://{user}{}:{port}", self.host),
            None => format!("{user}{}", self.host),
        };
        (!self.has_own_route).then_some(name)
    }
}

/// Returns a terminal's height in pixels.
pub(crate) fn height_of(pty: &Path) -> u16 {
    terminal::open(pty).and_then(|opened| tcgetwinsize(opened).ok()).map_or(0, |size| size.ws_ypixel)
}

/// A terminal whose height in pixels is changed, until this is dropped. ssh passes that on, and hardly any
/// program uses it.
pub(crate) struct Marked {
    terminal: OwnedFd,
    before: u16,
    pub height: u16,
}

impl Marked {
    pub fn new(pty: &Path, added: u16) -> Option<Self> {
        let terminal = terminal::open(pty)?;
        let size = tcgetwinsize(&terminal).ok()?;
        let height = size.ws_ypixel.wrapping_add(added);
        tcsetwinsize(&terminal, Winsize { ws_ypixel: height, ..size }).ok()?;
        Some(Self { terminal, before: size.ws_ypixel, height })
    }
}

impl Drop for Marked {
    fn drop(&mut self) {
        // If the window has been resized meanwhile, its new size stands.
        if let Ok(size) = tcgetwinsize(&self.terminal)
            && size.ws_ypixel == self.height
        {
            let _ = tcsetwinsize(&self.terminal, Winsize { ws_ypixel: self.before, ..size });
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_log_in_gives_the_name_that_repeats_it() {
        for (line, name) in [
            ("ssh dev", Some("dev")),
            ("ssh -At -o X=y -- me@dev tmux attach", Some("me@dev")),
            ("ssh -tp2222 -l me dev", Some("ssh://me@dev:2222")),
            ("ssh -J gate dev", None),
            ("ssh -p", None),
        ] {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(
                super::Destination::of(&words).and_then(super::Destination::name).as_deref(),
                name,
                "{line}"
            );
        }
    }
}
