//! The route of a jump, with a fake desktop. A shell plays a terminal that we have never heard of.

use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use async_trait::async_trait;
use status_jump::{Desktop, Failure, Outcome, Reached, Reply, Request, Shortfall, Window, jump};
use status_model::{Attach, ProcessId, Settings, Target};
use status_process::Process;

#[derive(Default)]
struct Fake {
    windows: Vec<Window>,
    /// What goes wrong with everything but the list of windows.
    failure: Option<Failure>,
    asked: Mutex<Vec<(&'static str, u64, Vec<String>)>>,
}

#[async_trait]
impl Desktop for Fake {
    async fn ask(&self, request: Request<'_>) -> Result<Reply, Failure> {
        self.asked.lock().unwrap().push(request.to_wire());
        match (request, &self.failure) {
            (Request::Windows, _) => Ok(Reply { windows: self.windows.clone(), ..Reply::default() }),
            (_, Some(failure)) => Err(failure.clone()),
            (Request::Activate(window), _) => Ok(Reply { windows: vec![window.clone()], ..Reply::default() }),
            (Request::OpenTerminal(_), _) => Ok(Reply { text: "a terminal".into(), ..Reply::default() }),
            _ => Ok(Reply::default()),
        }
    }

    fn bus(&self) -> Option<&zbus::Connection> {
        None
    }
}

impl Fake {
    fn with_windows_of(pids: &[u32]) -> Self {
        let window =
            |(id, pid): (u64, &u32)| Window { id, pid: *pid, bus_name: String::new(), focused: false };
        Self { windows: (1..).zip(pids).map(window).collect(), ..Self::default() }
    }

    fn raised(&self) -> Vec<u64> {
        let asked = self.asked.lock().unwrap();
        asked.iter().filter(|(action, ..)| *action == "activate").map(|(_, window, _)| *window).collect()
    }
}

/// A session, below a process that stands for its terminal.
struct Session {
    terminal: Child,
    target: Target,
}

impl Session {
    /// The terminal leaves our tree, so that a tmux or a terminal around the test is none of its ancestors.
    fn start() -> (Self, u32) {
        let script = r#"exec 3<&0; setsid -f sh -c 'cat <&3 >/dev/null & echo $!; wait'"#;
        let mut terminal = Command::new("sh")
            .args(["-c", script])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut pid = String::new();
        std::io::BufRead::read_line(&mut std::io::BufReader::new(terminal.stdout.take().unwrap()), &mut pid)
            .unwrap();
        let stdin = terminal.stdin.take();
        terminal.wait().unwrap();
        terminal.stdin = stdin;
        let process = Process::find(pid.trim().parse().unwrap()).unwrap();
        let target = Target {
            process: ProcessId { pid: process.pid, start: process.start },
            attach: None,
            chat: None,
        };
        (Self { terminal, target }, process.parent)
    }

    async fn jump(&self, desktop: &Fake) -> Outcome {
        jump(&self.target, &Settings::default(), Some(desktop)).await.outcome
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.terminal.stdin = None;
    }
}

#[tokio::test]
async fn only_the_window_of_an_ancestor_is_raised() {
    let (session, terminal) = Session::start();
    let desktop = Fake::with_windows_of(&[u32::MAX, terminal]);
    assert!(session.jump(&desktop).await.reached.contains(&Reached::Window));
    assert_eq!(desktop.raised(), [2]);
}

#[tokio::test]
async fn without_proof_of_the_window_none_is_raised() {
    let (session, terminal) = Session::start();
    for owners in [&[][..], &[u32::MAX], &[terminal, terminal]] {
        let desktop = Fake::with_windows_of(owners);
        assert_eq!(session.jump(&desktop).await, Outcome::nothing(Shortfall::NoWindow));
        assert!(desktop.raised().is_empty());
    }
}

#[tokio::test]
async fn a_request_that_fails_names_its_cause() {
    let (session, terminal) = Session::start();
    for (failure, shortfall) in
        [(Failure::NoAnswer, Shortfall::NoDesktop), (Failure::WindowClosed, Shortfall::NoWindow)]
    {
        let desktop = Fake { failure: Some(failure), ..Fake::with_windows_of(&[terminal]) };
        assert_eq!(session.jump(&desktop).await, Outcome::nothing(shortfall));
    }
}

#[tokio::test]
async fn a_reused_pid_leads_nowhere() {
    let (mut session, terminal) = Session::start();
    session.target.process.start += 1;
    let desktop = Fake::with_windows_of(&[terminal]);
    assert_eq!(session.jump(&desktop).await, Outcome::nothing(Shortfall::Gone));
    assert!(desktop.asked.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_background_session_gets_a_new_terminal() {
    let (mut session, _) = Session::start();
    session.target.attach =
        Some(Attach { program: Some("agent"), arguments: vec!["job-1".into()], variables: &[] });
    let desktop = Fake::default();
    assert_eq!(session.jump(&desktop).await.reached, [Reached::NewTerminal]);
    assert_eq!(desktop.asked.lock().unwrap()[0].2, ["env", "agent", "job-1"]);
}

#[test]
fn the_words_of_the_first_release_stay() {
    let shortfalls = "gone unreachable switched-off no-answer no-pane several-clients detached no-desktop no-window no-tab superseded";
    for word in shortfalls.split(' ') {
        assert!(Shortfall::ALL.iter().any(|shortfall| shortfall.word() == word), "{word}");
    }
    let window = &Fake::with_windows_of(&[1]).windows[0];
    let requests = [
        Request::Windows,
        Request::Activate(window),
        Request::Token(window),
        Request::AwaitFocus(window),
        Request::Unfocus(window),
        Request::ListenForTitle(""),
        Request::ListenForNotification(window),
        Request::Heard,
        Request::OpenTerminal(&[]),
    ];
    let actions = "windows activate token await-focus unfocus listen-for-title listen-for-notification heard open-terminal";
    assert_eq!(requests.map(|request| request.to_wire().0).join(" "), actions);
}

#[test]
fn the_extension_has_words_for_every_reason_and_shortfall() {
    for reason in status_model::Reason::ALL {
        assert!(
            include_str!("../../../extension/panel/words.js").contains(&format!("case '{reason}':")),
            "{reason}"
        );
    }
    for word in Shortfall::ALL.iter().map(|shortfall| shortfall.word()) {
        assert!(
            include_str!("../../../extension/jump/shortfalls.js").contains(&format!("case '{word}':")),
            "{word}"
        );
    }
}

#[test]
fn a_title_is_the_same_with_a_spinner_or_our_marker() {
    for title in ["fix the build", "✳ fix the build", "⠂ fix the build\u{200b}\u{2060}\u{200b}"] {
        assert_eq!(status_jump::front::steady_title(title), "fix the build");
    }
}
