//! `dismiss`: makes sessions idle until they next need the user.

use anyhow::{Result, ensure};
use status_model::Reason;

use crate::arguments::Dismiss;
use crate::engine::Engine;
use crate::kept::Dismissals;
use crate::output::say;
use crate::paths::Paths;

pub async fn run(paths: &Paths, arguments: Dismiss) -> Result<()> {
    let board = Engine::once(paths).await?.board;
    let rows = match &arguments.session {
        Some(word) => vec![super::select(&board, word)?],
        None if arguments.failed => board.sessions.iter().filter(|row| row.verdict.is_failure()).collect(),
        None => board.sessions.iter().filter(|row| row.verdict.is_ending()).collect(),
    };
    for row in &rows {
        let (state, dismissed) = (row.verdict.state, row.verdict.reason == Some(Reason::Dismissed));
        ensure!(dismissed || !arguments.undo, "{} is not dismissed", row.name);
        ensure!(
            dismissed || state.needs_user(),
            "{} is {state}: only a blocked or waiting session can be dismissed",
            row.name
        );
    }
    let verb = if arguments.undo {
        Dismissals::undo(paths, &rows).map(|()| "Brought back")
    } else {
        Dismissals::add(paths, &rows).map(|()| "Dismissed")
    }?;
    let names: Vec<_> = rows.iter().map(|row| &*row.name).collect();
    Ok(say(if names.is_empty() {
        "Nothing to dismiss".to_owned()
    } else {
        format!("{verb} {}", names.join(", "))
    })?)
}
