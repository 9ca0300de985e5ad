//! `HOOKLEDGER_LOG=debug`: a line in `trace.log` for each step of a hook, with its time.
//!
//! Each line is written at once, so that the trace of a hook that hangs ends where it hung.

use std::path::PathBuf;
use std::time::Instant;

use crate::changes::{Intent, Snapshot};
use crate::ledger::Home;
use crate::settings::Settings;
use crate::util::redact::redact;
use crate::util::text::{count, list, one_line};
use crate::util::time::Timestamp;
use crate::util::{env, log_file};

const MAX_LOG_BYTES: u64 = 4 << 20;
const MAX_DETAIL_BYTES: usize = 2_000;

pub(super) struct Trace {
    /// `None` if tracing is off.
    file: Option<PathBuf>,
    program: &'static str,
    began: Instant,
}

impl Trace {
    pub fn start(home: &Home, program: &'static str, settings: &Settings) -> Self {
        let is_wanted = settings.traces()
            || env::get(env::HOOKLEDGER_LOG).is_some_and(|level| level == "debug");
        let file = (is_wanted && home.is_writable()).then(|| home.trace_log());
        Self {
            file,
            program,
            began: Instant::now(),
        }
    }

    /// Notes that `step` is done. `detail` is not called unless tracing is on.
    pub fn step(&self, step: &str, detail: impl FnOnce() -> String) {
        if self.file.is_some() {
            self.write(step, &detail());
        }
    }

    pub fn intent(&self, intent: &Intent) {
        self.step("intent", || {
            let effects = &intent.effects;
            if effects.is_read_only() {
                return format!("{} is read-only, so no rule applies", intent.subject());
            }
            let writes = effects
                .writes
                .iter()
                .map(|write| format!("{:?} {}", write.how, write.target.root));
            let unknown = if effects.may_write {
                "; it may also write what it does not name"
            } else {
                ""
            };
            format!(
                "{} writes [{}]{unknown}",
                intent.subject(),
                list(writes, 10)
            )
        });
    }

    pub fn snapshot(&self, snapshot: &Snapshot<'_>) {
        self.step("snapshot", || {
            let worktree = &snapshot.project.worktree;
            let changed = snapshot.edits.iter().map(|found| &found.edit.path);
            format!(
                "{}: {} looked at, {} passed over; changed since the last look: [{}]",
                worktree.root.display(),
                count(snapshot.on_disk.len(), "file"),
                snapshot.scan.unread.len(),
                list(changed, 10)
            )
        });
    }

    fn write(&self, step: &str, detail: &str) {
        let Some(file) = &self.file else { return };
        let line = format!(
            "{} {}[{}] {:8.3} ms  {step:9} {}\n",
            Timestamp::now(),
            self.program,
            std::process::id(),
            self.began.elapsed().as_secs_f64() * 1e3,
            one_line(&redact(detail), MAX_DETAIL_BYTES)
        );
        // A trace that cannot be written must not change what the hook does.
        let _ = log_file::append(file, &line, MAX_LOG_BYTES);
    }
}
