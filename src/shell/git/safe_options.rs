//! The forms in which git's subcommands are known to only report.

use crate::shell::options::{Argument, OptionStyle};
use crate::shell::word::Word;
use crate::util::text::is_listed;

/// The options that choose and format commits and differences. One that is given here without a
/// value may still have one after `=`.
const HISTORY_FLAGS: &str = "-NUMBER -p -u -s -w -b -z -r -R -i -E -F -P -m -c -a -t -g -W -q -e \
    -f --patch --no-patch --stat --no-stat --shortstat --numstat --dirstat --summary --raw --check \
    --name-only --name-status --compact-summary --cached --staged --merge-base --no-index --quiet \
    --exit-code --color --no-color --color-words --color-moved --word-diff --word-diff-regex \
    --unified --function-context --diff-filter --find-renames --find-copies --no-renames --text \
    --ignore-all-space --ignore-space-change --ignore-space-at-eol --ignore-blank-lines --binary \
    --ignore-cr-at-eol --ignore-submodules --minimal --patience --histogram --relative --no-prefix \
    --full-index --no-ext-diff --no-textconv --oneline --graph --all --branches --tags --remotes \
    --decorate --no-decorate --source --format --pretty --abbrev --abbrev-commit --date --follow \
    --reverse --first-parent --merges --no-merges --ancestry-path --topo-order --date-order \
    --left-right --left-only --right-only --cherry --cherry-pick --cherry-mark --boundary --not \
    --count --parents --children --no-walk --walk-reflogs --full-history --all-match --root --cc \
    --invert-grep --regexp-ignore-case --simplify-by-decoration --no-commit-id --no-notes \
    --objects --porcelain --line-porcelain --numbered --email --include-untracked";
const HISTORY_VALUED: &str = "-n -S -G -L -U= -M= -C= -B= --max-count --skip --since --until \
    --after --before --author --committer --grep";

