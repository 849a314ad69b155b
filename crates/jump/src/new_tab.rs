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
    command: &[String],
    settings: &Settings,
) -> Result<bool> {
    let Some(mut pane) = caller.and_then(pane_around).filter(|pane| pane.obstacle(settings).is_none()) else {
        return Ok(false);
    };
    if let Some(seat) = seat {
        pane.users_client = seat.client_of(&pane, settings).await?.map(|client| client.pid);
    }
    pane.layer.open_tab(&pane, command).await
}
