//! The git commands that change nothing, and what some of them print.

use super::pathspec::Pathspecs;
use crate::shell::effects::How;
use crate::shell::options::Args;
use crate::shell::target::{Filter, Status};
use crate::shell::walker::Walker;
use crate::shell::word::{Stream, Word};
use crate::util::path::below;
use crate::util::text::is_listed;

const READ_ONLY: &str = "status log diff show blame annotate grep shortlog describe rev-parse \
    rev-list ls-files ls-tree ls-remote cat-file merge-base name-rev for-each-ref show-ref \
    show-branch diff-tree diff-index diff-files range-diff check-ignore check-attr count-objects \
    cherry whatchanged var version help";

/// With one of these, a read-only subcommand writes a file or runs a program.
const UNSAFE_OPTIONS: &str = "--output --ext-diff -O --open-files-in-pager";

/// With one of these, a subcommand that could list changes something instead.
const CHANGING_OPTIONS: &str = "-d -D -m -M -c -C -u -e --edit --unset-upstream --set-upstream-to";

const HAS_DRY_RUN: &str = "clean add rm mv push";

/// For a subcommand that lists when given no operand: the options and actions that also list.
fn listing_words(subcommand: &str) -> Option<&'static str> {
    let words = match subcommand {
        "branch" => "-l --list --contains --merged --no-merged --points-at --show-current",
        "config" => "--get --get-all --get-regexp -l --list get list",
        "reflog" => "show -n",
        "remote" => "get-url show",
        "submodule" => "status summary",
        "tag" => "-l --list --contains --points-at",
        "worktree" => "list",
        _ => return None,
    };
    Some(words)
}

pub(super) fn only_reports(subcommand: &str, args: &Args<Word>) -> bool {
    if is_listed(READ_ONLY, subcommand) {
        return !args.has(UNSAFE_OPTIONS);
    }
    if is_listed(HAS_DRY_RUN, subcommand) {
        return args.has("-n --dry-run");
    }

    let action = args.operand(0).unwrap_or_default();
    if subcommand == "stash" {
        return is_listed("list show", action);
    }

    let Some(listing) = listing_words(subcommand) else {
        return false;
    };
    let asks_for_list = args.operands.is_empty() || args.has(listing) || is_listed(listing, action);
    asks_for_list && !args.has(CHANGING_OPTIONS)
}

impl Walker {
    /// What a reporting command prints, for `xargs` or a substitution.
    pub(super) fn git_output(&self, subcommand: &str, args: &Args<Word>) -> Stream {
        let is_in_worktree = self
            .cwd()
            .is_some_and(|cwd| below(&self.top, cwd).is_some());
        if args.has("--show-toplevel") && is_in_worktree {
            return Stream::Text(self.top.clone());
        }

        // Before `--`, an operand of `diff` may be a commit.
        let after_separator = match args.separator {
            Some(separator) => args.operands_from(separator),
            None if subcommand == "diff" => &[],
            None => &args.operands,
        };
        let status = match subcommand {
            "ls-files" if args.has("-i --ignored -d --deleted") => return Stream::Unknown,
            "ls-files" if args.has("-o --others") => Status::Untracked,
            "ls-files" => Status::Tracked,
            "diff" if args.has("--name-only") => Status::Tracked,
            _ => return Stream::Unknown,
        };
        self.listed_files(after_separator, status)
    }

    fn listed_files(&self, paths: &[Word], status: Status) -> Stream {
        let filter = Filter {
            is_dir: Some(false),
            status: Some(status),
            none_of: vec!["*/.git/*".to_owned()],
            ..Filter::default()
        };

        // The files listed are those that an edit of the same pathspecs would reach.
        let edits = Pathspecs::new(self.cwd(), How::Edit).named_or_here(paths);
        let targets = edits
            .into_iter()
            .map(|edit| edit.target.filtered(filter.clone()));
        Stream::Paths(targets.collect())
    }
}
