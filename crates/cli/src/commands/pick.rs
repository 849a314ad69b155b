//! `pick`: the menu, in a terminal.

mod console;
mod filter;
mod window;

use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use status_helper::protocol::{Follower, Goal, OpenedFrom, OwnPane, Reopened, Scope, StartingPoint};
use status_helper::{Client, Feed, View};
use status_jump::look;
use status_model::{Action, CutOff, Line, Marking, Session, Target};
use status_process::Process;
use status_source::clock;
use status_source::workers::{self, Task};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use super::watch::TICK;
use super::{focus, reopen};
use crate::arguments::{Origin, USUAL_SNOOZE, snooze_time};
use crate::output::asked_to_end;
use crate::output::picker::Screen;
use crate::output::table::Look;
use crate::output::words;
use console::Console;
use filter::Filter;
pub use window::open_in_a_terminal;

/// Machines that take longer join the list when they answer.
const PATIENCE_FOR_MACHINES: Duration = Duration::from_millis(50);

struct Picker<'a> {
    client: &'a Client,
    view: View,
    from: StartingPoint,
    filter: Filter,
    /// The keys of the sessions, as they have appeared.
    order: Vec<String>,
    /// The key of the selected session. It stays with that session as the rows move.
    selected: Option<String>,
    notice: Option<String>,
    /// The key of the session that Enter would now attach to.
    offered: Option<String>,
}

/// What happens once the picker has closed.
enum Exit {
    Leave,
    Jumped,
    /// The user is to be attached to the session with this key.
    Attach(String),
}

pub async fn run(client: &Client, origin: Origin, opened_from: Option<OpenedFrom>) -> Result<()> {
    // A desktop that was started from a text console hands that on as the output of its keys' commands.
    let has_a_terminal = Process::own().and_then(|own| own.pty()).is_some();
    if !has_a_terminal && open_in_a_terminal().await? {
        return Ok(());
    }
    ensure!(std::io::stdout().is_terminal(), "`pick` needs a terminal. `status` prints the same list");
    if let Some(terminal) = &origin.from {
        status_jump::Seat::process_on(terminal)?;
    }
    // Our own window is about to close, so the way back must lead to the one before it.
    let from =
        StartingPoint { is_interactive: true, opened_from: opened_from.clone(), ..origin.starting_point() };
    let mut console = Console::open()?;
    let exit = tokio::select! {
        exit = pick(client, from, &mut console) => exit?,
        asked = asked_to_end() => asked.map(|()| Exit::Leave)?,
    };
    drop(console);
    if let (Exit::Leave, Some(origin)) = (&exit, &opened_from) {
        window::leave_no_trace(origin).await?;
    }
    let Exit::Attach(key) = exit else { return Ok(()) };
    // This takes a new program, because our thread that reads the keys cannot be stopped.
    let mut command = std::process::Command::new(status_process::own_program()?);
    Err(command.args(["focus", "--attach", "--", &key]).exec()).context("cannot attach")
}

async fn pick(client: &Client, from: StartingPoint, console: &mut Console) -> Result<Exit> {
    let deadline = Instant::now() + PATIENCE_FOR_MACHINES;
    let mut feed = Feed::start(client, Scope::AllMachines, Follower::Passing, Some(deadline)).await?;
    let mut picker = Picker {
        client,
        view: feed.view(),
        from,
        filter: Filter::default(),
        order: Vec::new(),
        selected: feed.view().board.headline_session().map(|session| session.key.clone()),
        notice: None,
        offered: None,
    };
    let (peek_sender, mut peeks) = mpsc::unbounded_channel();
    let mut peeking: Option<(Arc<Session>, Task)> = None;
    let mut peek = (String::new(), String::new());
    loop {
        let (rows, cut_off) = (picker.rows(), picker.cut_off());
        let selected = picker.select_among(&rows, &cut_off);
        let session = selected.and_then(|index| rows.get(index));
        if peeking.as_ref().map(|(session, _)| session) != session {
            peeking =
                session.map(|session| (session.clone(), picker.start_peek(session, peek_sender.clone())));
        }
        let screen = Screen {
            board: &picker.view.board,
            settings: &picker.view.settings,
            filter: &picker.filter.text,
            rows: &rows,
            cut_off: &cut_off,
            selected,
            peek: if session.is_some_and(|session| session.key == peek.0) { &peek.1 } else { "" },
            notice: picker.notice.as_deref(),
            look: Look::of_stdout(),
        };
        console.draw(screen.lines())?;
        client.acknowledge(screen.cut_off_in_view()).await?;
        tokio::select! {
            event = console.next_event() => {
                let pressed = match event {
                    Some(Event::Key(key)) => Some((key, selected)),
                    Some(Event::Mouse(mouse)) => as_a_key(mouse, &screen),
                    Some(Event::Paste(text)) => {
                        picker.type_in(&text);
                        None
                    }
                    Some(_) => None,
                    None => return Ok(Exit::Leave),
                };
                if let Some((key, index)) = pressed
                    && let Some(exit) = picker.press(key, &rows, &cut_off, index).await?
                {
                    return Ok(exit);
                }
            }
            changed = feed.changed() => picker.view = changed.map(|()| feed.view())?,
            Some(found) = peeks.recv() => peek = found,
            () = sleep(TICK) => peeking = None,
        }
    }
}

