//! Where sessions are, without moving anything. Each layer's server is asked once for all its panes.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use status_model::{Host, Line, Place, Settings, Target};
use status_process::Process;

use crate::layer::{hosted_by, pane_around};
use crate::nesting::has_unknown_layer;
use crate::pane::{Pane, Tabs};
use crate::{Desktop, background, terminal};

/// Reports each target by its index as soon as it is known, so that a hung multiplexer holds up only its own.
pub async fn survey(
    targets: &[Target],
    settings: &Settings,
    desktop: Option<&dyn Desktop>,
    report: impl Fn(usize, Place),
) {
    let mut servers = BTreeMap::<u32, (Vec<usize>, Vec<Pane>)>::new();
    let mut unplaced = Vec::new();
    for (index, target) in targets.iter().enumerate() {
        let Some(process) = Process::with_id(target.process) else { continue };
        match (&target.attach, pane_around(&process)) {
            (Some(attach), _) => {
                let detached = background::viewer(attach).is_none();
                let reachable = !detached || process.is_trusted();
                report(index, Place { host: Some(Host::Background), tab: None, detached, reachable });
            }
            (None, None) => {
                let place = terminal::guess_place(&process);
                unplaced.extend((place == Place::default()).then_some((index, process)));
                report(index, place);
            }
            (None, Some(pane)) if pane.obstacle(settings).is_some() => {
                report(index, Place { host: Some(pane.layer.host()), ..Place::default() });
            }
            (None, Some(pane)) => {
                let (indexes, panes) = servers.entry(pane.server.pid).or_default();
                indexes.push(index);
                panes.push(pane);
            }
        }
    }
    let ask_servers = join_all(servers.values().map(|(indexes, panes)| ask_server(indexes, panes, &report)));
    futures_util::future::join(ask_servers, ask_desktop(unplaced, desktop, &report)).await;
}

async fn ask_server(indexes: &[usize], panes: &[Pane], report: &impl Fn(usize, Place)) {
    let layer = panes[0].layer;
    let Tabs { names, detached } =
        layer.tabs(panes).await.inspect_err(|error| tracing::debug!("{error:#}")).unwrap_or_default();
    let reachable = !detached || layer.can_be_attached();
    for (position, index) in indexes.iter().enumerate() {
        let tab = names.get(position).and_then(|name| Line::visible(name.as_ref()?));
        report(*index, Place { host: Some(layer.host()), tab, detached, reachable });
    }
}

/// Chromium wipes its environment, so nothing in `/proc` shows that an Electron program has a window.
async fn ask_desktop(
    unplaced: Vec<(usize, Process)>,
    desktop: Option<&dyn Desktop>,
    report: &impl Fn(usize, Place),
) {
    let Some(desktop) = desktop.filter(|_| !unplaced.is_empty()) else { return };
    let windows = desktop.windows().await.unwrap_or_default();
    for (index, process) in unplaced {
        if let Some(owner) =
            process.lineage().skip(1).find(|ancestor| windows.iter().any(|window| window.pid == ancestor.pid))
        {
            report(
                index,
                Place {
                    host: Line::visible(&owner.name).map(Host::Program),
                    reachable: true,
                    ..Place::default()
                },
            );
        }
    }
}

/// How far a jump gets, in words.
pub fn reach_of(target: &Target, host: Option<&Host>) -> &'static str {
    let lineage = Process::find(target.process.pid).into_iter().flat_map(Process::lineage);
    let in_terminal: Vec<_> = lineage.take_while(|process| !terminal::is_known(process)).collect();
    match host {
        Some(Host::Background) => "a terminal that attaches to it",
        Some(Host::Container) => "the terminal that runs the container",
        Some(host) if hosted_by(host).is_some() => "its pane, and then the terminal attached to it",
        Some(_) if has_unknown_layer(&in_terminal) => {
            "its window at most: it runs inside a program that cannot be steered"
        }
        host => terminal::reach_in(host),
    }
}

/// Says whether the session is in a multiplexer that no command can reach any more. Gives that server's pid.
pub fn server_without_socket(target: &Target) -> Option<u32> {
    let pane = pane_around(&Process::with_id(target.process)?)?;
    (pane.server.is_trusted() && pane.has_lost_its_socket()).then_some(pane.server.pid)
}
