//! `hook`: folds one event into its session's record.
//!
//! Whatever happens, it prints nothing and exits 0. Claude Code reads exit 2 as "block this action",
//! shows any other failure at every event, and sends stdout to the model.

mod debug_log;

use std::io::{self, BufReader};

use status_source::clock;
use status_store::Paths;

use debug_log::DebugLog;

/// The hook gives up after this long, whatever it is waiting for.
const DEADLINE_SECONDS: u32 = 2;

pub fn run() {
    // Taken first, since it orders this event among those whose hooks run beside it.
    let (began, at) = (clock::since_boot(), clock::now());
    never_fail();
    let Ok(paths) = Paths::find() else { return };

    // The buffer is small on purpose: it is zeroed first, and each page of it costs a fault.
    let mut input = BufReader::new(DebugLog::new(io::stdin(), &paths));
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

    let _ = status_claude::recorder::record(&payload, &paths, began, at);
}

pub fn never_fail() {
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
