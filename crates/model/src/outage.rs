//! A machine that is out of reach, and what was going on there.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Icon, Line, Row, Settings, State, Time};

/// Why a machine's sessions are unknown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outage {
    pub machine: Line,
    pub code: String,
    pub cause: Line,
    pub fix: String,
    pub since: Time,
    /// What was there when it was last heard. Nothing, once the user has dismissed the machine.
    pub had: Counts,
    /// The link has had its time to come back.
    pub is_overdue: bool,
    pub echo: Option<Echo>,
}

/// The headline that a machine had when its link went down.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Echo {
    pub icon: Icon,
    name: Line,
    discreet_name: Line,
    pub was_calling: bool,
}

impl Echo {
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Option<Self> {
        let shown = rows.into_iter().filter(|row| row.wants_attention() || row.state == State::Busy);
        let first = shown.min_by_key(|row| row.rank())?;
        Some(Self {
            icon: Icon::of(first.state, first.reason),
            name: Line::visible(&first.label).unwrap_or_else(|| first.name.clone()),
            discreet_name: first.discreet_name.clone(),
            was_calling: first.wants_attention(),
        })
    }

    pub fn shown_name(&self, settings: &Settings) -> &Line {
        if settings.hide_details { &self.discreet_name } else { &self.name }
    }
}

impl Outage {
    /// While any machine is missed, nothing may say that all is caught up.
    pub fn is_missed(&self) -> bool {
        self.had != Counts::default()
    }

    pub fn with_fix(&self) -> String {
        format!("{}. {}", self.cause.trim_end_matches('.'), self.fix)
    }

    /// Says whether it shows in a panel or a bar itself.
    pub fn calls(&self) -> bool {
        self.is_missed() && self.is_overdue
    }
}

impl fmt::Display for Outage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is out of reach", self.machine)?;
        match self.had {
            Counts { wanting: 0, busy: 0 } => Ok(()),
            Counts { wanting, busy: 0 } => write!(f, ", and had {wanting} waiting for you"),
            Counts { wanting: 0, busy } => write!(f, ", and had {busy} at work"),
            Counts { wanting, busy } => write!(f, ", and had {wanting} waiting for you and {busy} at work"),
        }
    }
}

/// The sessions of one machine that the user must not lose sight of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    /// Snoozed sessions count too, since they will call again.
    pub wanting: u32,
    pub busy: u32,
}

impl Counts {
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Self {
        let mut counts = Self::default();
        for row in rows {
            counts.wanting += u32::from(row.wants_attention() || row.snoozed_until.is_some());
            counts.busy += u32::from(row.state == State::Busy);
        }
        counts
    }
}
