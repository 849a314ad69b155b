//! `wait`: returns when a session needs the user.

use std::process::ExitCode;

use anyhow::Result;
use status_model::Row;

use crate::arguments::Wait;
use crate::engine::Engine;
use crate::output::{complain, say, table};
use crate::paths::Paths;

const ENDED: u8 = 3;
/// As timeout(1) has it.
const TIMED_OUT: u8 = 124;

pub async fn run(paths: &Paths, arguments: Wait) -> Result<ExitCode> {
    let timeout = tokio::time::sleep(arguments.timeout.unwrap_or_default());
    tokio::pin!(timeout);
    let mut engine = Engine::watching(paths).await?;
    let mut chosen =
        arguments.session.map(|word| super::select(&engine.view().board, &word).cloned()).transpose()?;

    loop {
        let view = engine.view();
        let moving_to = chosen.as_ref().and_then(|chosen| view.moved.get(&chosen.key));
        let arrived =
            view.destinations.iter().find(|(_, to)| moving_to.is_some() && to.job.as_ref() == moving_to);
        chosen = arrived.and_then(|(key, _)| view.board.row(key)).cloned().or(chosen);

        let is_chosen = |row: &&Row| chosen.as_ref().is_none_or(|chosen| chosen.key == row.key);
        let mut candidates = view.board.sessions.iter().filter(is_chosen);
        if let Some(row) = candidates.clone().find(|row| arguments.states.contains(&row.verdict.state)) {
            say(if arguments.json { serde_json::to_string(row)? } else { table::row(row) })?;
            return Ok(ExitCode::SUCCESS);
        }
        if let (Some(chosen), None, None) = (&chosen, candidates.next(), moving_to) {
            complain(format_args!("{} has ended", chosen.name));
            return Ok(ENDED.into());
        }
        tokio::select! {
            advanced = engine.advance() => advanced?,
            () = &mut timeout, if arguments.timeout.is_some() => return Ok(TIMED_OUT.into()),
        }
    }
}
