//! The command line. `--help`, the man page and the completions all come from here.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use status_helper::protocol::{OpenedFrom, OwnPane, Scope, StartingPoint};
use status_model::{Reason, Row, State, Time};
use status_setup::{Init, Install};
use strum::VariantNames;

const AFTER_HELP: &str = "\
SESSION is a name as `status` shows it, a key, an id or the start of one.
It can also be a pid, a folder such as `.`, a title, a worktree or MACHINE:NAME.

States, most urgent first:
  blocked  cannot go on without you: a prompt, a question or a failure
  waiting  the turn is over
  busy     working
  idle     nothing asked, dismissed or expired

Exit status: 0 on success, 1 on a fault, 2 on a usage error.";

pub const USUAL_SNOOZE: &str = "15m";

/// Shows which Claude Code session is waiting for you, and takes you there.
/// It works on GNOME, and in tmux, zellij, sway, Hyprland and Plasma
#[derive(Parser)]
#[command(name = status_store::NAME, version, after_help = AFTER_HELP, max_term_width = 80)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the sessions: blocked, waiting, busy, and then idle
    Status {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
        /// Leave other machines out
        #[arg(long)]
        local: bool,
    },
    /// List the sessions, and again at each change
    Watch(Watch),
    /// Wait until a session needs you, and print it
    #[command(after_help = "Exit status: 0 once it does, 124 on time-out, 3 if SESSION ends first.")]
    Wait(Wait),
    /// Go to a session's pane, and print what was reached
    #[command(after_help = "Exit status: 1 if nothing was reached.")]
    Focus {
        /// The session [default: the one that the panel names]
        session: Option<String>,
        /// Show it in this terminal, until you detach. It must run in a multiplexer
        #[arg(long, conflicts_with = "from")]
        attach: bool,
        /// Do nothing while the panel names no session
        #[arg(long, conflicts_with_all = ["session", "attach"])]
        unless_idle: bool,
        #[command(flatten)]
        jump: JumpOptions,
    },
    /// Go to the next session that needs you
    #[command(after_help = "Exit status: 0 if it landed or all is caught up, and else 1.")]
    Next(JumpOptions),
    /// Return to where the last round of jumps began
    #[command(after_help = "Exit status: 1 if nothing was reached.")]
    Back(JumpOptions),
    /// Choose a session from a live list, and go there
    #[command(after_help = "Run by a key on sway, Hyprland or Plasma, it opens a terminal.")]
    Pick {
        #[command(flatten)]
        origin: Origin,
        /// The desktop as it was before our terminal was opened
        #[arg(long, hide = true, value_parser = |text: &str| serde_json::from_str::<OpenedFrom>(text))]
        opened_from: Option<OpenedFrom>,
    },
    /// Keep a session quiet for a while, and then have it call again
    Snooze(Snooze),
    /// Mark finished or failed sessions as seen
    Seen(Seen),
    /// Make a blocked or waiting session idle until it next needs you
    Dismiss(Dismiss),
    /// List or reopen the sessions that a crash or a reboot has cut off
    Reopen(Reopen),
    /// Run the agent of a cut-off session in this terminal, and then a shell
    #[command(hide = true)]
    Resume { key: String },
    /// Give any program or script a row, by telling its state
    Report(status_agents::reported::Call),
    /// Show the evidence behind a state, without any prompt or reply
    Explain {
        /// The session [default: all, with those that have no row]
        session: Option<String>,
    },
    /// List the sessions of other machines too
    #[command(subcommand)]
    Machine(MachineCommand),
    /// Run the far end of another machine's link to this one
    #[command(group = clap::ArgGroup::new("way").required(true))]
    Serve {
        /// Speak the link's protocol on stdin and stdout
        #[arg(long, group = "way")]
        stdio: bool,
        /// Show the session with this key in this terminal
        #[arg(long, group = "way", value_name = "KEY")]
        attach: Option<String>,
    },
    /// Print the lines for tmux, zellij, sway, Hyprland or Waybar
    Init(Init),
    /// Show the settings that the commands read, or set one
    Config {
        key: Option<String>,
        #[arg(allow_hyphen_values = true)]
        value: Option<String>,
    },
    /// Set everything up for this user. Run it again to upgrade
    Install(Install),
    /// Undo `install`, in every account
    Uninstall {
        /// Only turn this agent off. May be repeated
        #[arg(long, value_name = "NAME", value_parser = status_setup::agents::names())]
        agent: Vec<String>,
        /// Show what would change, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Check every link of the chain, and name the fix for each fault
    #[command(after_help = "Exit status: 1 if there is a fault.")]
    Doctor {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Record one Claude Code event from stdin. Always silent, always exits 0
    Hook,
    /// Run the helper. D-Bus activation starts it when the panel asks
    Daemon,
    /// Run the helper without a bus. The first front end or jump starts it
    #[command(hide = true)]
    Helper,
    /// Take the keys of a tmux popup until the process that jumps has ended
    #[command(hide = true)]
    Hold { pid: u32 },
    /// List the agents beside Claude Code, for the settings dialog
    #[command(hide = true)]
    Agents,
    /// Write the files of a system package, binary aside, below ROOT
    #[command(hide = true)]
    Stage { root: PathBuf },
}

impl Command {
    pub fn origin(&self) -> Option<&Origin> {
        match self {
            Self::Focus { jump, .. } | Self::Next(jump) | Self::Back(jump) => Some(&jump.origin),
            Self::Reopen(reopen) => Some(&reopen.origin),
            Self::Snooze(Snooze { origin, .. }) | Self::Seen(Seen { origin, .. }) => Some(origin),
            _ => None,
        }
    }

    pub fn must_change_nothing(&self) -> bool {
        matches!(
            self,
            Self::Install(Install { dry_run: true, .. })
                | Self::Uninstall { dry_run: true, .. }
                | Self::Completions { .. }
                | Self::Init(_)
                | Self::Stage { .. }
        )
    }
}

#[derive(Subcommand)]
pub enum MachineCommand {
    /// Add a machine, or connect to it again
    #[command(
        after_help = "Exit status: 1 if it cannot be reached. It is added all the same, unless --install failed."
    )]
    Add(AddMachine),
    /// List the machines, and how each link is
    List {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Stop listing a machine's sessions
    Remove { name: String },
}

