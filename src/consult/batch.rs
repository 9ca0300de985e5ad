//! Several questions at once: reading them from a file, and asking them in parallel.

use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::query::{Consultation, Question, failure_json};
use crate::util::parallel;

pub const DEFAULT_WORKERS: u8 = 8;
const MAX_QUESTIONS: usize = 10_000;

/// Reads a batch file, which is a JSON list or has one question a line.
pub fn parse(text: &str) -> Result<Vec<Question>> {
    let questions = if is_json_list(text) {
        parse_json_list(text)
    } else {
        parse_lines(text)
    };
    questions.context("the batch is not valid")
}

/// A question such as `[urgent] why?` also begins with a bracket, so what follows it decides.
fn is_json_list(text: &str) -> bool {
    match text.trim_start().strip_prefix('[') {
        Some(rest) => rest.trim_start().starts_with(['{', '"', ']']),
        None => false,
    }
}

fn parse_json_list(text: &str) -> serde_json::Result<Vec<Question>> {
    let entries: Vec<Value> = serde_json::from_str(text)?;

    let mut questions = Vec::new();
    for entry in entries {
        match entry {
            Value::String(query) => questions.push(Question::new(query)),
            object => questions.push(serde_json::from_value(object)?),
        }
    }
    Ok(questions)
}

fn parse_lines(text: &str) -> serde_json::Result<Vec<Question>> {
    let mut questions = Vec::new();
    for line in text.lines().map(str::trim) {
        if line.starts_with("{\"") {
            questions.push(serde_json::from_str(line)?);
        } else if !line.is_empty() && !line.starts_with('#') {
            questions.push(Question::new(line));
        }
    }
    Ok(questions)
}

pub struct BatchAnswer {
    /// One for each question, in their order.
    results: Vec<Value>,
    failed: usize,
}

impl BatchAnswer {
    pub fn none_failed(&self) -> bool {
        self.failed == 0
    }

    pub fn all_failed(&self) -> bool {
        self.failed == self.results.len()
    }

    pub fn to_json(&self) -> Value {
        let status = if self.none_failed() {
            "success"
        } else if self.all_failed() {
            "error"
        } else {
            "partial"
        };

        json!({
            "status": status,
            "total_queries": self.results.len(),
            "successful": self.results.len() - self.failed,
            "failed": self.failed,
            "results": self.results,
        })
    }
}

/// Asks every question. One that fails is reported in its result, and the others go on.
pub fn ask(
    consultation: &Consultation,
    questions: &[Question],
    workers: u8,
    cancelled: &AtomicBool,
) -> Result<BatchAnswer> {
    ensure!(
        (1..=MAX_QUESTIONS).contains(&questions.len()),
        "a batch takes 1 to {MAX_QUESTIONS} queries"
    );

    let responses = parallel::map(questions, workers.into(), |question| {
        consultation.ask(question, cancelled)
    });

    let mut results = Vec::new();
    for (index, response) in responses.iter().enumerate() {
        let mut result = match response {
            Ok(text) => consultation.success_json(text),
            Err(error) => failure_json(error),
        };
        result["index"] = json!(index);
        result["query"] = json!(questions[index].query);
        results.push(result);
    }

    let failures = responses.iter().filter(|response| response.is_err());
    Ok(BatchAnswer {
        results,
        failed: failures.count(),
    })
}
