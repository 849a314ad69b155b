//! `focus`, and the jump that it shares with a click.

use std::process::ExitCode;

use anyhow::{Context, Result};
use status_jump::{Desktop, Outcome, Shortfall};
use status_model::Row;

use crate::bus::helper;
use crate::engine::{Engine, View, switches};
use crate::kept::Dismissals;
use crate::output::say;
use crate::paths::Paths;

pub async fn run(paths: &Paths, session: Option<&str>) -> Result<ExitCode> {
    let view = Engine::once(paths).await?;
    let row = match session {
        Some(word) => super::select(&view.board, word)?,
        None => view.board.sessions.first().context("no session is running")?,
    };
    let (reached, text) = match helper::focus(&row.key).await {
        Some(answer) => answer,
        None => {
            let outcome = jump(paths, &view, row, helper::NO_SHELL).await;
            (!outcome.reached.is_empty(), outcome.to_string())
        }
    };
    say(format!("{}: {text}", row.name))?;
    Ok(if reached { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub async fn jump(paths: &Paths, view: &View, row: &Row, desktop: Option<&impl Desktop>) -> Outcome {
    let Some(destination) = view.destinations.get(&row.key) else {
        return Outcome::nothing(Shortfall::Unreachable);
    };
    let outcome = status_jump::jump(destination.clone(), switches(&view.settings), desktop).await;
    // Without a desktop, the pane is as far as any jump can get.
    let arrived =
        !outcome.reached.is_empty() && matches!(outcome.shortfall, None | Some(Shortfall::NoDesktop));
    if arrived
        && view.settings.dismiss_on_jump
        && row.verdict.is_ending()
        && let Err(error) = Dismissals::add(paths, &[row])
    {
        tracing::warn!("{error:#}");
    }
    outcome
}
