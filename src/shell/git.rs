//! What git's subcommands do to files and to the index.

use super::args::Args;
use super::commands::Role;
use super::target::Filter;
use super::walk::Walker;
use super::word::{Stream, Word};
use super::{GitScope, Glob, How, RefChange, Status, Target, Write};
use crate::util::glob::escape;
use crate::util::path::below;
use crate::util::text::is_listed;

const READ_ONLY: &str = "status log diff show blame annotate grep shortlog describe rev-parse rev-list ls-files ls-tree \
    ls-remote cat-file merge-base name-rev for-each-ref show-ref show-branch diff-tree diff-index diff-files range-diff \
    check-ignore check-attr count-objects cherry whatchanged var version help";
/// Subcommands that only report when given no operand, or one of these words.
const LISTING: &[(&str, &str)] = &[
    (
        "branch",
        "-l --list --contains --merged --no-merged --points-at --show-current",
    ),
    ("tag", "-l --list --contains --points-at"),
    ("remote", "get-url show"),
    ("reflog", "show -n"),
    ("worktree", "list"),
    ("submodule", "status summary"),
    ("config", "--get --get-all --get-regexp -l --list get list"),
];
/// Options that take a value, by subcommand.
const VALUED: &[(&str, &str)] = &[
    ("checkout", "-b -B --orphan --conflict --pathspec-from-file"),
    ("switch", "-c -C --create --force-create --orphan"),
    ("restore", "-s --source --pathspec-from-file"),
    ("clean", "-e --exclude"),
    (
        "commit",
        "-m -F -C -c -t -S= -u= --message --file --author --date --fixup --squash --trailer",
    ),
    ("stash", "-m --message"),
    ("push", "-o --push-option --repo"),
    ("tag", "-m -F -u"),
    ("update-ref", "-m"),
];
const HARD_RESET: How = How::Revert {
    to_index: false,
    resets_index: true,
};

