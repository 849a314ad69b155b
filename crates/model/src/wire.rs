//! The board as JSON and D-Bus carry it. docs/scripting.md describes each field.
//!
//! These types are a promise to other programs: fields may be added, and none may change or go.

use serde::{Deserialize, Serialize};

pub use crate::row::Timestamp;
use crate::{CutOff, Finding, Icon, Line, Row};

/// Adding a field does not change it.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Board {
    pub version: u32,
    pub others: u32,
    pub wanting: u32,
    pub out_of_reach: Vec<Line>,
    pub faults: Vec<Finding>,
    pub headline: Option<Headline>,
    pub sessions: Vec<Row>,
    pub cut_off: Vec<CutOff>,
}

/// What the panel shows: one session, and the N of `+N`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Headline {
    pub key: String,
    pub others: u32,
    pub icon: Icon,
    /// The unread replies that a blocked headline would hide.
    pub unread: u32,
}
