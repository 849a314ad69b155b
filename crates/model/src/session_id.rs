//! The id that an agent gives a session.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Safe as a file name and as an argument: up to 128 ASCII letters, digits, `-` and `_`, not led by `-`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SessionId(String);

impl SessionId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for SessionId {
    type Error = &'static str;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        let plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
        let valid = plain && (1..=128).contains(&id.len()) && !id.starts_with('-');
        valid.then_some(Self(id)).ok_or("not a session id")
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
