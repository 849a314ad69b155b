//! Sets a running tmux server up, so that the lines in the user's file never have to change.

mod check;

use std::time::Duration;

use anyhow::Result;
use status_jump::{OwnTmux, poll};
use status_process::Process;
use status_store::{NAME, Paths};

use super::keys::{self, Action, Binding, Choice};
use super::{FIND_US, Lines, Program, config_files};
pub(crate) use check::{check, is_set_up};

const CANDIDATES: [(Action, &str); 5] = [
    (Action::Next, "gaNJe"),
    (Action::Back, "bBuU"),
    (Action::Pick, "GAVY"),
    (Action::Snooze, "ZQXW"),
    (Action::Seen, "SOKy"),
];
/// An option with this value turns its key, or the placing of the headline, off.
const NONE: &str = "none";
const POSITION: &str = "@claude_code_position";
/// Themes rewrite `status-left` and `status-right` at any time, and seldom this, which holds both.
const WHOLE_LINE: &str = "status-format[0]";
const USUAL_WINDOW_FORMAT: &str = "#I:#W#{?window_flags,#{window_flags}, }";
const PLUGIN_PATIENCE: Duration = Duration::from_secs(10);
/// Oh My Tmux runs all that follows this line as a shell script.
const OH_MY_TMUX: &str = "\n# \"$@\"";

pub(crate) fn servers(paths: &Paths) -> Vec<OwnTmux> {
    Program::Tmux.processes(paths).iter().filter_map(|server| OwnTmux::served_by(server).ok()).collect()
}

pub(crate) async fn lines(paths: &Paths) -> Lines {
    // The first line cannot be left to the program, because tmux reads that option as a terminal attaches.
    let text = format!(
        "# Claude Code Status\nset -s focus-events on\nrun-shell -b '{FIND_US} {NAME} watch --tmux --set-up >/dev/null 2>&1 || true'"
    );
    let mut remarks = Vec::new();
    if let Some(tmux) = servers(paths).first() {
        remarks = free_keys(tmux).await.unwrap_or_default().remarks;
    }
    remarks.push("only keys that are free get bound, and the prefix and ? lists them".to_owned());
    let file = config_files::in_use(paths, Program::Tmux)
        .filter(|file| config_files::text_of(file).contains(OH_MY_TMUX));
    let place = file.map(|file| format!("at the top of {}.local, since you use Oh My Tmux", file.display()));
    Lines { text, remarks, place }
}

async fn bindings(tmux: &OwnTmux) -> Result<Vec<Binding>> {
    let binding = |line: &str| {
        let (table, rest) = line.split_once(" -T ")?.1.split_once(' ')?;
        let (key, command) = rest.trim_start().split_once(' ')?;
        let key = match table {
            "prefix" => key.to_owned(),
            "root" => format!("-n {key}"),
            other => format!("-T {other} {key}"),
        };
        Some(Binding { key, command: command.to_owned() })
    };
    Ok(tmux.call(&["list-keys"]).await?.lines().filter_map(binding).collect())
}

fn key_option(action: Action) -> String {
    format!("@claude_code_{action}_key")
}

/// Returns the keys to bind. One that the user has chosen by an option is bound even if it is taken.
async fn free_keys(tmux: &OwnTmux) -> Result<Choice> {
    let mut bindings = bindings(tmux).await?;
    let (mut chosen, mut open) = (Vec::new(), Vec::new());
    for (action, letters) in CANDIDATES {
        match tmux.global_option(&key_option(action)).await? {
            key if key == NONE => {}
            key if !key.is_empty() => chosen.push((action, key)),
            _ if bindings.iter().any(|binding| binding.does(action)) => {}
            _ => open.push((action, letters.chars().map(String::from).collect())),
        }
    }
    bindings.extend(chosen.iter().map(|(_, key)| Binding { key: key.clone(), command: String::new() }));
    let mut choice = keys::choose(&open, &bindings);
    choice.keys.extend(chosen);
    Ok(choice)
}

async fn bind_keys(tmux: &OwnTmux) -> Result<()> {
    // A popup runs the user's own shell, and this form means the same to every shell.
    let is_packaged = crate::assets::packaged_extension().is_some();
    let program = if is_packaged { NAME.to_owned() } else { format!("~/.local/bin/{NAME}") };
    for (action, key) in free_keys(tmux).await?.keys {
        let command = format!("{program} {} --from #{{client_tty}}", action.arguments());
        let (flag, command) = match action {
            Action::Pick => ("-C", format!("display-popup -E -w 90% -h 80% \"exec {command}\"")),
            _ => ("-b", format!("{command} || true")),
        };
        let note = format!("Claude Code Status: {}", action.purpose());
        let words = [
            &["bind-key", "-N", &note][..],
            &key.split(' ').collect::<Vec<_>>(),
            &["run-shell", flag, &command],
        ];
        // A key that tmux does not know must not cost the others. `doctor` names it.
        let _ = tmux.call(&words.concat()).await;
    }
    Ok(())
}

/// Returns a format that gives the headline on this side, unless the user has put it into a side of their own.
fn headline_on(side: &str) -> String {
    let is_placed = "#{m:*@claude_code_s*,#{status-left}#{status-right}}";
    let is_this_side = format!("#{{==:#{{?{POSITION},#{{{POSITION}}},right}},{side}}}");
    format!("#{{?{is_placed},,#{{?{is_this_side},#[default]#{{@claude_code_segment}},}}}}")
}

/// Places the headline and the windows' icons, where that has not been done.
pub async fn place(tmux: &OwnTmux) -> Result<()> {
    let line = tmux.global_option(WHOLE_LINE).await?;
    if !line.contains("@claude_code_s") {
        let [left, right] =
            ["left", "right"].map(|side| format!("#{{T;=/#{{status-{side}-length}}:status-{side}}}"));
        let line = line.replace(&left, &(left.clone() + &headline_on("left")));
        let line = line.replace(&right, &(headline_on("right") + &right));
        tmux.call(&["set-option", "-g", WHOLE_LINE, &line]).await?;
    }
    // tmux tests once more as it sets, so that a format which a theme has set meanwhile is never lost.
    for option in ["window-status-format", "window-status-current-format"] {
        let is_usual = format!("#{{==:#{{{option}}},#{{l:{USUAL_WINDOW_FORMAT}}}}}");
        let set = format!(
            "set-option -g {option} '{}'",
            USUAL_WINDOW_FORMAT.replace("#W", "#W#{@claude_code_icon}")
        );
        if tmux.global_option(option).await? == USUAL_WINDOW_FORMAT {
            tmux.call(&["if-shell", "-F", &is_usual, &set]).await?;
        }
    }
    Ok(())
}

/// Binds the keys and places the headline. A second call changes only what has been undone since.
pub async fn set_up(tmux: &OwnTmux) -> Result<()> {
    bind_keys(tmux).await?;
    place(tmux).await
}

/// Returns once the server's other jobs have ended. A plugin that is still loading may take a key that was free.
pub async fn await_plugins(tmux: &OwnTmux) {
    let is_loading =
        |job: &Process| !job.has_terminal() && !job.is_ours() && !job.children().iter().any(Process::is_ours);
    let jobs = || Process::with_id(tmux.process()).map(|server| server.children()).unwrap_or_default();
    poll(PLUGIN_PATIENCE, async || (!jobs().iter().any(is_loading)).then_some(())).await;
}
