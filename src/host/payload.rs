//! What any host writes to a hook's standard input: one JSON object.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use xxhash_rust::xxh3::xxh3_64;

use super::json::Object;
use crate::util::text::{shorten, without_bom};

/// The size of the largest payload that is decoded.
pub const MAX_PAYLOAD_BYTES: u64 = 128 << 20;
pub(super) const MAX_ID_BYTES: usize = 256;

pub(super) struct Payload<'a> {
    pub fields: Object<'a>,
    pub fingerprint: u32,
}

pub(super) fn text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    ensure!(
        bytes.len() as u64 <= MAX_PAYLOAD_BYTES,
        "the payload is larger than 128 MiB"
    );
    Ok(String::from_utf8_lossy(bytes))
}

pub(super) fn fingerprint(bytes: &[u8]) -> u32 {
    xxh3_64(bytes) as u32
}

impl<'a> Payload<'a> {
    pub fn parse(text: &'a str, fingerprint: u32) -> Result<Self> {
        let json = without_bom(text);
        ensure!(
            json.trim_start().starts_with('{'),
            "the payload is not a JSON object"
        );

        Ok(Self {
            fields: serde_json::from_str(json).context("the payload is not valid JSON")?,
            fingerprint,
        })
    }

    /// The id or name under `key`, cut to a length that is safe to store.
    pub fn id(&self, key: &str) -> Option<String> {
        let id = self.fields.nonempty_string(key)?;
        Some(shorten(&id, MAX_ID_BYTES))
    }
}
