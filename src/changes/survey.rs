//! Looking at the worktree, without the lock.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::Result;

use crate::changes::Files;
use crate::ledger::journal::Position;
use crate::ledger::schema::MAX_BROUGHT;
use crate::project::Project;
use crate::shell::Write;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::{
    FileState, HeadMark, Hint, Move, Repository, Scan, Worktree, content_key, disposable,
};

/// Of a longer run of commits, as in a scripted import, only the latest are examined.
const MAX_MOVES: usize = 32;

#[derive(Default)]
pub struct ScanScope {
    pub scan: bool,
    /// Files to look at whether or not a scan would find them.
    pub named: Vec<RepoPath>,
    /// Writes to directories and globs, which are followed where a scan does not go.
    pub broad: Vec<Write>,
}

/// What git did in one repository since the last scan.
pub(super) struct GitActivity {
    pub repository: Rc<Repository>,
    pub old: HeadMark,
    pub new: HeadMark,
    pub moves: Vec<Move>,
    /// The paths that commits took from the worktree.
    pub committed: BTreeSet<RepoPath>,
    /// The first of the other files that changed with `HEAD`, as in [`crate::ledger::schema::Head`].
    pub brought: Vec<(RepoPath, u32, u32)>,
}

impl GitActivity {
    fn find_brought(&mut self, seen: &BTreeMap<RepoPath, FileState>) {
        let (old, new) = (self.old.commit, self.new.commit);
        let changed = if old == new {
            Vec::new()
        } else {
            self.repository.changed_between(old, new)
        };
        let key = |commit, path: &RepoPath| content_key(self.repository.file_in(commit, path));
        let brought = changed
            .into_iter()
            .filter(|path| !seen.contains_key(path))
            .take(MAX_BROUGHT);
        self.brought = brought
            .map(|path| (path.clone(), key(old, &path), key(new, &path)))
            .collect();
    }
}

pub(super) struct Survey {
    /// Where the journal ended when `files` was read.
    pub end: Position,
    pub files: Files,
    pub seen: BTreeMap<RepoPath, FileState>,
    pub scan: Scan,
    pub git: Vec<GitActivity>,
}

fn heads<'a>(files: &'a Files, project: &Project) -> Option<&'a BTreeMap<RepoPath, HeadMark>> {
    files
        .worktrees
        .get(&project.worktree.id)
        .map(|worktree| &worktree.heads)
        .filter(|heads| !heads.is_empty())
}

impl Survey {
    pub fn take(project: &Project, extent: &ScanScope) -> Result<Self> {
        let state = project.ledger.read()?;
        let (end, files): (_, Files) = (state.end(), state.view(&()));
        let versions = &project.versions;
        // A worktree remembers `HEAD`, which a scan must read after the ledger.
        let fresh = extent.scan.then(|| Worktree::at(&project.worktree.root));
        let worktree = fresh.as_ref().unwrap_or(&project.worktree);
        let mut scan = match extent.scan {
            true => worktree.scan(
                project.ledger.dir(),
                project.ledger.is_writable(),
                &project.private_dirs(),
                versions,
                crate::util::deadline::Deadline::NONE,
            ),
            false => Scan::default(),
        };
        let mut git = git_activity(&scan, heads(&files, project));
        let mut seen = std::mem::take(&mut scan.uncommitted);

        let reached = reached_beyond_scan(project, &mut scan, &extent.broad);
        // A file that was added by force may lie in an ignored directory.
        let staged: BTreeSet<&RepoPath> = scan
            .repositories
            .iter()
            .flat_map(|scanned| &scanned.staged)
            .map(|(path, _)| path)
            .collect();
        let unread: BTreeSet<&RepoPath> = scan.unread.iter().collect();
        let known = files
            .all_uncommitted(&worktree.id)
            .map(|(path, _)| path)
            .filter(|_| extent.scan);
        let settled = known.chain(git.iter().flat_map(|activity| &activity.committed));
        let was_reached = |path: &&RepoPath| {
            unread.is_empty() || !path.lineage().any(|step| unread.contains(&step))
        };
        for path in settled
            .chain(staged.iter().copied())
            .filter(was_reached)
            .chain(&extent.named)
            .chain(&reached)
        {
            if !seen.contains_key(path) {
                let known = files.uncommitted(&worktree.id, path);
                let uncommitted = known.and_then(|file| file.content).filter(|_| !extent.scan);
                let hint = Hint {
                    ignored: staged
                        .contains(path)
                        .then_some(false)
                        .or(known.map(|file| file.ignored)),
                    uncommitted,
                };
                seen.insert(path.clone(), worktree.inspect(path, hint, versions));
            }
        }
        git.iter_mut()
            .for_each(|activity| activity.find_brought(&seen));
        Ok(Self {
            end,
            files,
            seen,
            scan,
            git,
        })
    }

