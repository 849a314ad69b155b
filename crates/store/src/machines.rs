//! The machines that the user has added.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use status_model::Time;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Machines {
    /// By name.
    pub machines: BTreeMap<String, Machine>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    /// A prefix that runs a program there. Without one, the name is an ssh destination.
    pub command: Vec<String>,
    /// When the user last asked for a connection. A log-in that has failed is tried again only when this changes.
    pub asked_at: Time,
}
