//! Talks to one tmux server. Only ids go into a command, never names.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use status_model::ProcessId;
use status_process::{Process, UnixSockets};
use status_source::workers::lock;

use crate::command::{nonce, own_program, run, stdout_of};
use crate::pane::Pane;

/// The steps of one jump each need the server's listing. No user changes panes this quickly.
const FRESH: Duration = Duration::from_millis(20);

static LAST_LISTING: Mutex<LastListing> = Mutex::new(LastListing { listing: None, forgotten_at: None });

struct LastListing {
    /// The listing is kept with its server, and the time at which it was asked for.
    listing: Option<(ProcessId, Instant, Listing)>,
    forgotten_at: Option<Instant>,
}

/// Makes every listing that has been asked for until now out of date, also one that is still on its way.
pub fn forget_listings() {
    lock(&LAST_LISTING).forgotten_at = Some(Instant::now());
}

#[derive(Clone)]
pub(super) struct Server {
    pub process: Process,
    pub socket: PathBuf,
}

#[derive(Clone, Default)]
pub(super) struct Listing {
    pub panes: Vec<Listed>,
    pub clients: Vec<Client>,
    /// The pid of what each popup runs.
    pub popups: Vec<u32>,
    /// Our own picker closes as it jumps, and so does not count here.
    pub has_lasting_popup: bool,
    pub has_our_picker: bool,
}

/// A pane is listed once for each session of a group.
#[derive(Clone)]
pub(super) struct Listed {
    pub pid: u32,
    /// `$SESSION:@WINDOW.%PANE`. A bare pane id could pull the client into a sibling session.
    pub target: String,
    /// Copy mode or a chooser covers it.
    pub is_in_mode: bool,
    /// The pane is in copy mode, and its program has written nothing since.
    pub is_scrolled_through_all: bool,
    /// Another pane of its window keeps the keyboard, as from tmux 3.8 on.
    pub is_behind_a_modal_pane: bool,
    pub is_zoomed: bool,
    pub window_name: String,
}

#[derive(Clone)]
pub(super) struct Client {
    pub process: Process,
    /// The pane that it shows.
    pub target: String,
    pub activity: u64,
    pub name: String,
    pub is_read_only: bool,
    pub is_in_popup: bool,
}

impl Server {
    pub fn of(pane: &Pane) -> Result<Self> {
        // `TMUX` is `SOCKET,SERVER_PID,SESSION`, and the path may hold commas.
        let named = pane.trusted_variable("TMUX").and_then(|value| {
            let [_, pid, socket] = value.rsplitn(3, ',').collect::<Vec<_>>().try_into().ok()?;
            (pid.parse() == Ok(pane.server.pid)).then(|| pane.server.cwd().unwrap_or_default().join(socket))
        });
        let socket = named.or_else(|| UnixSockets::of(&pane.server).ok()?.listening_file());
        Ok(Self {
            process: pane.server.clone(),
            socket: socket.context("the tmux server's socket is unknown")?,
        })
    }

    pub async fn call(&self, arguments: &[&str]) -> Result<String> {
        let mut tmux = own_program(&self.process, &[])?;
        // Without `-u`, and with no locale, tmux turns all that is not ASCII into `_`.
        tmux.arg("-u").arg("-S").arg(&self.socket).args(arguments);
        stdout_of(run(&mut tmux).await?)
    }

    pub async fn switch(&self, client: &str, target: &str) -> Result<()> {
        let switched = self.call(&["switch-client", "-c", client, "-t", target]).await;
        forget_listings();
        switched.map(drop)
    }

    pub async fn list_unless_just_listed(&self) -> Result<Listing> {
        let last = {
            let known = lock(&LAST_LISTING);
            known.listing.clone().filter(|(_, asked_at, _)| Some(*asked_at) > known.forgotten_at)
        };
        match last {
            Some((server, at, listing)) if server == self.process.id() && at.elapsed() < FRESH => Ok(listing),
            _ => self.list().await,
        }
    }

