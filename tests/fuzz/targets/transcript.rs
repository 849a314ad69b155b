//! Any bytes can be read as a transcript.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut cursor = status_claude::transcript::Cursor::default();
    for length in [bytes.len() / 2, bytes.len()] {
        cursor.advance(std::io::Cursor::new(&bytes[..length]), length as u64, status_model::Time(0)).unwrap();
    }
});
