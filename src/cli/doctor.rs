//! `hookledger doctor`.

use anyhow::Result;
use serde_json::json;

use super::console;
use super::exit::succeed_if;
use super::invocation::Invocation;
use crate::install::doctor::{self, Severity};
use crate::util::table::{GREEN, RED, Table, YELLOW, paint};
use crate::util::text::one_line;

const SHOWN_DETAIL_BYTES: usize = 600;

/// Check that the hooks run and the ledger is sound
#[derive(clap::Args)]
pub struct DoctorArgs {
    /// Mend damage to this project's ledger first
    #[arg(long)]
    fix: bool,
}

impl DoctorArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        let fixed = if self.fix {
            doctor::mend(&project)?
        } else {
            Vec::new()
        };

        let checks = doctor::examine(&project, &invocation.dir);
        let is_ok = checks.iter().all(|check| check.status != Severity::Problem);
        if invocation.json {
            console::json(&json!({"ok": is_ok, "checks": checks, "fixed": fixed}))?;
            return succeed_if(is_ok);
        }

        let mut table = Table::default();
        for repair in fixed {
            table.row([paint(GREEN, "fixed"), String::new(), repair]);
        }
        for check in checks {
            let detail = one_line(&check.detail, SHOWN_DETAIL_BYTES);
            table.row([status_label(check.status), check.name, detail]);

            if let Some(fix) = check.fix {
                let fix = format!("Fix: {}", one_line(&fix, SHOWN_DETAIL_BYTES));
                table.row([String::new(), String::new(), fix]);
            }
        }
        console::print(table)?;
        succeed_if(is_ok)
    }
}

fn status_label(status: Severity) -> String {
    match status {
        Severity::Ok => paint(GREEN, "ok"),
        Severity::Note => paint(YELLOW, "note"),
        Severity::Problem => paint(RED, "problem"),
    }
}