    /// Takes in what others recorded meanwhile, looking again at each file that they touched.
    /// False if `HEAD` moved meanwhile.
    pub fn catch_up(&mut self, project: &Project, files: Files) -> bool {
        let worktree = &project.worktree;
        let earlier = std::mem::replace(&mut self.files, files);
        for (path, state) in &mut self.seen {
            let [then, now] = [&earlier, &self.files].map(|files| {
                files
                    .uncommitted(&worktree.id, path)
                    .map(|file| file.content)
            });
            if (then != now || now.is_none())
                && worktree.stat(path).map_or(0, |stat| stat.stamp) != state.stamp
            {
                let hint = Hint {
                    ignored: Some(state.ignored),
                    uncommitted: None,
                };
                *state = worktree.inspect(path, hint, &project.versions);
            }
        }
        heads(&earlier, project) == heads(&self.files, project)
    }
}

/// The files that `writes` reach in ignored directories, or anywhere if the scan lists only tracked files.
fn reached_beyond_scan(project: &Project, scan: &mut Scan, writes: &[Write]) -> Vec<RepoPath> {
    let (worktree, mut reached) = (&project.worktree, Vec::new());
    for write in writes {
        let root = std::path::Path::new(&write.target.root);
        if !worktree.lists_untracked() {
            let (files, is_all) = super::files_reached(worktree, root, write);
            let private = project.private_dirs();
            reached.extend(files.into_iter().filter(|path| {
                !private
                    .iter()
                    .any(|dir| path.under(&worktree.root).starts_with(dir))
            }));
            scan.unread
                .extend(worktree.relative(root).filter(|_| !is_all));
            continue;
        }
        // Deleting a whole ignored directory is confirmed instead, since it can be of any size.
        let ignored = scan
            .opaque
            .iter()
            .filter(|dir| !write.target.is_literal() && dir.path.name() != ".git")
            .map(|dir| dir.path.under(&worktree.root));
        for dir in ignored.filter(|dir| {
            !write.target.covers(&dir.to_string_lossy(), true) && !disposable::is_build_dir(dir)
        }) {
            let start = if root.starts_with(&dir) {
                Some(root)
            } else {
                Some(&*dir).filter(|dir| dir.starts_with(root))
            };
            reached.extend(
                start
                    .into_iter()
                    .flat_map(|start| super::files_reached(worktree, start, write).0)
                    .filter(|path| !disposable::is_build_file(path)),
            );
        }
    }
    reached
}

fn git_activity(scan: &Scan, heads: Option<&BTreeMap<RepoPath, HeadMark>>) -> Vec<GitActivity> {
    let activities = scan.repositories.iter().map(|scanned| {
        let (repository, new) = (Rc::clone(&scanned.repository), scanned.mark.clone());
        let old = heads
            .and_then(|heads| heads.get(&repository.prefix))
            .unwrap_or(&new)
            .clone();
        let mut moves = if old == new {
            Vec::new()
        } else {
            repository.moves(&old, &new, Timestamp::now())
        };
        moves.drain(..moves.len().saturating_sub(MAX_MOVES));
        let commits = moves.iter().filter(|step| step.commits_worktree());
        let committed = commits
            .flat_map(|step| repository.changed_between(step.from, Some(step.to)))
            .collect();
        GitActivity {
            repository,
            old,
            new,
            moves,
            committed,
            brought: Vec::new(),
        }
    });
    activities.collect()
}
