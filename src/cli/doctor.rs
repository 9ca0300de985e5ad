use anyhow::Result;
use serde_json::json;

use super::console;
use super::exit::succeed_if;
use super::invocation::Invocation;
use crate::install::doctor::{self, Standing};
use crate::util::table::{GREEN, RED, Table, YELLOW, paint};
use crate::util::text::one_line;

/// Check that the hooks run and the ledger is sound
#[derive(clap::Args)]
pub struct Args {
    /// Mend damage to this project's ledger first
    #[arg(long)]
    fix: bool,
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        let fixed = if self.fix {
            doctor::mend(&project)?
        } else {
            Vec::new()
        };
        let checks = doctor::examine(&project);
        let ok = checks.iter().all(|check| check.status != Standing::Problem);
        if invocation.json {
            console::json(&json!({"ok": ok, "checks": checks, "fixed": fixed}))?;
            return succeed_if(ok);
        }
        let mut table = Table::default();
        fixed
            .into_iter()
            .for_each(|what| table.row([paint(GREEN, "fixed"), String::new(), what]));
        for check in checks {
            let status = match check.status {
                Standing::Ok => paint(GREEN, "ok"),
                Standing::Note => paint(YELLOW, "note"),
                Standing::Problem => paint(RED, "problem"),
            };
            table.row([status, check.name, one_line(&check.detail, 600)]);
            check.fix.into_iter().for_each(|fix| {
                table.row([
                    String::new(),
                    String::new(),
                    format!("Fix: {}", one_line(&fix, 600)),
                ])
            });
        }
        console::print(table)?;
        succeed_if(ok)
    }
}
