//! The module for Waybar, and whether any bar shows the headline.

use status_model::Finding;
use status_process::Process;
use status_store::{NAME, Paths};

use super::{FIND_US, Lines, Program, config_files};
use crate::running;

pub fn lines(paths: &Paths) -> Lines {
    let text = include_str!("waybar.jsonc").replace("PROGRAM", &format!("{FIND_US} exec {NAME}"));
    let file = config_files::to_add_to(paths, Program::Waybar);
    let file = file.map_or("Waybar's config".to_owned(), |file| file.display().to_string());
    let place =
        format!("inside the outer braces of {file}, apart from the style, which is for its style.css");
    Lines { text, remarks: Vec::new(), place: Some(place) }
}

/// Returns a `watch` that feeds a bar or a tray.
pub fn feeder(paths: &Paths) -> Option<Process> {
    let feeds =
        |watch: &Process| watch.has_argument(&["--waybar", "--tray", "--json"]) && watch.stop.is_none();
    running::watches(paths).into_iter().find(feeds)
}

pub fn check(paths: &Paths) -> Finding {
    if feeder(paths).is_some() {
        return Finding::ok("bar", "a bar shows the headline");
    }
    let file = config_files::in_use(paths, Program::Waybar).unwrap_or_default();
    let text = config_files::text_of(&file);
    let lines = text.lines().filter_map(|line| line.split("//").next());
    let mentions: usize = lines.map(|line| line.matches("\"custom/claude\"").count()).sum();
    let file = file.display();
    let (cause, fix) = match mentions {
        0 => (
            "Waybar's config lacks our module".to_owned(),
            format!("Add the module that `{}` prints, and restart Waybar", crate::command("init waybar")),
        ),
        1 if text.contains(NAME) => (
            format!("{file} has our module, but does not place it"),
            "Add \"custom/claude\" to \"modules-right\", and restart Waybar".to_owned(),
        ),
        _ if Program::Waybar.processes(paths).is_empty() => {
            ("Waybar is not running".to_owned(), "Run: waybar &".to_owned())
        }
        _ => ("Waybar is not running our module".to_owned(), "Restart Waybar".to_owned()),
    };
    Finding::fault("bar", "bar-missing", format!("no bar shows the headline, because {cause}"), fix)
}
