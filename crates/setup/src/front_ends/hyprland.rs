//! Hyprland's keys. The running Hyprland lists its bindings, but not what those from Lua do.

use std::path::Path;

use status_jump::desktops::{Address, hyprland_bindings};
use status_process::Environment;
use status_store::{NAME, Paths};

use super::keys::{self, Binding};
use super::{FIND_US, Lines, Program, config_files};

/// Reads a line in either of the forms that we print.
fn our_binding(line: &str) -> Option<Binding> {
    let key = match line.trim().strip_prefix("hl.bind(\"") {
        Some(rest) => rest.split('"').next()?.to_owned(),
        None => line.trim().strip_prefix("bind =")?.split(',').take(2).collect::<Vec<_>>().join(" "),
    };
    // `$mainMod` is the name that the stock configuration has for Super.
    let key = keys::spelled(key.replace("$mainMod", "SUPER").split([' ', '+']));
    Some(Binding { key, command: line.to_owned() }).filter(Binding::is_ours)
}

/// Returns `None` where no Hyprland answers.
pub async fn bindings(paths: &Paths) -> Option<Vec<Binding>> {
    let live = hyprland_bindings(&Address::of(&Environment::own())?).await.ok()?;
    let texts: String = config_files::all(paths, Program::Hyprland)
        .iter()
        .map(|file| config_files::text_of(file) + "\n")
        .collect();
    let mut ours: Vec<_> = texts.lines().filter_map(our_binding).collect();
    let mut bindings = Vec::new();
    for (parts, command) in live {
        let key = keys::spelled(parts.iter().map(String::as_str));
        let own = ours.iter().position(|own| own.key == key).filter(|_| command.is_none());
        bindings.push(
            own.map_or(Binding { key, command: command.unwrap_or_default() }, |index| ours.remove(index)),
        );
    }
    Some(bindings)
}

pub async fn lines(paths: &Paths, file: Option<&Path>) -> Lines {
    let bindings = bindings(paths).await;
    let mut choice = keys::choose(&keys::on_a_desktop(), bindings.as_deref().unwrap_or_default());
    if bindings.is_none() {
        choice.remarks.push("no Hyprland answers here, so it is not known which keys are free".to_owned());
    }
    let is_conf = file.and_then(Path::extension).is_some_and(|extension| extension == "conf");
    let comment = if is_conf { "#" } else { "--" };
    let bound = choice.lines(comment, |action, key| {
        let (key, command) = (key.to_uppercase(), format!("{FIND_US} {NAME} {}", action.arguments()));
        let (held, letter) = key.rsplit_once('+').unwrap_or_default();
        if is_conf {
            format!("bind = {}, {letter}, exec, {command}", held.replace('+', " "))
        } else {
            format!("hl.bind(\"{}\", hl.dsp.exec_cmd(\"{command}\"))", key.replace('+', " + "))
        }
    });
    Lines { text: format!("{comment} Claude Code Status\n{bound}"), remarks: choice.remarks, place: None }
}
