//! The cause of a failed turn, from the `error` word that hooks and the transcript share.

use status_model::Cause;

pub(crate) fn cause(error: Option<&str>) -> Cause {
    match error {
        Some("rate_limit") => Cause::RateLimit,
        Some(word) if word.contains("auth") => Cause::Auth,
        _ => Cause::Error,
    }
}