    /// Names can hold newlines, so each record starts with a word that no name can know.
    pub async fn list(&self) -> Result<Listing> {
        let mark = nonce();
        let target = "#{session_id}:#{window_id}.#{pane_id}";
        let state =
            "#{pane_mode},#{pane_unseen_changes},#{window_modal_pane},#{window_zoomed_flag}#{pane_active}";
        let panes = format!("{mark}pane #{{pid}} #{{pane_pid}} {target} {state} #{{window_name}}");
        let kind = "client#{client_control_mode}#{client_readonly}";
        let clients =
            format!("{mark}{kind} #{{pid}} #{{client_pid}} {target} #{{client_activity}} #{{client_name}}");
        // Before the panes, so that a pane that is just being made is not taken for a popup.
        let children = self.process.children();
        let asked_at = Instant::now();
        let output =
            self.call(&["list-panes", "-a", "-F", &panes, ";", "list-clients", "-F", &clients]).await?;

        let mut listing = Listing::default();
        for record in output.split(&mark) {
            let fields: Vec<_> = record.strip_suffix('\n').unwrap_or(record).splitn(6, ' ').collect();
            let [kind, server, pid, target, number, name] = fields[..] else { continue };
            ensure!(server.parse() == Ok(self.process.pid), "another tmux server answers on its socket");
            listing.add(kind, pid, target, number, name);
        }
        // A popup's program is a child of the server that has a terminal and no pane.
        let is_popup =
            |child: &&Process| child.has_terminal() && listing.panes.iter().all(|pane| pane.pid != child.pid);
        listing.popups = children.iter().filter(is_popup).map(|child| child.pid).collect();
        let popups = children.iter().filter(|child| listing.popups.contains(&child.pid));
        let (ours, others): (Vec<_>, Vec<_>) = popups.partition(|popup| self.runs_us(popup));
        listing.has_lasting_popup = !others.is_empty();
        listing.has_our_picker = ours.into_iter().any(runs_our_picker);
        for client in &mut listing.clients {
            client.is_in_popup =
                client.process.clone().lineage().any(|each| listing.popups.contains(&each.pid));
        }
        let last = (self.process.id(), asked_at, listing.clone());
        lock(&LAST_LISTING).listing = Some(last);
        Ok(listing)
    }

    /// A popup that is just opening is still a copy of the server, and then a shell with our name in its command.
    fn runs_us(&self, popup: &Process) -> bool {
        let names_us =
            |word: &OsString| word.to_string_lossy().contains(&format!("{} hold ", status_store::NAME));
        let Some(popup) = Process::with_id(popup.id()) else { return true };
        let is_opening = popup.name == self.process.name || popup.arguments().iter().any(names_us);
        is_opening || popup.is_ours() || popup.children().iter().any(Process::is_ours)
    }
}

fn runs_our_picker(popup: &Process) -> bool {
    let is_the_picker = |process: &Process| process.is_ours() && process.has_argument(&["pick"]);
    is_the_picker(popup) || popup.children().iter().any(is_the_picker)
}

impl Listing {
    /// An odd record, such as that of a dead pane, is left out.
    fn add(&mut self, kind: &str, pid: &str, target: &str, number: &str, name: &str) -> Option<()> {
        let (pid, target, name) = (pid.parse().ok()?, target.to_owned(), name.to_owned());
        match kind {
            "pane" => {
                let [mode, unseen_changes, modal_pane, zoom] =
                    number.split(',').collect::<Vec<_>>().try_into().ok()?;
                self.panes.push(Listed {
                    pid,
                    is_in_mode: !mode.is_empty(),
                    is_scrolled_through_all: mode == "copy-mode" && unseen_changes == "0",
                    is_behind_a_modal_pane: !target.ends_with(modal_pane),
                    is_zoomed: zoom == "11",
                    target,
                    window_name: name,
                });
            }
            // Neither is in control mode.
            "client00" | "client01" => self.clients.push(Client {
                process: Process::find(pid)?,
                target,
                activity: number.parse().ok()?,
                name,
                is_read_only: kind == "client01",
                is_in_popup: false,
            }),
            _ => {}
        }
        Some(())
    }
}
