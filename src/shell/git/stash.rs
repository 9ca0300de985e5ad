//! `git stash`, including a stash that the same line makes and then takes back or drops.

use super::pathspec::{HARD_RESET, Pathspecs};
use super::settings::GitPlace;
use crate::shell::effects::{How, RefChange, Write};
use crate::shell::options::{Args, Argument};
use crate::shell::walker::Walker;
use crate::shell::word::Word;

/// With one of these, some tracked changes stay in the worktree.
const PARTIAL: &str = "-k --keep-index -p --patch -S --staged";

const LATEST_ENTRY: &str = "0";

impl Walker<'_> {
    pub(super) fn git_stash(&mut self, place: &GitPlace, args: &Args<Word>) {
        // In `git stash -- FILE`, the first operand is a path and not an action.
        let action = match args.operand(0) {
            Some(action) if args.separator != Some(0) => action,
            _ => "push",
        };

        match action {
            "push" => self.push_stash(place, args, args.operands_from(args.separator.unwrap_or(1))),
            "save" => self.push_stash(place, args, &[]),
            "apply" => self.note_unstash(),
            "pop" => self.pop_stash(place, args.operands.get(1)),
            "branch" => self.pop_stash(place, args.operands.get(2)),
            "drop" => self.drop_stash(place, args.operands.get(1)),
            "clear" => self.clear_stashes(place, args.operands.get(1)),
            _ => {}
        }
    }

    fn push_stash(&mut self, place: &GitPlace, args: &Args<Word>, paths: &[Word]) {
        let untracked = args.has("-u --include-untracked -a --all");
        let ignored = args.has("-a --all");
        let pathspecs = Pathspecs::new(place, How::Stash { untracked, ignored });
        let writes = if paths.is_empty() {
            pathspecs.whole_repository()
        } else {
            pathspecs.named(paths)
        };

        if paths.is_empty() && !args.has(PARTIAL) {
            self.git.saved_in = Some(place.work_tree.clone());
        }
        self.git.checked_out.push("HEAD".to_owned());
        self.note_writes(writes.clone());
        self.git.stashes.push(writes);
    }

    fn note_unstash(&mut self) {
        self.effects.unstashes = true;
        self.git.saved_in = None;
    }

    fn pop_stash(&mut self, place: &GitPlace, entry: Option<&Word>) {
        self.note_unstash();
        if self.take_own_stash(entry).is_none() {
            let entry = Some(entry_name(entry));
            self.change_history(&place.top, RefChange::DropStash { entry, pop: true });
        }
    }

    fn drop_stash(&mut self, place: &GitPlace, entry: Option<&Word>) {
        self.git.saved_in = None;
        if let Some(stashed) = self.take_own_stash(entry) {
            self.discard(stashed);
        } else {
            let entry = Some(entry_name(entry));
            self.change_history(&place.top, RefChange::DropStash { entry, pop: false });
        }
    }

    fn clear_stashes(&mut self, place: &GitPlace, entry: Option<&Word>) {
        self.git.saved_in = None;
        if let Some(stashed) = self.take_own_stash(entry) {
            self.discard(stashed);
        }
        self.change_history(
            &place.top,
            RefChange::DropStash {
                entry: None,
                pop: false,
            },
        );
    }

    /// A command that names no entry means the latest stash, which this line may have made.
    fn take_own_stash(&mut self, entry: Option<&Word>) -> Option<Vec<Write>> {
        match entry {
            Some(_) => None,
            None => self.git.stashes.pop(),
        }
    }

    /// Work that one line stashes and then drops is simply discarded.
    fn discard(&mut self, stashed: Vec<Write>) {
        for write in stashed {
            self.note_writes([Write {
                how: HARD_RESET,
                ..write.clone()
            }]);
            if let How::Stash {
                untracked: true,
                ignored,
            } = write.how
            {
                let how = How::Clean {
                    untracked: true,
                    ignored,
                    directories: true,
                    repositories: false,
                };
                self.note_writes([Write { how, ..write }]);
            }
        }
    }
}

fn entry_name(entry: Option<&Word>) -> String {
    match entry {
        Some(entry) => entry.spelling().into_owned(),
        None => LATEST_ENTRY.to_owned(),
    }
}
