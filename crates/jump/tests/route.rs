//! The route of a jump, with a fake desktop.

mod fake;

use fake::{FakeDesktop, FakeSession};
use status_jump::{Outcome, Reached, Shortfall, Trail, jump};
use status_model::{Attach, Reason, Settings};
use strum::VariantArray;

fn with_windows_of(owners: &[u32]) -> FakeDesktop {
    FakeDesktop { owners: owners.to_vec(), ..FakeDesktop::default() }
}

async fn jump_to(session: &FakeSession, desktop: Option<&FakeDesktop>) -> Outcome {
    jump(&session.target, &Settings::default(), desktop.map(|fake| fake as _), &Trail::default()).await
}

#[tokio::test]
async fn only_the_window_of_an_ancestor_is_raised() {
    let session = FakeSession::in_terminal("unheard-of");
    let desktop = with_windows_of(&[u32::MAX, session.terminal]);
    assert!(jump_to(&session, Some(&desktop)).await.reached.contains(&Reached::Window));
    assert_eq!(*desktop.raised.lock().unwrap(), [1]);
}

#[tokio::test]
async fn without_proof_of_the_window_none_is_raised() {
    let session = FakeSession::in_terminal("unheard-of");
    for owners in [&[][..], &[u32::MAX], &[session.terminal; 2]] {
        let desktop = with_windows_of(owners);
        assert_eq!(jump_to(&session, Some(&desktop)).await, Outcome::nothing(Shortfall::NoWindow));
        assert!(desktop.raised.lock().unwrap().is_empty());
    }
}

#[tokio::test]
async fn without_a_desktop_the_jump_says_so() {
    let session = FakeSession::in_terminal("foot");
    assert_eq!(jump_to(&session, None).await, Outcome::nothing(Shortfall::NoDesktop));
}

#[tokio::test]
async fn a_reused_pid_leads_nowhere() {
    let mut session = FakeSession::in_terminal("foot");
    session.target.process.start += 1;
    let desktop = with_windows_of(&[session.terminal]);
    assert_eq!(jump_to(&session, Some(&desktop)).await, Outcome::nothing(Shortfall::Gone));
    assert!(desktop.raised.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_new_terminal_that_never_runs_its_command_is_not_reached() {
    let mut session = FakeSession::in_terminal("unheard-of");
    session.target.attach = Some(Attach {
        open_in: None,
        program: Some("agent".into()),
        arguments: vec!["job-1".into()],
        variables: Vec::new(),
    });
    let desktop = FakeDesktop::default();
    assert_eq!(jump_to(&session, Some(&desktop)).await, Outcome::nothing(Shortfall::Detached));
    assert!(desktop.opened.lock().unwrap()[0].ends_with(&["agent".to_owned(), "job-1".to_owned()]));
}

#[test]
fn the_released_shortfalls_stay() {
    let first = "gone unreachable switched-off no-answer no-pane several-clients detached no-desktop no-window no-tab superseded";
    let second = "sandboxed unknown-layer no-link no-log-in no-way-back";
    for word in first.split(' ').chain(second.split(' ')) {
        assert_eq!(word.parse::<Shortfall>().unwrap().to_string(), word);
    }
}

#[test]
fn the_extension_has_words_for_every_reason_and_shortfall() {
    let (reasons, shortfalls) = (
        include_str!("../../../extension/panel/words.js"),
        include_str!("../../../extension/jump/shortfalls.js"),
    );
    for reason in Reason::VARIANTS {
        assert!(reasons.contains(&format!("case '{reason}':")), "{reason}");
    }
    for shortfall in Shortfall::VARIANTS {
        assert!(shortfalls.contains(&format!("case '{shortfall}':")), "{shortfall}");
    }
}

#[test]
fn a_title_is_the_same_with_a_spinner_or_our_marker() {
    for title in ["fix the build", "✳ fix the build", "⠂ fix the build\u{200b}\u{2060}\u{200b}"] {
        assert_eq!(status_jump::steady_title(title), "fix the build");
    }
}
