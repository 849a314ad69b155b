//! Any bytes can be read as a transcript.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    status_claude::transcript::read(std::io::Cursor::new(bytes), status_model::Time(0)).unwrap();
});
