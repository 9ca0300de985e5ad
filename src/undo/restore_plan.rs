//! Works out from the journal which content each file should get back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::backed_up::CallsFiles;
use super::history::{Version, visit_versions};
use super::restore_call::{HeadMove, RecordedCall};
use super::revision::Revision;
use crate::changes::Files;
use crate::ledger::{Body, State};
use crate::project::Project;
use crate::util::path::{RepoPath, friendly};
use crate::util::text::one_line;
use crate::util::time::Timestamp;
use crate::worktree::{Content, Worktree, WorktreeId, same_content};

const MIN_VERSION_ID_LENGTH: usize = 4;
const SHOWN_VERSION_ID_BYTES: usize = 70;

/// One file, and the content that it should get back.
pub struct Wanted {
    pub worktree: WorktreeId,
    pub path: RepoPath,
    /// `None` removes the file.
    pub content: Option<Content>,
    /// What the call left there, if that is known. Anything else is later work.
    pub left: Option<Option<Content>>,
    /// Content that the call dropped from git's index, where the file needs another content.
    pub also_staged: Option<Content>,
    /// Changes after this moment are later work.
    pub since: Timestamp,
    pub way: Way,
}

/// How a file is put back.
pub enum Way {
    /// It gets the wanted content, whatever it holds now.
    Whole,
    /// It has changed again, and gets this, which has the later lines too. `None` removes it.
    Merged {
        result: Option<Revision>,
        notes: Vec<String>,
    },
    /// On purpose, for this reason.
    LeftAlone(String),
    Impossible(String),
}

impl Wanted {
    pub(super) fn new(
        worktree: &WorktreeId,
        path: &RepoPath,
        content: Option<Content>,
        since: Timestamp,
    ) -> Self {
        Self {
            worktree: worktree.clone(),
            path: path.clone(),
            content,
            left: None,
            also_staged: None,
            since,
            way: Way::Whole,
        }
    }

    fn as_before(change: &Version) -> Self {
        Self::new(&change.worktree, &change.path, change.before, change.at)
    }

    pub(super) fn is_removal(&self) -> bool {
        match &self.way {
            Way::Merged { result, .. } => result.is_none(),
            _ => self.content.is_none(),
        }
    }

    fn is_under(&self, path: &Path) -> bool {
        self.path.under(self.worktree.root()).starts_with(path)
    }
}

/// The files to put back, each once, sorted by worktree and path.
#[derive(Default)]
struct WantedFiles(BTreeMap<(WorktreeId, RepoPath), Wanted>);

impl WantedFiles {
    /// Adds `file` unless its path has an entry already. Returns the entry.
    fn add(&mut self, file: Wanted) -> &mut Wanted {
        let key = (file.worktree.clone(), file.path.clone());
        self.0.entry(key).or_insert(file)
    }

    fn has_any_under(&self, path: &Path) -> bool {
        self.0.values().any(|file| file.is_under(path))
    }

    fn keep_only_under(&mut self, paths: &[PathBuf]) {
        self.0
            .retain(|_, file| paths.iter().any(|path| file.is_under(path)));
    }
}

/// The project in which to restore the absolute `paths`. That is `here`, unless the first of them
/// lies in another project that has a ledger.
pub fn project_for(here: Project, paths: &[PathBuf]) -> Project {
    if let Some(path) = paths.first()
        && !path.starts_with(&here.worktree.root)
        && let Some(dir) = path.parent()
    {
        let other = Project::find(&here.home, dir);
        if other.ledger.exists() {
            return other;
        }
    }
    here
}

/// The files at or below the absolute `paths`, as they were before the call. Without `paths`,
/// those that the call changed. `held` are the files that its backup has.
///
/// Where the call changed something at a path, files that changed only later count if `whole`.
pub(super) fn before_call(
    project: &Project,
    state: &State,
    call: &RecordedCall,
    paths: &[PathBuf],
    held: &CallsFiles,
    whole: bool,
) -> Result<Vec<Wanted>> {
    let mut wanted = changed_by(state, call)?;
    if !paths.is_empty() {
        wanted.keep_only_under(paths);
    }
    leave_uncertain_alone(call, paths, &mut wanted);

    for path in paths {
        let was_changed = wanted.has_any_under(path) || held.has_any_under(path);
        if was_changed && !whole {
            continue;
        }
        let repo_path = match project.typed_path(&project.worktree.root, path) {
            Ok(repo_path) => repo_path,
            // The call may have changed files in another worktree, or outside the project.
            Err(_) if was_changed => continue,
            Err(error) => return Err(error),
        };

        let later = changed_after(state, &project.worktree.id, &repo_path, call.began)?;
        ensure!(
            was_changed || !later.is_empty() || path.exists(),
            "{} does not exist, and that call did not remove it",
            friendly(path)
        );
        for file in later {
            wanted.add(file);
        }
    }

    Ok(wanted.0.into_values().collect())
}

/// A person may have saved these while the call ran, so they go back only if they are named.
fn leave_uncertain_alone(call: &RecordedCall, paths: &[PathBuf], wanted: &mut WantedFiles) {
    let is_in_doubt = |change: &&Version| change.author.uncertain && !change.only_removes;
    for change in call.changes.iter().filter(is_in_doubt) {
        let is_root = |path: &PathBuf| change.worktree.root().starts_with(path);
        if paths.iter().all(is_root)
            && let Some(file) = wanted
                .0
                .get_mut(&(change.worktree.clone(), change.path.clone()))
        {
            file.way = Way::LeftAlone(
                "the user may have changed it while the call ran; name it to restore it".into(),
            );
        }
    }
}

