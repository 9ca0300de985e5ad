//! The git commands that change nothing, and what some of them print.

use super::pathspec::Pathspecs;
use super::safe_options::Reporting;
use super::settings::GitPlace;
use crate::shell::effects::How;
use crate::shell::options::Args;
use crate::shell::target::{Filter, Status};
use crate::shell::walker::Walker;
use crate::shell::word::{Stream, Word};
use crate::util::text::is_listed;

/// These read files through filters, or show them through a driver, if the settings name one.
const USES_DRIVERS: &str = "status diff log show blame annotate grep whatchanged stash diff-tree \
    diff-index diff-files range-diff ls-files describe add rm submodule reflog";

impl Walker<'_> {
    /// Whether the command is proved to change nothing and to run no other program.
    pub(super) fn only_reports(
        &self,
        place: Option<&GitPlace>,
        subcommand: &str,
        words: &[Word],
    ) -> bool {
        if !Reporting::of(subcommand).is_some_and(|reporting| reporting.accepts(words)) {
            return false;
        }
        let top = place.map_or(&self.top, |place| &place.top);
        !(is_listed(USES_DRIVERS, subcommand) && self.surroundings.git_runs_programs(top))
    }

    /// What a reporting command prints, for `xargs` or a substitution.
    pub(super) fn git_output(
        &self,
        place: &GitPlace,
        subcommand: &str,
        args: &Args<Word>,
    ) -> Stream {
        let asks_for_branch = (subcommand == "branch" && args.has("--show-current"))
            || (args.has("--abbrev-ref --short")
                && args.operand(0) == Some("HEAD")
                && (subcommand == "symbolic-ref" || args.has("--abbrev-ref")));
        if asks_for_branch && let Some(branch) = self.current_branch(place) {
            return Stream::line(&branch);
        }
        if subcommand == "rev-parse" && args.has("--show-toplevel") {
            return Stream::line(&place.work_tree);
        }
        if is_listed("rev-parse merge-base describe", subcommand) {
            return Stream::SomeName;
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
        listed_files(place, after_separator, status)
    }
}

fn listed_files(place: &GitPlace, paths: &[Word], status: Status) -> Stream {
    let filter = Filter {
        is_dir: Some(false),
        status: Some(status),
        none_of: vec!["*/.git/*".to_owned()],
        ..Filter::default()
    };

    // The files listed are those that an edit of the same pathspecs would reach.
    let edits = Pathspecs::new(place, How::Edit).named_or_here(paths);
    let targets = edits
        .into_iter()
        .map(|edit| edit.target.filtered(filter.clone()));
    Stream::Paths(targets.collect())
}
