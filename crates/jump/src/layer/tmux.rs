//! tmux: one `switch-client` sets session, window and pane.

mod own;
mod server;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use status_model::{Host, Settings, Shown};
use status_process::Process;

use crate::background::with_variables_of;
use crate::pane::{Layer, Pane, Switched, Tabs};
use crate::trail::Bookmark;
use crate::{Shortfall, Trail};
pub use own::{OwnTmux, TmuxClient};
pub use server::forget_listings;
use server::{Client, Listed, Listing, Server};

pub(super) struct Tmux;

/// What a jump has changed. Each goes with the server's socket.
#[derive(Serialize, Deserialize)]
enum Undo {
    Switch { client: String, target: String },
    Unzoom { target: String },
}

#[async_trait(?Send)]
impl Layer for Tmux {
    fn host(&self) -> Host {
        Host::Tmux
    }

    fn pane_name(&self) -> Option<&'static str> {
        Some("tmux pane")
    }

    fn is_server(&self, process: &Process) -> bool {
        process.name == "tmux: server"
    }

    fn is_on(&self, settings: &Settings) -> bool {
        settings.tmux
    }

    async fn attached_clients(&self, pane: &Pane) -> Result<Vec<Process>> {
        let listing = Server::of(pane)?.list_unless_just_listed().await?;
        Ok(listing.typing_clients().map(|client| client.process.clone()).collect())
    }

    fn can_be_attached(&self) -> bool {
        true
    }

    async fn attach_command(&self, pane: &Pane) -> Result<Option<Vec<OsString>>> {
        let server = Server::of(pane)?;
        let listing = server.list().await?;
        let found = listing.entries_of(pane).next().context("tmux does not list the pane")?;
        let mut command = with_variables_of(&server.process, &[]);
        command.push(server.process.named_program().context("it is in a sandbox")?.into());
        command.extend(["-S".into(), server.socket.into()]);
        command.extend(["attach", "-t", &found.target].map(OsString::from));
        Ok(Some(command))
    }

    async fn clients_showing(&self, panes: &[Pane]) -> Result<Vec<Vec<(Process, Shown)>>> {
        let listing = Server::of(&panes[0])?.list_unless_just_listed().await?;
        let showing = |pane: &Pane| match listing.client_under_popup(pane) {
            Some(client) => vec![(client.process.clone(), listing.certainty_of_popup())],
            None => {
                let clients = listing.clients.iter();
                clients.map(|client| (client.process.clone(), listing.shows(client, pane))).collect()
            }
        };
        Ok(panes.iter().map(showing).collect())
    }

    async fn switch(&self, pane: &Pane, trail: &Trail) -> Result<Switched> {
        let server = Server::of(pane)?;
        let listing = server.list_unless_just_listed().await?;
        if let Some(client) = listing.client_under_popup(pane) {
            return Ok(Switched::Attached { clients: vec![client.process.clone()], missed: None });
        }
        let first = listing.entries_of(pane).next().context("tmux does not list the pane")?;
        let in_session_of = |client: &Client| {
            listing.entries_of(pane).find(|listed| session_of(&listed.target) == session_of(&client.target))
        };
        // A popup is for the session that it shows, so its client is never taken to another.
        let usable =
            listing.typing_clients().filter(|client| !client.is_in_popup || in_session_of(client).is_some());
        let rank = |client: &&Client| {
            let is_users = pane.users_client == Some(client.process.pid);
            (is_users, in_session_of(client).is_some(), client.is_in_popup, client.activity)
        };
        let Some(client) = usable.max_by_key(rank) else { return Ok(Switched::Detached) };

        let goal = in_session_of(client).unwrap_or(first);
        let before = listing.in_front_of(client).and_then(|listed| Process::find(listed.pid));
        let switch = Undo::Switch { client: client.name.clone(), target: client.target.clone() };
        trail.note(&pane.server, client.process.pid, (&server.socket, switch), before.as_slice());
        if let Some(zoomed) = listing.zoomed_over(goal) {
            let unzoom = Undo::Unzoom { target: zoomed.target.clone() };
            trail.note(&pane.server, zoomed.pid, (&server.socket, unzoom), &[]);
        }
        server.switch(&client.name, &goal.target).await?;
        Ok(Switched::Attached { clients: vec![client.process.clone()], missed: listing.cover(client, goal) })
    }

    /// Attaching leads to the pane, and this finds out whether anything covers it.
    async fn switch_once_attached(&self, pane: &Pane, trail: &Trail) -> Option<Result<Switched>> {
        Some(self.switch(pane, trail).await)
            .filter(|switched| !matches!(switched, Ok(Switched::Attached { missed: None, .. })))
    }

    async fn restore(&self, server: &Process, bookmark: Bookmark) -> Result<()> {
        let (socket, undo): (PathBuf, Undo) = serde_json::from_value(bookmark)?;
        let server = Server { process: server.clone(), socket };
        // This checks that no other server has taken the socket's path.
        let listing = server.list().await?;
        match undo {
            Undo::Switch { client, target } => server.switch(&client, &target).await,
            Undo::Unzoom { target } => {
                if listing.panes.iter().any(|listed| listed.target == target && !listed.is_zoomed) {
                    server.call(&["resize-pane", "-Z", "-t", &target]).await?;
                }
                Ok(())
            }
        }
    }

    async fn open_tab(&self, pane: &Pane, name: &str, command: &[String]) -> Result<bool> {
        let server = Server::of(pane)?;
        let listing = server.list().await?;
        let rank = |client: &&Client| (pane.users_client == Some(client.process.pid), client.activity);
        let client = listing.typing_clients().max_by_key(rank).map(|client| &client.target);
        let target = client.or_else(|| Some(&listing.entries_of(pane).next()?.target));
        let session =
            format!("{}:", target.and_then(|target| session_of(target)).context("tmux has no client")?);
        let mut arguments = vec!["new-window", "-t", &session, "-n", name, "--"];
        arguments.extend(command.iter().map(String::as_str));
        server.call(&arguments).await.map(|_| true)
    }

    async fn screen(&self, pane: &Pane) -> Option<String> {
        let server = Server::of(pane).ok()?;
        let listing = server.list_unless_just_listed().await.ok()?;
        let target = &listing.entries_of(pane).next()?.target;
        server.call(&["capture-pane", "-p", "-t", target]).await.ok()
    }

    async fn tabs(&self, panes: &[Pane]) -> Result<Tabs> {
        let listing = Server::of(&panes[0])?.list().await?;
        let name = |pane| Some(listing.entries_of(pane).next()?.window_name.clone());
        Ok(Tabs {
            names: panes.iter().map(name).collect(),
            detached: listing.typing_clients().next().is_none(),
        })
    }
}

