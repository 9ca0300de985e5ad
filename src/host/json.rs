//! A JSON object whose fields are decoded only when they are asked for.
//!
//! A large tool response therefore costs one pass and no copy. Hosts change their formats between
//! releases, so a field of an unexpected type counts as absent.

use std::borrow::{Borrow, Cow};
use std::collections::BTreeMap;

use bstr::{BString, ByteVec};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::util::time::Timestamp;

#[derive(Default, Deserialize)]
pub(super) struct Object<'a>(#[serde(borrow)] BTreeMap<FieldName<'a>, &'a RawValue>);

/// Serde borrows a `Cow` from its input only where an attribute says so, which takes a type.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct FieldName<'a>(#[serde(borrow)] Cow<'a, str>);

impl Borrow<str> for FieldName<'_> {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// A string is read as bytes, because hosts cut text between the halves of a surrogate pair.
fn decode_string(value: &RawValue) -> Option<String> {
    if !value.get().starts_with('"') {
        return None;
    }
    let bytes: BString = serde_json::from_str(value.get()).ok()?;
    Some(Vec::from(bytes).into_string_lossy())
}

impl<'a> Object<'a> {
    /// `None` if `json` is anything but an object.
    pub fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?).ok()
    }

    /// The field's JSON text.
    pub fn raw(&self, key: &str) -> Option<&'a str> {
        self.0.get(key).map(|value| value.get())
    }

    /// Whether the field is there and is not `null`.
    pub fn has(&self, key: &str) -> bool {
        self.raw(key).is_some_and(|json| json != "null")
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.raw(key) == Some("true")
    }

    /// A name or an id, which has no escapes and so needs no copy. It is empty if absent.
    pub fn word(&self, key: &str) -> &'a str {
        self.get(key).unwrap_or_default()
    }

    pub fn string(&self, key: &str) -> Option<String> {
        decode_string(self.0.get(key)?)
    }

    pub fn nonempty_string(&self, key: &str) -> Option<String> {
        self.string(key).filter(|text| !text.is_empty())
    }

    /// A string, or the strings of a list.
    pub fn strings(&self, key: &str) -> Vec<String> {
        if let Some(text) = self.string(key) {
            return vec![text];
        }
        let items: Vec<&RawValue> = self.get(key).unwrap_or_default();
        items.into_iter().filter_map(decode_string).collect()
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(|FieldName(key)| key.as_ref())
    }

    pub fn time(&self, key: &str) -> Option<Timestamp> {
        Timestamp::parse(self.word(key))
    }

    /// An object, which is empty if absent.
    pub fn object(&self, key: &str) -> Self {
        self.get(key).unwrap_or_default()
    }

    /// A list of objects, which is empty if absent.
    pub fn objects(&self, key: &str) -> Vec<Self> {
        self.get(key).unwrap_or_default()
    }

    /// A message's content, which is either one string or a list of parts with a `text` each.
    pub fn texts(&self, key: &str) -> Vec<String> {
        if let Some(text) = self.string(key) {
            return vec![text];
        }
        let parts = self.objects(key);
        parts
            .iter()
            .filter_map(|part| part.string("text"))
            .collect()
    }

    /// The same as one text, which is empty if absent.
    pub fn text(&self, key: &str) -> String {
        self.string(key)
            .unwrap_or_else(|| self.texts(key).join("\n"))
    }

    /// A call of `tool` with these arguments, as `key: value` lines.
    ///
    /// Strings are decoded, because an escape would hide a secret from redaction and a word from
    /// search.
    pub fn describe_call(&self, tool: &str) -> String {
        let mut text = tool.to_owned();
        for (FieldName(key), value) in &self.0 {
            let value = decode_string(value).unwrap_or_else(|| value.get().to_owned());
            text += &format!("\n{key}: {value}");
        }
        text
    }
}
