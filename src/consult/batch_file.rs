//! Reads the questions of a batch: a JSON list, or one question a line.
//!
//! Each question is paid for, so a file that is neither is an error, and is not taken for lines.

use anyhow::{Context, Result, bail, ensure};
use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde_json::Value;

use super::query::Question;
use crate::util::fence::code_blocks;

const COMMENT_MARKS: [&str; 2] = ["#", "//"];
const OPENING_QUOTES: [char; 3] = ['"', '\'', '“'];

pub fn parse(text: &str) -> Result<Vec<Question>> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    parse_document(&text).context("the batch is not valid")
}

/// A batch that was copied from a chat is in a code block, perhaps with sentences around it.
fn parse_document(text: &str) -> Result<Vec<Question>> {
    ensure!(
        !text.contains('\0'),
        "it has NUL bytes, as UTF-16 does; save it as UTF-8"
    );

    let blocks = code_blocks(text);
    let block = match blocks.as_slice() {
        [] => return parse_questions(text),
        [block] => block,
        _ => bail!(
            "it has {} code blocks; keep only the one with the questions",
            blocks.len()
        ),
    };

    let fence_lines = 2;
    let is_whole_file =
        content_lines(text).count() <= content_lines(&block.code).count() + fence_lines;
    ensure!(
        is_whole_file || content_lines(&block.code).next().is_some_and(begins_json),
        "it has a code block among its lines; for a question of several lines, use a JSON list"
    );
    parse_questions(&block.code).context("in its code block")
}

fn parse_questions(text: &str) -> Result<Vec<Question>> {
    let first = content_lines(text).next().unwrap_or_default();
    let is_json_line = first.starts_with('{') && first.ends_with('}');
    if !begins_json(first) || (is_json_line && content_lines(text).count() > 1) {
        return parse_lines(text);
    }

    let mut questions = Vec::new();
    for (index, entry) in json_entries(text)?.into_iter().enumerate() {
        questions.push(question_of(entry).with_context(|| format!("entry {}", index + 1))?);
    }
    Ok(questions)
}

fn content_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| is_content(line))
}

fn is_content(line: &str) -> bool {
    !line.is_empty() && !COMMENT_MARKS.iter().any(|mark| line.starts_with(mark))
}

/// A question such as `[urgent] why?` also begins with a bracket, so what follows it decides.
fn begins_json(line: &str) -> bool {
    let Some(rest) = line.strip_prefix(['[', '{']) else {
        return false;
    };
    let rest = rest.trim_start();
    rest.is_empty()
        || rest.starts_with(OPENING_QUOTES)
        || rest.starts_with(['{', '/'])
        || rest.starts_with("query")
        || rest == "]"
}

/// The entries of a list, of `{"queries": […]}`, or of several objects in a row.
fn json_entries(text: &str) -> Result<Vec<Value>> {
    // Comments are blanked, so that an error gives the right line.
    let lines = text
        .lines()
        .map(|line| if is_content(line.trim()) { line } else { "" });
    let json = lines.collect::<Vec<_>>().join("\n");

    let strict: serde_json::Result<Vec<Value>> = serde_json::Deserializer::from_str(&json)
        .into_iter()
        .collect();
    let values = match strict {
        Ok(values) => values,
        // People leave trailing commas and write single quotes.
        Err(_) => Vec::from_iter(parse_to_serde_value::<Option<Value>>(
            &json,
            &ParseOptions::default(),
        )?),
    };

    let mut entries = Vec::new();
    for mut value in values {
        if let Some(queries) = value.get_mut("queries") {
            value = queries.take();
        }
        match value {
            Value::Array(list) => entries.extend(list),
            entry => entries.push(entry),
        }
    }
    Ok(entries)
}

fn question_of(entry: Value) -> Result<Question> {
    match entry {
        Value::String(query) => Ok(Question::new(query)),
        Value::Object(_) => Ok(serde_json::from_value(entry)?),
        _ => bail!("it must be a string, or an object with a `query`"),
    }
}

fn parse_lines(text: &str) -> Result<Vec<Question>> {
    let mut questions = Vec::new();
    for (index, line) in text.lines().map(str::trim).enumerate() {
        let number = index + 1;
        if !is_content(line) {
            continue;
        }

        if line.starts_with('{') && begins_json(line) && line.ends_with(['}', ',']) {
            let question =
                parse_to_serde_value(line.trim_end_matches(','), &ParseOptions::default());
            questions.push(question.with_context(|| format!("line {number}"))?);
        } else if begins_json(line) || is_bracket(line) {
            bail!("line {number} looks like JSON; a JSON batch must be all that the file holds");
        } else {
            questions.push(Question::new(line));
        }
    }
    Ok(questions)
}

fn is_bracket(line: &str) -> bool {
    line.chars().all(|character| "]},;)".contains(character))
}
