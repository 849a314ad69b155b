//! `serve`: the far end of another machine's link to this one.

use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use status_helper::Client;
use status_helper::engine::{Engine, Options};
use status_helper::protocol::Scope;
use status_machine::far::{self, Far};
use status_machine::protocol::{FromFar, FromNear, MAX_LINE_BYTES, to_line};
use status_process::Environment;
use status_source::{Watcher, clock, workers};
use status_store::Paths;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};

/// After a silent drop, stdin stays open for hours. The near end pings well within this time.
const LEASE: Duration = Duration::from_secs(90);
/// The near end sends its settings as soon as it has our hello.
const SETTINGS_PATIENCE: Duration = Duration::from_secs(2);

pub async fn run(paths: &Paths) -> Result<()> {
    // A start-up file may have left a line unfinished.
    io::stdout().write_all(b"\n")?;
    send(vec![far::hello()]).await?;
    let mut incoming = read_stdin();
    let mut first = timeout(SETTINGS_PATIENCE, incoming.recv()).await.ok().flatten();
    let settings = match first.take_if(|message| matches!(message, FromNear::Settings(_))) {
        Some(FromNear::Settings(settings)) => Some(settings),
        _ => None,
    };
    let options =
        Options { watcher: Watcher::new(), caller: Environment::own(), settings, links: None, check: None };
    let mut engine = Engine::start(paths, options).await?;
    let mut far = Far::default();
    let mut outgoing = far.news(engine.board());
    outgoing.push(FromFar::Ready);
    let mut has_news = false;
    let mut heard_at = Instant::now();
    loop {
        send(std::mem::take(&mut outgoing)).await?;
        let message = tokio::select! {
            biased;
            Some(message) = async { first.take() } => Some(message),
            () = sleep_until(far.next_send_at.unwrap_or(heard_at)), if has_news => {
                (outgoing, has_news) = (far.news(engine.board()), false);
                continue;
            }
            message = incoming.recv() => message,
            () = sleep_until(heard_at + LEASE) => None,
            woken = engine.wake_up() => {
                woken?;
                let before = engine.board().clone();
                engine.update();
                has_news |= *engine.board() != before;
                continue;
            }
        };
        heard_at = Instant::now();
        match message {
            None => return Ok(()),
            Some(FromNear::Ping) => outgoing.push(FromFar::Pong { now: clock::now() }),
            Some(FromNear::Refresh) => {
                engine.refresh();
                outgoing.push(FromFar::Pong { now: clock::now() });
            }
            Some(FromNear::Settings(settings)) => engine.use_settings(settings),
            Some(FromNear::Ask { serial, question }) => {
                let answer = far.answer(question, engine.settings(), paths).await;
                if answer.is_marked {
                    engine.read_again().await;
                    outgoing = far.news(engine.board());
                }
                outgoing.push(FromFar::Answer { serial, answer });
            }
            Some(FromNear::Unknown) => {}
        }
    }
}

pub async fn attach(client: &Client, key: &str) -> Result<()> {
    let board = client.view(Scope::Local).await?.board;
    let target = board.session(key).and_then(|session| session.target.as_ref());
    status_jump::login::attach_here(target.context("the session has ended")?).await
}

async fn send(messages: Vec<FromFar>) -> Result<()> {
    if messages.is_empty() {
        return Ok(());
    }
    let lines: Vec<u8> = messages.iter().flat_map(to_line).collect();
    Ok(timeout(LEASE, workers::run(move || io::stdout().write_all(&lines)))
        .await
        .context("nobody reads")??)
}

/// The channel closes at the end of the input.
fn read_stdin() -> mpsc::Receiver<FromNear> {
    let (sender, receiver) = mpsc::channel(16);
    std::thread::spawn(move || {
        let mut line = Vec::new();
        while io::stdin()
            .lock()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)
            .is_ok_and(|length| length > 0)
        {
            let _ = sender.blocking_send(serde_json::from_slice(&line).unwrap_or(FromNear::Unknown));
            line.clear();
        }
    });
    receiver
}
