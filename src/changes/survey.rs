//! Looking at a worktree, and keeping a version of each uncommitted file that is new.

use std::collections::{BTreeMap, BTreeSet};

use super::expand::files_reached;
use super::files::Files;
use super::git_activity::GitActivity;
use super::scope::ScanScope;
use super::uncommitted::Uncommitted;
use crate::ledger::schema::{Content, HeadMark, Removal};
use crate::project::Project;
use crate::shell::Write;
use crate::util::path::RepoPath;
use crate::worktree::{FileState, Hint, Scan, Worktree};

/// What is on disk, beside what the ledger believes. Nothing is compared or recorded yet.
pub struct Survey<'a> {
    pub(super) project: &'a Project,
    pub(super) files: Files,
    /// Each file that was looked at: the named ones, and after a full scan all uncommitted ones.
    pub(super) on_disk: BTreeMap<RepoPath, FileState>,
    pub(super) scan: Scan,
    /// One for each repository of the worktree; none without a full scan.
    pub(super) git: Vec<GitActivity>,
    pub(super) named: BTreeSet<RepoPath>,
}

impl<'a> Survey<'a> {
    pub fn files(&self) -> &Files {
        &self.files
    }

    pub(super) fn look(project: &'a Project, scope: &ScanScope, files: Files) -> Self {
        let mut survey = Self {
            project,
            files,
            on_disk: BTreeMap::new(),
            scan: Scan::default(),
            git: Vec::new(),
            named: scope.named.iter().cloned().collect(),
        };
        // A worktree remembers its `HEAD`, and a scan must read that after the ledger was read.
        let reopened = scope
            .full_scan
            .then(|| Worktree::at(&project.worktree.root));
        let worktree = reopened.as_ref().unwrap_or(&project.worktree);

        let mut paths: Vec<RepoPath> = Vec::new();
        if scope.full_scan {
            survey.scan_worktree(worktree);
            paths.extend(survey.paths_that_may_be_clean());
        }
        paths.extend(scope.named.iter().cloned());
        for write in &scope.broad {
            paths.extend(survey.reach_beyond_scan(write));
        }
        survey.inspect(worktree, paths, scope.full_scan);
        survey
    }

    fn scan_worktree(&mut self, worktree: &Worktree) {
        let project = self.project;
        self.scan = worktree.scan(
            project.ledger.dir(),
            project.ledger.is_writable(),
            &project.private_dirs(),
            &project.versions,
            project.home.deadline(),
        );
        self.on_disk = std::mem::take(&mut self.scan.uncommitted);

        let heads = known_heads(&self.files, project);
        for scanned in &self.scan.repositories {
            let known = heads.and_then(|heads| heads.get(&scanned.repository.prefix));
            self.git.push(GitActivity::since(known, scanned));
        }
    }

    /// A scan lists only uncommitted files. These others matter too: files that were uncommitted
    /// before, that were just committed, or that are staged.
    fn paths_that_may_be_clean(&self) -> Vec<RepoPath> {
        let known = self
            .files
            .all_uncommitted(&self.project.worktree.id)
            .map(|(path, _)| path);
        let committed = self.git.iter().flat_map(|activity| &activity.committed);

        let unread: BTreeSet<&RepoPath> = self.scan.unread.iter().collect();
        let was_passed_over = |path: &RepoPath| {
            !unread.is_empty() && path.lineage().any(|step| unread.contains(&step))
        };
        let all = known
            .chain(committed)
            .chain(self.staged().map(|(path, _)| path));
        all.filter(|path| !self.on_disk.contains_key(path) && !was_passed_over(path))
            .cloned()
            .collect()
    }

    /// The files that `write` reaches outside git or in a home directory, where a scan lists only
    /// tracked files. Any that this leaves out go into the call's backup.
    fn reach_beyond_scan(&self, write: &Write) -> Vec<RepoPath> {
        let worktree = &self.project.worktree;
        if worktree.lists_untracked() {
            return Vec::new();
        }

        let mut files = files_reached(worktree, write.path(), write);
        let private_dirs = self.project.private_dirs();
        files.retain(|path| {
            !private_dirs
                .iter()
                .any(|dir| path.under(&worktree.root).starts_with(dir))
        });
        files
    }

    fn inspect(&mut self, worktree: &Worktree, paths: Vec<RepoPath>, after_full_scan: bool) {
        let staged: BTreeSet<RepoPath> = self.staged().map(|(path, _)| path.clone()).collect();
        for path in paths {
            if self.on_disk.contains_key(&path) {
                continue;
            }
            let known = self.known(&path);
            let hint = Hint {
                // A file that was added by force may lie in an ignored directory.
                ignored: if staged.contains(&path) {
                    Some(false)
                } else {
                    known.map(|file| file.ignored)
                },
                // A scan that did not list the file has found it clean, whatever we knew.
                uncommitted: if after_full_scan {
                    None
                } else {
                    known.and_then(|file| file.content)
                },
            };
            let state = worktree.inspect(&path, hint, &self.project.versions);
            if state.content.is_some() || !worktree.is_out_of_sight(&path) {
                self.on_disk.insert(path, state);
            }
        }
    }

    /// Another hook may have recorded a newer content than we saw. Comparing ours with that would
    /// record a change back to the old one, so each such file is looked at again.
    pub(super) fn look_again(&mut self, earlier: &Files) {
        let worktree = &self.project.worktree;
        for (path, state) in &mut self.on_disk {
            let content_in = |files: &Files| {
                files
                    .uncommitted(&worktree.id, path)
                    .map(|file| file.content)
            };
            let recorded = content_in(&self.files);
            if recorded.is_some() && recorded == content_in(earlier) {
                continue;
            }
            let stamp = worktree.stat(path).map_or(0, |stat| stat.stamp);
            if stamp != state.stamp {
                let hint = Hint {
                    ignored: Some(state.ignored),
                    uncommitted: None,
                };
                *state = worktree.inspect(path, hint, &self.project.versions);
            }
        }
    }

    /// What the ledger has of this file, if it thinks it uncommitted.
    pub(super) fn known(&self, path: &RepoPath) -> Option<&Uncommitted> {
        self.files.uncommitted(&self.project.worktree.id, path)
    }

    fn staged(&self) -> impl Iterator<Item = &(RepoPath, Content)> {
        self.scan
            .repositories
            .iter()
            .flat_map(|scanned| &scanned.staged)
    }

    /// The activity of the innermost repository that holds `path`.
    pub(super) fn git_at(&self, path: &RepoPath) -> Option<&GitActivity> {
        let holding = self
            .git
            .iter()
            .filter(|activity| path.is_in(&activity.repository.prefix));
        holding.max_by_key(|activity| activity.repository.prefix.as_str().len())
    }

    /// Whether git took `content` from `path` into a commit or a stash since the last scan.
    pub(super) fn taken_by_git(
        &self,
        path: &RepoPath,
        content: Option<Content>,
    ) -> Option<Removal> {
        self.git_at(path)?.took(path, content)
    }

    /// Whether a commit since the last scan took in a change to `path`.
    pub(super) fn was_committed(&self, path: &RepoPath) -> bool {
        self.git_at(path)
            .is_some_and(|activity| activity.committed.contains(path))
    }
}

/// Where the ledger last saw each repository of the worktree. `None` before the first scan.
pub(super) fn known_heads<'f>(
    files: &'f Files,
    project: &Project,
) -> Option<&'f BTreeMap<RepoPath, HeadMark>> {
    let heads = &files.worktrees.get(&project.worktree.id)?.heads;
    (!heads.is_empty()).then_some(heads)
}