/// What must be given for the subcommand to report, and not to change something.
#[derive(Clone, Copy)]
enum Needs {
    Nothing,
    /// One of these options.
    Option(&'static str),
    /// One of these as its first operand.
    Action(&'static str),
    /// One of these options or actions, or else no more operands than this.
    ListingOr(&'static str, usize),
}

pub(super) struct Reporting {
    names: &'static str,
    flags: &'static str,
    valued: &'static str,
    needs: Needs,
}

#[rustfmt::skip]
const REPORTING: &[Reporting] = &[
    Reporting {
        names: "log show diff diff-tree diff-index diff-files range-diff whatchanged rev-list \
            cherry blame annotate",
        flags: HISTORY_FLAGS, valued: HISTORY_VALUED, needs: Needs::Nothing,
    },
    Reporting { names: "stash", flags: HISTORY_FLAGS, valued: HISTORY_VALUED,
        needs: Needs::Action("list show") },
    Reporting { names: "reflog", flags: HISTORY_FLAGS, valued: HISTORY_VALUED,
        needs: Needs::ListingOr("show", 0) },
    Reporting { names: "shortlog", valued: "--since --until --author", needs: Needs::Nothing,
        flags: "-s -n -e --summary --numbered --email --all --no-merges" },
    Reporting { names: "status", valued: "-u=", needs: Needs::Nothing,
        flags: "-s -b -v -z --short --branch --porcelain --long --verbose --untracked-files \
            --ignored --show-stash --ignore-submodules --no-renames --ahead-behind" },
    Reporting { names: "grep", valued: "-e -A -B -C -m --max-depth", needs: Needs::Nothing,
        flags: "-NUMBER -n -i -l -L -c -w -v -E -F -P -I -h -H -o -q -p -W -z -a --cached --count \
            --untracked --line-number --ignore-case --name-only --files-with-matches --heading \
            --break --and --or --not --color --no-color --full-name --no-index" },
    // None of these has an option that writes a file.
    Reporting {
        names: "rev-parse ls-files ls-tree merge-base name-rev for-each-ref show-ref show-branch \
            check-ignore check-attr count-objects describe var version",
        flags: "-a -c -d -i -k -l -m -n -o -q -r -s -t -u -v -z -H --abbrev --abbrev-ref --all \
            --absolute-git-dir --always --cached --contains --count --deleted --directory --dirty \
            --eol --error-unmatch --exact-match --exclude --exclude-standard --fork-point --format \
            --full-name --full-tree --git-common-dir --git-dir --git-path --hash --head --heads \
            --ignored --is-ancestor --is-bare-repository --is-inside-work-tree --long --match \
            --is-shallow-repository --merged --modified --name-only --no-index --no-merged \
            --others --path-format --points-at --quiet --short --show-cdup --show-prefix --sort \
            --show-toplevel --stage --stdin --symbolic-full-name --tags --unmerged --verbose \
            --verify",
        valued: "", needs: Needs::Nothing,
    },
    Reporting { names: "cat-file", flags: "-p -t -s -e --batch --batch-check", valued: "",
        needs: Needs::Nothing },
    Reporting { names: "ls-remote", flags: "-q -t --heads --tags --refs --symref --exit-code",
        valued: "", needs: Needs::Nothing },
    Reporting { names: "fsck", flags: "--unreachable --dangling --no-reflogs --full --no-progress",
        valued: "", needs: Needs::Nothing },
    Reporting { names: "help", flags: "-a -g --all", valued: "", needs: Needs::Nothing },
    Reporting { names: "symbolic-ref", flags: "-q --quiet --short", valued: "",
        needs: Needs::ListingOr("", 1) },
    Reporting { names: "branch tag", valued: "-n= --sort --format",
        flags: "-a -r -v -l -i --all --remotes --verbose --list --contains --no-contains --merged \
            --no-merged --points-at --show-current --color --no-color --column --no-column",
        needs: Needs::ListingOr(
            "-l --list --contains --no-contains --merged --no-merged --points-at", 0) },
    Reporting { names: "config", valued: "-f --file --type --default",
        flags: "-l -z --list --get --get-all --get-regexp --global --local --system --worktree \
            --show-origin --show-scope --name-only --bool --int --null",
        needs: Needs::ListingOr("--get --get-all --get-regexp get list", 1) },
    Reporting { names: "remote", flags: "-v -n --verbose --push --all", valued: "",
        needs: Needs::ListingOr("get-url show", 0) },
    Reporting { names: "submodule", flags: "--recursive --cached", valued: "",
        needs: Needs::ListingOr("status summary", 0) },
    Reporting { names: "worktree", flags: "-v -z --porcelain --verbose", valued: "",
        needs: Needs::Action("list") },
    Reporting { names: "clean", flags: "-n -d -f -x -X -q --dry-run --force",
        valued: "-e --exclude", needs: Needs::Option("-n --dry-run") },
    Reporting { names: "add rm mv", valued: "", needs: Needs::Option("-n --dry-run"),
        flags: "-n -A -u -f -r -v --dry-run --all --update --force --cached --verbose" },
];

impl Reporting {
    pub fn of(subcommand: &str) -> Option<&'static Self> {
        REPORTING
            .iter()
            .find(|line| is_listed(line.names, subcommand))
    }

    /// Whether `words`, which follow the subcommand, are one of its reporting forms.
    pub fn accepts(&self, words: &[Word]) -> bool {
        // In `git config a.b --get`, the last word is the new value.
        let args = if self.names == "config" {
            OptionStyle::Getopt.parse_leading(words, self.valued)
        } else {
            OptionStyle::Getopt.parse(words, self.valued)
        };

        // An address such as `ext::sh` names a program.
        let is_open =
            |word: &Word| word.may_be_any_option() || word.spelling().starts_with("ext::");
        // For some of these subcommands, an option of the list takes no value.
        let is_open_value =
            |word: &Word| *word == Word::Unknown || word.spelling().starts_with("--");
        let mut values = args
            .options
            .iter()
            .filter_map(|option| option.value.as_ref());
        if !args.has_only(&[self.flags, self.valued])
            || args.operands_among_options().iter().any(is_open)
            || values.any(is_open_value)
        {
            return false;
        }

        // In `git stash -p list` and `git stash -- list`, the word is no action.
        let action = words.first().and_then(Word::text).unwrap_or_default();
        match self.needs {
            Needs::Nothing => true,
            Needs::Option(options) => args.has(options),
            Needs::Action(actions) => is_listed(actions, action),
            Needs::ListingOr(listing, most) => {
                let is_short = args.operands.len() <= most
                    && args
                        .operands
                        .iter()
                        .all(|word| word.is_single() && !word.is("edit"));
                is_short || args.has(listing) || is_listed(listing, action)
            }
        }
    }
}
