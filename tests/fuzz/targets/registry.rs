//! Any registry entry that parses gives a verdict.
#![no_main]

use status_claude::state::*;
use status_model::Time;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(entry) = status_claude::registry::parse(bytes, 1, "/".as_ref(), Time(0)) else { return };
    let evidence = Evidence {
        life: Life::Running,
        role: Role::Attended,
        registry: Some(&entry),
        hooks: None,
        transcript: None,
        subagent_activity: None,
        team: None,
    };
    assert_eq!(decide(&evidence, Time(0)).is_none(), entry.vacant);
});
