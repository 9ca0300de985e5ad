//! Looking at the worktree, without the lock.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::Result;

use crate::base::path::RepoPath;
use crate::base::time::Timestamp;
use crate::ledger::journal::Position;
use crate::ledger::views::Files;
use crate::project::Project;
use crate::worktree::{FileState, HeadMark, Hint, Keeper, Move, Repository, Scan, Worktree};

/// Of a longer run of commits, as in a scripted import, only the latest are examined.
const MAX_MOVES: usize = 32;

pub struct Extent {
    pub scan: bool,
    /// Files to look at whether or not a scan would find them.
    pub named: Vec<RepoPath>,
}

/// What git did in one repository since the last scan.
pub(super) struct GitActivity {
    pub repository: Rc<Repository>,
    pub old: HeadMark,
    pub new: HeadMark,
    pub moves: Vec<Move>,
    /// The paths that commits took from the worktree.
    pub committed: BTreeSet<RepoPath>,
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
    pub fn take(project: &Project, extent: &Extent) -> Result<Self> {
        let state = project.ledger.read()?;
        let (end, files): (_, Files) = (state.end(), state.view(&()));
        let keeper = Keeper { versions: &project.versions };
        // A worktree remembers `HEAD`, which a scan must read after the ledger.
        let fresh = extent.scan.then(|| Worktree::at(&project.worktree.root));
        let worktree = fresh.as_ref().unwrap_or(&project.worktree);
        let mut scan = match extent.scan {
            true => worktree.scan(
                project.ledger.dir(),
                project.ledger.is_writable(),
                &project.private_dirs(),
                &keeper,
            ),
            false => Scan::default(),
        };
        let git = git_activity(&scan, heads(&files, project));
        let mut seen = std::mem::take(&mut scan.uncommitted);

        let unread: BTreeSet<&RepoPath> = scan.unread.iter().collect();
        let known = files.all_uncommitted(&worktree.id).map(|(path, _)| path).filter(|_| extent.scan);
        let settled = known.chain(git.iter().flat_map(|activity| &activity.committed));
        let was_reached =
            |path: &&RepoPath| unread.is_empty() || !path.lineage().any(|step| unread.contains(&step));
        for path in settled.filter(was_reached).chain(&extent.named) {
            if !seen.contains_key(path) {
                let known = files.uncommitted(&worktree.id, path);
                let uncommitted = known.and_then(|file| file.content).filter(|_| !extent.scan);
                let hint = Hint { ignored: known.map(|file| file.ignored), uncommitted };
                seen.insert(path.clone(), worktree.inspect(path, hint, &keeper));
            }
        }
        Ok(Self { end, files, seen, scan, git })
    }

    /// Takes in what others recorded meanwhile, looking again at each file that they touched.
    /// False if `HEAD` moved meanwhile.
    pub fn catch_up(&mut self, project: &Project, files: Files) -> bool {
        let worktree = &project.worktree;
        let earlier = std::mem::replace(&mut self.files, files);
        for (path, state) in &mut self.seen {
            let [then, now] = [&earlier, &self.files]
                .map(|files| files.uncommitted(&worktree.id, path).map(|file| file.content));
            if (then != now || now.is_none())
                && worktree.stat(path).map_or(0, |stat| stat.stamp) != state.stamp
            {
                let hint = Hint { ignored: Some(state.ignored), uncommitted: None };
                *state = worktree.inspect(path, hint, &Keeper { versions: &project.versions });
            }
        }
        heads(&earlier, project) == heads(&self.files, project)
    }
}

fn git_activity(scan: &Scan, heads: Option<&BTreeMap<RepoPath, HeadMark>>) -> Vec<GitActivity> {
    let activities = scan.repositories.iter().map(|scanned| {
        let (repository, new) = (Rc::clone(&scanned.repository), scanned.mark.clone());
        let old = heads.and_then(|heads| heads.get(&repository.prefix)).unwrap_or(&new).clone();
        let mut moves = if old == new { Vec::new() } else { repository.moves(&old, &new, Timestamp::now()) };
        moves.drain(..moves.len().saturating_sub(MAX_MOVES));
        let commits = moves.iter().filter(|step| step.commits_worktree());
        let committed =
            commits.flat_map(|step| repository.changed_between(step.from, Some(step.to))).collect();
        GitActivity { repository, old, new, moves, committed }
    });
    activities.collect()
}