/// The files that the call changed on disk, by moving `HEAD`, or in git's index.
fn changed_by(state: &State, call: &RecordedCall) -> Result<WantedFiles> {
    let mut wanted = WantedFiles::default();

    // A file that changed several times gets what the first change found.
    for change in call.changes.iter().filter(|change| !change.staged) {
        let file = wanted.add(Wanted::as_before(change));
        file.left = Some(change.after);
        file.since = change.at;
    }

    for head_move in &call.head_moves {
        for file in moved_with_head(state, head_move)? {
            wanted.add(file);
        }
    }

    let files: Files = state.view(&());
    for change in call.changes.iter().filter(|change| change.staged) {
        let Some(dropped) = change.before else {
            continue;
        };
        // Work in the file that the call left alone is newer than what the index held, and stays.
        let content = work_in_file(state, &files, change)?.or(change.before);
        let file = wanted.add(Wanted::new(
            &change.worktree,
            &change.path,
            content,
            change.at,
        ));

        // A file that was already deleted on disk had nothing but its staged content.
        if file.content.is_none() {
            file.content = Some(dropped);
        }
        file.also_staged = if same_content(file.content, Some(dropped)) {
            None
        } else {
            Some(dropped)
        };
    }

    Ok(wanted)
}

/// What the file of a change to the index holds, if that is uncommitted or was until that change.
fn work_in_file(state: &State, files: &Files, change: &Version) -> Result<Option<Content>> {
    if let Some(file) = files.uncommitted(&change.worktree, &change.path) {
        return Ok(file.content);
    }

    let mut left_behind = BTreeSet::from([change.path.clone()]);
    remove_unchanged_on_disk(state, change.at, &mut left_behind)?;
    let was_committed_then = left_behind.is_empty();
    if was_committed_then {
        Ok(Worktree::at(change.worktree.root()).committed(&change.path))
    } else {
        Ok(None)
    }
}

/// The files that changed only because `HEAD` moved, as in a reset to an earlier commit.
fn moved_with_head(state: &State, head_move: &HeadMove) -> Result<Vec<Wanted>> {
    let HeadMove { recorded_at, head } = head_move;
    let worktree = Worktree::at(head.worktree.root());
    // If the repository has since been deleted, its commits have nothing to give back.
    let Some(repository) = worktree.repository_at(&head.repository) else {
        return Ok(Vec::new());
    };

    let mut paths = BTreeSet::from_iter(repository.changed_between(head.from, head.mark.commit));
    remove_unchanged_on_disk(state, *recorded_at, &mut paths)?;

    let mut files = Vec::new();
    for path in &paths {
        let mut file = Wanted::new(
            &head.worktree,
            path,
            repository.file_in(head.from, path),
            *recorded_at,
        );
        file.left = Some(repository.file_in(head.mark.commit, path));
        files.push(file);
    }
    Ok(files)
}

/// A commit or a soft reset moves `HEAD` and leaves the files alone. The scan at `at` recorded
/// such files as committed or as uncommitted.
fn remove_unchanged_on_disk(
    state: &State,
    at: Timestamp,
    changed: &mut BTreeSet<RepoPath>,
) -> Result<()> {
    state.search_backwards(
        |line| matches!(line.kind(), "committed" | "uncommitted"),
        |record| {
            match &record.body {
                Body::Committed { paths, .. } if record.at == at => {
                    for path in paths {
                        changed.remove(path);
                    }
                }
                Body::Uncommitted { path, .. } if record.at == at => {
                    changed.remove(path);
                }
                _ => {}
            }
            record.at >= at
        },
    )?;
    Ok(())
}

/// The files at or below `path` that changed after `moment`, each as its next change found it.
fn changed_after(
    state: &State,
    worktree: &WorktreeId,
    path: &RepoPath,
    moment: Timestamp,
) -> Result<Vec<Wanted>> {
    let mut files = BTreeMap::new();
    visit_versions(state, worktree, path, |change| {
        if change.at <= moment {
            return false;
        }

        // The newest change comes first, so each older one replaces the entry.
        if !change.staged {
            let mut file = Wanted::as_before(&change);
            file.since = moment;
            files.insert(change.path, file);
        }
        true
    })?;
    Ok(files.into_values().collect())
}

/// One file at the version whose id begins with `id`.
pub fn of_version(
    state: &State,
    worktree: &WorktreeId,
    path: &RepoPath,
    id: &str,
) -> Result<Wanted> {
    let hint = format!("`hookledger history {path}` lists them");
    ensure!(
        id.len() >= MIN_VERSION_ID_LENGTH,
        "a version id has at least {MIN_VERSION_ID_LENGTH} characters; {hint}"
    );

    let mut matching: Vec<(Content, Timestamp)> = Vec::new();
    visit_versions(state, worktree, path, |version| {
        let just_before = version.at.minus(Duration::from_micros(1));
        for (content, since) in [(version.after, version.at), (version.before, just_before)] {
            if let Some(content) = content
                && version.path == *path
                && content.id().starts_with(id)
            {
                matching.push((content, since));
            }
        }
        true
    })?;

    let Some((newest, since)) = matching.first() else {
        let id = one_line(id, SHOWN_VERSION_ID_BYTES);
        bail!("{path} has no version {id}; {hint}");
    };
    ensure!(
        matching.iter().all(|(other, _)| other.id() == newest.id()),
        "{path} has several versions that begin with {id}"
    );
    Ok(Wanted::new(worktree, path, Some(*newest), *since))
}
