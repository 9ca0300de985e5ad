//! Whether an exposed file may be somebody's work. That decides the question, never the keeping.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use super::area::Place;
use super::call::ExposingCall;
use super::coverage::Region;
use crate::changes::snapshot::Snapshot;
use crate::ledger::Actor;
use crate::util::disk::creation_of;
use crate::util::env;
use crate::util::path::{RepoPath, is_gits_own, is_temporary, resolve};
use crate::util::time::Timestamp;
use crate::worktree::{Worktree, disposable};

pub(super) struct Ownership<'a> {
    call: &'a ExposingCall<'a>,
    snapshot: &'a Snapshot<'a>,
    session_start: OnceCell<Option<Timestamp>>,
    ended_makers: OnceCell<Vec<Actor>>,
    last_dir: LastAnswer,
    last_area: LastAnswer,
    last_git_dir: LastAnswer,
}

impl<'a> Ownership<'a> {
    pub fn new(call: &'a ExposingCall<'a>, snapshot: &'a Snapshot<'a>) -> Self {
        Self {
            call,
            snapshot,
            session_start: OnceCell::new(),
            ended_makers: OnceCell::new(),
            last_dir: LastAnswer::default(),
            last_area: LastAnswer::default(),
            last_git_dir: LastAnswer::default(),
        }
    }

    /// Whether `file` is temporary, the actor's, or as good as that. `area` is the root of the area that it is in.
    pub fn is_own(&self, file: &Path, area: &Path, region: &Region) -> bool {
        if region.place == Place::History && self.is_pushed(&region.root) {
            true
        } else if self.is_foreign(region) {
            self.is_scratch(area) || self.was_made_in_session(file, area)
        } else {
            self.snapshot.is_in_own_directory(self.call.actor, file)
                || self.was_left_behind(file, area)
        }
    }

    /// Whether the call names a directory that an ended session made, and `file` was made in it.
    fn was_left_behind(&self, file: &Path, area: &Path) -> bool {
        let mut writes = self.call.effects.writes.iter();
        let is_named = writes.any(|write| write.path() == area && write.doubt.is_none());
        is_named
            && self
                .ended_makers
                .get_or_init(self.call.ended_makers)
                .iter()
                .any(|maker| self.snapshot.is_in_own_directory(maker, file))
    }

    /// Whether the repository of `git_dir` has no commit or stash that its remotes lack.
    fn is_pushed(&self, git_dir: &Path) -> bool {
        self.last_git_dir.answer(git_dir, || {
            let worktree = git_dir.parent().map(Worktree::at);
            let repository = worktree.as_ref().and_then(Worktree::repository);
            git_dir != self.call.locator.own_root().join(".git")
                && repository.is_some_and(|repository| repository.is_all_pushed())
        })
    }

    pub fn is_named_like_output(&self, file: &Path, region: &Region) -> bool {
        let name = RepoPath::from(&*file.file_name().unwrap_or_default().to_string_lossy());
        disposable::is_build_file(&name)
            || file
                .parent()
                .is_some_and(|dir| self.is_build_output(dir, region))
            || disposable::is_part_of_environment(file)
    }

    /// Whether the name of `dir`, or of a directory above it, says that it is build output.
    pub fn is_build_output(&self, dir: &Path, region: &Region) -> bool {
        self.last_dir
            .answer(dir, || self.has_build_name(dir, region))
    }

    fn has_build_name(&self, dir: &Path, region: &Region) -> bool {
        let session_root = self.call.locator.own_root();
        // A directory that a scan enters holds sources, even one that is called `build`.
        let name_counts = |above: &&Path| match region.place {
            _ if self.is_foreign(region) => !session_root.starts_with(above),
            Place::Scanned | Place::History => false,
            _ => above.starts_with(&region.root),
        };
        // git has a `logs` directory of its own.

        let mut dirs = dir.ancestors().take_while(name_counts);
        dirs.any(|above| !is_gits_own(above) && disposable::is_build_dir(above))
    }

    /// The session's ledger has not seen who made these files.
    fn is_foreign(&self, region: &Region) -> bool {
        let is_other_worktree = self.snapshot.project.root() != self.call.locator.own_root();
        region.place == Place::OutsideProject
            || (region.place == Place::History && is_other_worktree)
    }

    fn was_made_in_session(&self, file: &Path, area: &Path) -> bool {
        let Some(start) = *self.session_start.get_or_init(self.call.session_start) else {
            return false;
        };
        let is_new = |path| creation_of(path).is_some_and(|created| created > start);
        is_new(area) && (is_new(file) || is_gits_own(file))
    }

    /// A user's home directory is no place for scratch files, even where it lies in `/tmp`.
    fn is_scratch(&self, area: &Path) -> bool {
        self.last_area.answer(area, || {
            let is_temporary_home = |dir: &Path| area.starts_with(dir) && is_temporary(dir);
            let is_in_home = env::user_home().is_some_and(|dir| is_temporary_home(&resolve(&dir)));
            is_temporary(area) && !is_in_home
        })
    }
}

/// Files come directory by directory, so one remembered answer spares nearly all the work.
#[derive(Default)]
struct LastAnswer(RefCell<(PathBuf, bool)>);

impl LastAnswer {
    fn answer(&self, dir: &Path, work_out: impl FnOnce() -> bool) -> bool {
        let (asked, answer) = &mut *self.0.borrow_mut();
        if asked != dir {
            *asked = dir.to_owned();
            *answer = work_out();
        }
        *answer
    }
}
