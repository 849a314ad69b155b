//! The cause of a failed turn, from the `error` word that hooks and the transcript share, or from prose.

use status_model::Cause;

pub(crate) fn cause(error: Option<&str>) -> Cause {
    match error {
        Some("rate_limit") => Cause::RateLimit,
        Some(word) if word.contains("auth") => Cause::Auth,
        _ => Cause::Error,
    }
}

pub(crate) fn cause_in_prose(sentence: &str) -> Cause {
    let has = |words: [&str; 2]| words.iter().any(|word| sentence.contains(word));
    if has(["429", "You've hit your"]) {
        Cause::RateLimit
    } else if has(["401", "/login"]) {
        Cause::Auth
    } else {
        Cause::Error
    }
}
