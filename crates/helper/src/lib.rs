//! The helper.

pub mod engine;
pub mod service;
pub mod visit;
