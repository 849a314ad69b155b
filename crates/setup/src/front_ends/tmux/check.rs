//! Checks a running tmux server: the `watch`, the headline, the keys and the reports of focus.

use anyhow::Result;
use status_jump::OwnTmux;
use status_model::Finding;
use status_process::Process;
use status_store::Paths;

use super::{CANDIDATES, NONE, POSITION, bindings, key_option};
use crate::front_ends::keys::Action;
use crate::front_ends::{Program, config_files};
use crate::running;

fn watch_of(paths: &Paths, tmux: &OwnTmux) -> Option<Process> {
    let serves_it = |watch: &Process| OwnTmux::of(watch).is_ok_and(|own| own.process() == tmux.process());
    running::watches(paths).into_iter().find(|watch| watch.has_argument(&["--tmux"]) && serves_it(watch))
}

/// Says whether this server has ever been given our lines.
pub async fn is_set_up(paths: &Paths, tmux: &OwnTmux) -> bool {
    let has_our_keys = bindings(tmux).await.unwrap_or_default().iter().any(|binding| binding.is_ours());
    has_our_keys || watch_of(paths, tmux).is_some()
}

pub async fn check(paths: &Paths, tmux: &OwnTmux) -> Result<Vec<Finding>> {
    let file = config_files::to_add_to(paths, Program::Tmux)?;
    let reload = tmux.command_line(&["source-file", &file.to_string_lossy()])?;
    let Some(watch) = watch_of(paths, tmux) else {
        return Ok(vec![if config_files::with_our_lines(paths, Program::Tmux).is_some() {
            Finding::mended_by("tmux", "watch-missing", "nothing keeps tmux's headline current", reload)
        } else {
            let add = crate::command(&format!("init tmux >>{}", shlex::try_quote(&file.to_string_lossy())?));
            let message = format!("{} lacks our lines, so tmux shows no headline", file.display());
            Finding::mended_by("tmux", "lines-missing", message, format!("{add} && {reload}"))
        }]);
    };
    if watch.stop.is_some() {
        let message = "the `watch` that keeps tmux's headline current is stopped";
        return Ok(vec![Finding::mended_by(
            "tmux",
            "watch-missing",
            message,
            format!("kill -CONT {}", watch.pid),
        )]);
    }
    Ok(vec![headline(tmux, &reload).await?, keys(tmux, &watch, &reload).await?, focus(tmux).await?])
}

/// tmux itself draws each session's status line, so this sees what the user sees.
async fn headline(tmux: &OwnTmux, reload: &str) -> Result<Finding> {
    let format = "#{session_attached} #{status} #{T:status-format[0]}#{T:status-format[1]}";
    let commands = ["show-options", "-gqv", "@claude_code_status", ";", "list-sessions", "-F", format];
    let listing = tmux.call(&commands).await?;
    let (headline, sessions) = listing.split_once('\n').unwrap_or_default();
    let sessions: Vec<_> = sessions.lines().filter_map(|line| line.split_once(' ')).collect();
    let is_any_attached = sessions.iter().any(|(clients, _)| *clients != "0");
    let mut lines =
        sessions.iter().filter(|(clients, _)| *clients != "0" || !is_any_attached).map(|(_, line)| line);
    let Some(line) = lines.find(|line| line.starts_with("off ") || !line.contains(headline)) else {
        return Ok(Finding::ok("tmux", "the headline is in the status line"));
    };
    Ok(if tmux.global_option(POSITION).await? == NONE {
        Finding::note("tmux", format!("the headline is not shown, as {POSITION} asks"))
    } else if line.starts_with("off ") {
        let message = "tmux's status line is off, so the headline is not on the screen";
        Finding::mended_by(
            "tmux",
            "headline-hidden",
            message,
            tmux.command_line(&["set", "-g", "status", "on"])?,
        )
    } else {
        let fix = format!(
            "Run `{reload}`. If you have placed it yourself, raise status-right-length. A status-format of your own needs #{{@claude_code_segment}}"
        );
        Finding::fault(
            "tmux",
            "headline-hidden",
            "the headline is not in tmux's status line, or is cut short",
            fix,
        )
    })
}

async fn keys(tmux: &OwnTmux, watch: &Process, reload: &str) -> Result<Finding> {
    let bindings = bindings(tmux).await?;
    let mut found = Vec::new();
    for (action, _) in CANDIDATES {
        // Whoever binds the keys by hand may leave any but the first out.
        let is_expected = action == Action::Next || watch.has_argument(&["--set-up"]);
        match bindings.iter().find(|binding| binding.does(action)) {
            Some(binding) => found.push(format!("{} ({action})", binding.key)),
            None if !is_expected || tmux.global_option(&key_option(action)).await? == NONE => {}
            None => {
                let message =
                    format!("no key of tmux {}, because something else has taken ours", action.purpose());
                let fix =
                    format!("Run `{reload}` to get a free key, or choose one with {}", key_option(action));
                return Ok(Finding::fault("keys", "key-taken", message, fix));
            }
        }
    }
    Ok(Finding::ok("keys", format!("after tmux's prefix, these are ours: {}", found.join(", "))))
}

async fn focus(tmux: &OwnTmux) -> Result<Finding> {
    if tmux.global_option("focus-events").await? != "on" {
        let message = "tmux's focus-events is off, so a reply that you read is not noticed";
        let command = tmux.command_line(&["set", "-s", "focus-events", "on"])?;
        return Ok(Finding::fault(
            "tmux",
            "focus-unreported",
            message,
            format!("Run `{command}`, and attach again"),
        ));
    }
    let features =
        tmux.call(&["list-clients", "-F", "#{client_control_mode},#{client_termfeatures},"]).await?;
    Ok(if features.lines().any(|client| client.starts_with('0') && !client.contains(",focus,")) {
        Finding::note(
            "tmux",
            "an attached terminal cannot report its focus, so only a jump or a mark clears a reply there",
        )
    } else {
        Finding::ok("tmux", "the focus is reported")
    })
}
