//! What `doctor` has found.

use serde::Serialize;

use crate::host::setup::Condition;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Ok,
    /// Worth knowing, but `doctor` still succeeds.
    Note,
    Problem,
}

/// One row of `doctor`'s output.
#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub name: String,
    pub status: Severity,
    pub detail: String,
    /// Every problem has one.
    pub fix: Option<String>,
}

#[derive(Default)]
pub(super) struct Diagnoses(pub Vec<Diagnosis>);

impl Diagnoses {
    pub fn add(&mut self, name: &str, condition: Condition) {
        let (status, detail, fix) = match condition {
            Condition::Ok(detail) => (Severity::Ok, detail, None),
            Condition::Note(detail) => (Severity::Note, detail, None),
            Condition::Problem { detail, fix } => (Severity::Problem, detail, Some(fix)),
        };
        self.0.push(Diagnosis {
            name: name.to_owned(),
            status,
            detail,
            fix,
        });
    }

    pub fn ok(&mut self, name: &str, detail: impl Into<String>) {
        self.add(name, Condition::Ok(detail.into()));
    }

    pub fn note(&mut self, name: &str, detail: impl Into<String>) {
        self.add(name, Condition::Note(detail.into()));
    }

    pub fn problem(&mut self, name: &str, detail: impl Into<String>, fix: &str) {
        let problem = Condition::Problem {
            detail: detail.into(),
            fix: fix.to_owned(),
        };
        self.add(name, problem);
    }
}
