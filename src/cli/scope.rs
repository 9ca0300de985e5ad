//! What the chronicle's commands share: the projects that they cover, and an index that is up to date.

use std::cell::OnceCell;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::console;
use super::invocation::Invocation;
use crate::chronicle::Chronicle;
use crate::util::time::Timestamp;

/// Quick work shows no bar.
const QUIET_TIME: Duration = Duration::from_millis(300);

#[derive(Default, clap::Args)]
pub(super) struct Scope {
    /// Cover every project, not only this one
    #[arg(long)]
    pub all: bool,
}

impl Scope {
    /// Gives `query` the index, and the project's root unless all are covered.
    pub fn query<T>(
        &self,
        invocation: &Invocation,
        mut query: impl FnMut(&Chronicle, Option<&Path>) -> Result<T>,
    ) -> Result<T> {
        let project = invocation.project();
        if !self.all {
            project.ensure_not_skipped()?;
        }
        let (began, bar) = (Instant::now(), OnceCell::new());
        let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}")?;
        let progress = |done: u64, total: u64| {
            if began.elapsed() > QUIET_TIME {
                let bar = bar.get_or_init(|| ProgressBar::new(total).with_style(style.clone()));
                bar.set_message(if total == 0 {
                    "Waiting for another run"
                } else {
                    "Indexing"
                });
                bar.set_length(total);
                bar.set_position(done);
            }
        };
        Chronicle::with(&invocation.home, &progress, |chronicle| {
            bar.get().inspect(|bar| bar.finish_and_clear());
            chronicle
                .problems
                .iter()
                .take(5)
                .for_each(|problem| console::complain(&format!("hookledger: {problem}")));
            if let Some(since) = chronicle.stale_since {
                console::complain(&format!(
                    "hookledger: the index cannot be written from here; it was last updated {}",
                    since.ago(Timestamp::now())
                ));
            }
            query(
                chronicle,
                (!self.all).then_some(&project.worktree.project_root),
            )
        })
    }
}
