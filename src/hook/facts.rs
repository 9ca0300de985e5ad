//! Gathering what the rules need to know about a call in one worktree.

use std::collections::HashMap;
use std::path::Path;

use super::Visit;
use super::places::Intent;
use crate::changes::{Departures, Files, Observation, Uncommitted};
use crate::cooperate::{Claims, claims};
use crate::guard::{Facts, Hazard, Held, Touch, UnkeptDir};
use crate::ledger::views::Session;
use crate::ledger::{Access, Author, SessionId, State};
use crate::session::{ActorNames, Roster};
use crate::shell::{How, Status, Write};
use crate::util::path::{RepoPath, below};
use crate::worktree::{Content, Hint, Worktree, disposable};

struct Gatherer<'a> {
    visit: &'a Visit<'a>,
    observation: &'a Observation<'a>,
    worktree: &'a Worktree,
    staged: HashMap<&'a RepoPath, Content>,
}

pub(super) fn gather<'a>(
    visit: &'a Visit<'a>,
    observation: &Observation<'_>,
    intent: &Intent,
    subject: &'a str,
) -> Facts<'a> {
    let worktree = &visit.project.worktree;
    let staged = observation
        .scan
        .repositories
        .iter()
        .flat_map(|scanned| &scanned.staged)
        .map(|(path, content)| (path, *content));
    let gatherer = Gatherer {
        visit,
        observation,
        worktree,
        staged: staged.collect(),
    };
    let writes = &intent.effects.writes;
    let touches: Vec<Touch> = writes
        .iter()
        .flat_map(|write| gatherer.touches(write))
        .collect();
    let mut facts = Facts {
        actor: &visit.actor,
        context: &visit.context,
        worktree: &worktree.id,
        subject,
        elsewhere: writes
            .iter()
            .flat_map(|write| gatherer.elsewhere(write))
            .collect(),
        unkept_dirs: writes
            .iter()
            .flat_map(|write| gatherer.unkept_dirs(write))
            .collect(),
        hazards: writes
            .iter()
            .filter_map(|write| gatherer.unread(write, &touches))
            .collect(),
        touches,
        orphans: Vec::new(),
        written: Vec::new(),
        claims: Vec::new(),
        path_entries: &[],
        peers: Vec::new(),
        session_began: visit.now,
    };
    add_peers(&mut facts, observation);
    facts
}

pub(super) fn others_claims(visit: &Visit<'_>, state: &State) -> Vec<Held> {
    let who = ActorNames::new(state, visit.now);
    let others = Claims::in_force(state, visit.now)
        .into_iter()
        .filter(|(holder, _)| !holder.same_owner(&visit.actor));
    others
        .map(|(holder, claim)| Held {
            description: claims::describe(&who, &holder, &claim),
            holder,
            claim,
        })
        .collect()
}

fn add_peers(facts: &mut Facts<'_>, observation: &Observation<'_>) {
    let state = &observation.transaction;
    let roster = std::cell::LazyCell::new(|| state.view::<Roster>(&()));
    for author in facts
        .touches
        .iter()
        .chain(&facts.elsewhere)
        .flat_map(|touch| &touch.authors)
    {
        let actor = &author.actor;
        if actor.session.is_agent()
            && !actor.same_owner(facts.actor)
            && !facts.peers.iter().any(|(peer, ..)| peer.same_owner(actor))
        {
            let last_seen = roster
                .recent()
                .find(|presence| presence.actor.same_owner(actor))
                .map(|presence| presence.last_seen);
            facts.peers.push((
                actor.clone(),
                roster.is_owner_live(actor, observation.now),
                last_seen.unwrap_or_default(),
            ));
        }
    }
    if !facts.peers.is_empty()
        && facts
            .touches
            .iter()
            .any(|touch| matches!(touch.how, How::Stage { .. } | How::Stash { .. }))
    {
        facts.session_began = state.view::<Session>(&facts.actor.session).started;
    }
}

fn is_in_own_directory(visit: &Visit<'_>, files: &Files, path: &RepoPath) -> bool {
    let mut made = files
        .worktrees
        .get(&visit.project.worktree.id)
        .into_iter()
        .flat_map(|files| &files.made_directories);
    made.any(|(dir, maker)| path.is_in(dir) && maker.same_owner(&visit.actor))
}

/// Ignored files that the actor's own build wrote are its own, however long the build took.
/// Outside git there is no telling work from a finished file, so only agents' changes count.
pub(super) fn authors_that_count(
    visit: &Visit<'_>,
    files: &Files,
    path: &RepoPath,
    file: &Uncommitted,
) -> Vec<Author> {
    let is_moot = |author: &Author| {
        let is_outside = author.actor.session == SessionId::outside();
        let is_own_output = (author.uncertain && author.actor.same_owner(&visit.actor))
            || (is_outside && is_in_own_directory(visit, files, path));
        (file.ignored && (is_own_output || disposable::is_build_file(path)))
            || (visit.project.worktree.repository().is_none() && (is_outside || author.uncertain))
    };
    file.authors
        .iter()
        .filter(|author| !is_moot(author))
        .cloned()
        .collect()
}

