//! Following a call's writes and words on the disk, to the files that no scan has kept.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::area::{Exposure, Place, Threat};
use super::call::ExposingCall;
use super::collector::{Collector, Found};
use super::coverage::{Coverage, Region};
use super::walk::{ReachedDir, Walk};
use crate::changes::expand::selects_below;
use crate::changes::snapshot::Snapshot;
use crate::shell::{How, Target, Write};
use crate::util::deadline::Deadline;
use crate::worktree::{Stat, disposable};

const MAX_FILES: usize = 200_000;
/// For a directory that is only named or moved, and so will probably lose nothing.
const MAX_UNHARMED_FILES: usize = 2_000;
const TIME_LIMIT: Duration = Duration::from_secs(3);

pub(super) struct Finder<'a> {
    call: &'a ExposingCall<'a>,
    snapshot: &'a Snapshot<'a>,
    coverage: Coverage<'a>,
    collector: Collector<'a>,
    deadline: Deadline,
}

impl<'a> Finder<'a> {
    pub fn new(call: &'a ExposingCall<'a>, snapshot: &'a Snapshot<'a>) -> Self {
        Self {
            call,
            snapshot,
            coverage: Coverage::of(snapshot),
            collector: Collector::new(call, snapshot),
            deadline: Deadline::after(snapshot.project.home.deadline().allow(TIME_LIMIT)),
        }
    }

    pub fn finish(self) -> Exposure {
        self.collector.finish()
    }

    pub fn follow(&mut self, write: &Write, threat: Threat) {
        let root = self.snapshot.project.root();
        let path = write.path();
        let start = if self.is_ours(path) {
            path
        } else if root.starts_with(path) {
            root
        } else {
            return;
        };

        if !Stat::of(start).is_some_and(|stat| stat.is_dir()) {
            if write.reaches(&start.to_string_lossy()) {
                self.add_single_file(start, threat);
            }
            return;
        }

        // A write that loses no content is worth less time than a delete.
        let is_plain_move = write.moves_to.is_some() && threat != Threat::Deleted;
        let max_files = if threat == Threat::ModeChanged || is_plain_move {
            MAX_UNHARMED_FILES
        } else {
            MAX_FILES
        };
        self.walk(&Walk {
            write,
            threat,
            start,
            max_files,
        });
    }

    /// Whether `path` is for this worktree to look after.
    fn is_ours(&self, path: &Path) -> bool {
        self.call.locator.root_of(path).as_deref() == Some(self.snapshot.project.root())
    }

    pub fn add_single_file(&mut self, path: &Path, threat: Threat) {
        let (Some(stat), Some(dir)) = (Stat::of(path).filter(Stat::is_file), path.parent()) else {
            return;
        };
        let region = self.region_of(dir, threat);
        if self.coverage.covers(path, &region, || Some(stat))
            || !self.is_ours(path)
            || self.is_exempt(dir, &region)
        {
            return;
        }
        self.collector.add(Found {
            path,
            stat,
            threat,
            region: &region,
            area: path,
        });
    }

    pub fn add_named_directory(&mut self, dir: &Path) {
        let region = self.coverage.region_of(dir);
        // Each build names its output directory, and what it holds is then rebuilt anyway.
        let is_rebuilt = || {
            !self.call.effects.deletes_unknown_files && self.collector.is_build_output(dir, &region)
        };
        if !matches!(region.place, Place::Ignored | Place::Untracked) || is_rebuilt() {
            return;
        }

        let everything = Write::new(Target::path(dir.to_string_lossy()), How::MoveAway);
        self.walk(&Walk {
            write: &everything,
            threat: Threat::InNamedDirectory,
            start: dir,
            max_files: MAX_UNHARMED_FILES,
        });
    }

    fn region_of(&self, dir: &Path, threat: Threat) -> Region {
        let mut region = self.coverage.region_of(dir);
        // git knows only whether a file is executable.
        region.is_beyond_git = threat == Threat::ModeChanged
            || dir.ancestors().any(|above| self.deletes_history_of(above));
        region
    }

    /// Whether `dir` is, or lies in, a directory that needs no keeping.
    fn is_exempt(&self, dir: &Path, region: &Region) -> bool {
        let project = self.snapshot.project;
        let mut above = dir
            .ancestors()
            .take_while(|above| !project.root().starts_with(above));
        region.place != Place::Scanned && above.any(|above| self.needs_no_keeping(above))
    }

    fn needs_no_keeping(&self, dir: &Path) -> bool {
        disposable::is_made_by_tool(dir) || self.coverage.is_ledger_home(dir)
    }

    fn deletes_history_of(&self, dir: &Path) -> bool {
        let head = dir.join(".git/HEAD");
        let deletes_it = |write: &Write| {
            let deletes_repositories = match write.how {
                How::Delete { .. } | How::MoveAway => true,
                How::Clean { repositories, .. } => repositories && !is_run_in(write, dir),
                _ => false,
            };
            deletes_repositories && write.reaches(&head.to_string_lossy())
        };
        self.call.effects.writes.iter().any(deletes_it) && head.exists()
    }

