//! What a rule found, and what came of it.

use serde::{Deserialize, Serialize};

use crate::util::is_default;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FindingRecord {
    /// The rule's name. It is text, so that a rule of a newer version can be read too.
    pub rule: String,
    pub verdict: Verdict,
    /// A hash of the actor, the call's text and the facts. A change in any gives a new key.
    pub key: u64,
    pub text: String,
    /// The length of the transcript at the time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub transcript_length: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Advised,
    /// Refused until repeated.
    Refused,
    /// Refused until a person allows it.
    Denied,
    /// Repeated or allowed, and let through.
    Confirmed,
    /// The host was told to ask the person.
    Asked,
    /// The turn was made to go on.
    Prolonged,
}

/// What a person gives to `hookledger allow`.
pub fn allow_code(key: u64) -> String {
    format!("{:06x}", key & 0xff_ffff)
}
