//! What `doctor` has found.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Ok,
    Note,
    Problem,
}

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub name: String,
    pub status: Standing,
    pub detail: String,
    pub fix: Option<String>,
}

#[derive(Default)]
pub(super) struct Report(pub Vec<Diagnosis>);

impl Report {
    fn add(&mut self, name: &str, status: Standing, detail: impl Into<String>, fix: Option<&str>) {
        self.0.push(Diagnosis {
            name: name.into(),
            status,
            detail: detail.into(),
            fix: fix.map(str::to_owned),
        });
    }

    pub fn ok(&mut self, name: &str, detail: impl Into<String>) {
        self.add(name, Standing::Ok, detail, None);
    }

    pub fn note(&mut self, name: &str, detail: impl Into<String>) {
        self.add(name, Standing::Note, detail, None);
    }

    pub fn problem(&mut self, name: &str, detail: impl Into<String>, fix: &str) {
        self.add(name, Standing::Problem, detail, Some(fix));
    }
}
