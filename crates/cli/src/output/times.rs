//! Times and ages, as the user reads them.

use std::sync::LazyLock;

use jiff::tz::TimeZone;
use pure_rust_locales::{Locale, locale_match};
use status_model::{HOUR, MINUTE, Time};

/// The snapshots are drawn at this time in UTC, which is 14:30 on 15 January 2027.
const SNAPSHOT_TIME: Time = Time(1_800_023_400_000);

pub fn now() -> Time {
    if cfg!(test) { SNAPSHOT_TIME } else { status_source::clock::now() }
}

/// Returns a time by the user's clock, with the date if that is not today's.
pub fn clock_time(time: Time) -> String {
    let zone = if cfg!(test) { TimeZone::UTC } else { TimeZone::system() };
    let local = |time: Time| {
        let instant = jiff::Timestamp::from_millisecond(time.0).unwrap_or_default();
        instant.to_zoned_datetime(zone.clone())
    };
    let day = if local(time).date() == local(now()).date() { "" } else { "%b %-d " };
    let hour = if *COUNTS_TO_TWELVE && !cfg!(test) { "%-I:%M %p" } else { "%H:%M" };
    local(time).strftime(&format!("{day}{hour}")).to_string()
}

/// A static program cannot read the system's locales, so their formats come from a library.
static COUNTS_TO_TWELVE: LazyLock<bool> = LazyLock::new(|| {
    let chosen = ["LC_ALL", "LC_TIME", "LANG"].iter().flat_map(std::env::var).find(|name| !name.is_empty());
    let locale =
        chosen.and_then(|name| Locale::try_from(name.split('.').next()?).ok()).unwrap_or(Locale::POSIX);
    let format = locale_match!(locale => LC_TIME::T_FMT);
    ["%r", "%I", "%l"].iter().any(|field| format.contains(field))
});

pub fn age(since: Time, now: Time) -> String {
    let millis = (now - since).max(0);
    match (millis / (24 * HOUR), millis / HOUR % 24, millis / MINUTE % 60) {
        (0, 0, 0) => "now".to_owned(),
        (0, 0, minutes) => format!("{minutes} min"),
        (0, hours, 0) => format!("{hours} h"),
        (0, hours, minutes) => format!("{hours} h {minutes} min"),
        (days, 0, _) => format!("{days} d"),
        (days, hours, _) => format!("{days} d {hours} h"),
    }
}
