//! Parses a git command, and hands it to the files that know its subcommand.

use super::safe_options::Reporting;
use super::settings::GitPlace;
use crate::shell::effects::How;
use crate::shell::options::{Args, Argument, OptionStyle};
use crate::shell::walker::{Flow, GitSetting, Walker};
use crate::shell::word::{Stream, UNKNOWN, Word};
use crate::util::text::is_listed;

/// The options before the subcommand that take a value.
const GLOBAL_VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env";

/// The options before the subcommand that cannot make it run a program.
const SAFE_GLOBAL: &str = "-C -c -P -v --no-pager --no-optional-locks --literal-pathspecs \
    --no-replace-objects --work-tree --version";

/// How the `-c` settings begin that only change how output looks. Any other may name a program.
const COSMETIC_SETTINGS: [&str; 3] = ["color.", "core.quotepath", "core.abbrev"];

/// Subcommands that change something. Like those that report, they cannot be aliases.
const CHANGING: &str = "am apply archive bisect checkout checkout-index cherry-pick clone commit \
    fetch gc init merge pull push read-tree rebase reset restore revert stage switch update-ref";

/// These have a second name, as in `git stash drop`.
const HAS_ACTIONS: &str = "stash worktree remote reflog";

const MAKES_COMMITS: &str = "commit merge revert cherry-pick am rebase stash";

/// The options of a subcommand that take a value.
fn valued_options(subcommand: &str) -> &'static str {
    match subcommand {
        "archive" | "diff" | "log" | "show" => "-o --output",
        "checkout" => "-b -B --orphan --conflict --pathspec-from-file",
        "clean" => "-e --exclude",
        "commit" => {
            "-m -F -C -c -t -S= -u= --message --file --author --date --fixup --squash --trailer"
        }
        "config" => "-f --file --type",
        "merge" | "cherry-pick" | "rebase" | "revert" => "-m -s -X --message --onto",
        "push" => "-o --push-option --repo",
        "restore" => "-s --source --pathspec-from-file",
        "stash" => "-m --message",
        "switch" => "-c -C --create --force-create --orphan",
        "tag" => "-m -F -u",
        "update-ref" => "-m",
        _ => "",
    }
}

impl Walker<'_> {
    /// The caller keeps the shell apart, because `git -C` is walked as a `cd`.
    pub fn git(&mut self, words: &[Word], flow: Flow<'_>) -> Stream {
        let global = OptionStyle::Getopt.parse_leading(words, GLOBAL_VALUED);
        for dir in global.values("-C") {
            self.enter(dir);
        }
        let has_unknown_value = global
            .values(GLOBAL_VALUED)
            .any(|value| *value == Word::Unknown);
        if !global.has_only(&[SAFE_GLOBAL])
            || !global.values("-c").all(is_cosmetic)
            || has_unknown_value
        {
            self.may_write();
        }

        let Some((subcommand, rest)) = global.operands.split_first() else {
            return Stream::Unknown;
        };
        let subcommand = subcommand.text().unwrap_or(UNKNOWN);
        let is_builtin = is_listed(CHANGING, subcommand) || Reporting::of(subcommand).is_some();
        if is_builtin && asks_for_help(subcommand, rest) {
            return Stream::Unknown;
        }

        let place = self.git_place(&global);
        if !self.only_reports(place.as_ref(), subcommand, rest) {
            self.may_write();
        }
        if is_listed(MAKES_COMMITS, subcommand) && self.effects.may_write {
            self.effects.commits = true;
        }

        // In an unknown directory the repository is unknown too, and nothing can be noted.
        let Some(place) = place else {
            return Stream::Unknown;
        };
        if !is_builtin {
            let options = &words[..words.len() - global.operands.len()];
            return self.git_alias(&place, options, subcommand, rest);
        }

        let args = OptionStyle::Getopt.parse(rest, valued_options(subcommand));
        let is_dry_run = is_listed("clean add rm mv", subcommand) && args.has("-n --dry-run");
        if self.effects.may_write && !is_dry_run {
            self.git_changes(&place, subcommand, &args, rest);
        }
        if flow.is_captured {
            return self.git_output(&place, subcommand, &args);
        }
        Stream::Unknown
    }

    fn git_changes(
        &mut self,
        place: &GitPlace,
        subcommand: &str,
        args: &Args<Word>,
        words: &[Word],
    ) {
        if is_listed("diff log show archive", subcommand) {
            for file in args.values("-o --output") {
                self.write(file, How::Overwrite);
            }
        }

        match (subcommand, args.operand(0)) {
            ("config", _) => self.git_config(args),
            // A directory that leaves the checkout goes with the ignored files in it.
            ("sparse-checkout", _) => self.effects.deletes_unknown_files = true,
            ("clone", _) | ("worktree", Some("add")) => self.git.made_repository = true,
            ("init", _) => {
                self.git.made_repository = true;
                if let Some(dir) = args.operands.last() {
                    self.count_on_dir(dir);
                }
            }
            ("submodule", Some("foreach")) => self.in_each_submodule(place, words),
            ("checkout" | "switch", Some(start)) => self.note_tracking(start, args),
            _ => {}
        }
        self.git_files(place, subcommand, args);
        self.git_history(place, subcommand, args);
    }

    /// `git switch -c NAME origin/main` makes `main` the new branch's upstream.
    fn note_tracking(&mut self, start: &str, args: &Args<Word>) {
        if let Some(created) = args.value("-b -B -c -C --create").and_then(Word::text)
            && let Some(upstream) = start.strip_prefix("origin/")
            && !args.has("--no-track")
        {
            self.git.settings.push(GitSetting {
                key: format!("branch.{created}.merge"),
                value: upstream.to_owned(),
            });
        }
    }

    fn in_each_submodule(&mut self, place: &GitPlace, words: &[Word]) {
        let is_own_word = |word: &&Word| word.is("foreach") || word.spelling().starts_with('-');
        let command: Vec<_> = words
            .iter()
            .skip_while(is_own_word)
            .map(Word::spelling)
            .collect();
        for root in self.surroundings.submodules(&place.top) {
            self.new_shell(&command.join(" "), &[], Flow::DETACHED, |walker| {
                walker.scope.shell.cwd = Some(root);
            });
        }
    }

    /// Walks what the alias `name` stands for. `options` are those before it.
    fn git_alias(
        &mut self,
        place: &GitPlace,
        options: &[Word],
        name: &str,
        rest: &[Word],
    ) -> Stream {
        let Some(alias) = self.git_value(place, &format!("alias.{name}")) else {
            return Stream::Unknown;
        };

        if let Some(script) = alias.strip_prefix('!') {
            // git runs it at the root, and hands its own settings on.
            self.git.settings.extend_from_slice(&place.settings);
            self.new_shell(
                &format!("{script} \"$@\""),
                rest,
                Flow::DETACHED,
                |walker| {
                    walker.scope.shell.cwd = Some(place.work_tree.clone());
                },
            );
            return Stream::Unknown;
        }

        // The directory has been entered already.
        let mut words = Vec::new();
        let mut options = options.iter();
        while let Some(option) = options.next() {
            if option.is("-C") {
                options.next();
            } else {
                words.push(option.clone());
            }
        }
        words.extend(shlex::split(&alias).into_iter().flatten().map(Word::Text));
        words.extend_from_slice(rest);
        self.nested(|walker| walker.git(&words, Flow::DETACHED));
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
    setting == "core.pager=cat"
        || COSMETIC_SETTINGS
            .iter()
            .any(|start| setting.starts_with(start))
}
