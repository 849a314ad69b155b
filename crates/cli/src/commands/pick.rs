//! `pick`: the menu, in a terminal.

mod console;

use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use status_helper::engine::{Engine, Scope};
use status_helper::visit::Goal;
use status_jump::{Desktop, Seat, Trail, jump, look, poll};
use status_model::{Line, Marking, Session, Settings};
use status_process::Process;
use status_source::clock;
use status_source::workers::{self, Task};
use status_store::Paths;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use super::focus::would_attaching_help;
use super::here::{Here, other_desktop};
use super::marks;
use super::turn::Turn;
use super::watch::TICK;
use crate::arguments::{Place, USUAL_SNOOZE, snooze_time};
use crate::output::picker::{self, Screen};
use crate::output::table::Look;
use crate::output::{asked_to_end, name_of};
use console::Console;

/// Machines that take longer join the list when they answer.
const PATIENCE_FOR_MACHINES: Duration = Duration::from_millis(50);

const NEW_WINDOW_PATIENCE: Duration = Duration::from_secs(2);
const OPENED_FROM: &str = "--opened-from";

struct Picker {
    engine: Engine,
    here: Here,
    is_floating: bool,
    opened_from: Option<u64>,
    filter: String,
    /// The key of the selected session. It stays with that session as the rows move.
    selected: Option<String>,
    notice: Option<String>,
    /// The key of the session that Enter would now attach to.
    offered: Option<String>,
}

enum Ending {
    Leave,
    /// With the session's key.
    Attach(String),
}

/// Says whether there was a desktop to open it on.
pub async fn open_in_a_terminal() -> Result<bool> {
    let Some(desktop) = other_desktop().await else { return Ok(false) };
    // Until the terminal has opened, the keys that are meant for the picker would go to the session in front.
    let _hold = desktop.hold_keyboard(Duration::ZERO);
    let is_a_picker = |process: &Process| process.is_ours() && process.has_argument(&[OPENED_FROM]);
    if let Some(open) = Process::all().find(is_a_picker)
        && raise(open, desktop.clone()).await
    {
        return Ok(true);
    }
    let mut command = vec![std::env::current_exe()?.to_string_lossy().into_owned(), "pick".to_owned()];
    let focused = desktop.windows().await?.into_iter().find(|window| window.focused);
    command.extend(focused.into_iter().flat_map(|window| [OPENED_FROM.to_owned(), window.id.to_string()]));
    desktop.open_terminal(&command).await.map(|()| true)
}

/// Says whether the process's window now has the keyboard.
async fn raise(process: Process, desktop: Arc<dyn Desktop>) -> bool {
    workers::run_async(async move || {
        let (target, settings, trail) = (process.id().into(), Settings::default(), Trail::default());
        let has_landed =
            async || jump(&target, &settings, Some(&*desktop), &trail).await.has_landed().then_some(());
        poll(NEW_WINDOW_PATIENCE, has_landed).await.is_some()
    })
    .await
}

pub async fn run(paths: &Paths, place: Place, opened_from: Option<u64>) -> Result<()> {
    // A desktop that was started from a text console hands that on as the output of its keys' commands.
    if Seat::of_own_terminal().is_none() && open_in_a_terminal().await? {
        return Ok(());
    }
    ensure!(std::io::stdout().is_terminal(), "`pick` needs a terminal. `status` prints the same list");
    let mut console = Console::open()?;
    let ending = tokio::select! {
        ending = pick(paths, place, opened_from, &mut console) => ending?,
        asked = asked_to_end() => asked.map(|()| Ending::Leave)?,
    };
    drop(console);
    let Ending::Attach(key) = ending else { return Ok(()) };
    // A new program, because our thread that reads the keys cannot be stopped.
    let mut command = std::process::Command::new(std::env::current_exe()?);
    Err(command.args(["focus", "--attach", "--", &key]).exec()).context("cannot attach")
}

