//! Any line from another machine is refused, or gives a row whose key is plain and whose text is one line.
#![no_main]

use status_machine::protocol::{FromFar, is_plain_key, parse, to_line};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(FromFar::Session(entry)) = parse(bytes) {
        assert!(is_plain_key(&entry.row.key) && !entry.row.name.contains(char::is_control));
        assert_eq!(to_line(&entry).iter().filter(|byte| **byte == b'\n').count(), 1);
    }
});
