//! The agents that the user has turned on beside Claude Code.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Agents {
    pub on: BTreeSet<String>,
}