async fn pick(
    paths: &Paths,
    place: Place,
    opened_from: Option<u64>,
    console: &mut Console,
) -> Result<Ending> {
    let engine =
        Engine::watching_by(paths, Scope::COMMAND, Some(Instant::now() + PATIENCE_FOR_MACHINES)).await?;
    let mut here = Here::find(&engine, &place).await?;
    if !here.has_desktop() {
        here.seat = here.seat.or_else(Seat::of_own_terminal);
    }
    // sway opens a window behind a fullscreen one, which would get the keys that are meant for us.
    let own = Process::find(std::process::id()).filter(|_| opened_from.is_some());
    if let Some((own, desktop)) = own.zip(here.desktop.clone()) {
        raise(own, desktop).await;
    }
    let mut picker = Picker {
        engine,
        here,
        is_floating: place.floating,
        opened_from,
        filter: String::new(),
        selected: None,
        notice: None,
        offered: None,
    };
    let (peek_sender, mut peeks) = mpsc::unbounded_channel();
    let mut peeking: Option<(Arc<Session>, Task)> = None;
    let mut peek = (String::new(), String::new());
    loop {
        let rows = picker.rows();
        let selected = picker.select_among(&rows);
        let session = selected.map(|index| &rows[index]);
        if peeking.as_ref().map(|(session, _)| session) != session {
            peeking =
                session.map(|session| (session.clone(), picker.start_peek(session, peek_sender.clone())));
        }
        let screen = Screen {
            board: picker.engine.board(),
            settings: picker.engine.settings(),
            filter: &picker.filter,
            rows: &rows,
            selected,
            peek: if session.is_some_and(|session| session.key == peek.0) { &peek.1 } else { "" },
            notice: picker.notice.as_deref(),
        };
        console.draw(screen.lines(Look::of_stdout()))?;
        tokio::select! {
            event = console.next_event() => match event {
                Some(Event::Key(key)) => if let Some(ending) = picker.press(key, &rows, selected).await? {
                    return Ok(ending);
                },
                Some(_) => {}
                None => return Ok(Ending::Leave),
            },
            advanced = picker.engine.advance() => drop(advanced?),
            Some(found) = peeks.recv() => peek = found,
            () = sleep(TICK) => peeking = None,
        }
    }
}

impl Picker {
    fn rows(&self) -> Vec<Arc<Session>> {
        let mut rows = self.engine.board().sessions.clone();
        rows.retain(|row| picker::matches(row, self.engine.settings(), &self.filter));
        // A name counts for more than a word in a title.
        let filter = self.filter.trim().to_lowercase();
        rows.sort_by_key(|row| !name_of(row, self.engine.settings()).to_lowercase().starts_with(&filter));
        rows
    }

    fn select_among(&mut self, rows: &[Arc<Session>]) -> Option<usize> {
        let is_selected = |row: &Arc<Session>| self.selected.as_ref().is_some_and(|key| row.has_had_key(key));
        let index = rows.iter().position(is_selected).unwrap_or(0);
        self.selected = Some(rows.get(index)?.key.clone());
        Some(index)
    }

    /// Sends the session's key and what its pane shows.
    fn start_peek(&self, session: &Arc<Session>, sender: mpsc::UnboundedSender<(String, String)>) -> Task {
        let (session, settings) = (session.clone(), self.engine.settings().clone());
        Task::spawn(workers::run_async(async move || {
            if let Some(target) = session.target.as_ref().filter(|_| !settings.hide_details) {
                let screen = look::screen_of(target, &settings).await.unwrap_or_default();
                let _ = sender.send((session.key.clone(), screen));
            }
        }))
    }

