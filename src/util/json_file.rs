//! Editing a JSON file in place, keeping its layout, comments and line endings.

use anyhow::{Context, Result, anyhow};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::file_draft::split_bom;

const STRICT_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// New objects begin with these keys, as they do in examples written by hand.
const LEADING_KEYS: [&str; 2] = ["matcher", "type"];

/// A file that holds one object. Edits through `object` show in [`JsonFile::text`].
pub struct JsonFile {
    root: CstRootNode,
    bom: String,
    pub object: CstObject,
}

impl JsonFile {
    /// A blank text counts as an empty object.
    pub fn parse(text: &str) -> Result<Self> {
        let (bom, body) = split_bom(text);
        let body = if body.trim().is_empty() { "{}\n" } else { body };

        let root = CstRootNode::parse(body, &STRICT_WITH_COMMENTS).map_err(|error| {
            let line = error.line_display();
            let column = error.column_display();
            anyhow!("line {line}, column {column}: {}", error.kind())
        })?;
        let object = root
            .object_value_or_create()
            .context("line 1, column 1: it is not a JSON object")?;

        Ok(Self {
            root,
            bom: bom.to_owned(),
            object,
        })
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.bom, self.root)
    }

    pub fn value(&self) -> Value {
        self.object.to_serde_value().unwrap_or_default()
    }

    /// The object at `keys`, which is made if it is missing.
    pub fn object_at(&self, keys: &[&str]) -> Result<CstObject> {
        let mut object = self.object.clone();
        for key in keys {
            object = object
                .object_value_or_create(key)
                .with_context(|| format!("\"{key}\" is not an object"))?;
        }
        Ok(object)
    }
}

/// Sets a value. One that is already equal keeps its spelling.
pub fn set(object: &CstObject, key: &str, value: &Value) {
    let Some(property) = object.get(key) else {
        object.append(key, to_input(value));
        return;
    };

    let current = property.value().and_then(|node| node.to_serde_value());
    if current.as_ref() != Some(value) {
        property.set_value(to_input(value));
    }
}

pub fn remove(object: &CstObject, key: &str) {
    if let Some(property) = object.get(key) {
        property.remove();
    }
}

/// `value` in the form that the editor takes.
pub fn to_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_input).collect()),
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields
                .iter()
                .map(|(key, value)| (key.clone(), to_input(value)))
                .collect();
            fields.sort_by_key(|(key, _)| !LEADING_KEYS.contains(&key.as_str()));
            CstInputValue::Object(fields)
        }
    }
}
