//! Any record that parses can be folded and published, whatever its times.
#![no_main]

use status_claude::state::*;
use status_model::Time;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(record) = serde_json::from_slice::<Record>(bytes) else { return };
    for sighting in pair([], [&record], "", 0) {
        let evidence = Evidence {
            life: Life::Unknown,
            role: Role::Attended,
            registry: None,
            hooks: sighting.hooks(),
            transcript: None,
            subagent_activity: None,
            team: None,
        };
        let _shown = decide(&evidence, Time(0)).map(|verdict| verdict.since.to_string());
    }
});
