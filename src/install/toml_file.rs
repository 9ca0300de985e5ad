//! Editing a TOML file as a document, while keeping every line that the edit does not concern.
//!
//! `toml_edit` drops a BOM and carriage returns, and regroups dotted keys. So only the lines that
//! differ between its rendering before and after the edit are carried over to the original text.

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use similar::{DiffTag, TextDiff};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::change::line_end;
use crate::util::text::{line_and_column, one_line, without_bom};

pub(super) fn parse(text: &str) -> Result<DocumentMut> {
    let text = without_bom(text);
    text.parse().map_err(|error: toml_edit::TomlError| {
        let (line, column) = line_and_column(text, error.span().map_or(0, |span| span.start));
        anyhow!(
            "line {line}, column {column}: {}",
            one_line(error.message(), 200)
        )
    })
}

fn meaning(text: &str) -> Option<Value> {
    toml_edit::de::from_str(without_bom(text)).ok()
}

pub(super) fn edit(
    text: &str,
    change: impl FnOnce(&mut DocumentMut) -> Result<()>,
) -> Result<String> {
    let mut document = parse(text)?;
    let before = document.to_string();
    change(&mut document)?;
    let after = document.to_string();
    if before == after {
        return Ok(text.to_owned());
    }
    let body = without_bom(text);
    let mut result = transplant(body, &before, &after);
    if meaning(&result) != meaning(&after) {
        result = after
            .lines()
            .flat_map(|line| [line, line_end(body)])
            .collect();
    }
    ensure!(
        meaning(&result).is_some(),
        "the edit would have made it invalid"
    );
    Ok(format!("{}{result}", &text[..text.len() - body.len()]))
}

fn transplant(original: &str, before: &str, after: &str) -> String {
    let (old, new): (Vec<&str>, Vec<&str>) = (
        original.split_inclusive('\n').collect(),
        after.lines().collect(),
    );
    let (end, before): (_, Vec<&str>) = (line_end(original), before.lines().collect());
    let mut lines: Vec<String> = Vec::new();
    for op in TextDiff::from_slices(&before, &new).ops() {
        let replaced = old
            .iter()
            .take(op.old_range().end)
            .skip(op.old_range().start);
        let added = if op.tag() == DiffTag::Equal {
            &[][..]
        } else {
            &new[op.new_range()]
        };
        // A comment above a table that is removed is still the user's.
        let is_kept = |line: &&&str| {
            op.tag() == DiffTag::Equal
                || (line.trim_start().starts_with('#') && !new.contains(&line.trim_end()))
        };
        lines.extend(replaced.filter(is_kept).map(|line| (*line).to_owned()));
        lines.extend(added.iter().map(|line| format!("{line}{end}")));
    }
    let last = lines.len().saturating_sub(1);
    lines
        .iter_mut()
        .take(last)
        .filter(|line| !line.ends_with('\n'))
        .for_each(|line| line.push_str(end));
    let text = lines.concat();
    if original.is_empty() || original.ends_with('\n') {
        text
    } else {
        text.trim_end_matches(['\r', '\n']).to_owned()
    }
}

/// The table at `keys`, in whichever of its three forms, made if it is missing.
pub(super) fn table<'a>(
    document: &'a mut DocumentMut,
    keys: &[&str],
) -> Result<&'a mut dyn TableLike> {
    keys.iter().try_fold(
        document.as_table_mut() as &mut dyn TableLike,
        |parent, key| {
            if !parent.contains_key(key) {
                let mut fresh = Table::new();
                fresh.set_implicit(true);
                parent.insert(key, Item::Table(fresh));
            }
            parent
                .get_mut(key)
                .and_then(Item::as_table_like_mut)
                .with_context(|| format!("`{key}` is not a table"))
        },
    )
}

pub(super) fn get<'a>(document: &'a DocumentMut, keys: &[&str]) -> Option<&'a Item> {
    keys.iter()
        .try_fold(document.as_item(), |item, key| item.get(key))
}

/// Sets a value, keeping the comment beside an old one.
pub(super) fn set(
    document: &mut DocumentMut,
    parents: &[&str],
    key: &str,
    value: impl Into<toml_edit::Value>,
) -> Result<()> {
    let (table, mut value) = (table(document, parents)?, value.into());
    let plain = |value: &toml_edit::Value| meaning(&format!("a = {value}"));
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) if plain(old) == plain(&value) => {}
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(key, Item::Value(value))),
    }
    Ok(())
}

/// Removes the item at `keys`, and each table above it that this leaves empty.
pub(super) fn remove(document: &mut DocumentMut, keys: &[&str]) -> Option<Item> {
    let (key, parents) = keys
        .split_last()
        .filter(|_| get(document, keys).is_some())?;
    let parent = table(document, parents).ok()?;
    let removed = parent.remove(key);
    if parent.is_empty() {
        remove(document, parents);
    }
    removed
}
