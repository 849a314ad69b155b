//! Checks the front ends beside GNOME's and Plasma's. One that the user has never set up is no fault while they have another.

use status_jump::desktops::Kind;
use status_model::{Board, Finding, Host, Settings};
use status_process::Process;
use status_store::Paths;

use crate::desktop_kind::DesktopKind;
use crate::front_ends::{Program, config_files, hyprland, keys, sway, tmux, waybar, zellij};
use crate::{next_step, running};

pub async fn check(paths: &Paths, desktop: DesktopKind, board: &Board, settings: &Settings) -> Vec<Finding> {
    let has_lines = |program| config_files::with_our_lines(paths, program).is_some();
    let tiler = match desktop {
        DesktopKind::Known(Kind::Sway) => Some(Program::Sway),
        DesktopKind::Known(Kind::Hyprland) => Some(Program::Hyprland),
        _ => None,
    };
    let all_servers = if settings.tmux { tmux::servers(paths) } else { Vec::new() };
    let mut servers = Vec::new();
    for server in &all_servers {
        if has_lines(Program::Tmux) || tmux::is_set_up(paths, server).await {
            servers.push(server);
        }
    }
    let mut has_zellij = settings.zellij && has_lines(Program::Zellij);
    let has_a_bar = waybar::feeder(paths).is_some();
    let has_none = servers.is_empty() && !has_zellij && !has_a_bar && !running::is_followed_from_afar(paths);
    if has_none && desktop == DesktopKind::Other {
        let is_in_use = |host, program| {
            let holds_a_session =
                board.sessions.iter().any(|row| row.remote.is_none() && row.host.as_ref() == Some(&host));
            holds_a_session || next_step::multiplexer_around() == Some(program)
        };
        servers.extend(all_servers.first().filter(|_| is_in_use(Host::Tmux, Program::Tmux)));
        has_zellij = settings.zellij && servers.is_empty() && is_in_use(Host::Zellij, Program::Zellij);
    }

    let mut findings = Vec::new();
    for server in servers {
        let silent = |error| vec![Finding::note("tmux", format!("a server cannot be checked: {error:#}"))];
        findings.extend(tmux::check(paths, server).await.unwrap_or_else(silent));
    }
    findings.extend(has_zellij.then(|| zellij_keys(paths)));
    if let Some(program) =
        tiler.filter(|program| has_none || has_a_bar || has_lines(*program) || has_lines(Program::Waybar))
    {
        let bindings = if program == Program::Sway {
            Some(sway::bindings(paths))
        } else {
            hyprland::bindings(paths).await
        };
        let fix = format!("Run `{}`, and reload {program}", next_step::append_command(program));
        findings.extend(bindings.map(|bindings| keys::check(program, &bindings, fix)));
        findings.push(waybar::check(paths));
    }
    findings.extend(kitty(paths));
    findings
}

fn zellij_keys(paths: &Paths) -> Finding {
    match zellij::Config::read(paths) {
        Ok(config) => {
            let mode = config.as_ref().map_or("normal".to_owned(), zellij::Config::resting_mode);
            let fix = format!(
                "`{}` prints keys for {mode} mode, and says where they belong",
                crate::command("init zellij")
            );
            keys::check(Program::Zellij, &config.map(|config| config.bindings()).unwrap_or_default(), fix)
        }
        Err(error) => Finding::note("keys", format!("zellij's keys cannot be checked: {error}")),
    }
}

/// kitty tells its programs the address of its remote control, if that is on.
fn kitty(paths: &Paths) -> Option<Finding> {
    let lacks_it = |kitty: &Process| {
        let programs: Vec<_> = kitty.children().into_iter().filter(Process::has_terminal).collect();
        !programs.is_empty() && programs.iter().all(|program| program.variable("KITTY_LISTEN_ON").is_none())
    };
    Process::all()
        .find(|process| process.name == "kitty" && running::is_users(process, paths) && lacks_it(process))?;
    let mut finding =
        Finding::note("jump", "kitty's remote control is off, so its tabs and splits cannot be reached");
    finding.code = Some("kitty-remote-control".to_owned());
    finding.fix = Some(
        "Add `allow_remote_control socket-only` and `listen_on unix:${XDG_RUNTIME_DIR}/kitty` to kitty.conf, and restart kitty".to_owned(),
    );
    Some(finding)
}
