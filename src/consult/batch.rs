//! Asks several questions in parallel.

use std::sync::atomic::AtomicBool;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::query::{Consultation, Question, failure_json};
use crate::util::parallel;

pub const DEFAULT_WORKERS: u8 = 8;
const MAX_QUESTIONS: usize = 10_000;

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
