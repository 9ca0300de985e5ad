//! What the commands about past sessions share: the projects that they cover, and an index that
//! is up to date.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::console;
use super::invocation::Invocation;
use crate::chronicle::{Chronicle, PastSession};
use crate::util::time::Timestamp;

/// Indexing that takes less than this shows no bar.
const QUIET_TIME: Duration = Duration::from_millis(300);
const SHOWN_PROBLEMS: usize = 5;

#[derive(clap::Args)]
pub(super) struct ProjectScope {
    /// Cover every project, not only this one
    #[arg(long)]
    pub all: bool,
}

impl ProjectScope {
    pub const ALL: Self = Self { all: true };
    pub const CURRENT: Self = Self { all: false };

    /// Gives `query` the index, and the project's root unless all are covered. If the index turns
    /// out to be damaged, `query` runs again on a new one.
    pub fn query<T>(
        &self,
        invocation: &Invocation,
        mut query: impl FnMut(&Chronicle, Option<&Path>) -> Result<T>,
    ) -> Result<T> {
        let project = invocation.project();
        let project_root = if self.all {
            None
        } else {
            project.ensure_not_skipped()?;
            Some(project.worktree.project_root.as_path())
        };

        let bar = IndexingBar::new()?;
        let on_progress = |done, total| bar.update(done, total);
        Chronicle::with(&invocation.home, &on_progress, |chronicle| {
            bar.clear();
            warn_of_problems(chronicle);
            query(chronicle, project_root)
        })
    }

    pub fn refresh_index(&self, invocation: &Invocation) -> Result<()> {
        self.query(invocation, |_, _| Ok(()))
    }
}

/// The sessions of each project, by its root. They keep their order.
pub(super) fn by_project(sessions: Vec<PastSession>) -> BTreeMap<PathBuf, Vec<PastSession>> {
    let mut projects: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for session in sessions {
        let root = session.place.project.clone();
        projects.entry(root).or_default().push(session);
    }
    projects
}

fn warn_of_problems(chronicle: &Chronicle) {
    for problem in chronicle.problems.iter().take(SHOWN_PROBLEMS) {
        console::complain(&format!("hookledger: {problem}"));
    }
    if let Some(since) = chronicle.stale_since {
        console::complain(&format!(
            "hookledger: the index cannot be written from here; it was last updated {}",
            since.ago(Timestamp::now())
        ));
    }
}

/// A progress bar that appears only once indexing has taken a while.
struct IndexingBar {
    began: Instant,
    style: ProgressStyle,
    bar: OnceCell<ProgressBar>,
}

impl IndexingBar {
    fn new() -> Result<Self> {
        Ok(Self {
            began: Instant::now(),
            style: ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}")?,
            bar: OnceCell::new(),
        })
    }

    /// A total of zero means that another run holds the index.
    fn update(&self, done_bytes: u64, total_bytes: u64) {
        if self.began.elapsed() <= QUIET_TIME {
            return;
        }

        let new_bar = || ProgressBar::new(total_bytes).with_style(self.style.clone());
        let bar = self.bar.get_or_init(new_bar);
        if total_bytes == 0 {
            bar.set_message("Waiting for another run");
        } else {
            bar.set_message("Indexing");
        }
        bar.set_length(total_bytes);
        bar.set_position(done_bytes);
    }

    fn clear(&self) {
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
    }
}
