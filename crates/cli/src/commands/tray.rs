//! `watch --tray`.

use crate::tray::Tray;
use anyhow::Result;
use status_helper::engine::Engine;
use status_helper::service::bus;
use status_helper::visit::Goal;
use status_model::Marking;
use status_store::Paths;

use super::here::Here;
use super::turn::Turn;
use super::watch::Running;
use super::{marks, pick};
use crate::arguments::{Place, Watch};
use crate::output::tray::{BACK, DISMISS, NEXT, PICK, view};

pub async fn run(paths: &Paths, form: &Watch) -> Result<()> {
    let bus = bus::connect(bus::TIMEOUT).await?;
    let mut running = Running::on_the_desktop(paths, form).await?;
    let here = Here::find(&running.engine, &Place::default()).await?;
    let view_of = |engine: &Engine, notice: Option<&str>| view(engine.board(), engine.settings(), notice);
    let Some(mut tray) = Tray::start(&bus, view_of(&running.engine, None)).await? else { return Ok(()) };
    let mut notice = None;
    loop {
        tokio::select! {
            advanced = running.advance() => advanced?,
            Some(action) = tray.clicks.recv() => {
                notice = act(&action, &here, &running.engine).await.unwrap_or_else(|error| Some(format!("{error:#}")));
            }
            () = bus.closed() => return Ok(()),
        }
        tray.show(view_of(&running.engine, notice.as_deref())).await?;
    }
}

/// Returns what fell short.
async fn act(action: &str, here: &Here, engine: &Engine) -> Result<Option<String>> {
    let goal = match action {
        PICK => return pick::open_in_a_terminal().await.map(|_| None),
        DISMISS => {
            let finished: Vec<_> = engine.board().sessions.iter().filter(|row| row.is_ending()).collect();
            return marks::mark(engine, &finished, Marking::Dismissed).await.map(|()| None);
        }
        NEXT => Goal::Next,
        BACK => Goal::Back,
        key => Goal::Session(key.to_owned()),
    };
    let turn = Turn::take(&engine.context().paths).await;
    let answer = here.go(engine, goal, turn).await.filter(|answer| answer.shortfall.is_some());
    Ok(answer.map(|answer| format!("The last jump: {}", answer.text)))
}
