//! The man page and the shells' completions, made from the command line's own description.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;
use status_setup::Manuals;
use status_store::NAME;

use crate::arguments::Arguments;

const EXAMPLES: &str = r#"Send a prompt to a session in tmux, and wait for that very turn to end:
  sent=$(date +%s.%N)
  tmux send-keys -t docs 'Run the tests' Enter
  claude-code-status wait docs --since "$sent"

Learn when any session fails:
  claude-code-status wait --next --for failed

Go to the session that works in this folder, and come back:
  claude-code-status focus .
  claude-code-status back"#;

const SHORTCUTS: &str = "\
Super+J        Go to the session that needs you, and again to the next
Super+Alt+J    Go back to where you were
Super+Shift+J  Open the menu

In the menu:
1 to 9         Go to that row's session
Home, End      Select the first or the last row
S              Mark as seen, or as unseen
Z              Snooze for 15 minutes, or end the snooze
H, T           Snooze for an hour, or until tomorrow morning
Delete         Dismiss, or bring back";

const FILES: &str = "\
~/.claude/settings.json             Holds the hooks that `install` registers
~/.local/state/claude-code-status/  One record for each live session
~/.local/share/claude-code-status/  Settings, marks, machines, and what `install` did
~/.local/bin/claude-code-status     The program";

pub fn all() -> io::Result<Manuals> {
    Ok(Manuals {
        man_page: man_page()?,
        bash: completions(Shell::Bash),
        fish: completions(Shell::Fish),
        zsh: completions(Shell::Zsh),
    })
}

pub fn completions(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), NAME, &mut script);
    script
}

/// Returns one page, with a section for each command.
fn man_page() -> io::Result<Vec<u8>> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let man = clap_mangen::Man::new(command.clone());
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    let description = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    write_verbatim(&mut page, ".SH DESCRIPTION", &description)?;
    writeln!(page, ".SH COMMANDS")?;
    write_subcommands(&mut page, ".SS", &mut command)?;
    write_verbatim(&mut page, ".SH EXAMPLES", EXAMPLES)?;
    write_verbatim(&mut page, ".SH SHORTCUTS", SHORTCUTS)?;
    write_verbatim(&mut page, ".SH FILES", FILES)?;
    Ok(page)
}

fn write_subcommands(page: &mut Vec<u8>, heading: &str, command: &mut clap::Command) -> io::Result<()> {
    for subcommand in command.get_subcommands_mut().filter(|subcommand| !subcommand.is_hide_set()) {
        let heading = format!("{heading} {}", subcommand.get_name());
        // The page must not depend on the terminal that `install` runs in.
        let help = subcommand.clone().term_width(72).render_help();
        write_verbatim(page, &heading, &help.to_string())?;
        write_subcommands(page, &heading, subcommand)?;
    }
    Ok(())
}

fn write_verbatim(page: &mut Vec<u8>, heading: &str, text: &str) -> io::Result<()> {
    writeln!(page, "{heading}\n.nf")?;
    for line in text.lines() {
        let escaped =
            line.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq").replace('~', "\\(ti");
        writeln!(page, "\\&{escaped}")?;
    }
    writeln!(page, ".fi")
}
