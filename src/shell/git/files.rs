//! What git's subcommands do to files and to the index.

use super::pathspec::{HARD_RESET, Pathspecs, exclude};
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

impl Walker {
    pub(super) fn git_files(&mut self, subcommand: &str, args: &Args<Word>) {
        match subcommand {
            "clean" => self.git_clean(args),
            "mv" => self.transfer(Transfer::GitMove, args),
            "stash" => self.git_stash(args),
            "submodule" => self.git_submodule(args),
            "worktree" => self.git_worktree(args),
            _ => self.note_file_change(subcommand, args),
        }

        if subcommand == "commit" && self.effects.writes.iter().any(stages_everything) {
            self.git.tracked_changes_saved = true;
        }
    }

    fn note_file_change(&mut self, subcommand: &str, args: &Args<Word>) {
        let enters_submodules = args.has("--recurse-submodules");
        let pathspecs =
            |how| Pathspecs::new(self.cwd(), how).entering_submodules(enters_submodules);
        let mut writes = match file_change(subcommand, args) {
            FileChange::Nothing => return,
            FileChange::WholeRepository(how) => pathspecs(how).whole_repository(),
            FileChange::Named(paths, how) => pathspecs(how).named(paths),
        };

        // After `git commit -a`, a reset loses nothing, unless it takes that commit back.
        let undoes_commit = subcommand == "reset"
            && self.git.stashes.is_empty()
            && args.operand(0).is_some_and(|commit| commit != "HEAD");
        if self.git.tracked_changes_saved && !undoes_commit {
            writes.retain(|write| !matches!(write.how, How::Revert { .. } | How::Unstage));
        }

        self.effects.writes.extend(writes);
    }

    fn git_clean(&mut self, args: &Args<Word>) {
        let how = How::Clean {
            untracked: !args.has("-X"),
            ignored: args.has("-x -X"),
            directories: args.has("-d") || !args.operands.is_empty(),
            repositories: args.count(FORCE) > 1,
        };
        let excluded: Vec<String> = args
            .values("-e --exclude")
            .map(|pattern| format!("*/{}", pattern.spelling().trim_matches('/')))
            .collect();

        let mut writes = Pathspecs::new(self.cwd(), how).named_or_here(&args.operands);
        exclude(&mut writes, &excluded);
        self.effects.writes.extend(writes);
    }

    fn git_submodule(&mut self, args: &Args<Word>) {
        let action = args.operand(0).unwrap_or_default();
        if is_listed("update deinit", action) && args.has(FORCE) {
            let pathspecs = Pathspecs::new(self.cwd(), HARD_RESET).entering_submodules(true);
            let writes = pathspecs.named(args.operands_from(1));
            self.effects.writes.extend(writes);
        }
    }

    fn git_worktree(&mut self, args: &Args<Word>) {
        if args.operand(0) == Some("remove") && args.has(FORCE) {
            self.write_all(args.operands_from(1), How::Delete { recursive: true });
        }
    }
}

fn stages_everything(write: &Write) -> bool {
    let Some(git) = &write.git else {
        return false;
    };
    matches!(write.how, How::Stage { .. }) && (git.from_top || git.dir == write.target.root)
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
    if args.operands == [Word::Unknown] {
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
    if args.has("--hard") {
        return FileChange::WholeRepository(HARD_RESET);
    }
    if args.has("--soft --keep --merge") {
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