/// `path`, which is or lies in the unentered directory `opaque`, unless it is build output or the actor's own.
pub(super) fn unkept_dir(
    visit: &Visit<'_>,
    files: &Files,
    opaque: &RepoPath,
    path: &RepoPath,
) -> Option<UnkeptDir> {
    let mut steps = path.lineage().filter(|step| step.is_in(opaque));
    let is_built =
        steps.any(|step| disposable::is_build_dir(&step.under(&visit.project.worktree.root)));
    let what = if opaque.name() == ".git" {
        "a nested repository's history"
    } else {
        "ignored by git"
    };
    (!is_built && !is_in_own_directory(visit, files, path)).then(|| UnkeptDir {
        path: path.clone(),
        what,
    })
}

impl Gatherer<'_> {
    /// Whether `write` gets at `path`. Git stays within the repository where it runs.
    fn reaches(&self, write: &Write, path: &RepoPath) -> bool {
        let is_in_scope = || {
            let Some(git) = &write.git else { return true };
            let holder = self
                .observation
                .scan
                .repositories
                .iter()
                .map(|scanned| &scanned.repository)
                .filter(|repository| path.is_in(&repository.prefix) && repository.prefix != *path);
            holder
                .max_by_key(|repository| repository.prefix.as_str().len())
                .is_some_and(|repository| {
                    repository.root == Path::new(&git.dir)
                        || (git.enters_submodules && repository.root.starts_with(&git.dir))
                })
        };
        write.reaches(&self.worktree.id.absolute(path)) && is_in_scope()
    }

    fn touches(&self, write: &Write) -> Vec<Touch> {
        let id = &self.worktree.id;
        let Some(files) = self.observation.files.worktrees.get(id) else {
            return Vec::new();
        };
        let start = RepoPath::from(
            below(&id.absolute(&RepoPath::default()), &write.target.root).unwrap_or_default(),
        );
        let touch = |path: &RepoPath, content, authors, staged_only| {
            let named = write.target.is_literal() && *path == start;
            Touch {
                worktree: id.clone(),
                path: path.clone(),
                how: write.how,
                content,
                authors,
                staged_only,
                named,
            }
        };
        let nearby = files
            .uncommitted
            .range(start.clone()..)
            .take_while(|(path, _)| path.as_str().starts_with(start.as_str()));
        let reached = nearby
            .filter(|(path, file)| self.reaches(write, path) && self.affects(write, path, file));
        let mut touches: Vec<Touch> = reached
            .map(|(path, file)| {
                touch(
                    path,
                    file.content,
                    authors_that_count(self.visit, &self.observation.files, path, file),
                    false,
                )
            })
            .collect();
        if matches!(
            write.how,
            How::Unstage
                | How::Revert {
                    resets_index: true,
                    ..
                }
        ) {
            let staged = files
                .staged_only
                .iter()
                .filter(|(path, _)| self.reaches(write, path));
            let departures = Departures::new(&self.observation.files.departures);
            // Whoever had that content on disk, or else the file's authors.
            let authors = |path: &RepoPath, content: Content| {
                let departed = Some(departures.authors_of(path, Some(content), false))
                    .filter(|authors| !authors.is_empty());
                let outside = || {
                    vec![Author {
                        actor: SessionId::outside().into(),
                        changed: Default::default(),
                        uncertain: false,
                    }]
                };
                departed
                    .or_else(|| files.uncommitted.get(path).map(|file| file.authors.clone()))
                    .unwrap_or_else(outside)
            };
            touches.extend(
                staged.map(|(path, content)| {
                    touch(path, Some(*content), authors(path, *content), true)
                }),
            );
        }
        touches
    }

    /// Whether this way of writing does anything to a file in this state.
    fn affects(&self, write: &Write, path: &RepoPath, file: &Uncommitted) -> bool {
        let base = self.observation.seen.get(path).and_then(|state| state.base);
        let indexed = self.staged.get(path).copied().or(base);
        let is_tracked = indexed.is_some();
        let has_status = write
            .target
            .status()
            .is_none_or(|status| !file.ignored && (status == Status::Tracked) == is_tracked);
        has_status
            && match write.how {
                How::Edit | How::Overwrite | How::MoveAway | How::Delete { .. } => {
                    file.content.is_some()
                }
                How::Revert { to_index, .. } => {
                    is_tracked
                        && !(to_index
                            && file
                                .content
                                .zip(indexed)
                                .is_some_and(|(now, indexed)| now.same_as(&indexed)))
                }
                How::Create | How::Unstage => false,
                How::Clean {
                    untracked,
                    ignored,
                    directories,
                    ..
                } => {
                    !is_tracked
                        && (if file.ignored { ignored } else { untracked })
                        && (directories || self.is_beside_tracked_files(write, path))
                }
                How::Stage { untracked } | How::Stash { untracked } => {
                    is_tracked || (untracked && !file.ignored)
                }
            }
    }

    /// Without `-d`, `git clean` does not enter an untracked directory.
    fn is_beside_tracked_files(&self, write: &Write, path: &RepoPath) -> bool {
        let dir = path.parent();
        self.worktree.id.absolute(&dir) == write.target.root
            || self
                .worktree
                .repository_of(path)
                .is_some_and(|repository| repository.tracks_directory(&dir))
    }

    /// The file that `write` names, where a peer has changed it in another worktree and not committed it.
    fn elsewhere(&self, write: &Write) -> Vec<Touch> {
        let is_edit = write.target.is_literal() && write.git.is_none();
        let Some(path) = self
            .worktree
            .relative(Path::new(&write.target.root))
            .filter(|_| is_edit)
        else {
            return Vec::new();
        };
        let others = self
            .observation
            .files
            .worktrees
            .iter()
            .filter(|(id, _)| **id != self.worktree.id);
        let still_uncommitted = |id: &crate::worktree::WorktreeId| {
            let (other, versions) = (
                Worktree::at(id.root()),
                self.visit.project.with_access(Access::ReadOnly).versions,
            );
            !other
                .inspect(
                    &path,
                    Hint {
                        ignored: Some(false),
                        uncommitted: None,
                    },
                    &versions,
                )
                .clean
        };
        others
            .filter_map(|(id, files)| {
                let file = files
                    .uncommitted
                    .get(&path)
                    .filter(|file| !file.ignored && still_uncommitted(id))?;
                let (worktree, path, authors) = (id.clone(), path.clone(), file.authors.clone());
                Some(Touch {
                    worktree,
                    path,
                    how: write.how,
                    content: file.content,
                    authors,
                    staged_only: false,
                    named: true,
                })
            })
            .collect()
    }

    /// Whether `write` deletes all of a directory that the scan does not enter.
    fn removes_whole(&self, write: &Write, dir: &RepoPath) -> bool {
        let removes = match write.how {
            How::Delete { recursive } => recursive,
            How::Clean {
                directories,
                repositories,
                ..
            } if dir.name() == ".git" => directories && repositories,
            How::Clean {
                ignored,
                directories,
                ..
            } => ignored && directories && self.reaches(write, dir),
            _ => false,
        };
        removes && write.target.covers(&self.worktree.id.absolute(dir), true)
    }

    fn unkept_dirs(&self, write: &Write) -> Vec<UnkeptDir> {
        let root = Path::new(&write.target.root);
        let removes_root =
            write.how == How::Delete { recursive: true } && root.is_dir() && !root.is_symlink();
        let inner = self
            .worktree
            .relative(root)
            .filter(|_| removes_root && write.target.is_literal());
        let reached = self.observation.scan.opaque.iter().filter_map(|dir| {
            let path = if self.removes_whole(write, &dir.path) {
                &dir.path
            } else {
                inner.as_ref().filter(|inner| inner.is_in(&dir.path))?
            };
            let is_empty = || {
                std::fs::read_dir(path.under(&self.worktree.root))
                    .is_ok_and(|mut entries| entries.next().is_none())
            };
            unkept_dir(self.visit, &self.observation.files, &dir.path, path).filter(|_| !is_empty())
        });
        reached.collect()
    }

    /// Paths that the scan passed over are taken to be the actor's own if all those around them are.
    fn unread(&self, write: &Write, touches: &[Touch]) -> Option<Hazard> {
        let is_at_risk = |path: &&RepoPath| match write.how {
            _ if self.observation.seen.contains_key(path) => false,
            How::Delete { .. } | How::Clean { .. } => self.reaches(write, path),
            How::Revert { .. } => {
                self.reaches(write, path)
                    && (self.worktree.committed(path).is_some()
                        || path.under(&self.worktree.root).is_dir())
            }
            _ => false,
        };
        let paths = self
            .observation
            .scan
            .unread
            .iter()
            .filter(is_at_risk)
            .count();
        let all_own = !touches.is_empty()
            && touches.iter().all(|touch| {
                touch
                    .authors
                    .iter()
                    .all(|author| author.actor.same_owner(&self.visit.actor))
            });
        (paths > 0 && !all_own).then_some(Hazard::Unread(paths))
    }
}
