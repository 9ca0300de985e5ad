//! Takes the bad entries out of a well-formed TOML document, and keeps all the others.
//!
//! Serde stops at the first error, so each entry is shown to it alone, in a document that holds
//! only the tables and lists around that entry. The types in `file` are thus the only schema, and
//! the time is linear in the size of the file.

use std::ops::Range;

use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml_edit::de::Error;
use toml_edit::{Array, InlineTable, Item, Table, TableLike, Value};

use super::file::SettingsFile;
use super::mistake::{Voided, missing_field};
use crate::util::text::shorten;

/// A table's key is copied once for each entry in the table, and no field has a longer name.
const MAX_KEY_BYTES: usize = 100;

pub(super) struct BadEntry {
    pub offset: usize,
    pub message: String,
    pub voids: Voided,
}

/// The valid entries of `root`, and the bad ones in the order of the text.
pub(super) fn separate(root: &Table) -> (SettingsFile, Vec<BadEntry>) {
    let mut walk = Walk::default();
    let valid = walk.keep_table(root, 0);
    // What the walk keeps, it has already deserialized once.
    let file = valid.and_then(|valid| deserialize(valid).ok());

    walk.bad_entries.sort_by_key(|entry| entry.offset);
    (file.unwrap_or_default(), walk.bad_entries)
}

fn deserialize(document: Value) -> Result<SettingsFile, Error> {
    SettingsFile::deserialize(document.into_deserializer())
}

/// One step from the document's root toward an entry.
enum PathStep {
    Key(String),
    Element,
}

/// Each `keep_` method returns what is valid of an entry that begins at the offset `start`.
#[derive(Default)]
struct Walk {
    /// The way to the current entry.
    steps: Vec<PathStep>,
    bad_entries: Vec<BadEntry>,
}

impl Walk {
    fn keep_item(&mut self, item: &Item, start: usize) -> Option<Value> {
        match item {
            Item::None => None,
            Item::Value(value) => self.keep_value(value, start),
            Item::Table(table) => self.keep_table(table, start),
            Item::ArrayOfTables(tables) => self.keep_list(tables.iter(), start, |walk, table| {
                walk.keep_table(table, start_of(table.span(), start))
            }),
        }
    }

    fn keep_value(&mut self, value: &Value, start: usize) -> Option<Value> {
        match value {
            Value::InlineTable(table) => self.keep_table(table, start),
            Value::Array(values) => self.keep_list(values.iter(), start, |walk, value| {
                walk.keep_value(value, start_of(value.span(), start))
            }),
            scalar => self.keep_if_valid(scalar.clone(), start),
        }
    }

    fn keep_table(&mut self, table: &dyn TableLike, start: usize) -> Option<Value> {
        // Where no table belongs, that is one mistake, and not one for each key in it.
        self.keep_if_valid(InlineTable::new().into(), start)?;

        let mut kept = InlineTable::new();
        for (name, item) in table.iter() {
            let key_span = table.key(name).and_then(|key| key.span());
            self.steps.push(PathStep::Key(shorten(name, MAX_KEY_BYTES)));
            if let Some(value) = self.keep_item(item, start_of(key_span, start)) {
                kept.insert(name, value);
            }
            self.steps.pop();
        }

        // Only the tables in a list, `[[path]]` and `[[check]]`, have required fields.
        let kept = Value::from(kept);
        if matches!(self.steps.last(), Some(PathStep::Element))
            && let Err(error) = self.deserialize_alone(kept.clone())
        {
            self.reject(&error, start, Voided::Table);
            return None;
        }
        self.keep_if_valid(kept, start)
    }

    fn keep_list<T>(
        &mut self,
        elements: impl Iterator<Item = T>,
        start: usize,
        keep_element: impl Fn(&mut Self, T) -> Option<Value>,
    ) -> Option<Value> {
        // Where no list belongs, that is one mistake, and not one for each element.
        self.keep_if_valid(Array::new().into(), start)?;

        let mut kept = Array::new();
        let mut lost_an_element = false;
        self.steps.push(PathStep::Element);
        for element in elements {
            match keep_element(self, element) {
                Some(value) => kept.push(value),
                None => lost_an_element = true,
            }
        }
        self.steps.pop();

        // A `match` with no valid pattern counts as missing, so that its table is named too.
        if kept.is_empty() && lost_an_element {
            return None;
        }
        self.keep_if_valid(kept.into(), start)
    }

    fn keep_if_valid(&mut self, value: Value, start: usize) -> Option<Value> {
        match self.deserialize_alone(value.clone()) {
            Ok(_) => Some(value),
            // The other fields of its table were left out. Serde says so only if this one is good.
            Err(error) if missing_field(error.message()).is_some() => Some(value),
            Err(error) => {
                self.reject(&error, start, Voided::Entry);
                None
            }
        }
    }

    /// Deserializes a document that holds nothing but `value`, at the current place.
    fn deserialize_alone(&self, mut value: Value) -> Result<SettingsFile, Error> {
        for step in self.steps.iter().rev() {
            value = match step {
                PathStep::Key(name) => InlineTable::from_iter([(name, value)]).into(),
                PathStep::Element => Array::from_iter([value]).into(),
            };
        }
        deserialize(value)
    }

    fn reject(&mut self, error: &Error, start: usize, voids: Voided) {
        self.bad_entries.push(BadEntry {
            offset: start_of(error.span(), start),
            message: error.message().to_owned(),
            voids,
        });
    }
}

fn start_of(span: Option<Range<usize>>, fallback: usize) -> usize {
    span.map_or(fallback, |span| span.start)
}