fn lookup(table: &[(&str, &'static str)], subcommand: &str) -> Option<&'static str> {
    table
        .iter()
        .find(|(name, _)| *name == subcommand)
        .map(|(_, value)| *value)
}

fn only_reports(subcommand: &str, args: &Args) -> bool {
    let lists = |words: &str| {
        let changes = args.has("-d -D -m -M -c -C -u -e --edit --unset-upstream --set-upstream-to");
        !changes
            && (args.operands.is_empty()
                || args.has(words)
                || is_listed(words, args.operand(0).unwrap_or_default()))
    };
    args.has("-h --help")
        || (is_listed(READ_ONLY, subcommand)
            && !args.has("--output --ext-diff -O --open-files-in-pager"))
        || lookup(LISTING, subcommand).is_some_and(lists)
        || (subcommand == "stash" && is_listed("list show", args.operand(0).unwrap_or_default()))
        || (is_listed("clean add rm mv push", subcommand) && args.has("-n --dry-run"))
}

impl Walker {
    pub fn git(&mut self, words: &[Word]) -> Stream {
        let global = Args::parse_leading(words, "-C -c --git-dir --work-tree --namespace");
        global
            .values("-C --work-tree")
            .for_each(|dir| self.change_directory(dir));
        if global.operands.is_empty() {
            return Stream::Unknown;
        }
        let subcommand = global.operand(0).unwrap_or("…");
        let args = Args::parse(
            global.operands_from(1),
            lookup(VALUED, subcommand).unwrap_or_default(),
        );
        let is_cosmetic = |setting: &Word| {
            ["color.", "core.quotepath", "core.pager=cat"]
                .iter()
                .any(|start| setting.spelling().starts_with(start))
        };
        if only_reports(subcommand, &args) && global.values("-c").all(is_cosmetic) {
            if args.has("--show-toplevel")
                && self
                    .cwd()
                    .is_some_and(|cwd| below(&self.top, cwd).is_some())
            {
                return Stream::Text(self.top.clone());
            }
            return self
                .listed_by_git(subcommand, &args)
                .map_or(Stream::Unknown, Stream::Paths);
        }
        self.may_write();
        if !only_reports(subcommand, &args) {
            self.git_files(subcommand, &args);
            self.git_history(subcommand, &args);
            self.effects.commits |= is_listed(
                "commit merge revert cherry-pick am rebase stash",
                subcommand,
            );
        }
        Stream::Unknown
    }

    /// The files that a subcommand prints, for `xargs` or a substitution.
    fn listed_by_git(&self, subcommand: &str, args: &Args) -> Option<Vec<Target>> {
        let status = match subcommand {
            "ls-files" if args.has("-i --ignored -d --deleted") => return None,
            "ls-files" if args.has("-o --others") => Status::Untracked,
            "ls-files" => Status::Tracked,
            "diff" if args.has("--name-only") => Status::Tracked,
            _ => return None,
        };
        let paths = args.operands_from(args.separator.unwrap_or(if subcommand == "diff" {
            usize::MAX
        } else {
            0
        }));
        let here = [Word::Text(".".into())];
        let writes = self.pathspecs(
            if paths.is_empty() { &here } else { paths },
            How::Edit,
            false,
        );
        let filter = Filter {
            is_dir: Some(false),
            status: Some(status),
            none_of: vec!["*/.git/*".into()],
            ..Filter::default()
        };
        Some(
            writes
                .into_iter()
                .map(|write| write.target.filtered(filter.clone()))
                .collect(),
        )
    }

    fn git_files(&mut self, subcommand: &str, args: &Args) {
        let from_file = [Word::Unknown];
        let paths = if args.has("--pathspec-from-file") {
            &from_file[..]
        } else {
            &args.operands
        };
        let enters_submodules = args.has("--recurse-submodules");
        let whole = |how| self.pathspecs(&[Word::Text(":/".into())], how, enters_submodules);
        let named = |paths: &[Word], how| self.pathspecs(paths, how, enters_submodules);
        let writes = match subcommand {
            "checkout" | "switch"
                if args.has("-f --force --discard-changes")
                    && args.separator.is_none()
                    && !names_paths(args) =>
            {
                whole(HARD_RESET)
            }
            "checkout" if args.has("-b -B --orphan --detach") => Vec::new(),
            // Without `--`, the first operand may be a commit or a path; as a path it is harmless if no file has that name.
            "checkout" => match args.separator {
                Some(1..) => named(args.operands_from(1), HARD_RESET),
                None if args.operand(0) == Some("HEAD") => named(args.operands_from(1), HARD_RESET),
                None if args.operands == [Word::Unknown] => Vec::new(),
                None if args.operands.len() > 1 && !paths[0].spelling().contains('.') => {
                    named(paths, HARD_RESET)
                }
                _ => named(
                    paths,
                    How::Revert {
                        to_index: true,
                        resets_index: false,
                    },
                ),
            },
            "restore" if args.has("-S --staged") && !args.has("-W --worktree") => {
                named(paths, How::Unstage)
            }
            "restore" => {
                let resets_index = args.has("-S --staged");
                named(
                    paths,
                    How::Revert {
                        to_index: !resets_index && !args.has("-s --source"),
                        resets_index,
                    },
                )
            }
            "reset" if args.has("--hard") => whole(HARD_RESET),
            "reset" if args.has("--soft --keep --merge") => Vec::new(),
            "reset" if args.separator.is_some() || args.operands.len() > 1 => {
                named(paths, How::Unstage)
            }
            "reset"
                if args
                    .operand(0)
                    .is_none_or(|operand| operand.starts_with("HEAD")) =>
            {
                whole(How::Unstage)
            }
            "reset" => named(paths, How::Unstage),
            "read-tree" if args.has("-u") && args.has("--reset") => whole(HARD_RESET),
            "checkout-index" if args.has("-f --force") => {
                let how = How::Revert {
                    to_index: true,
                    resets_index: false,
                };
                if args.has("-a --all") {
                    whole(how)
                } else {
                    named(paths, how)
                }
            }
            "rm" if args.has("--cached") => named(paths, How::Unstage),
            // Without force, git itself refuses to remove a changed file.
            "rm" => named(
                paths,
                if args.has("-f --force") {
                    HARD_RESET
                } else {
                    How::Edit
                },
            ),
            "clean" => self.git_clean(args),
            "add" | "stage" => {
                let how = How::Stage {
                    untracked: !args.has("-u --update"),
                };
                if paths.is_empty() && args.has("-A --all -u --update") {
                    whole(how)
                } else {
                    named(paths, how)
                }
            }
            "commit" if args.has("-a --all") => whole(How::Stage { untracked: false }),
            "stash" => return self.git_stash(args),
            "mv" => {
                return self.copy(
                    if args.has("-f --force") {
                        Role::Moves
                    } else {
                        Role::MovesCarefully
                    },
                    args,
                );
            }
            "worktree" if args.operand(0) == Some("remove") && args.has("-f --force") => {
                return args
                    .operands_from(1)
                    .iter()
                    .for_each(|dir| self.write(dir, How::Delete { recursive: true }));
            }
            "submodule" => return self.git_submodule(args),
            _ => Vec::new(),
        };
        // Resetting to another commit takes back the one that saved them.
        let undoes_commit = subcommand == "reset"
            && self.stashes.is_empty()
            && args.operand(0).is_some_and(|commit| commit != "HEAD");
        let is_saved = |write: &Write| {
            self.tracked_changes_saved
                && !undoes_commit
                && matches!(write.how, How::Revert { .. } | How::Unstage)
        };
        let writes: Vec<Write> = writes
            .into_iter()
            .filter(|write| !is_saved(write))
            .collect();
        self.effects.writes.extend(writes);
        let stages_all = |write: &Write| {
            matches!(write.how, How::Stage { .. })
                && write
                    .git
                    .as_ref()
                    .is_some_and(|git| git.from_top || git.dir == write.target.root)
        };
        self.tracked_changes_saved |=
            subcommand == "commit" && self.effects.writes.iter().any(stages_all);
    }

    fn git_clean(&self, args: &Args) -> Vec<Write> {
        let how = How::Clean {
            untracked: !args.has("-X"),
            ignored: args.has("-x -X"),
            directories: args.has("-d") || !args.operands.is_empty(),
            repositories: args.count("-f --force") > 1,
        };
        let here = [Word::Text(".".into())];
        let mut writes = self.pathspecs(
            if args.operands.is_empty() {
                &here
            } else {
                &args.operands
            },
            how,
            false,
        );
        let spared = args
            .values("-e --exclude")
            .map(|pattern| pattern.spelling().trim_matches('/').to_owned());
        spare(
            &mut writes,
            spared.map(|pattern| format!("*/{pattern}")).collect(),
        );
        writes
    }

    fn git_stash(&mut self, args: &Args) {
        let action = args
            .operand(0)
            .filter(|_| args.separator != Some(0))
            .unwrap_or("push");
        match action {
            "push" | "save" => {
                let paths = if action == "push" {
                    args.operands_from(args.separator.unwrap_or(1))
                } else {
                    &[]
                };
                let how = How::Stash {
                    untracked: args.has("-u --include-untracked -a --all"),
                };
                let everything = [Word::Text(":/".into())];
                let writes = self.pathspecs(
                    if paths.is_empty() { &everything } else { paths },
                    how,
                    false,
                );
                self.tracked_changes_saved |=
                    paths.is_empty() && !args.has("-k --keep-index -p --patch -S --staged");
                self.effects.writes.extend(writes.clone());
                self.stashes.push(writes);
            }
            "pop" | "drop" | "clear" | "apply" | "branch" => {
                self.effects.unstashes |= !is_listed("drop clear", action);
                self.tracked_changes_saved = false;
                let entry = args
                    .operands
                    .get(if action == "branch" { 2 } else { 1 })
                    .map(Word::spelling);
                let own = if entry.is_none() && action != "apply" {
                    self.stashes.pop()
                } else {
                    None
                };
                if is_listed("drop clear", action) {
                    // Stashed and dropped on one line is simply discarded.
                    self.effects
                        .writes
                        .extend(own.iter().flatten().flat_map(as_discards));
                }
                if action == "clear" {
                    self.change_history(RefChange::DropStash {
                        entry: None,
                        pop: false,
                    });
                } else if own.is_none() && action != "apply" {
                    let entry = Some(entry.unwrap_or_else(|| "0".into()));
                    self.change_history(RefChange::DropStash {
                        entry,
                        pop: action != "drop",
                    });
                }
            }
            _ => {}
        }
    }

    fn git_submodule(&mut self, args: &Args) {
        if is_listed("update deinit", args.operand(0).unwrap_or_default()) && args.has("-f --force")
        {
            let writes = self.pathspecs(args.operands_from(1), HARD_RESET, true);
            self.effects.writes.extend(writes);
        }
    }

    /// A path that cannot be known could be any file here, and is taken to be all of them.
    fn pathspecs(&self, paths: &[Word], how: How, enters_submodules: bool) -> Vec<Write> {
        let Some(dir) = self.cwd() else {
            return Vec::new();
        };
        let (mut writes, mut spared) = (Vec::new(), Vec::new());
        let mut add = |target, from_top| {
            writes.push(Write {
                target,
                how,
                git: Some(GitScope {
                    dir: dir.into(),
                    from_top,
                    enters_submodules,
                }),
            });
        };
        for path in paths {
            let text = path.text().unwrap_or_default();
            if let Some(excluded) = [":!", ":^", ":(exclude)"]
                .iter()
                .find_map(|magic| text.strip_prefix(magic))
            {
                spared.push(format!(
                    "{}/{}",
                    escape(dir),
                    excluded.trim_start_matches("./").trim_end_matches('/')
                ));
            } else if let Some(rest) = [":/", ":(top)"]
                .iter()
                .find_map(|magic| text.strip_prefix(magic))
            {
                add(Target::pattern("/", rest, Glob::Git), true);
            } else if !text.is_empty() {
                add(
                    Target::pattern(dir, text.trim_start_matches(":(glob)"), Glob::Git),
                    false,
                );
            } else if let Some(targets) = path.targets(Some(dir)) {
                targets.into_iter().for_each(|target| add(target, false));
            } else if !matches!(how, How::Stage { .. } | How::Edit) {
                add(Target::path(dir), false);
            }
        }
        if spared.len() == paths.len() && !spared.is_empty() {
            add(Target::path(dir), false);
        }
        spare(&mut writes, spared);
        writes
    }
}

/// Whether `git checkout -f …` is about files, rather than the branch to switch to.
fn names_paths(args: &Args) -> bool {
    !args.has("-b -B -c -C")
        && (args.operands.len() > 1
            || args
                .operand(0)
                .is_some_and(|operand| operand.starts_with('.')))
}

/// Takes the paths that match `patterns`, and all below them, out of `writes`.
fn spare(writes: &mut [Write], patterns: Vec<String>) {
    let none_of: Vec<String> = patterns
        .into_iter()
        .flat_map(|pattern| [format!("{pattern}/*"), pattern])
        .collect();
    for write in writes.iter_mut().filter(|_| !none_of.is_empty()) {
        let filter = write.target.filter.get_or_insert_default();
        filter.none_of.extend(none_of.clone());
        filter.is_dir = Some(false);
    }
}

fn as_discards(stash: &Write) -> Vec<Write> {
    let clean = How::Clean {
        untracked: true,
        ignored: false,
        directories: true,
        repositories: false,
    };
    let hows = [HARD_RESET]
        .into_iter()
        .chain((stash.how == How::Stash { untracked: true }).then_some(clean));
    hows.map(|how| Write {
        how,
        ..stash.clone()
    })
    .collect()
}
