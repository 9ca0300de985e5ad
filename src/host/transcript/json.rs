//! JSON read by its shape, one level at a time. A field of an unexpected type counts as absent.

use std::collections::BTreeMap;

use bstr::{BString, ByteVec};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::util::time::Timestamp;

#[derive(Default, Deserialize)]
pub(super) struct Object<'a>(#[serde(borrow)] BTreeMap<&'a str, &'a RawValue>);

/// Read as bytes, because hosts cut text between the halves of a surrogate pair.
fn string(raw: &RawValue) -> Option<String> {
    let bytes: BString = raw
        .get()
        .starts_with('"')
        .then(|| serde_json::from_str(raw.get()).ok())??;
    Some(Vec::from(bytes).into_string_lossy())
}

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)).ok()
    }

    pub fn raw(&self, key: &str) -> &'a str {
        self.0.get(key).map_or("", |raw| raw.get())
    }

    /// A name or an id, which has no escapes.
    pub fn word(&self, key: &str) -> &'a str {
        self.get(key).unwrap_or_default()
    }

    pub fn string(&self, key: &str) -> Option<String> {
        string(self.0.get(key)?)
    }

    pub fn is(&self, key: &str) -> bool {
        self.raw(key) == "true"
    }

    pub fn time(&self, key: &str) -> Option<Timestamp> {
        Timestamp::parse(self.word(key))
    }

    pub fn object(&self, key: &str) -> Self {
        self.get(key).unwrap_or_default()
    }

    pub fn objects(&self, key: &str) -> Vec<Self> {
        self.get(key).unwrap_or_default()
    }

    /// A string, or the texts of a list of parts.
    pub fn texts(&self, key: &str) -> Vec<String> {
        let parts = || {
            self.objects(key)
                .iter()
                .filter_map(|part| part.string("text"))
                .collect()
        };
        self.string(key).map_or_else(parts, |text| vec![text])
    }

    pub fn text(&self, key: &str) -> String {
        self.string(key)
            .unwrap_or_else(|| self.texts(key).join("\n"))
    }

    /// A tool's arguments as `key: value` lines, so that no escape hides a secret or a word.
    pub fn describe(&self, tool: &str) -> String {
        let line = |(key, raw): (&&str, &&RawValue)| {
            format!(
                "\n{key}: {}",
                string(raw).unwrap_or_else(|| raw.get().into())
            )
        };
        [tool.to_owned()]
            .into_iter()
            .chain(self.0.iter().map(line))
            .collect()
    }
}