    async fn press(
        &mut self,
        key: KeyEvent,
        rows: &[Arc<Session>],
        selected: Option<usize>,
    ) -> Result<Option<Ending>> {
        let (index, last) = (selected.unwrap_or(0), rows.len().saturating_sub(1));
        let with_control = key.modifiers.contains(KeyModifiers::CONTROL);
        let offered = self.offered.take();
        self.notice = None;
        match (key.code, with_control) {
            (KeyCode::Esc, _) | (KeyCode::Char('c' | 'd' | 'g'), true) => return Ok(Some(Ending::Leave)),
            (KeyCode::Enter, _) if offered.is_some() => return Ok(offered.map(Ending::Attach)),
            (KeyCode::Enter, _) if selected.is_some() => return self.go(&rows[index]).await,
            (KeyCode::Down | KeyCode::Tab, _) | (KeyCode::Char('n' | 'j'), true) => {
                self.select(rows, last.min(index + 1))
            }
            (KeyCode::Up | KeyCode::BackTab, _) | (KeyCode::Char('p' | 'k'), true) => {
                self.select(rows, index.saturating_sub(1))
            }
            (KeyCode::Home | KeyCode::PageUp, _) => self.select(rows, 0),
            (KeyCode::End | KeyCode::PageDown, _) => self.select(rows, last),
            (KeyCode::Char(letter @ ('r' | 'z' | 'x')), true) if selected.is_some() => {
                self.mark(&rows[index], letter).await
            }
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => drop(self.filter.pop()),
            (KeyCode::Char('u' | 'w'), true) => self.filter.clear(),
            (KeyCode::Char(letter), false) if !letter.is_control() => {
                self.filter.push(letter);
                self.selected = None;
            }
            _ => {}
        }
        Ok(None)
    }

    fn select(&mut self, rows: &[Arc<Session>], index: usize) {
        self.selected = rows.get(index).map(|row| row.key.clone());
    }

    /// Each key also undoes what it has done.
    async fn mark(&mut self, session: &Arc<Session>, letter: char) {
        let snooze = snooze_time(USUAL_SNOOZE).unwrap_or_default().as_millis() as i64;
        let (marking, refusal) = match letter {
            'r' if session.seen => (Marking::Unseen, ""),
            'r' => (Marking::Seen, "Only a finished or failed turn can be marked as seen"),
            'z' if session.snoozed_until.is_some() => (Marking::Woken, ""),
            'z' => (
                Marking::SnoozedUntil(clock::now() + snooze),
                "Only a blocked or waiting session can be snoozed",
            ),
            _ if session.marks.dismissed_at.is_some() => (Marking::BroughtBack, ""),
            _ => (Marking::Dismissed, "Only a blocked or waiting session can be dismissed"),
        };
        if session.need_for(marking).is_none() {
            self.notice = Some(refusal.to_owned());
        } else if let Err(error) = marks::mark(&self.engine, &[session], marking).await {
            self.notice = Some(Line::new(&format!("{error:#}")).to_string());
        }
        // The next key may undo it, and must find it done.
        self.engine.read_again().await;
    }

    async fn go(&mut self, session: &Arc<Session>) -> Result<Option<Ending>> {
        let turn = Turn::take(&self.engine.context().paths).await;
        if self.is_floating {
            status_jump::toggle_own_pane().await?;
        }
        // Our own window is about to close, so the way back must lead to the one before it.
        self.here.origin = self.opened_from;
        let answer = self
            .here
            .go(&self.engine, Goal::Session(session.key.clone()), turn)
            .await
            .context("nothing was tried")?;
        let has_moved = !answer.reached.is_empty();
        let is_left_behind = self.opened_from.is_some() || self.is_floating && session.remote.is_none();
        if answer.shortfall.is_none() || has_moved && is_left_behind {
            return Ok(Some(Ending::Leave));
        }
        if self.is_floating {
            status_jump::toggle_own_pane().await?;
        }
        self.offered = would_attaching_help(&self.engine, session, &answer).then(|| session.key.clone());
        let offer = if self.offered.is_some() { "Enter attaches to it here" } else { "Esc leaves" };
        self.notice = Some(format!("{}. {offer}", answer.text));
        Ok(None)
    }
}
