//! What a link's command writes to stderr, and what that says of how far the log-in has come.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use status_source::workers::lock;
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::task::JoinHandle;

const KEPT_BYTES: usize = 64 * 1024;
/// Past the first `KEPT_BYTES`, each read waits this long, so that a flood costs next to nothing.
const PACE: Duration = Duration::from_millis(200);
/// ssh's own words for a proxy or a jump host that has ended. What that one said comes before.
const PROXY_ENDED: [&str; 3] =
    ["UNKNOWN port 65535", "kex_exchange_identification", "stdio forwarding failed"];
/// ssh writes one of these each time that a log-in has come a step further.
const PROGRESS: [&str; 3] =
    ["Remote protocol version", "Authentications that can continue", "Authenticated to "];
/// No visit to an address mends one of these.
const NETWORK_FAULTS: [&str; 5] =
    ["open failed", "Connection refused", "No route to host", "is unreachable", "Could not resolve"];

pub(crate) struct ErrorOutput {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl ErrorOutput {
    pub fn collect(mut stderr: ChildStderr) -> Self {
        let bytes = Arc::<Mutex<Vec<u8>>>::default();
        let shared = bytes.clone();
        let reader = tokio::spawn(async move {
            let mut chunk = vec![0; 4096];
            while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
                let excess = {
                    let mut bytes = lock(&shared);
                    bytes.extend(&chunk[..length]);
                    let excess = bytes.len().saturating_sub(KEPT_BYTES);
                    bytes.drain(..excess).count()
                };
                if excess > 0 {
                    tokio::time::sleep(PACE).await;
                }
            }
        });
        Self { bytes, reader }
    }

    /// A way to read, at any later time, what has been said until then.
    pub fn so_far(&self) -> impl Fn() -> Said + use<> {
        let bytes = self.bytes.clone();
        move || Said(String::from_utf8_lossy(&lock(&bytes)).into_owned())
    }

    /// Gives the command a second to finish writing.
    pub async fn whole(&mut self) -> Said {
        let _ = tokio::time::timeout(Duration::from_secs(1), &mut self.reader).await;
        self.so_far()()
    }
}

impl Drop for ErrorOutput {
    fn drop(&mut self) {
        self.reader.abort();
    }
}

pub(crate) struct Said(pub String);

impl Said {
    /// Returns the lines without ssh's notes on its progress.
    pub fn complaints(&self) -> impl DoubleEndedIterator<Item = &str> {
        let notes = ["debug", "OpenSSH_", "Authenticated to", "Transferred:", "Bytes per second"];
        let lines = self.0.lines().map(str::trim);
        lines.filter(move |line| !line.is_empty() && !notes.iter().any(|note| line.starts_with(note)))
    }

    pub fn has(&self, words: &[&str]) -> bool {
        self.complaints().any(|line| words.iter().any(|word| line.contains(word)))
    }

    pub fn has_proxy_ended(&self) -> bool {
        self.has(&PROXY_ENDED[..1])
    }

    pub fn last_complaint(&self) -> Option<&str> {
        let is_telling = |line: &&str| !PROXY_ENDED.iter().any(|words| line.contains(words));
        self.complaints().rfind(is_telling).or_else(|| self.complaints().next_back())
    }

    /// The host that has been asked to let us in, and has not yet.
    pub fn host_at_log_in(&self) -> Option<&str> {
        let (_, after) = self.0.rsplit_once("Authenticating to ")?;
        after.split(' ').next().filter(|_| !after.contains("Authenticated to "))
    }

    pub fn has_logged_in(&self) -> bool {
        self.0.contains("debug1: Sending command")
    }

    /// Returns what was said after the last line with any of these words.
    fn after(&self, words: &[&str]) -> Self {
        let start = words.iter().filter_map(|word| self.0.rfind(word)).max();
        let rest = start.map_or(&*self.0, |start| self.0[start..].split_once('\n').unwrap_or_default().1);
        Self(rest.to_owned())
    }

    /// A host that has let us in has refused nothing, whatever its banner says.
    pub fn since_last_log_in(&self) -> Self {
        self.after(&["Authenticated to "])
    }

    /// Returns the address of a request that holds up the log-in, as Tailscale's check mode and many tunnels make.
    /// A banner or a notice can name an address too, but the log-in goes on after those.
    pub fn address_to_visit(&self) -> Option<String> {
        let latest = self.after(&PROGRESS);
        if self.has_logged_in() || latest.has(&NETWORK_FAULTS) {
            return None;
        }
        let asks =
            |line: &&str| ["visit", "open", "browser"].iter().any(|word| line.to_lowercase().contains(word));
        let mut words =
            latest.complaints().skip_while(|line| !asks(line)).take(4).flat_map(str::split_whitespace);
        words.find(|word| word.starts_with("https://") && !word.contains("openssh.")).map(str::to_owned)
    }
}
