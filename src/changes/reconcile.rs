//! Turning the differences between the disk and the ledger into records.

use std::collections::BTreeMap;

use super::blame::{Blame, Suspects};
use super::fate::{Arrivals, Departures, Destiny, same_bytes};
use super::survey::GitActivity;
use super::{Closing, Observation};
use crate::ledger::schema::{CallRef, Edit, Head, Removal};
use crate::ledger::{Author, Body, Record};
use crate::util::fingerprint;
use crate::util::path::RepoPath;
use crate::worktree::diff::Loss;
use crate::worktree::{Content, FileState, Store, forget_scans, same_content};

impl Observation<'_> {
    /// Records what has changed since the ledger last looked.
    pub fn record(&mut self, closing: Option<&Closing<'_>>) {
        let suspects = self.suspects(closing);
        let (mut edits, mut records) = self.differences(closing);
        let blames = self.explain(&mut edits, &suspects, closing);
        records.extend(self.commits(
            &edits,
            &suspects,
            closing.is_some_and(|closing| closing.effects.leaves_stash),
        ));
        records.extend(
            edits
                .iter()
                .zip(&blames)
                .map(|(edit, blame)| self.edit_record(edit.clone(), blame)),
        );
        records.extend(self.staged_only(&suspects));
        records.extend(self.directories(closing));
        records.extend(self.vanished_worktrees(&suspects));
        records.extend(self.heads(&suspects));
        records.into_iter().for_each(|record| self.push(record));
        self.edits = edits;
        self.edit_calls = blames.iter().map(|blame| blame.call().cloned()).collect();
    }

    /// The version that an edit replaces ages from now.
    fn edit_record(&self, edit: Edit, blame: &Blame) -> Record {
        match edit.before.and_then(|content| content.version()) {
            Some(version) if edit.removal == Some(Removal::Discarded) => {
                self.project.versions.mark_discarded(version)
            }
            Some(version) => self.project.versions.touch(version),
            None => {}
        }
        blame.record(self.now, Body::Edit(edit))
    }

    fn by_nobody(&self, body: Body) -> Record {
        Blame::Outside.record(self.now, body)
    }

    /// What a file that the ledger thought clean held when it last looked.
    fn former_base(&self, path: &RepoPath, state: &FileState) -> Option<Content> {
        match self
            .activity_at(path)
            .filter(|activity| activity.old.commit != activity.new.commit)
        {
            Some(activity) => activity.repository.file_in(activity.old.commit, path),
            None => state.base,
        }
    }

    /// The files whose content changed, and records for those where only `HEAD` did.
    fn differences(&self, closing: Option<&Closing<'_>>) -> (Vec<Edit>, Vec<Record>) {
        let worktree = &self.project.worktree.id;
        let (mut edits, mut records, mut committed) = (Vec::new(), Vec::new(), Vec::new());
        let departures = std::cell::LazyCell::new(|| Departures::new(&self.files.departures));
        let written_by = closing
            .filter(|closing| closing.wrote_all)
            .map(|closing| fingerprint(&Some(closing.id)));
        for (path, state) in &self.seen {
            let known = self.files.uncommitted(worktree, path);
            let before = known.map_or_else(|| self.former_base(path, state), |file| file.content);
            let is_same = same_content(before, state.content)
                || (state.clean
                    && same_bytes(before, state.content)
                    && self.saved_by_git(path, before).is_some());
            let is_reported = written_by.is_some_and(|call| {
                known.is_none_or(|file| file.last_call != call)
                    && self.named.binary_search(path).is_ok()
            });
            let was_brought = known.is_none()
                && state.clean
                && !self
                    .activity_at(path)
                    .is_some_and(|git| git.committed.contains(path));
            let content = state.content;
            if is_reported || !(is_same || was_brought) {
                let changed = if content.is_some() {
                    state.changed
                } else {
                    self.now
                };
                let (worktree, path, clean, ignored) =
                    (worktree.clone(), path.clone(), state.clean, state.ignored);
                edits.push(Edit {
                    worktree,
                    path,
                    before,
                    after: content,
                    changed,
                    clean,
                    ignored,
                    ..Edit::default()
                });
            } else if state.clean {
                committed.extend(known.map(|_| path.clone()));
            } else if known.is_none_or(|file| {
                file.ignored != state.ignored || is_kept_at_last(file.content, content)
            }) {
                let authors = known.map_or_else(
                    || departures.authors_of(path, content, false),
                    |file| file.authors.clone(),
                );
                let authors = if authors.is_empty() {
                    vec![self.maker_of_former_head(path).author(state.changed)]
                } else {
                    authors
                };
                let (worktree, path) = (worktree.clone(), path.clone());
                records.push(self.by_nobody(Body::Uncommitted {
                    worktree,
                    path,
                    content,
                    authors,
                    ignored: state.ignored,
                }));
            }
        }
        if !committed.is_empty() {
            records.push(self.by_nobody(Body::Committed {
                worktree: worktree.clone(),
                paths: committed,
            }));
        }
        (edits, records)
    }

    fn maker_of_former_head(&self, path: &RepoPath) -> Blame {
        let former = self
            .activity_at(path)
            .and_then(|activity| activity.old.commit);
        let made = self
            .files
            .commits
            .iter()
            .find(|(id, _, holds_others_work)| Some(*id) == former && !holds_others_work);
        made.map_or(Blame::Outside, |(_, actor, _)| {
            Blame::Call(CallRef {
                actor: actor.clone(),
                call: Default::default(),
            })
        })
    }

    /// Fills in each edit's origin and the fate of what it replaced.
    fn explain(
        &self,
        edits: &mut [Edit],
        suspects: &Suspects,
        closing: Option<&Closing<'_>>,
    ) -> Vec<Blame> {
        let worktree = &self.project.worktree.id;
        let blame = |edit: &Edit| {
            suspects.of_file(
                &worktree.absolute(&edit.path),
                edit.after.filter(|_| !edit.clean),
                edit.changed,
            )
        };
        let blames: Vec<Blame> = edits.iter().map(blame).collect();
        let arrivals = Arrivals::among(edits);
        let departures = std::cell::LazyCell::new(|| Departures::new(&self.files.departures));
        let unstashes = closing.is_some_and(|closing| closing.effects.unstashes);
        for (index, blame) in blames.iter().enumerate() {
            let edit = &mut edits[index];
            edit.uncertain = blame.suspects();
            if !edit.clean && edit.inherited.is_empty() && !same_content(edit.before, edit.after) {
                edit.inherited = departures.authors_of(&edit.path, edit.after, unstashes);
            }
            let edit = &edits[index];
            let Some(known) = self.files.uncommitted(worktree, &edit.path) else {
                continue;
            };
            let author = blame.author(edit.changed);
            let is_own = |other: &Author| other.actor.same_owner(&author.actor);
            let in_place = closing.is_some_and(|closing| {
                closing.effects.restores || closing.in_place.contains(&edit.path)
            });
            let least = match known.authors.last() {
                _ if in_place || known.content.is_none() || known.authors.iter().all(is_own) => {
                    None
                }
                // What whoever changed the file last replaces is as likely to be their own.
                Some(latest) if is_own(latest) => Some(Loss::All),
                _ => Some(Loss::Most),
            };
            let Destiny {
                removal,
                moved_to,
                remains,
            } = self.removal(edit, edits, &arrivals, least);
            let edit = &mut edits[index];
            edit.removal = removal;
            let is_mixed = if edit.inherited.is_empty() {
                removal.is_some()
            } else {
                unstashes
            };
            if remains && is_mixed {
                edit.inherited
                    .extend(known.authors.iter().chain([&author]).cloned());
            }
            if let Some(to) = moved_to {
                let changed_too = !same_bytes(edits[index].before, edits[to].after);
                edits[to].inherited = known
                    .authors
                    .iter()
                    .cloned()
                    .chain(changed_too.then_some(author))
                    .collect();
            }
        }
        if closing.is_some_and(|closing| closing.effects.restores) {
            self.trace_authors(edits);
        }
        blames
    }

    /// The commits and stashes that a call made.
    fn commits(&self, edits: &[Edit], suspects: &Suspects, leaves_stash: bool) -> Vec<Record> {
        let blame = suspects.of_commit();
        let Some(actor) = blame.actor() else {
            return Vec::new();
        };
        let is_others = |path: &RepoPath| {
            self.files
                .uncommitted(&self.project.worktree.id, path)
                .is_some_and(|file| file.others(actor).next().is_some())
        };
        let mut made = Vec::new();
        for activity in &self.git {
            let subject = |id| activity.repository.commit(id).map(|commit| commit.subject);
            let own = || {
                self.files
                    .commits
                    .iter()
                    .rev()
                    .filter(|(_, maker, _)| maker.same_owner(actor))
            };
            let is_own_rebased = |id| own().any(|(original, ..)| subject(*original) == subject(id));
            let steps = activity.moves.iter().filter(|step| {
                step.makes_commit() || (step.is_rebased() && is_own_rebased(step.to))
            });
            made.extend(steps.map(|step| (step.to, activity.committed.iter().any(is_others))));
            let stashed = || {
                edits
                    .iter()
                    .filter(|edit| edit.removal == Some(Removal::Stashed))
            };
            if let Some(id) = activity.new.stash.filter(|_| {
                activity.new.stash != activity.old.stash
                    && (leaves_stash || stashed().next().is_some())
            }) {
                let tracked = activity
                    .repository
                    .changed_between(activity.new.commit, Some(id));
                made.push((
                    id,
                    stashed()
                        .map(|edit| &edit.path)
                        .chain(&tracked)
                        .any(is_others),
                ));
            }
        }
        made.into_iter()
            .map(|(id, holds_others_work)| {
                blame.record(
                    self.now,
                    Body::Commit {
                        id,
                        holds_others_work,
                    },
                )
            })
            .collect()
    }

    /// Keeps content that is in git's index and nowhere else, and notes when a call drops it.
    fn staged_only(&self, suspects: &Suspects) -> Vec<Record> {
        let worktree = &self.project.worktree;
        let known = self
            .files
            .worktrees
            .get(&worktree.id)
            .map(|files| &files.staged_only)
            .filter(|_| !self.git.is_empty());
        let is_on_disk = |path: &RepoPath, staged: &Content| {
            self.seen.get(path).is_some_and(|state| {
                state
                    .content
                    .is_some_and(|content| content.same_bytes(staged))
            })
        };
        let mut current = BTreeMap::new();
        for scanned in &self.scan.repositories {
            // A filter's output differs from the file without being other work.
            let only = scanned.staged.iter().filter(|(path, staged)| {
                !is_on_disk(path, staged) && !scanned.repository.holds_as_staged(path, staged)
            });
            for (path, staged) in only {
                let kept = known
                    .and_then(|known| known.get(path))
                    .filter(|kept| kept.same_bytes(staged))
                    .copied();
                let keep = || {
                    self.project
                        .versions
                        .keep_staged(&scanned.repository, *staged)
                };
                current.insert(path, kept.unwrap_or_else(keep));
            }
        }
        let paths: std::collections::BTreeSet<&RepoPath> = known
            .into_iter()
            .flat_map(BTreeMap::keys)
            .chain(current.keys().copied())
            .collect();
        let change = |path: &RepoPath| {
            let (before, after) = (
                known.and_then(|known| known.get(path)).copied(),
                current.get(path).copied(),
            );
            let is_lost = |content: &Content| {
                !is_on_disk(path, content)
                    && worktree
                        .committed(path)
                        .is_none_or(|base| !base.same_bytes(content))
                    && self.saved_by_git(path, Some(*content)).is_none()
            };
            (before != after).then(|| {
                let dropped = before.filter(is_lost);
                dropped
                    .and_then(|content| content.version())
                    .inspect(|version| self.project.versions.touch(*version));
                let body = Body::Staged {
                    worktree: worktree.id.clone(),
                    path: path.clone(),
                    dropped,
                    content: after,
                };
                if dropped.is_some() {
                    suspects.of_git_change().record(self.now, body)
                } else {
                    self.by_nobody(body)
                }
            })
        };
        paths.into_iter().filter_map(change).collect()
    }

    fn directories(&self, closing: Option<&Closing<'_>>) -> Vec<Record> {
        let Some(closing) = closing.filter(|closing| closing.call.command.is_some()) else {
            return Vec::new();
        };
        let worktree = &self.project.worktree;
        let began = self
            .files
            .open_calls
            .iter()
            .find(|open| open.is(closing.actor, closing.id))
            .map(|open| open.began)
            .filter(|began| began.0 > 0);
        let is_born = |dir: &std::path::Path| {
            let born = dir
                .symlink_metadata()
                .ok()
                .filter(|meta| meta.is_dir())
                .and_then(|meta| meta.created().ok());
            born.zip(began)
                .is_some_and(|(born, began)| began.since(born.into()) < super::blame::CLOCK_TICK)
        };
        // No scan sees a directory appear inside an ignored one, but the call may name it.
        let named = closing
            .call
            .directories
            .iter()
            .filter_map(|target| worktree.relative(target.root.as_ref()));
        let inner = named.filter(|path| {
            self.scan
                .opaque
                .iter()
                .any(|dir| path.is_in(&dir.path) && *path != dir.path)
                && is_born(&path.under(&worktree.root))
        });
        let made = self
            .scan
            .opaque
            .iter()
            .filter(|dir| dir.is_new)
            .map(|dir| dir.path.clone())
            .chain(inner);
        let bodies = made.map(|path| Body::Directory {
            worktree: worktree.id.clone(),
            path,
        });
        bodies
            .map(|body| Record::new(self.now, closing.actor.clone(), body))
            .collect()
    }

    /// What a deleted worktree held was discarded with it.
    fn vanished_worktrees(&self, suspects: &Suspects) -> Vec<Record> {
        let others = self
            .files
            .worktrees
            .iter()
            .filter(|(id, _)| **id != self.project.worktree.id && !self.git.is_empty());
        let mut records = Vec::new();
        for (worktree, files) in others.filter(|(id, _)| !id.root().exists()) {
            for (path, file) in files
                .uncommitted
                .iter()
                .filter(|(_, file)| file.content.is_some())
            {
                let blame = suspects.of_file(&worktree.absolute(path), None, self.now);
                let (worktree, path, before, ignored) =
                    (worktree.clone(), path.clone(), file.content, file.ignored);
                let (removal, uncertain) = (Some(Removal::Discarded), blame.suspects());
                let edit = Edit {
                    worktree,
                    path,
                    before,
                    changed: self.now,
                    clean: true,
                    ignored,
                    removal,
                    uncertain,
                    ..Edit::default()
                };
                records.push(self.edit_record(edit, &blame));
            }
            if self.project.ledger.is_writable() {
                // It may only be unmounted, and its versions may expire before it is back.
                let _ = forget_scans(self.project.ledger.dir());
            }
            records.push(self.by_nobody(Body::WorktreeGone {
                worktree: worktree.clone(),
            }));
        }
        records
    }

    fn heads(&self, suspects: &Suspects) -> Vec<Record> {
        let worktree = &self.project.worktree.id;
        let known = |path: &RepoPath| self.files.worktrees.get(worktree)?.heads.get(path);
        let moved = self
            .git
            .iter()
            .filter(|activity| known(&activity.repository.prefix) != Some(&activity.new));
        let record = |activity: &GitActivity| {
            let (repository, mark, brought) = (
                activity.repository.prefix.clone(),
                activity.new.clone(),
                activity.brought.clone(),
            );
            let from = activity.old.commit.filter(|_| !brought.is_empty());
            let body = Body::Head(Head {
                worktree: worktree.clone(),
                repository,
                mark,
                from,
                brought,
            });
            if from.is_some() {
                suspects.of_git_change().record(self.now, body)
            } else {
                self.by_nobody(body)
            }
        };
        moved.map(record).collect()
    }
}

fn is_kept_at_last(known: Option<Content>, now: Option<Content>) -> bool {
    known.is_some_and(|content| content.store == Store::Nowhere)
        && now.is_some_and(|content| content.version().is_some())
}
