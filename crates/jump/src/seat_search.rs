//! Finds the user's terminal through the layers, and the client of a layer that is on it.

use std::path::Path;

use anyhow::{Context, Result};
use status_model::{Settings, Shown};
use status_process::{Process, terminal};

use crate::Seat;
use crate::layer::pane_around;
use crate::look::{Viewer, outer_viewers};
use crate::nesting::MAX_NESTING;
use crate::pane::Pane;

impl Seat {
    /// Where `tty` is itself a pane, the user is at the terminal that shows that pane.
    pub async fn at(tty: &Path, settings: &Settings) -> Result<Self> {
        let process = Self::process_on(tty)?;
        Ok(Self::around(process, settings).await.unwrap_or_else(|| Self { tty: tty.to_owned() }))
    }

    /// Fails for a path that is no terminal in use.
    pub fn process_on(tty: &Path) -> Result<Process> {
        let process = Self { tty: tty.to_owned() }.process();
        process.with_context(|| format!("{tty:?} is no terminal in use, such as /dev/pts/3"))
    }

    /// Returns the terminal that shows the pane of a process, or `None` for one that is in no pane.
    pub async fn around(process: Process, settings: &Settings) -> Option<Self> {
        pane_around(&process)?;
        let viewers =
            outer_viewers(Viewer::of(0, &process.id().into()).into_iter().collect(), settings).await;
        let showing = viewers.iter().filter(|viewer| viewer.shown != Shown::No);
        Some(Self {
            tty: showing
                .filter_map(|viewer| viewer.process.pty())
                .max_by_key(|tty| terminal::last_input(tty))?,
        })
    }

    /// The client of the pane's layer that is on this terminal, or in a pane that this terminal can show.
    pub(crate) async fn client_of(&self, pane: &Pane, settings: &Settings) -> Result<Option<Process>> {
        let clients = pane.layer.attached_clients(pane).await?;
        let mut ends: Vec<_> = clients.into_iter().map(|client| (client.clone(), client)).collect();
        for _ in 0..MAX_NESTING {
            if let Some((client, _)) = ends.iter().find(|(_, end)| self.holds(end)) {
                return Ok(Some(client.clone()));
            }
            for (client, end) in std::mem::take(&mut ends) {
                let Some(outer) = pane_around(&end).filter(|outer| outer.obstacle(settings).is_none()) else {
                    continue;
                };
                let further = outer.layer.attached_clients(&outer).await.unwrap_or_default();
                ends.extend(further.into_iter().map(|end| (client.clone(), end)));
            }
        }
        Ok(None)
    }
}