/// Returns the key that does what the mouse asks for, and the entry that it applies to.
fn as_a_key(mouse: MouseEvent, screen: &Screen<'_>) -> Option<(KeyEvent, Option<usize>)> {
    match mouse.kind {
        MouseEventKind::ScrollDown => Some((KeyCode::Down.into(), screen.selected)),
        MouseEventKind::ScrollUp => Some((KeyCode::Up.into(), screen.selected)),
        MouseEventKind::Up(MouseButton::Left) => {
            Some((KeyCode::Enter.into(), Some(screen.entry_on(mouse.row.into())?)))
        }
        _ => None,
    }
}

impl Picker<'_> {
    fn type_in(&mut self, text: &str) {
        self.filter.add(text);
        self.selected = None;
    }

    /// Rows keep their places while the picker is open, and a new one goes to the end.
    fn rows(&mut self) -> Vec<Arc<Session>> {
        let View { board, settings, .. } = &self.view;
        let place_in = |order: &[String], row: &Session| order.iter().position(|key| row.has_had_key(key));
        for row in &board.sessions {
            if place_in(&self.order, row).is_none() {
                self.order.push(row.key.clone());
            }
        }
        let mut rows = board.sessions.clone();
        rows.sort_by_cached_key(|row| place_in(&self.order, row));
        self.filter.apply(rows, |row| {
            let place = row.place.as_deref().filter(|_| !settings.hide_details).unwrap_or_default();
            let rest = format!("{} {place} {}", words::description(row, settings, None), row.state);
            [row.shown_name(settings).to_string(), rest]
        })
    }

    fn cut_off(&mut self) -> Vec<CutOff> {
        let View { board, settings, .. } = &self.view;
        self.filter
            .apply(board.cut_off.clone(), |entry| [entry.shown_name(settings).to_string(), String::new()])
    }

    fn select_among(&mut self, rows: &[Arc<Session>], cut_off: &[CutOff]) -> Option<usize> {
        let is_selected = |row: &Arc<Session>| self.selected.as_ref().is_some_and(|key| row.has_had_key(key));
        let among_cut_off = cut_off.iter().position(|entry| Some(&entry.key) == self.selected.as_ref());
        let index = rows.iter().position(is_selected).or(among_cut_off.map(|index| rows.len() + index));
        self.select(rows, cut_off, index.unwrap_or(0));
        self.selected.as_ref().map(|_| index.unwrap_or(0))
    }

    /// Sends the session's key and what its pane shows.
    fn start_peek(&self, session: &Arc<Session>, sender: mpsc::UnboundedSender<(String, String)>) -> Task {
        let (session, settings) = (session.clone(), self.view.settings.clone());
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
        cut_off: &[CutOff],
        selected: Option<usize>,
    ) -> Result<Option<Exit>> {
        let (index, last) = (selected.unwrap_or(0), (rows.len() + cut_off.len()).saturating_sub(1));
        let entry = selected.and_then(|index| cut_off.get(index.checked_sub(rows.len())?));
        let with_control = key.modifiers.contains(KeyModifiers::CONTROL);
        let offered = self.offered.take().filter(|key| rows.get(index).is_some_and(|row| row.key == *key));
        self.notice = None;
        match (key.code, with_control, entry) {
            (KeyCode::Enter, _, Some(entry)) => return Ok(self.reopen(entry).await),
            (KeyCode::Char('x'), true, Some(entry)) => {
                return self.client.forget(&entry.key).await.map(|()| None);
            }
            (KeyCode::Char('r' | 'z'), true, Some(_)) => return Ok(None),
            _ => {}
        }
        match (key.code, with_control) {
            (KeyCode::Esc, _) | (KeyCode::Char('c' | 'd' | 'g'), true) => return Ok(Some(Exit::Leave)),
            (KeyCode::Enter, _) if offered.is_some() => return Ok(offered.map(Exit::Attach)),
            (KeyCode::Enter, _) if selected.is_some() => return self.go(&rows[index]).await,
            (KeyCode::Down | KeyCode::Tab, _) | (KeyCode::Char('n' | 'j'), true) => {
                self.select(rows, cut_off, last.min(index + 1))
            }
            (KeyCode::Up | KeyCode::BackTab, _) | (KeyCode::Char('p' | 'k'), true) => {
                self.select(rows, cut_off, index.saturating_sub(1))
            }
            (KeyCode::Home | KeyCode::PageUp, _) => self.select(rows, cut_off, 0),
            (KeyCode::End | KeyCode::PageDown, _) => self.select(rows, cut_off, last),
            (KeyCode::Char(letter @ ('r' | 'z' | 'x')), true) if selected.is_some() => {
                let marked = self.mark(&rows[index].key, letter).await;
                self.notice = marked.err().map(|error| Line::new(&format!("{error:#}")).to_string());
            }
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => drop(self.filter.text.pop()),
            (KeyCode::Char('u' | 'w'), true) => self.filter.text.clear(),
            (KeyCode::Char(letter), false) => self.type_in(&letter.to_string()),
            _ => {}
        }
        Ok(None)
    }

    fn select(&mut self, rows: &[Arc<Session>], cut_off: &[CutOff], index: usize) {
        let mut keys = rows.iter().map(|row| &row.key).chain(cut_off.iter().map(|entry| &entry.key));
        self.selected = keys.nth(index).cloned();
    }

    async fn reopen(&mut self, entry: &CutOff) -> Option<Exit> {
        let notice = match reopen::one(self.client, entry, &self.view.settings, self.from.clone()).await {
            Ok(Reopened::NoWindow) => {
                "There is no window to open it in. Run `reopen` with its name".to_owned()
            }
            Ok(_) => return Some(Exit::Jumped),
            Err(error) => Line::new(&format!("{error:#}")).to_string(),
        };
        self.notice = Some(notice);
        None
    }

    /// Each key also undoes what it has done.
    async fn mark(&mut self, key: &str, letter: char) -> Result<()> {
        // The key before this one may have made a mark that has yet to be drawn.
        let board = self.client.current_view().await?.board;
        let session = board.session(key).context("The session has ended")?;
        let snooze = snooze_time(USUAL_SNOOZE).unwrap_or_default().as_millis() as i64;
        let (choices, refusal) = match letter {
            'r' => (
                [(Action::MarkUnseen, Marking::Unseen), (Action::MarkSeen, Marking::Seen)],
                "Only a finished or failed turn can be marked as seen",
            ),
            'z' => (
                [
                    (Action::Wake, Marking::Woken),
                    (Action::Snooze, Marking::SnoozedUntil(clock::now() + snooze)),
                ],
                "Only a blocked or waiting session can be snoozed",
            ),
            _ => (
                [(Action::BringBack, Marking::BroughtBack), (Action::Dismiss, Marking::Dismissed)],
                "Only a blocked or waiting session can be dismissed",
            ),
        };
        let choice = choices.into_iter().find(|(action, _)| session.can.contains(action));
        let (_, marking) = choice.context(refusal)?;
        self.client.mark(vec![session.current_episode()], marking).await
    }

    async fn go(&mut self, session: &Session) -> Result<Option<Exit>> {
        let own = Process::own().context("this process cannot be found in /proc")?;
        let mut from = self.from.clone();
        // For a session outside our zellij, the picker stays open to say what fell short.
        let is_beside_us = |target: &Target| status_jump::is_in_one_multiplexer(&own, target.process);
        from.own_pane
            .take_if(|pane| *pane == OwnPane::InPlace && !session.target.as_ref().is_some_and(is_beside_us));
        let is_floating = from.own_pane == Some(OwnPane::Floating);
        let jump = focus::jump(self.client, Goal::Session(session.key.clone()), from).await?;
        let has_moved = !jump.result.reached.is_empty();
        let is_left_behind = self.from.opened_from.is_some() || is_floating && session.remote.is_none();
        if jump.result.shortfall.is_none() || has_moved && is_left_behind {
            return Ok(Some(Exit::Jumped));
        }
        // The helper has hidden a floating pane before the jump.
        if is_floating {
            status_jump::toggle_pane_of(&own).await?;
        }
        self.offered = jump.attach_as.map(|_| session.key.clone());
        let offer = if self.offered.is_some() { "Enter attaches to it here" } else { "Esc leaves" };
        self.notice = Some(format!("{}. {offer}", jump.result.text));
        Ok(None)
    }
}
