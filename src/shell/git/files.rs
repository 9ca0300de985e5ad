//! What git's subcommands do to files and to the index.

use super::clean::CLEAN_IGNORED;
use super::pathspec::{HARD_RESET, Pathspecs};
use super::settings::GitPlace;
use crate::shell::effects::{How, Write};
use crate::shell::options::{Args, Argument};
use crate::shell::programs::copy::Transfer;
use crate::shell::walker::Walker;
use crate::shell::word::Word;
use crate::util::text::is_listed;

const FORCE: &str = "-f --force";

/// What `git checkout -- FILE` does to the file.
const REVERT_TO_INDEX: How = How::Revert {
    to_index: true,
    resets_index: false,
};

/// What a subcommand does, and to which files.
enum FileChange<'a> {
    Nothing,
    WholeRepository(How),
    Named(&'a [Word], How),
}

impl Walker<'_> {
    pub(super) fn git_files(&mut self, place: &GitPlace, subcommand: &str, args: &Args<Word>) {
        match subcommand {
            "clean" => self.git_clean(place, args),
            "mv" => self.transfer(Transfer::GitMove, args),
            "stash" => self.git_stash(place, args),
            "submodule" => self.git_submodule(place, args),
            "worktree" => self.git_worktree(place, args),
            "merge" | "rebase" | "cherry-pick" | "revert" | "am" if args.has("--abort --skip") => {
                self.abandon_operation(place, subcommand);
            }
            _ => self.note_file_change(place, subcommand, args),
        }

        let stages_everything = |write: &Write| {
            matches!(write.how, How::Stage { .. }) && write.target.root == place.work_tree
        };
        if subcommand == "commit" && self.effects.writes.iter().any(stages_everything) {
            self.git.saved_in = Some(place.work_tree.clone());
        }
    }

    fn note_file_change(&mut self, place: &GitPlace, subcommand: &str, args: &Args<Word>) {
        let change = file_change(subcommand, args);
        let enters_submodules = args.has("--recurse-submodules")
            || (matches!(change, FileChange::WholeRepository(HARD_RESET))
                && self.git_flag(place, "submodule.recurse"));
        let pathspecs = |how| Pathspecs {
            enters_submodules,
            only_staged: subcommand == "reset" && args.has("--merge"),
            ..Pathspecs::new(place, how)
        };
        let mut writes = match change {
            FileChange::Nothing => Vec::new(),
            FileChange::WholeRepository(how) => pathspecs(how).whole_repository(),
            FileChange::Named(paths, how) => pathspecs(how).named(paths),
        };

        self.note_checkout(place, subcommand, args, &writes);
        if subcommand == "rm" && !args.has("--cached") {
            self.git.removed.extend_from_slice(&writes);
        }

        // After `git commit -a`, a reset loses nothing, unless it takes that commit back.
        let undoes_commit = subcommand == "reset"
            && self.git.stashes.is_empty()
            && args.operand(0).is_some_and(|commit| commit != "HEAD");
        if self.git.saved_in.as_ref() == Some(&place.work_tree) && !undoes_commit {
            writes.retain(|write| !matches!(write.how, How::Revert { .. } | How::Unstage));
        }
        self.note_writes(writes);
    }

    /// With nothing under way, `--abort` fails, or takes back only what the same line began.
    fn abandon_operation(&mut self, place: &GitPlace, subcommand: &str) {
        if self.surroundings.has_unfinished_operation(&place.top) {
            let pathspecs = Pathspecs {
                only_staged: subcommand != "rebase",
                ..Pathspecs::new(place, HARD_RESET)
            };
            self.note_writes(pathspecs.whole_repository());
        }
    }

    fn git_submodule(&mut self, place: &GitPlace, args: &Args<Word>) {
        let action = args.operand(0).unwrap_or_default();
        let is_forced = is_listed("update deinit", action) && args.has(FORCE);
        if !is_forced {
            return;
        }

        let named = Pathspecs::new(place, HARD_RESET).named(args.operands_from(1));
        for root in self.surroundings.submodules(&place.top) {
            if !named.is_empty() && !named.iter().any(|write| write.target.covers(&root, true)) {
                continue;
            }
            if action == "deinit" {
                self.write(&Word::Text(root), How::Delete { recursive: true });
                continue;
            }

            let submodule = GitPlace::at_top(&root);
            let pathspecs = Pathspecs {
                enters_submodules: args.has("--recursive"),
                ..Pathspecs::new(&submodule, HARD_RESET)
            };
            self.note_writes(pathspecs.whole_repository());
        }
    }

    fn git_worktree(&mut self, place: &GitPlace, args: &Args<Word>) {
        let (Some("remove"), Some(name)) = (args.operand(0), args.operands.get(1)) else {
            return;
        };

        // To git, the end of exactly one worktree's path is its name.
        let ending = format!("/{}", name.spelling());
        let mut roots = self.surroundings.worktrees(&place.top);
        roots.retain(|root| root.ends_with(&ending));
        let worktree = match &roots[..] {
            [root] => Word::from(root.as_str()),
            _ => name.clone(),
        };

        if args.has(FORCE) {
            self.write(&worktree, How::Delete { recursive: true });
        } else if let Some(root) = self.path_of(&worktree)
            && self.surroundings.repository_top(&root).as_ref() == Some(&root)
        {
            // git refuses if there is any other work, but does not count ignored files.
            let removed = GitPlace::at_top(&root);
            self.note_writes(Pathspecs::new(&removed, CLEAN_IGNORED).whole_repository());
        }
    }
}

