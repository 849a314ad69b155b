//! Any settings that are accepted take our hooks, and give back every byte when they are removed.
#![no_main]

use status_claude::hook_list::hooks_for;
use status_claude::settings_file::{SettingsFile, Undo};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(mut file) = SettingsFile::parse(bytes) else { return };
    let (had_ours, hooks, mut undo) = (!file.registered().is_empty(), hooks_for(None), Undo::default());
    file.set_hooks(&hooks, &mut undo).unwrap();
    assert_eq!(file.registered().len(), hooks.len());
    file.set_hooks(&[], &mut undo).unwrap();
    assert!(file.registered().is_empty());
    assert!(had_ours || file.to_bytes() == bytes);
});
