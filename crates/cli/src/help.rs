//! The first page of `--help`, with the commands grouped by what the user wants.

use clap::{Command, CommandFactory, FromArgMatches};

use crate::arguments::Arguments;

/// The commands that only other programs run are in the man page alone.
const GROUPS: [(&str, &[&str]); 5] = [
    ("See who needs you", &["status", "watch", "wait", "report"]),
    ("Go there", &["next", "back", "focus", "pick", "reopen"]),
    ("Clear it, or put it off", &["seen", "snooze", "dismiss"]),
    ("Set up", &["install", "uninstall", "init", "config", "machine", "completions"]),
    ("Find a fault", &["doctor", "explain"]),
];

fn template(command: &Command) -> String {
    let mut text = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (heading, names) in GROUPS {
        text += &format!("\n{heading}:\n");
        for each in names.iter().filter_map(|name| command.find_subcommand(name)) {
            text += &format!("  {:<13}{}\n", each.get_name(), each.get_about().cloned().unwrap_or_default());
        }
    }
    text + "\nOptions:\n{options}{after-help}"
}

/// Ends the process after a usage error, and after printing the help.
pub fn parse_arguments() -> Arguments {
    let command = Arguments::command();
    let template = template(&command);
    let matches = command.help_template(template).get_matches();
    Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}
