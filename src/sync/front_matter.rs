//! A Markdown file with front matter.
//!
//! Claude Code takes values that are not valid YAML, so each entry is parsed by itself, and one
//! that does not parse is taken as it stands.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::util::disk;
use crate::util::text::{is_listed, one_line, without_bom};

const MAX_FIRST_LINE_BYTES: usize = 200;
const MAX_SHOWN_VALUE_BYTES: usize = 60;
const OFF_VALUES: &str = "false no off 0";

pub(super) struct Document {
    /// A conversion removes the fields that it uses, so that the rest can be reported.
    pub fields: BTreeMap<String, String>,
    pub body: String,
}

/// One key of the front matter, with all the text after its colon.
struct RawField<'a> {
    key: &'a str,
    text: String,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        let text = disk::read_text(path)?.context("it is a link to nothing")?;
        ensure!(
            !text.contains('\0'),
            "it has NUL bytes, as UTF-16 does; save it as UTF-8"
        );
        Self::parse(&text)
    }

    fn parse(text: &str) -> Result<Self> {
        let text = without_bom(text).trim_start();
        let lines: Vec<&str> = text.lines().flat_map(|line| line.split('\r')).collect();

        let mut fields = BTreeMap::new();
        let mut body = lines.as_slice();
        if let Some((first, rest)) = lines.split_first()
            && is_delimiter(first)
        {
            let end = rest.iter().position(|line| is_delimiter(line));
            let end = end.context("its front matter has no closing ---")?;
            fields = parse_fields(&rest[..end]);
            body = &rest[end + 1..];
        }

        let body = format!("{}\n", body.join("\n").trim());
        Ok(Self { fields, body })
    }

    /// The `description` field, or else the body's first line, or else `name`. Codex ignores a file
    /// whose description is blank.
    pub fn take_description(&mut self, name: &str) -> String {
        if let Some(description) = self.fields.remove("description") {
            return description;
        }

        let first_line = self.body.lines().next().unwrap_or_default();
        let description = one_line(first_line.trim_start_matches('#'), MAX_FIRST_LINE_BYTES);
        if description.is_empty() {
            name.to_owned()
        } else {
            description
        }
    }

    /// Whether a switch that restricts is on. A value that is not clearly off counts as on.
    pub fn take_restriction(&mut self, key: &str) -> bool {
        let value = self.fields.remove(key);
        value.is_some_and(|value| !is_listed(OFF_VALUES, &value.to_lowercase()))
    }
}

pub(super) fn show_field(key: &str, value: &str) -> String {
    format!("{key}: {}", one_line(value, MAX_SHOWN_VALUE_BYTES))
}

fn is_delimiter(line: &str) -> bool {
    line.trim_end() == "---"
}

fn is_key(word: &str) -> bool {
    let is_allowed = |character: char| character.is_alphanumeric() || "-_".contains(character);
    word.starts_with(char::is_lowercase) && word.chars().all(is_allowed)
}

fn parse_fields(lines: &[&str]) -> BTreeMap<String, String> {
    let mut raw_fields: Vec<RawField<'_>> = Vec::new();

    // YAML lets all the keys be indented alike.
    let first = lines.iter().find(|line| !line.trim().is_empty());
    let indent = first.map_or("", |line| &line[..line.len() - line.trim_start().len()]);

    for line in lines {
        let line = line.strip_prefix(indent).unwrap_or(line);
        if line.starts_with('#') {
            continue;
        }

        if let Some((key, value)) = line.split_once(':')
            && let key = key.trim_end().trim_matches(['"', '\''])
            && is_key(key)
        {
            raw_fields.push(RawField {
                key,
                text: format!(" {}", value.trim()),
            });
        } else if let Some(current) = raw_fields.last_mut() {
            current.text.push('\n');
            current.text.push_str(line);
        }
    }

    let mut fields = BTreeMap::new();
    for field in raw_fields {
        let value = field.value();
        if !value.is_empty() {
            fields.insert(field.key.to_owned(), value);
        }
    }
    fields
}

impl RawField<'_> {
    fn value(&self) -> String {
        if self.may_be_yaml() {
            let yaml = format!("key:{}", self.text.replace('\t', "  "));
            if let Ok(parsed) = serde_saphyr::from_str::<Value>(&yaml) {
                return flatten(&parsed["key"]);
            }
        }

        let lines: Vec<&str> = self.text.lines().map(str::trim).collect();
        lines.join(" ").trim().trim_matches('"').to_owned()
    }

    /// Plain words, such as `Use when: x`, and a hint, such as `[a] [b]`, are meant as they stand.
    fn may_be_yaml(&self) -> bool {
        if self.key == "argument-hint" {
            return false;
        }

        // In a description, `#123` is more likely a ticket than a comment.
        let has_comment = self.text.contains('#') && self.key != "description";
        let starts_with_word = self.text.trim_start().starts_with(char::is_alphabetic);
        has_comment || self.text.contains('\n') || !starts_with_word
    }
}

fn flatten(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().into(),
        Value::Array(items) if items.is_empty() => "none".into(),
        Value::Array(items) => items.iter().map(flatten).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRONT_MATTER: &str = "([a-z]{1,4}:|[ \t\"'|>#&*{}\\[\\],é]|\r?\n|- |x){0,30}";

    proptest::proptest! {
        #![proptest_config(crate::seeded(500))]
        #[test]
        fn any_front_matter_leaves_the_body_whole(matter in FRONT_MATTER) {
            let document = Document::parse(&format!("---\n{matter}\n---\nbody")).unwrap();
            assert_eq!(document.body, "body\n");
        }
    }
}
