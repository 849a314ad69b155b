//! `hook`: folds one event into its session's record.
//!
//! Whatever happens, it prints nothing and exits 0. Claude Code reads exit 2 as "block this action",
//! shows any other failure at every event, and sends stdout to the model.

#[path = "../../claude/src/caller.rs"]
mod caller;
mod debug_log;

use std::io::{self, BufReader};
use std::path::Path;

use status_model::{Digest, Record, Stamp};

use crate::clock;
use crate::paths::Paths;
use crate::store::{self, Change};
use caller::Caller;
pub use caller::is_claude;
use debug_log::DebugLog;

/// The hook gives up after this long, whatever it is waiting for.
const DEADLINE_SECONDS: u32 = 2;
/// A pipe's capacity.
const INPUT_BUFFER: usize = 64 * 1024;

pub fn run() {
    // Taken first, since it orders this event among those whose hooks run beside it.
    let (began, at) = (clock::since_boot(), clock::now());
    never_fail();
    let Ok(paths) = Paths::find() else { return };
    let folder = paths.state();

    let mut input = BufReader::with_capacity(INPUT_BUFFER, DebugLog::new(io::stdin(), &paths));
    let payload = status_claude::hook::read(&mut input, |name| {
        std::env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(|value| value.to_string_lossy().into_owned())
    });
    let Some(payload) = payload else {
        // Claude Code should not meet a closed pipe.
        let _ = io::copy(&mut input, &mut io::sink());
        return;
    };

    let stamp = Stamp { boot: status_process::boot_id(), nanos: began.as_nanos() as u64 };
    let owner = match Caller::identify(&stamp.boot, began, payload.sender) {
        Caller::Known(owner) => Some(owner),
        Caller::Unknown => None,
        Caller::Gone | Caller::Foreign => return,
    };
    let _ = store::update(
        &folder.join(format!("{}.json", payload.id)),
        store::PATIENCE,
        |record: Option<Record>| {
            let mut record = record
                .filter(|record| record.id == payload.id)
                .unwrap_or_else(|| Record::new(payload.id.clone()));
            let changed = record.hear(owner.as_ref(), &payload.context, &payload.event, &stamp, at);
            for entry in record.entries.iter_mut().filter(|entry| entry.stamp.boot == stamp.boot) {
                entry.machine.get_or_insert_with(|| Digest::of(status_process::machine_name()));
            }
            if changed { Change::Write(record) } else { Change::Keep }
        },
    );
    if folder != paths.default_state() {
        let _ = announce(&folder, &paths);
    }
}

fn never_fail() {
    extern "C" fn leave(_signal: libc::c_int) {
        // SAFETY: `_exit` is async-signal-safe, and a draft that was never renamed harms nothing.
        unsafe { libc::_exit(0) }
    }
    std::panic::set_hook(Box::new(|_| leave(0)));
    // SAFETY: the handler only calls `_exit`.
    unsafe {
        for signal in [libc::SIGALRM, libc::SIGXFSZ, libc::SIGABRT] {
            libc::signal(signal, leave as *const () as libc::sighandler_t);
        }
        libc::alarm(DEADLINE_SECONDS);
    }
}

/// Tells readers without this `XDG_STATE_HOME` where the records are.
fn announce(folder: &Path, paths: &Paths) -> io::Result<()> {
    let link = paths.state_links().join(Digest::of(folder.as_os_str().as_encoded_bytes()).to_string());
    if !link.is_symlink() {
        store::create_private_folder(&paths.state_links())?;
        std::os::unix::fs::symlink(folder, link)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    /// No input is known to cause a panic, so this test starts itself again and panics there.
    #[test]
    fn a_panic_is_silent_and_exits_0() {
        const INNER: &str = "PANIC_IN_THIS_PROCESS";
        if std::env::var_os(INNER).is_some() {
            println!("about to panic");
            super::never_fail();
            panic!("a fault");
        }
        let inner = Command::new(std::env::current_exe().unwrap())
            .args(["--nocapture", "a_panic_is_silent_and_exits_0"])
            .env(INNER, "1")
            .output()
            .unwrap();
        assert!(inner.stdout.ends_with(b"about to panic\n"), "{inner:?}");
        assert_eq!((inner.status.code(), inner.stderr), (Some(0), Vec::new()));
    }
}
