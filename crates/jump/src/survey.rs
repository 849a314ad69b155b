//! Where sessions are, without moving anything. Each multiplexer is asked once for all its panes.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use status_process::Process;

use crate::multiplexer::{Kind, Pane};
use crate::{Destination, Switches, terminal, tmux, zellij};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Whereabouts {
    pub host: Option<&'static str>,
    pub tab: Option<String>,
    pub detached: bool,
    pub reachable: bool,
}

/// What a multiplexer says of some of its panes.
#[derive(Default)]
pub(crate) struct Tabs {
    /// In the order of the panes asked about.
    pub names: Vec<Option<String>>,
    pub detached: bool,
}

/// Reports each session as soon as it is known, so that a hung multiplexer holds up only its own.
pub async fn survey(
    sessions: Vec<Destination>,
    switches: Switches,
    report: impl Fn(&Process, Whereabouts) + Sync,
) {
    let mut servers = BTreeMap::<u32, Vec<Pane>>::new();
    for Destination { process, job } in sessions {
        match (job, Pane::around(&process)) {
            (Some(job), _) => {
                let detached = job.viewer().is_none();
                report(
                    &process,
                    Whereabouts {
                        host: Some("background"),
                        tab: None,
                        detached,
                        reachable: !detached || process.is_trusted(),
                    },
                );
            }
            (None, None) => report(&process, terminal::whereabouts(&process)),
            (None, Some(pane)) if pane.kind.is_on(switches) && pane.server.is_trusted() => {
                servers.entry(pane.server.pid).or_default().push(pane)
            }
            (None, Some(pane)) => {
                report(&process, Whereabouts { host: Some(pane.kind.name()), ..Whereabouts::default() })
            }
        }
    }
    join_all(servers.values().map(|panes| ask_server(panes, &report)).collect::<Vec<_>>()).await;
}

async fn ask_server(panes: &[Pane], report: &(impl Fn(&Process, Whereabouts) + Sync)) {
    let kind = panes[0].kind;
    let answer = match kind {
        Kind::Tmux => tmux::tabs(panes).await,
        Kind::Zellij => zellij::tabs(panes).await,
    };
    let Tabs { names, detached } =
        answer.inspect_err(|error| tracing::debug!("{error:#}")).unwrap_or_default();
    for (index, pane) in panes.iter().enumerate() {
        let tab = names.get(index).cloned().flatten();
        report(
            &pane.processes[pane.processes.len() - 1],
            Whereabouts { host: Some(kind.name()), tab, detached, reachable: true },
        );
    }
}

/// How far a jump gets in a [`Whereabouts::host`], in words.
pub fn reach_in(host: Option<&str>) -> &'static str {
    match host {
        Some("zellij" | "tmux") => "its pane, and then the terminal attached to it",
        Some("background") => "a terminal running `claude attach`",
        _ => terminal::reach_in(host),
    }
}
