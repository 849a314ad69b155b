//! Moves zellij's focus to a pane. Actions exit 0 whatever they did, so only `list-clients` proves a jump.

use std::process::Output;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::layout::{Layout, PaneId};
use crate::command::stdout_of;

/// The metadata file is up to a second behind.
const METADATA_LAG: Duration = Duration::from_millis(1100);
/// Bounds a search among the panes of one tab.
const MAX_MOVES: usize = 32;
/// From 0.44 on, a listing sometimes prints nothing and exits 0.
const LISTING_TRIES: usize = 5;

pub(super) trait Remote: Sync {
    /// Says whether it is 0.44 or later, with `list-panes`.
    fn lists_panes(&self) -> bool;
    fn act(&self, arguments: &[&str]) -> impl Future<Output = Result<Output>> + Send;
    fn metadata(&self) -> impl Future<Output = Option<Layout>> + Send;
}

/// Says whether a client is now on the target.
pub(super) async fn steer(remote: &impl Remote, target: PaneId) -> Result<bool> {
    let cursor = Cursor { remote, target };
    if remote.lists_panes() {
        // This fails where the pane has the focus already, and does nothing until the client has pressed a key.
        return Ok(cursor.after(&["focus-pane-id", &target.to_string()]).await? == Some(target)
            || cursor.walk(&listed_layout(remote).await?).await?);
    }
    let layout = remote.metadata().await.context("zellij keeps no metadata")?;
    if cursor.walk(&layout).await? {
        return Ok(true);
    }
    // A key's own pane has just changed the layout, and a busy zellij may skip a write of the file.
    for _ in 0..2 {
        tokio::time::sleep(METADATA_LAG).await;
        if cursor.walk(&remote.metadata().await.context("zellij's metadata is gone")?).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn listing(remote: &impl Remote, arguments: &[&str]) -> Result<String> {
    for _ in 0..LISTING_TRIES {
        let text = stdout_of(remote.act(arguments).await?)?;
        if !text.trim().is_empty() {
            return Ok(text);
        }
    }
    bail!("zellij printed nothing for {}", arguments[0])
}

pub(super) async fn listed_layout(remote: &impl Remote) -> Result<Layout> {
    Ok(serde_json::from_str(&listing(remote, &["list-panes", "--json"]).await?)?)
}

/// Returns a pane for each client, with the lowest client id first. A client in the scrollback editor is left out.
pub(super) async fn focused_panes(remote: &impl Remote) -> Result<Vec<PaneId>> {
    let text = listing(remote, &["list-clients"]).await?;
    let rows = text.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        Some((words.next()?.parse::<u32>().ok()?, PaneId::parse(words.next()?)?))
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|(client, _)| *client);
    Ok(rows.into_iter().map(|(_, pane)| pane).collect())
}

struct Cursor<'a, R> {
    remote: &'a R,
    target: PaneId,
}

impl<R: Remote> Cursor<'_, R> {
    /// The target if any client is on it, else the pane of the client that actions move.
    async fn position(&self) -> Result<Option<PaneId>> {
        let panes = focused_panes(self.remote).await?;
        Ok(panes.iter().find(|pane| **pane == self.target).or(panes.first()).copied())
    }

    async fn after(&self, action: &[&str]) -> Result<Option<PaneId>> {
        self.remote.act(action).await?;
        self.position().await
    }

    async fn go_to_tab(&self, position: i64) -> Result<Option<PaneId>> {
        self.after(&["go-to-tab", &(position + 1).to_string()]).await
    }

    async fn walk(&self, layout: &Layout) -> Result<bool> {
        let Some(goal) = layout.pane(self.target) else {
            return Ok(self.position().await? == Some(self.target));
        };
        let Some(mut at) = self.go_to_tab(goal.tab_position).await? else { return Ok(false) };
        // In another tab than expected, the layout is out of date: leave that tab's focus alone.
        let Some(here) = layout.pane(at).filter(|here| here.tab_position == goal.tab_position) else {
            return Ok(at == self.target);
        };
        if here.is_floating != goal.is_floating {
            at = self.after(&["toggle-floating-panes"]).await?.unwrap_or(at);
        }
        if !goal.is_floating {
            at = self.cycle(at).await?;
        }
        Ok(self.roam(at, layout).await? == self.target)
    }

    /// Visits the tiled panes in turn, which also works behind a fullscreen pane.
    async fn cycle(&self, mut at: PaneId) -> Result<PaneId> {
        let mut seen = Vec::new();
        while at != self.target && !seen.contains(&at) && seen.len() < MAX_MOVES {
            seen.push(at);
            at = self.after(&["focus-next-pane"]).await?.unwrap_or(at);
        }
        Ok(at)
    }

    /// Moves by direction, towards the target first. Only this moves among floating panes, and from
    /// 0.44 on within a stack.
    async fn roam(&self, mut at: PaneId, layout: &Layout) -> Result<PaneId> {
        let mut tried = Vec::new();
        while at != self.target && tried.len() < MAX_MOVES {
            let ends = layout.pane(at).zip(layout.pane(self.target));
            let (x, y) =
                ends.map_or((0, 0), |(here, goal)| (goal.pane_x - here.pane_x, goal.pane_y - here.pane_y));
            let directions = [("up", -y), ("left", -x), ("down", y), ("right", x)].into_iter();
            let untried = directions.filter(|(direction, _)| !tried.contains(&(at, *direction)));
            let Some((direction, _)) = untried.max_by_key(|(_, gain)| *gain) else { break };
            tried.push((at, direction));
            at = self.after(&["move-focus", direction]).await?.unwrap_or(at);
        }
        Ok(at)
    }
}

#[cfg(test)]
mod tests;
