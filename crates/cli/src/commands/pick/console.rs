//! Our terminal, taken over for a full screen and given back however we end.

use std::io::{self, Write};

use anyhow::Result;
use crossterm::cursor::{Hide, MoveTo, Show};
use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture, Event,
};
use crossterm::style::Print;
use crossterm::terminal::{self, Clear, ClearType, DisableLineWrap, EnableLineWrap};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{execute, queue};
use tokio::sync::mpsc;

pub struct Console {
    events: mpsc::UnboundedReceiver<Event>,
    drawn: Vec<String>,
}

/// This fails only where the terminal has gone.
fn restore() {
    let _ = execute!(
        io::stdout(),
        DisableMouseCapture,
        DisableBracketedPaste,
        EnableLineWrap,
        Show,
        LeaveAlternateScreen
    );
    let _ = terminal::disable_raw_mode();
}

impl Console {
    pub fn open() -> Result<Self> {
        terminal::enable_raw_mode()?;
        let usual_hook = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            usual_hook(panic);
        }));
        let (sender, events) = mpsc::unbounded_channel();
        let console = Self { events, drawn: Vec::new() };
        // A terminal may draw a character wider than we count it, and that must not spill into the next line.
        execute!(
            io::stdout(),
            EnterAlternateScreen,
            Hide,
            DisableLineWrap,
            EnableMouseCapture,
            EnableBracketedPaste
        )?;
        std::thread::spawn(move || while event::read().is_ok_and(|event| sender.send(event).is_ok()) {});
        Ok(console)
    }

    /// Returns `None` once the terminal has gone. Safe to cancel.
    pub async fn next_event(&mut self) -> Option<Event> {
        let event = self.events.recv().await?;
        if matches!(event, Event::Resize(..)) {
            self.drawn.clear();
        }
        Some(event)
    }

    /// Writes only the lines that have changed.
    pub fn draw(&mut self, lines: Vec<String>) -> io::Result<()> {
        let mut frame = Vec::new();
        for (number, line) in
            lines.iter().enumerate().filter(|(number, line)| self.drawn.get(*number) != Some(line))
        {
            queue!(frame, MoveTo(0, number as u16), Clear(ClearType::CurrentLine), Print(line))?;
        }
        self.drawn = lines;
        io::stdout().write_all(&frame)?;
        io::stdout().flush()
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        restore();
    }
}