fn file_change<'a>(subcommand: &str, args: &'a Args<Word>) -> FileChange<'a> {
    match subcommand {
        "add" | "stage" => add(args),
        "checkout" | "switch" if is_forced_switch(args) => FileChange::WholeRepository(HARD_RESET),
        "checkout" => checkout(args),
        "checkout-index" => checkout_index(args),
        "commit" if args.has("-a --all") => {
            FileChange::WholeRepository(How::Stage { untracked: false })
        }
        "read-tree" if args.has("-u") && args.has("--reset") => {
            FileChange::WholeRepository(HARD_RESET)
        }
        "reset" => reset(args),
        "restore" => restore(args),
        "rm" => rm(args),
        _ => FileChange::Nothing,
    }
}

/// The operands, or one unknown path if the paths are read from a file.
fn paths(args: &Args<Word>) -> &[Word] {
    if args.has("--pathspec-from-file") {
        &[Word::Unknown]
    } else {
        &args.operands
    }
}

fn add(args: &Args<Word>) -> FileChange<'_> {
    let how = How::Stage {
        untracked: !args.has("-u --update"),
    };
    if paths(args).is_empty() && args.has("-A --all -u --update") {
        FileChange::WholeRepository(how)
    } else {
        FileChange::Named(paths(args), how)
    }
}

/// Whether this is `git checkout -f BRANCH`, and not a checkout of some files.
fn is_forced_switch(args: &Args<Word>) -> bool {
    if !args.has("-f --force --discard-changes") || args.separator.is_some() {
        return false;
    }

    let creates_branch = args.has("-b -B -c -C");
    let first = args.operand(0).unwrap_or_default();
    let names_paths = args.operands.len() > 1 || first.starts_with('.');
    creates_branch || !names_paths
}

fn checkout(args: &Args<Word>) -> FileChange<'_> {
    if args.has("-b -B --orphan --detach") {
        return FileChange::Nothing;
    }

    let from_commit = FileChange::Named(args.operands_from(1), HARD_RESET);
    match args.separator {
        Some(0) => return FileChange::Named(paths(args), REVERT_TO_INDEX),
        Some(_) => return from_commit,
        None if args.operand(0) == Some("HEAD") => return from_commit,
        None => {}
    }

    // `git checkout "$branch"` is far more often a switch than a discard.
    if matches!(args.operands[..], [Word::Unknown | Word::Partial(_)]) {
        return FileChange::Nothing;
    }

    // Without `--`, the first operand may be a commit or a path. It is taken as a path too, which
    // is harmless if no file has that name.
    let paths = paths(args);
    let may_begin_with_commit = args.operands.len() > 1 && !paths[0].spelling().contains('.');
    if may_begin_with_commit {
        FileChange::Named(paths, HARD_RESET)
    } else {
        FileChange::Named(paths, REVERT_TO_INDEX)
    }
}

fn checkout_index(args: &Args<Word>) -> FileChange<'_> {
    if !args.has(FORCE) {
        FileChange::Nothing
    } else if args.has("-a --all") {
        FileChange::WholeRepository(REVERT_TO_INDEX)
    } else {
        FileChange::Named(paths(args), REVERT_TO_INDEX)
    }
}

fn reset(args: &Args<Word>) -> FileChange<'_> {
    if args.has("--hard --merge") {
        return FileChange::WholeRepository(HARD_RESET);
    }
    if args.has("--soft --keep") {
        return FileChange::Nothing;
    }

    let names_paths = args.separator.is_some()
        || args.operands.len() > 1
        || args
            .operand(0)
            .is_some_and(|only| !only.starts_with("HEAD"));
    if names_paths {
        FileChange::Named(paths(args), How::Unstage)
    } else {
        FileChange::WholeRepository(How::Unstage)
    }
}

fn restore(args: &Args<Word>) -> FileChange<'_> {
    let resets_index = args.has("-S --staged");
    let how = if resets_index && !args.has("-W --worktree") {
        How::Unstage
    } else {
        How::Revert {
            to_index: !resets_index && !args.has("-s --source"),
            resets_index,
        }
    };
    FileChange::Named(paths(args), how)
}

fn rm(args: &Args<Word>) -> FileChange<'_> {
    let how = if args.has("--cached") {
        How::Unstage
    } else if args.has(FORCE) {
        HARD_RESET
    } else {
        // Without force, git itself refuses to remove a changed file.
        How::Edit
    };
    FileChange::Named(paths(args), how)
}