#[derive(Args)]
pub struct AddMachine {
    /// An ssh destination, or any name if COMMAND is given
    pub name: String,
    /// Copy this program there, and register its hooks
    #[arg(long)]
    pub install: bool,
    /// Connect unasked even behind a proxy, because yours starts no machine and opens no browser
    #[arg(long)]
    pub always: bool,
    /// A prefix that runs a program there, such as `docker exec -i dev`
    #[arg(last = true)]
    pub command: Vec<String>,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("form"))]
pub struct Watch {
    /// Print one JSON object per line
    #[arg(long, group = "form")]
    pub json: bool,
    /// Print lines for a Waybar custom module with "return-type": "json"
    #[arg(long, group = "form")]
    pub waybar: bool,
    /// Keep tmux's option @claude_code_status current, until its server ends. See `init tmux`
    #[arg(long, group = "form")]
    pub tmux: bool,
    /// With --tmux, also place the headline and bind the keys that are free
    #[arg(long, requires = "tmux")]
    pub set_up: bool,
    /// Show an icon and a menu in the tray, as on Plasma
    #[arg(long, group = "form")]
    pub tray: bool,
    /// Leave other machines out
    #[arg(long)]
    pub local: bool,
}

/// Where the user is.
#[derive(Args, Clone, Default)]
#[group(skip)]
pub struct Origin {
    /// The terminal that you are at, such as tmux's #{client_tty} [default: the desktop, or else the terminal that
    /// shows this pane]
    #[arg(long, value_name = "TTY")]
    pub from: Option<PathBuf>,
    /// This runs in a floating pane of zellij, which is hidden first
    #[arg(long, conflicts_with = "from")]
    pub floating: bool,
    /// This runs in the place of a pane of zellij, and ends before the jump
    #[arg(long, conflicts_with_all = ["from", "floating"])]
    pub in_place: bool,
}

impl Origin {
    pub fn starting_point(&self) -> StartingPoint {
        let terminal = self.from.as_ref().map(|tty| std::path::absolute(tty).unwrap_or_else(|_| tty.clone()));
        let own_pane =
            self.floating.then_some(OwnPane::Floating).or(self.in_place.then_some(OwnPane::InPlace));
        StartingPoint { terminal, own_pane, ..StartingPoint::default() }
    }
}

pub fn scope(is_local: bool) -> Scope {
    if is_local { Scope::Local } else { Scope::AllMachines }
}

#[derive(Args)]
pub struct JumpOptions {
    #[command(flatten)]
    pub origin: Origin,
    /// Print nothing on standard output when it has landed
    #[arg(long)]
    pub quiet: bool,
}

