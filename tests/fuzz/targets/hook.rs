//! Each line is a payload. They are folded into one record, which must survive its file.
#![no_main]

use status_claude::state::*;
use status_model::Time;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut record = Record::new("s".to_owned().try_into().unwrap());
    for (nanos, line) in (0..).zip(bytes.split(|byte| *byte == b'\n')) {
        if let Some(payload) = status_claude::hook::read(std::io::BufReader::with_capacity(7, line), |_| None)
        {
            record.add_event(
                None,
                &payload.context,
                &payload.event,
                &Stamp { boot: String::new(), nanos },
                Time(nanos as i64),
            );
        }
    }
    assert_eq!(serde_json::from_slice::<Record>(&serde_json::to_vec(&record).unwrap()).unwrap(), record);
});
