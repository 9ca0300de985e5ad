//! A Markdown file's front matter. Claude Code takes values that are not valid YAML, so this does too.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::util::text::without_bom;

pub(super) struct Document {
    pub fields: BTreeMap<String, String>,
    pub body: String,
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

/// One entry's text as YAML, or else as it stands: `Use when: x` and `[a] [b]` are common.
fn value_of(key: &str, text: &str) -> String {
    // In a description, `#123` is more likely a ticket than a comment.
    let has_comment = text.contains('#') && key != "description";
    let is_plain =
        !text.contains('\n') && !has_comment && text.trim_start().starts_with(char::is_alphabetic);
    let parsed =
        || serde_saphyr::from_str::<Value>(&format!("key:{}", text.replace('\t', "  "))).ok();
    match (!is_plain && key != "argument-hint").then(parsed).flatten() {
        Some(value) => flatten(&value["key"]),
        None => text
            .lines()
            .map(str::trim)
            .collect::<Vec<_>>()
            .join(" ")
            .trim()
            .trim_matches('"')
            .into(),
    }
}

impl Document {
    pub fn parse(text: &str) -> Result<Self> {
        let lines: Vec<&str> = without_bom(text)
            .trim_start()
            .lines()
            .flat_map(|line| line.split('\r'))
            .collect();
        let is_rule = |line: &&str| line.trim_end() == "---";
        let end = match lines.first().is_some_and(is_rule) {
            true => {
                2 + lines[1..]
                    .iter()
                    .position(is_rule)
                    .context("its front matter has no closing ---")?
            }
            false => 0,
        };
        let mut entries: Vec<(&str, String)> = Vec::new();
        for line in lines[..end]
            .iter()
            .filter(|line| !is_rule(line) && !line.starts_with('#'))
        {
            let is_key = |key: &str| {
                key.starts_with(char::is_lowercase)
                    && key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
            };
            match line
                .split_once(':')
                .filter(|(key, _)| is_key(key.trim_end()))
            {
                Some((key, value)) => entries.push((key.trim_end(), format!(" {}", value.trim()))),
                None => entries
                    .last_mut()
                    .into_iter()
                    .for_each(|(_, value)| value.extend(["\n", line])),
            }
        }
        let fields = entries
            .iter()
            .map(|(key, text)| (key.to_string(), value_of(key, text)));
        Ok(Self {
            fields: fields.filter(|(_, value)| !value.is_empty()).collect(),
            body: lines[end..].join("\n").trim().to_owned() + "\n",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::seeded(500))]
        #[test]
        fn any_front_matter_leaves_the_body_whole(matter in "([a-z]{1,4}:|[ \t\"'|>#&*{}\\[\\],é]|\r?\n|- |x){0,30}") {
            assert_eq!(Document::parse(&format!("---\n{matter}\n---\nbody")).unwrap().body, "body\n");
        }
    }
}
