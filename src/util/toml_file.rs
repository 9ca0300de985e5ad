//! Editing a TOML file as a document, while keeping every line that the edit does not concern.
//!
//! `toml_edit` drops a BOM and carriage returns, and regroups dotted keys. So only the lines that
//! differ between its rendering before and after the edit are carried over to the original text.

use std::ops::Range;

use anyhow::{Context, Result, anyhow, ensure};
use toml_edit::{DocumentMut, Item, Table, TableLike, TomlError, Value};

use super::lines;

use super::file_draft::{line_ending, split_bom};
use super::text::{line_and_column, one_line, without_bom};

const MAX_ERROR_BYTES: usize = 200;

pub fn parse(text: &str) -> Result<DocumentMut> {
    let text = without_bom(text);
    text.parse().map_err(|error: TomlError| {
        let offset = error.span().map_or(0, |span| span.start);
        let (line, column) = line_and_column(text, offset);
        let message = one_line(error.message(), MAX_ERROR_BYTES);
        anyhow!("line {line}, column {column}: {message}")
    })
}

/// The data in `text` without its layout, or `None` if it is not valid TOML.
fn data_of(text: &str) -> Option<serde_json::Value> {
    toml_edit::de::from_str(without_bom(text)).ok()
}

/// `text` with what `change` does to its document.
pub fn edit(text: &str, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<String> {
    let mut document = parse(text)?;
    let before = document.to_string();
    change(&mut document)?;
    let after = document.to_string();
    if before == after {
        return Ok(text.to_owned());
    }

    let (bom, original) = split_bom(text);
    let mut edited = apply_difference(original, &before, &after);

    // Where dotted keys were regrouped, the lines may not match up. The rendering is then used.
    if data_of(&edited) != data_of(&after) {
        let ending = line_ending(original);
        edited = after.lines().flat_map(|line| [line, ending]).collect();
    }

    ensure!(
        data_of(&edited).is_some(),
        "the edit would have made it invalid"
    );
    Ok(format!("{bom}{edited}"))
}

/// Changes the lines of `original` at the places where `after` differs from `before`.
fn apply_difference(original: &str, before: &str, after: &str) -> String {
    let ending = line_ending(original);
    let original_lines: Vec<&str> = original.split_inclusive('\n').collect();
    let before: Vec<&str> = before.lines().collect();
    let after: Vec<&str> = after.lines().collect();

    let mut text = String::new();
    let mut push_line = |line: &str| {
        // The original's last line may have no ending, and now has a line after it.
        if !text.is_empty() && !text.ends_with('\n') {
            text.push_str(ending);
        }
        text.push_str(line);
    };

    let old: Vec<&[u8]> = before.iter().map(|line| line.as_bytes()).collect();
    let new: Vec<&[u8]> = after.iter().map(|line| line.as_bytes()).collect();
    let mut copied = 0;
    let old_lines = |range: Range<usize>| range.filter_map(|at| original_lines.get(at));
    for hunk in lines::hunks(&old, &new) {
        old_lines(copied..hunk.old.start).for_each(|line| push_line(line));
        copied = hunk.old.end;

        // A comment above a table that is removed is still the user's.
        let is_lost_comment =
            |line: &str| line.trim_start().starts_with('#') && !after.contains(&line.trim_end());
        for line in old_lines(hunk.old).filter(|line| is_lost_comment(line)) {
            push_line(line);
        }
        for line in &after[hunk.new] {
            push_line(&format!("{line}{ending}"));
        }
    }
    old_lines(copied..before.len()).for_each(|line| push_line(line));

    if original.is_empty() || original.ends_with('\n') {
        text
    } else {
        text.trim_end_matches(['\r', '\n']).to_owned()
    }
}

/// The table at `keys`, whether it has a header, is inline or is dotted. It is made if missing.
pub fn table<'a>(document: &'a mut DocumentMut, keys: &[&str]) -> Result<&'a mut dyn TableLike> {
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for key in keys {
        if !table.contains_key(key) {
            let mut fresh = Table::new();
            fresh.set_implicit(true);
            table.insert(key, Item::Table(fresh));
        }
        table = table
            .get_mut(key)
            .and_then(Item::as_table_like_mut)
            .with_context(|| format!("`{key}` is not a table"))?;
    }
    Ok(table)
}

pub fn get<'a>(document: &'a DocumentMut, keys: &[&str]) -> Option<&'a Item> {
    let mut item = document.as_item();
    for key in keys {
        item = item.get(key)?;
    }
    Some(item)
}

/// Sets a value, keeping the comment beside an old one. An equal one keeps its spelling too.
pub fn set(
    document: &mut DocumentMut,
    parents: &[&str],
    key: &str,
    value: impl Into<Value>,
) -> Result<()> {
    let table = table(document, parents)?;
    let mut value = value.into();

    let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) else {
        table.insert(key, Item::Value(value));
        return Ok(());
    };
    if !are_equal(old, &value) {
        *value.decor_mut() = old.decor().clone();
        *old = value;
    }
    Ok(())
}

/// `toml_edit` cannot compare values, so each is parsed as a document of one line.
fn are_equal(one: &Value, other: &Value) -> bool {
    data_of(&format!("key = {one}")) == data_of(&format!("key = {other}"))
}

/// Removes the item at `keys`, and each table above it that this leaves empty.
pub fn remove(document: &mut DocumentMut, keys: &[&str]) -> Option<Item> {
    // Looking first keeps `table` from making the parents of an item that is not there.
    get(document, keys)?;

    let (key, parents) = keys.split_last()?;
    let parent = table(document, parents).ok()?;
    let removed = parent.remove(key);
    if parent.is_empty() {
        remove(document, parents);
    }
    removed
}
