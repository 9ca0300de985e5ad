//! Editing a JSON file in place, keeping its layout, comments and line ends.

use anyhow::{Context, Result, anyhow};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use crate::util::text::without_bom;

pub(super) struct JsonFile {
    root: CstRootNode,
    bom: &'static str,
    pub object: CstObject,
}

impl JsonFile {
    pub fn parse(text: &str) -> Result<Self> {
        let options = ParseOptions {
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
        let body = without_bom(text);
        let bom = if body.len() < text.len() {
            "\u{feff}"
        } else {
            ""
        };
        let root = CstRootNode::parse(if body.trim().is_empty() { "{}\n" } else { body }, &options)
            .map_err(|error| {
                anyhow!(
                    "line {}, column {}: {}",
                    error.line_display(),
                    error.column_display(),
                    error.kind()
                )
            })?;
        let object = root
            .object_value_or_create()
            .context("line 1, column 1: it is not a JSON object")?;
        Ok(Self { root, bom, object })
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.bom, self.root)
    }

    pub fn value(&self) -> Value {
        self.object.to_serde_value().unwrap_or_default()
    }
}

pub(super) fn child(parent: &CstObject, name: &str) -> Result<CstObject> {
    parent
        .object_value_or_create(name)
        .with_context(|| format!("\"{name}\" is not an object"))
}

/// Changes nothing if the value is already that.
pub(super) fn set(object: &CstObject, name: &str, value: &Value) {
    match object.get(name) {
        Some(property)
            if property
                .value()
                .and_then(|node| node.to_serde_value())
                .as_ref()
                == Some(value) => {}
        Some(property) => property.set_value(input(value)),
        None => drop(object.append(name, input(value))),
    }
}

pub(super) fn remove(object: &CstObject, name: &str) {
    object
        .get(name)
        .into_iter()
        .for_each(|property| property.remove());
}

pub(super) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields
                .iter()
                .map(|(name, value)| (name.clone(), input(value)))
                .collect();
            // As the hosts' own examples have them.
            fields.sort_by_key(|(name, _)| !matches!(name.as_str(), "matcher" | "type"));
            CstInputValue::Object(fields)
        }
    }
}
