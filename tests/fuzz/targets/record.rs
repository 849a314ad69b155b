//! Any record that parses can be folded and published, whatever its times.
#![no_main]

use status_model::*;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(record) = serde_json::from_slice::<Record>(bytes) else { return };
    for sighting in roll_call([], [&record], "", 0) {
        let evidence = Evidence {
            life: Life::Unknown,
            role: sighting.role(|| false),
            registry: None,
            hooks: sighting.hooks(),
            transcript: None,
            subagent_activity: None,
        };
        serde_json::to_string(&decide(&evidence, None, &Settings::default(), Time(0))).unwrap();
    }
});
