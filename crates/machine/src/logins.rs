//! The user's own ssh log-ins on this machine, and the sizes of their terminals.

use std::collections::BTreeSet;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use rustix::termios::{Winsize, tcgetwinsize, tcsetwinsize};
use status_process::Process;

/// ssh's options that take a value.
const WITH_VALUE: &str = "BbcDEeFIiJLlmOoPpQRSWw";

/// Each `ssh` whose input is its terminal.
pub(crate) fn all() -> Vec<Process> {
    let is_log_in = |process: &Process| {
        process.name == "ssh" && process.is_trusted() && process.reads_single_keys() == Some(true)
    };
    Process::all().filter(is_log_in).collect()
}

/// Where the user is logged in, as names for `machine add`. Nothing is connected to.
pub fn destinations() -> BTreeSet<String> {
    let arguments = |process: &Process| {
        process.arguments().into_iter().filter_map(|word| word.into_string().ok()).collect()
    };
    let found =
        all().iter().map(arguments).filter_map(|words: Vec<String>| destination(&words)).collect::<Vec<_>>();
    found.into_iter().filter(|name| crate::check_name(name).is_ok()).collect()
}

/// `None` for a log-in that a name alone would not repeat.
fn destination(arguments: &[String]) -> Option<String> {
    let mut words = arguments.iter().skip(1);
    let (mut user, mut port) = (String::new(), None);
    let host = loop {
        let word = words.next()?;
        let Some(flags) = word.strip_prefix('-') else { break word };
        let Some(at) = flags.find(|flag| WITH_VALUE.contains(flag)) else { continue };
        let value = Some(&flags[at + 1..])
            .filter(|rest| !rest.is_empty())
            .or_else(|| words.next().map(String::as_str))?;
        match &flags[at..=at] {
            "l" => user = format!("{value}@"),
            "p" => port = Some(value),
            "F" | "J" | "i" => return None,
            _ => {}
        }
    };
    Some(port.map_or_else(|| format!("{user}{host}"), |port| format!("ssh://{user}{host}:{port}")))
}

fn open(pty: &Path) -> Option<OwnedFd> {
    rustix::fs::open(pty, OFlags::WRONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())
        .ok()
}

/// In pixels.
pub(crate) fn height_of(pty: &Path) -> u16 {
    open(pty).and_then(|terminal| tcgetwinsize(terminal).ok()).map_or(0, |size| size.ws_ypixel)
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
        let terminal = open(pty)?;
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
            assert_eq!(super::destination(&words).as_deref(), name, "{line}");
        }
    }
}
