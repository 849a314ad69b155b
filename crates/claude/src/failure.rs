//! A failed turn, and its cause.

use status_model::Line;

use crate::state::{Cause, Failure};

/// `error` is the word that hooks and the transcript share. Older versions and a failed `/compact` leave only the `sentence`.
pub(crate) fn of(error: Option<&str>, sentence: &str) -> Failure {
    Failure { cause: cause(error, sentence), detail: Line::visible(sentence), resets_at: None }
}

fn cause(error: Option<&str>, sentence: &str) -> Cause {
    match error {
        Some("rate_limit") => Cause::RateLimit,
        Some("cloud_credential_error" | "verification_required") => Cause::Auth,
        Some(word) if word.contains("auth") => Cause::Auth,
        None | Some("unknown") => cause_in_prose(sentence),
        Some(_) => Cause::Error,
    }
}

fn cause_in_prose(sentence: &str) -> Cause {
    // The status comes first. A request id or a token count further on may hold the same digits.
    let mut words = sentence.split(|letter: char| !letter.is_ascii_alphanumeric());
    match words.find(|word| word.len() == 3 && word.bytes().all(|byte| byte.is_ascii_digit())) {
        Some("429") => Cause::RateLimit,
        Some("401") => Cause::Auth,
        _ if sentence.contains("You've hit your") => Cause::RateLimit,
        _ if sentence.contains("run /login") => Cause::Auth,
        _ => Cause::Error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_names_the_cause_only_where_no_word_does() {
        for (error, sentence, expected) in [
            (Some("cloud_credential_error"), "", Cause::Auth),
            (Some("verification_required"), "", Cause::Auth),
            (Some("server_error"), "API Error: 429", Cause::Error),
            (Some("unknown"), r#"API Error: 429 {"type":"error"}"#, Cause::RateLimit),
            (None, "API Error: Request rejected (429)", Cause::RateLimit),
            (None, "You've hit your weekly limit", Cause::RateLimit),
            (None, "API Error: 401", Cause::Auth),
            (None, "Invalid API key · Please run /login", Cause::Auth),
            (None, "API Error: 400 prompt is too long: 401 pages", Cause::Error),
            (None, "prompt is too long: 204290 tokens, in req_011C429x", Cause::Error),
        ] {
            assert_eq!(cause(error, sentence), expected, "{sentence}");
        }
    }
}
