//! The untracked and ignored files that stand in the way of a commit that is checked out.

use super::settings::GitPlace;
use crate::shell::effects::{How, Write};
use crate::shell::options::Args;
use crate::shell::target::Target;
use crate::shell::walker::Walker;
use crate::shell::word::Word;

impl Walker<'_> {
    /// `writes` are those to tracked files, which say how far a forced checkout reaches.
    pub(super) fn note_checkout(
        &mut self,
        place: &GitPlace,
        subcommand: &str,
        args: &Args<Word>,
        writes: &[Write],
    ) {
        if let Some(revision) = revision_merged(subcommand, args) {
            self.note_merge(place, revision);
        }
        let Some(revision) = self.revision_checked_out(subcommand, args) else {
            return;
        };
        self.git.checked_out.push(revision.to_owned());
        if revision == "HEAD" && place.work_tree == place.top {
            return;
        }

        // Even without force, a switch overwrites ignored files.
        let names_paths = subcommand == "restore"
            || (subcommand == "checkout" && (args.operands.len() > 1 || args.separator.is_some()));
        let overwrites_ignored = !names_paths && !args.has("--no-overwrite-ignore");

        for obstacle in self
            .surroundings
            .obstacles(&place.top, revision, &place.work_tree)
        {
            let forces_it = |write: &Write| {
                matches!(write.how, How::Revert { .. }) && write.reaches(&obstacle.path)
            };
            let is_lost =
                writes.iter().any(forces_it) || (obstacle.is_ignored && overwrites_ignored);
            if !is_lost {
                continue;
            }

            let how = if obstacle.is_of_other_kind {
                How::Delete { recursive: true }
            } else {
                How::Overwrite
            };
            self.note_writes([Write::new(Target::path(obstacle.path), how)]);
        }
    }

    /// A merge overwrites ignored files too. Which of them it brings depends on the common
    /// ancestor, so each that it might is noted as an edit, which is kept and not refused.
    fn note_merge(&mut self, place: &GitPlace, revision: &str) {
        let obstacles = self
            .surroundings
            .obstacles(&place.top, revision, &place.work_tree);
        let ignored = obstacles.into_iter().filter(|obstacle| obstacle.is_ignored);
        self.note_writes(
            ignored.map(|obstacle| Write::new(Target::path(obstacle.path), How::Edit)),
        );
    }

    fn revision_checked_out<'a>(&self, subcommand: &str, args: &'a Args<Word>) -> Option<&'a str> {
        let first = match args.operands.first() {
            _ if args.separator == Some(0) => "HEAD",
            Some(first) => first.text()?,
            None => "HEAD",
        };
        let is_a_path = || {
            let path = self.path_of(&Word::from(first));
            path.is_some_and(|path| self.surroundings.kind_of(&path).is_some())
        };

        match subcommand {
            "restore" => args.value("-s --source").map_or(Some("HEAD"), Word::text),
            "checkout" if args.separator.is_none() && is_a_path() => Some("HEAD"),
            "checkout" | "switch" if first == "-" => Some("@{-1}"),
            "checkout" | "switch" | "read-tree" => Some(first),
            "reset" if args.has("--hard --keep --merge") => Some(first),
            _ => None,
        }
    }
}

/// For a pull, this is only what has been fetched so far.
fn revision_merged<'a>(subcommand: &str, args: &'a Args<Word>) -> Option<&'a str> {
    match (subcommand, args.operands.first()) {
        ("merge" | "rebase" | "cherry-pick", Some(revision)) => revision.text(),
        ("pull", None) => Some("@{upstream}"),
        _ => None,
    }
}