    fn walk(&mut self, walk: &Walk<'_>) {
        let start_region = self.region_of(walk.start, walk.threat);
        if self.is_exempt(walk.start, &start_region) {
            return;
        }
        let first = ReachedDir {
            path: walk.start.to_owned(),
            region: start_region.clone(),
            taken_whole: walk.takes_whole(walk.start).then(|| walk.start.to_owned()),
        };
        if first.taken_whole.is_none() && !selects_below(walk.write, walk.start) {
            return;
        }

        let files_before = self.collector.file_count();
        let mut pending = vec![first];
        while let Some(dir) = pending.pop() {
            let Some(threat) = walk.threat_in(dir.region.place) else {
                continue;
            };
            self.add_directory(walk, &dir, threat);

            // The call runs as the same user, so it cannot list what we cannot.
            for entry in dir.path.read_dir().into_iter().flatten().flatten() {
                let found_files = self.collector.file_count() - files_before;
                if found_files >= walk.max_files || self.deadline.has_passed() {
                    // What was not reached may lie anywhere below the start, and be anybody's.
                    self.collector
                        .cut_short(walk.area_of(&dir), &dir.region, threat);
                    if !pending.is_empty() {
                        self.collector
                            .cut_short(walk.start, &start_region, walk.threat);
                    }
                    return;
                }
                if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    self.add_entry(walk, &dir, &entry, threat);
                } else if let Some(subdir) = self.enter(walk, &dir, entry.path()) {
                    pending.push(subdir);
                }
            }
        }
    }

    /// `None` if the write does nothing in the directory `path` that is for us to keep.
    fn enter(&self, walk: &Walk<'_>, parent: &ReachedDir, path: PathBuf) -> Option<ReachedDir> {
        let taken_whole = match &parent.taken_whole {
            Some(topmost) => Some(topmost.clone()),
            None => walk.takes_whole(&path).then(|| path.clone()),
        };
        let is_reached = taken_whole.is_some() || selects_below(walk.write, &path);
        let is_for_others =
            self.call.worktree_roots.contains(&&*path) && path != self.snapshot.project.root();
        if !is_reached || is_for_others || self.call.locator.skips(&path) {
            return None;
        }

        let mut region = self.coverage.region_below(parent.region.clone(), &path);
        region.is_beyond_git |= self.deletes_history_of(&path);
        let is_spared = match walk.write.how {
            _ if path.ends_with(".git") => {
                taken_whole.is_none() || is_run_in(walk.write, &parent.path)
            }
            How::Clean {
                repositories: false,
                ..
            } => path.join(".git").exists(),
            _ => false,
        };
        if is_spared || (region.place != Place::Scanned && self.needs_no_keeping(&path)) {
            return None;
        }
        Some(ReachedDir {
            path,
            region,
            taken_whole,
        })
    }

    /// Restoring a file makes its directories, but not with their modes, and not the empty ones.
    fn add_directory(&mut self, walk: &Walk<'_>, dir: &ReachedDir, threat: Threat) {
        let region = &dir.region;
        if dir.taken_whole.is_some()
            && let Some(stat) = Stat::of(&dir.path)
            && (region.place != Place::Scanned
                || threat == Threat::ModeChanged
                || !stat.has_usual_permissions())
        {
            let area = walk.area_of(dir);
            self.collector.add(Found {
                path: &dir.path,
                stat,
                threat,
                region,
                area,
            });
        }
    }

    fn add_entry(&mut self, walk: &Walk<'_>, dir: &ReachedDir, entry: &DirEntry, threat: Threat) {
        let path = entry.path();
        if dir.taken_whole.is_none() && !walk.write.target.selects(&path.to_string_lossy(), false) {
            return;
        }

        // A linked worktree's `.git` leads to a directory that git removes with it.
        if path.ends_with(".git") && walk.write.git.is_some() {
            return;
        }

        // `git clean` leaves committed files alone, so their modes need no look.
        let stat_if_committed = || match walk.write.how {
            How::Clean { .. } => None,
            _ => Stat::of(&path),
        };
        let region = &dir.region;
        if !self.coverage.covers(&path, region, stat_if_committed)
            && let Some(stat) = Stat::of(&path).filter(Stat::is_file)
        {
            let area = walk.area_of(dir);
            self.collector.add(Found {
                path: &path,
                stat,
                threat,
                region,
                area,
            });
        }
    }
}

/// Whether `write` is git's, in the repository whose root is `dir`.
fn is_run_in(write: &Write, dir: &Path) -> bool {
    write
        .git
        .as_ref()
        .is_some_and(|git| Path::new(&git.dir) == dir)
}
