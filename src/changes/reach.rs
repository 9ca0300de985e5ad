//! Which worktrees a call reaches, beside the one where its session began.

use std::cell::{LazyCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::intent::Intent;
use crate::project::Project;
use crate::settings::Settings;
use crate::shell::{Effects, How, Write};
use crate::util::path::resolve;
use crate::worktree::Worktree;

const MAX_OTHER_WORKTREES: usize = 64;
const MAX_OPERANDS: usize = 64;

/// The other git worktrees that a call may write in, of the session's project or of any other.
pub struct OtherWorktrees {
    pub projects: Vec<Project>,
    /// How many more there are than a hook looks at.
    pub unexamined: usize,
}

/// Finds the worktree that a resolved path belongs to.
pub struct Locator<'a> {
    /// Where the session began.
    own: &'a Project,
    settings: &'a Settings,
    /// What each directory with a `.git` turned out to be.
    found: RefCell<HashMap<PathBuf, Holder>>,
}

#[derive(Clone)]
enum Holder {
    /// The session's own worktree, with its submodules and nested repositories.
    Own,
    /// Another worktree, by its root.
    Other(PathBuf),
    /// One that the user has switched off.
    Skipped,
}

impl<'a> Locator<'a> {
    pub fn new(own: &'a Project, settings: &'a Settings) -> Self {
        Self {
            own,
            settings,
            found: RefCell::default(),
        }
    }

    /// The root of the worktree where the session began.
    pub(super) fn own_root(&self) -> &Path {
        self.own.root()
    }

    /// Whether the user has switched hookledger off for `path`.
    pub(super) fn skips(&self, path: &Path) -> bool {
        self.settings.skips(path)
    }

    /// The root of the git worktree that holds `path`, or else of the session's own.
    /// `None` in a skipped project.
    pub(super) fn root_of(&self, path: &Path) -> Option<PathBuf> {
        match self.holder_of(path) {
            _ if self.settings.skips(path) => None,
            Holder::Own => Some(self.own.worktree.root.clone()),
            Holder::Other(root) => Some(root),
            Holder::Skipped => None,
        }
    }

    fn holder_of(&self, path: &Path) -> Holder {
        let own = &self.own.worktree;
        let mut dirs = path.ancestors().take_while(|dir| *dir != own.root);
        let Some(dir) = dirs.find(|dir| dir.join(".git").exists()) else {
            return Holder::Own;
        };
        let identify = || match Worktree::containing(dir) {
            Some(worktree) if own.includes(&worktree) => Holder::Own,
            Some(worktree) if self.settings.skips_worktree(&worktree) => Holder::Skipped,
            Some(worktree) => Holder::Other(worktree.root),
            None => Holder::Own,
        };
        self.found
            .borrow_mut()
            .entry(dir.to_owned())
            .or_insert_with(identify)
            .clone()
    }

    pub fn other_worktrees(&self, intent: &Intent) -> OtherWorktrees {
        let own = &self.own.worktree;
        let mut roots: Vec<PathBuf> = Vec::new();
        for place in places_written(&intent.effects, own) {
            if let Some(root) = self.root_of(&place)
                && root != own.root
                && !roots.contains(&root)
            {
                roots.push(root);
            }
        }
        let examined = roots.iter().take(MAX_OTHER_WORKTREES);
        OtherWorktrees {
            projects: examined.map(|root| self.own.open_other(root)).collect(),
            unexamined: roots.len().saturating_sub(MAX_OTHER_WORKTREES),
        }
    }
}

/// Paths in or under which the call may write.
fn places_written(effects: &Effects, own: &Worktree) -> Vec<PathBuf> {
    let mut places: Vec<PathBuf> = effects
        .dirs
        .iter()
        .map(|dir| resolve(Path::new(dir)))
        .collect();
    places.extend(
        effects
            .writes
            .iter()
            .map(|write| PathBuf::from(&write.target.root)),
    );
    let siblings = LazyCell::new(|| own.siblings());

    // `rm -rf ../worktrees` takes each worktree in it, without naming one.
    let deletes_tree = |write: &&Write| write.how == How::Delete { recursive: true };
    for write in effects.writes.iter().filter(deletes_tree) {
        let covered = siblings
            .iter()
            .filter(|root| write.target.covers(&root.to_string_lossy(), true));
        places.extend(covered.cloned());
    }

    // `make -C ../other` or `./wipe.sh ../other` may well write in the worktree that it names.
    for operand in path_like_operands(effects).take(MAX_OPERANDS) {
        let path = resolve(&operand);
        if siblings.iter().any(|root| path.starts_with(root)) {
            places.push(path);
        }
    }
    places
}

/// The words of programs that may write, where they look like a path that leads elsewhere.
fn path_like_operands(effects: &Effects) -> impl Iterator<Item = PathBuf> {
    effects.runs.iter().flat_map(|run| {
        let leads_away = |word: &&String| word.starts_with(['/', '.']) || word.contains("worktree");
        let words = run.argv.iter().filter(leads_away);
        words.filter_map(|word| Some(Path::new(run.dir.as_ref()?).join(word)))
    })
}