#[derive(Args)]
pub struct Seen {
    /// The sessions
    #[arg(required_unless_present = "toggle", value_name = "SESSION")]
    pub sessions: Vec<String>,
    /// Mark them as unseen
    #[arg(long)]
    pub undo: bool,
    /// For a key: mark the session that you are in as seen, or as unseen if it is seen
    #[arg(long, conflicts_with_all = ["sessions", "undo"])]
    pub toggle: bool,
    #[command(flatten)]
    pub origin: Origin,
}

#[derive(Args)]
pub struct Snooze {
    /// The session [default: the one that you are in]
    pub session: Option<String>,
    /// For how long, such as 30s, 5m or 1h30m, up to 30 days
    #[arg(long = "for", value_name = "DURATION", default_value = USUAL_SNOOZE, value_parser = snooze_time)]
    pub duration: Duration,
    /// End the snooze now
    #[arg(long, conflicts_with = "duration")]
    pub undo: bool,
    /// For a key: end the snooze if there is one
    #[arg(long, conflicts_with = "undo")]
    pub toggle: bool,
    #[command(flatten)]
    pub origin: Origin,
}

#[derive(Args)]
pub struct Reopen {
    /// The session, as the list names it
    pub session: Option<String>,
    /// Every one that needs no word from you, one at a time
    #[arg(long, conflicts_with = "session")]
    pub all: bool,
    /// Print the commands, and start nothing
    #[arg(long)]
    pub print: bool,
    #[command(flatten)]
    pub origin: Origin,
}

#[derive(Args)]
pub struct Wait {
    /// The session [default: any]
    pub session: Option<String>,
    /// The states to wait for: blocked, failed, waiting, busy or idle
    #[arg(long = "for", value_name = "STATE", value_delimiter = ',', default_value = "blocked,waiting", value_parser = condition)]
    pub conditions: Vec<Condition>,
    /// Count only sessions that want attention: not those that are seen or snoozed
    #[arg(long)]
    pub unseen: bool,
    /// Count only what begins from now on, and wait for SESSION to appear
    #[arg(long, conflicts_with = "since")]
    pub next: bool,
    /// The same from TIME on: RFC 3339, or epoch seconds as from `date +%s.%N`
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub since: Option<Time>,
    /// Give up after this long, such as 30s, 5m or 1h30m
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// Print the session as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct Dismiss {
    /// The session, live or cut off, or the name of a machine that is out of reach
    #[arg(group = "which")]
    pub session: Option<String>,
    /// Every session whose turn is over
    #[arg(long, group = "which", conflicts_with = "undo")]
    pub finished: bool,
    /// Every session that has failed, as at a usage limit
    #[arg(long, group = "which", conflicts_with = "undo")]
    pub failed: bool,
    /// Bring a dismissed session back
    #[arg(long)]
    pub undo: bool,
}

/// What `wait` waits for.
#[derive(Clone, Copy)]
pub enum Condition {
    State(State),
    Failed,
}

impl Condition {
    pub fn is_met_by(self, row: &Row) -> bool {
        match self {
            Self::State(state) => {
                row.state == state && !(row.machine.is_some() && row.reason == Some(Reason::Unknown))
            }
            Self::Failed => row.is_failure(),
        }
    }
}

fn condition(word: &str) -> Result<Condition, String> {
    match word {
        "failed" => Ok(Condition::Failed),
        word => word
            .parse()
            .map(Condition::State)
            .map_err(|_| format!("expected one of: {}, failed", State::VARIANTS.join(", "))),
    }
}

fn time(text: &str) -> Result<Time, &'static str> {
    let from_seconds = text.parse::<f64>().ok().and_then(|seconds| {
        jiff::Timestamp::from_millisecond((seconds * 1000.0) as i64).ok().filter(|_| seconds.is_finite())
    });
    let time = from_seconds.or_else(|| text.parse().ok());
    time.map(|time| Time(time.as_millisecond()))
        .ok_or("expected a time such as 2027-01-31T09:30:00Z, or epoch seconds")
}

pub fn snooze_time(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_secs(1)..=Duration::from_hours(30 * 24);
    Some(duration(text)?).filter(|time| allowed.contains(time)).ok_or("a snooze lasts from 1 s to 30 days")
}

/// A bare number is seconds. A day is 24 hours.
fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let with_units = || {
        let span = text.parse::<jiff::Span>().ok()?;
        span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
    };
    seconds.or_else(with_units).ok_or("expected a duration such as 30s, 5m or 1h30m")
}
