//! Checks what is seen of the live sessions, and how far each can be jumped to.

use std::collections::BTreeSet;
use std::path::PathBuf;

use status_claude::registry;
use status_claude::state::Status;

use status_helper::engine::polling_fault;
use status_model::{Board, Finding, Host};
use status_source::clock;
use status_store::{Machines, Paths, Stored};

pub fn registry(accounts: &BTreeSet<PathBuf>) -> Vec<Finding> {
    let check = |account: &PathBuf| {
        let folder = registry::folder(account);
        let fault = |message: String| {
            let fix = "The hooks decide meanwhile, less exactly. Upgrade Claude Code Status, or report this with the output of `explain`";
            Finding::fault("registry", "registry-changed", message, fix)
        };
        let files = match std::fs::read_dir(&folder) {
            Ok(files) => files.flatten(),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                let message = "does not exist: Claude Code has not run yet, or is older than 2.1.133 and then Esc can go unseen";
                return Finding::note("registry", format!("{} {message}", folder.display()));
            }
            Err(error) => {
                return Finding::fault(
                    "registry",
                    "registry-unreadable",
                    format!("{}: {error}", folder.display()),
                    "Make the folder readable",
                );
            }
        };
        let mut count = 0;
        for file in files {
            let pid = file.file_name().to_str().and_then(registry::pid_of);
            let Some(pid) = pid.filter(|pid| status_process::Process::find(*pid).is_some()) else { continue };
            let bytes =
                status_store::file::read(&file.path(), status_store::file::MAX_BYTES).unwrap_or_default();
            match registry::parse(&bytes, pid, account, clock::now()).map(|entry| entry.status) {
                Ok(Status::Unknown(word)) => {
                    return fault(format!("{} has the unknown status \"{word}\"", file.path().display()));
                }
                Ok(_) => count += 1,
                Err(cause) => return fault(format!("{}: {cause}", file.path().display())),
            }
        }
        Finding::ok("registry", format!("{} is understood; live entries: {count}", folder.display()))
    };
    accounts.iter().map(check).collect()
}

pub fn inotify(available: bool) -> Finding {
    if available { Finding::ok("inotify", "files can be watched") } else { polling_fault() }
}

pub fn machines_and_jumps(paths: &Paths, board: &Board) -> Vec<Finding> {
    let mut findings = Vec::new();
    for name in Machines::read(paths).unwrap_or_default().machines.into_keys() {
        let outage = board.outages.iter().find(|outage| *outage.machine == name).cloned();
        findings.push(
            outage.map_or_else(|| Finding::ok("machine", format!("{name} is connected")), Finding::from),
        );
    }
    findings.extend(board.crowded.iter().map(Finding::crowded));
    for row in &board.sessions {
        let place = row.place.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
        let reach = match &row.target {
            Some(target) => status_jump::reach_of(target, row.host.as_ref()),
            None => "its pane, and the tab that is logged in to it over ssh, if there is one",
        };
        findings.push(
            if let Some(server) = row.target.as_ref().and_then(status_jump::server_without_socket) {
                let message = format!("{}{place}: its multiplexer's socket file was removed", row.name);
                match row.host {
                    Some(Host::Tmux) => {
                        Finding::mended_by("jump", "socket-removed", message, format!("kill -USR1 {server}"))
                    }
                    _ => Finding::fault(
                        "jump",
                        "socket-removed",
                        message,
                        "Go there by hand, and restart the multiplexer when you can",
                    ),
                }
            } else if row.reachable {
                Finding::ok("jump", format!("{}{place}: reaches {reach}", row.name))
            } else {
                Finding::note("jump", format!("{}{place}: cannot be jumped to", row.name))
            },
        );
    }
    findings
}
