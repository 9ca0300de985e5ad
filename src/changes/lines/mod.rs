//! Who wrote each line of a file, worked out by diffing its kept versions in order.

mod align;
mod history;

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

use align::{Aligned, align};
use history::{ChangeId, LineHistory, Origin};

use super::timeline::Change;
use crate::ledger::Author;
use crate::ledger::schema::{Content, same_content};
use crate::project::Project;
use crate::util::lines;
use crate::util::path::RepoPath;
use crate::worktree::diff::LineCounts;

/// In a longer history, the changes that are not told apart are diffed as one, which is quicker.
const MAX_SINGLE_CHANGES: usize = 64;

/// How finely changes are told apart.
#[derive(Clone, Copy)]
pub enum Detail {
    Turns,
    Owners,
}

pub struct LineAuthors<'a> {
    changes: Vec<&'a Change>,
    history: LineHistory,
}

/// One line of a comparison with an older content. A change is `None` if it is not known.
pub enum LineChange<'a> {
    Same(&'a [u8]),
    Added(&'a [u8], Option<&'a Change>),
    Removed(&'a [u8], Option<&'a Change>),
}

/// What one change accounts for in such a comparison.
pub struct Share<'a> {
    pub change: Option<&'a Change>,
    pub counts: LineCounts,
}

impl<'a> LineAuthors<'a> {
    /// `changes` led to the text `current`, and have the oldest first.
    pub fn trace(
        project: &Project,
        changes: Vec<&'a Change>,
        current: &[u8],
        detail: Detail,
    ) -> Self {
        let mut tracer = Tracer {
            project,
            history: LineHistory::new(),
            latest: None,
        };

        let may_join = matches!(detail, Detail::Owners) && changes.len() > MAX_SINGLE_CHANGES;

        // The changes since the last content that could be read. Versions expire.
        let mut unread_from = None;
        for (position, change) in changes.iter().enumerate() {
            let first = *unread_from.get_or_insert(position);
            if first == position {
                tracer.go_to(&change.old_path, change.before, None, Origin::BroughtBack);
            }

            let is_continued = changes
                .get(position + 1)
                .is_some_and(|next| may_join && continues(change, next));
            if is_continued {
                continue;
            }

            let mut unread = changes[first..position].iter();
            let is_of_one_author = unread.all(|other| is_same_author(other, change, detail));
            let author = is_of_one_author.then_some(position);
            let origin = if change.brings_back {
                Origin::BroughtBack
            } else {
                Origin::Written
            };
            if tracer.go_to(&change.path, change.after, author, origin) {
                unread_from = None;
            }
        }

        let mut history = tracer.history;
        history.add_content(current, None, Origin::BroughtBack);
        Self { changes, history }
    }

    fn change(&self, id: ChangeId) -> Option<&'a Change> {
        Some(self.changes[id?])
    }

    /// The change that wrote each line of the current text.
    pub fn of_each_line(&self) -> impl Iterator<Item = Option<&'a Change>> {
        let present = self.history.present.iter();
        present.map(|id| self.change(self.history.lines[*id].author))
    }

    /// Whose change it is that a line with this text is in the file, or is no longer there.
    pub fn owner_of(&self, text: &[u8]) -> Option<&'a Change> {
        let id = self
            .history
            .lines
            .iter()
            .rposition(|line| *line.text == *text)?;
        self.change(self.history.owner(id))
    }

    /// How the current text differs from the lines `older`, each of which has its line end.
    pub fn compared_with<'s>(&'s self, older: &[&'s [u8]]) -> Vec<LineChange<'s>> {
        let history = &self.history;
        let is_present = |id: usize| history.lines[id].removed_in.is_none();
        let owner = |id: usize| self.change(history.owner(id));

        let mut compared = Vec::new();
        for aligned in align(history, older) {
            compared.push(match aligned {
                Aligned::Both(id, position) if is_present(id) => LineChange::Same(older[position]),
                Aligned::Both(id, position) => LineChange::Removed(older[position], owner(id)),
                Aligned::OnlyInOther(position) => LineChange::Removed(older[position], None),
                Aligned::OnlyInHistory(id) if is_present(id) => {
                    LineChange::Added(&history.lines[id].text, owner(id))
                }
                Aligned::OnlyInHistory(_) => continue,
            });
        }
        compared
    }

    /// What each change has added to the text `older` and removed from it, the earliest first.
    pub fn shares(&self, older: &[u8]) -> Vec<Share<'a>> {
        let older = lines::terminated(older, lines::line_end_of(older).unwrap_or(b"\n"));
        let history = &self.history;

        let older = lines::split(&older);
        let mut counts: BTreeMap<ChangeId, LineCounts> = BTreeMap::new();
        let is_present = |id: &usize| history.lines[*id].removed_in.is_none();
        let is_same = |aligned: &Aligned| matches!(aligned, Aligned::Both(id, _) if is_present(id));
        for hunk in align(history, &older).split(is_same) {
            // A line that one change both removed and added here is no change, as git sees it.
            let mut surplus: HashMap<(ChangeId, &[u8]), isize> = HashMap::new();
            for aligned in hunk {
                let (key, step) = match aligned {
                    Aligned::OnlyInOther(position) => ((None, older[*position]), -1),
                    Aligned::Both(id, position) => ((history.owner(*id), older[*position]), -1),
                    Aligned::OnlyInHistory(id) if is_present(id) => {
                        ((history.owner(*id), &*history.lines[*id].text), 1)
                    }
                    Aligned::OnlyInHistory(_) => continue,
                };
                *surplus.entry(key).or_default() += step;
            }
            for ((owner, _), surplus) in surplus {
                match surplus.cmp(&0) {
                    Ordering::Greater => {
                        counts.entry(owner).or_default().added += surplus.unsigned_abs()
                    }
                    Ordering::Less => {
                        counts.entry(owner).or_default().removed += surplus.unsigned_abs()
                    }
                    Ordering::Equal => {}
                }
            }
        }

        let as_share = |(id, counts)| Share {
            change: self.change(id),
            counts,
        };
        counts.into_iter().map(as_share).collect()
    }
}

fn is_same_author(one: &Change, other: &Change, detail: Detail) -> bool {
    let is_same_owner = |one: &Author, other: &Author| {
        one.actor.same_owner(&other.actor) && one.uncertain == other.uncertain
    };
    let is_same_turn = matches!(detail, Detail::Owners) || one.turn == other.turn;
    is_same_owner(&one.author, &other.author) && is_same_turn
}

/// Whether `next` only goes on with what `change` began.
fn continues(change: &Change, next: &Change) -> bool {
    is_same_author(change, next, Detail::Owners)
        && same_content(change.after, next.before)
        && !change.brings_back
        && !next.brings_back
}

struct Tracer<'a> {
    project: &'a Project,
    history: LineHistory,
    /// The content that was added last, once there is one. Within that, `None` is an absent file.
    latest: Option<Option<Content>>,
}

impl Tracer<'_> {
    /// False if the content cannot be read as text.
    fn go_to(
        &mut self,
        path: &RepoPath,
        content: Option<Content>,
        change: ChangeId,
        origin: Origin,
    ) -> bool {
        if self
            .latest
            .is_some_and(|latest| same_content(latest, content))
        {
            return true;
        }
        let Some(text) = self.project.text(path, content) else {
            return false;
        };

        // Where the first content has expired, nobody is known to have written any of this one.
        let change = self.latest.and(change);
        self.history.add_content(&text, change, origin);
        self.latest = Some(content);
        true
    }
}
