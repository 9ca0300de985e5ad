//! Derives a tool's JSON Schema from the type of its arguments.
//!
//! The schemas cost tokens in every request to the model, and Codex accepts only a simple subset
//! of JSON Schema. So all that an agent does not need is taken out.

use clap::ValueEnum;
use rmcp::model::JsonObject;
use rmcp::schemars::generate::SchemaSettings;
use rmcp::schemars::transform::RecursiveTransform;
use rmcp::schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Serialize;
use serde_json::json;

pub fn input_schema<T: JsonSchema>() -> JsonObject {
    let mut settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(simplify));
    settings.inline_subschemas = true;
    settings.meta_schema = None;

    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    let mut root = std::mem::take(schema.ensure_object());

    // This is the struct's doc comment, and the tool has a description of its own.
    root.remove("description");
    // A tool without arguments must still list its properties.
    root.entry("properties").or_insert(json!({}));
    root
}

fn simplify(schema: &mut Schema) {
    for keyword in ["title", "format", "default"] {
        schema.remove(keyword);
    }

    // Every unsigned integer gets this bound.
    if schema.get("minimum") == Some(&json!(0)) {
        schema.remove("minimum");
    }

    // An `Option` has the types `[T, "null"]`, but its absence from `required` says enough.
    if let Some(types) = schema.get("type").and_then(|types| types.as_array())
        && let [only_type, null] = types.as_slice()
        && null == "null"
    {
        schema.insert("type".into(), only_type.clone());
    }
}

/// For `#[schemars(schema_with)]`: a string that names any variant of `T`.
pub fn any_variant<T: ValueEnum + Serialize>(_: &mut SchemaGenerator) -> Schema {
    one_of(T::value_variants())
}

/// A string that names one of `variants`.
pub fn one_of(variants: &[impl Serialize]) -> Schema {
    json_schema!({"type": "string", "enum": variants})
}