fn session_of(target: &str) -> Option<&str> {
    target.split(':').next()
}

fn window_of(target: &str) -> Option<&str> {
    target.split('.').next()
}

impl Listing {
    fn entries_of(&self, pane: &Pane) -> impl Iterator<Item = &Listed> {
        let pid = pane.processes[0].pid;
        self.panes.iter().filter(move |listed| listed.pid == pid)
    }

    fn typing_clients(&self) -> impl Iterator<Item = &Client> {
        self.clients.iter().filter(|client| !client.is_read_only)
    }

    /// Returns the other pane that fills this one's window.
    fn zoomed_over(&self, pane: &Listed) -> Option<&Listed> {
        let is_in_its_window = |other: &Listed| window_of(&other.target) == window_of(&pane.target);
        self.panes.iter().find(|other| other.is_zoomed && other.pid != pane.pid && is_in_its_window(other))
    }

    fn in_front_of(&self, client: &Client) -> Option<&Listed> {
        self.panes.iter().find(|listed| listed.target == client.target)
    }

    /// If the pane is really a popup. tmux does not say whose it is, so it is taken for the latest client's.
    fn client_under_popup(&self, pane: &Pane) -> Option<&Client> {
        let outer = self.typing_clients().filter(|client| !client.is_in_popup);
        outer.max_by_key(|client| client.activity).filter(|_| self.popups.contains(&pane.processes[0].pid))
    }

    fn certainty_of_popup(&self) -> Shown {
        let outer = self.typing_clients().filter(|client| !client.is_in_popup);
        if outer.count() == 1 { Shown::Yes } else { Shown::Maybe }
    }

    /// What would get the keys in place of the pane, while the client is on it.
    fn cover(&self, client: &Client, pane: &Listed) -> Option<Shortfall> {
        if self.has_lasting_popup && !client.is_in_popup || pane.is_behind_a_modal_pane {
            return Some(Shortfall::Covered);
        }
        pane.is_in_mode.then_some(Shortfall::CopyMode)
    }

    fn shows(&self, client: &Client, pane: &Pane) -> Shown {
        match self.in_front_of(client).filter(|listed| listed.pid == pane.processes[0].pid) {
            None => Shown::No,
            Some(_) if self.has_our_picker => Shown::Maybe,
            Some(listed) => match self.cover(client, listed) {
                None => Shown::Yes,
                // Scrolling back through a reply that has ended is reading it.
                Some(Shortfall::CopyMode) if listed.is_scrolled_through_all => Shown::Yes,
                Some(_) => Shown::Maybe,
            },
        }
    }
}
