//! Parses a git command, and hands it to the files that know its subcommand.

use super::reporting::only_reports;
use crate::shell::options::{Argument, OptionStyle};
use crate::shell::walker::Walker;
use crate::shell::word::{Stream, UNKNOWN, Word};
use crate::util::text::is_listed;

/// The options before the subcommand that take a value.
const GLOBAL_VALUED: &str = "-C -c --git-dir --work-tree --namespace";

/// How the `-c` settings begin that only change how output looks. Any other may name a program.
const COSMETIC_SETTINGS: [&str; 3] = ["color.", "core.quotepath", "core.pager=cat"];

/// These have a second name, as in `git stash drop`.
const HAS_ACTIONS: &str = "stash worktree remote reflog";

const MAKES_COMMITS: &str = "commit merge revert cherry-pick am rebase stash";

/// The options of a subcommand that take a value.
fn valued_options(subcommand: &str) -> &'static str {
    match subcommand {
        "checkout" => "-b -B --orphan --conflict --pathspec-from-file",
        "clean" => "-e --exclude",
        "commit" => {
            "-m -F -C -c -t -S= -u= --message --file --author --date --fixup --squash --trailer"
        }
        "push" => "-o --push-option --repo",
        "restore" => "-s --source --pathspec-from-file",
        "stash" => "-m --message",
        "switch" => "-c -C --create --force-create --orphan",
        "tag" => "-m -F -u",
        "update-ref" => "-m",
        _ => "",
    }
}

impl Walker {
    /// The caller provides a subshell, because `git -C` is walked as a `cd`.
    pub fn git(&mut self, words: &[Word]) -> Stream {
        let global = OptionStyle::Getopt.parse_leading(words, GLOBAL_VALUED);
        for dir in global.values("-C --work-tree") {
            self.change_directory(dir);
        }

        let Some((subcommand, rest)) = global.operands.split_first() else {
            return Stream::Unknown;
        };
        let subcommand = subcommand.text().unwrap_or(UNKNOWN);
        let args = OptionStyle::Getopt.parse(rest, valued_options(subcommand));

        if asks_for_help(subcommand, rest) || only_reports(subcommand, &args) {
            if !global.values("-c").all(is_cosmetic) {
                return self.give_up();
            }
            return self.git_output(subcommand, &args);
        }

        self.may_write();
        self.git_files(subcommand, &args);
        self.git_history(subcommand, &args);
        if is_listed(MAKES_COMMITS, subcommand) {
            self.effects.commits = true;
        }
        Stream::Unknown
    }
}

/// Anywhere but straight after the command's name, `-h` may be in a value, as in `-Xtheirs`.
fn asks_for_help(subcommand: &str, words: &[Word]) -> bool {
    let is_help = |word: &Word| word.is("-h") || word.is("--help");
    match words {
        [first, ..] if is_help(first) => true,
        [action, last] if is_listed(HAS_ACTIONS, subcommand) => {
            action.text().is_some_and(|text| !text.starts_with('-')) && is_help(last)
        }
        _ => false,
    }
}

fn is_cosmetic(setting: &Word) -> bool {
    let setting = setting.spelling();
    COSMETIC_SETTINGS
        .iter()
        .any(|start| setting.starts_with(start))
}
