//! Opens a new window or tab in the multiplexer that the user is in.

use anyhow::Result;
use status_model::Settings;
use status_process::Process;

use crate::Seat;
use crate::layer::pane_around;

/// `caller` is the command that the user has run. Says whether that is in a multiplexer.
pub async fn open_tab(
    caller: Option<&Process>,
    seat: Option<&Seat>,
    name: &str,
    command: &[String],
    settings: &Settings,
) -> Result<bool> {
    let Some(mut pane) = caller.and_then(pane_around).filter(|pane| pane.obstacle(settings).is_none()) else {
        return Ok(false);
    };
    if let Some(seat) = seat {
        pane.users_client = seat.client_of(&pane, settings).await?.map(|client| client.pid);
    }
    // tmux expands formats in a name, and zellij takes a leading hyphen for an option.
    let is_plain = |character: &char| character.is_alphanumeric() || " -_()".contains(*character);
    let name: String = name.chars().filter(is_plain).collect();
    let name =
        Some(name.trim_start_matches(['-', ' '])).filter(|name| !name.is_empty()).unwrap_or("reopened");
    pane.layer.open_tab(&pane, name, command).await
}
