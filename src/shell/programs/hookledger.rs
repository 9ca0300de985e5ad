//! The `hookledger` command itself, when an agent runs it.

use crate::shell::options::Args;
use crate::shell::walker::Walker;
use crate::shell::word::{UNKNOWN, Word};
use crate::util::text::is_listed;

/// `--version` is not among them, since `restore` takes it with a value.
const REPORTING_OPTIONS: &str = "-h --help --dry-run";
const REPORTING_SUBCOMMANDS: &str =
    "status log context history sessions search show diff blame help completions";
const PERSON_ONLY_SUBCOMMANDS: &str = "allow forget uninstall-hooks";

impl Walker<'_> {
    pub(super) fn hookledger(&mut self, args: &Args<Word>) {
        let subcommand = args.operand(0).unwrap_or(UNKNOWN);
        let asks_for_report =
            args.has(REPORTING_OPTIONS) && !args.operands.contains(&Word::Unknown);
        let only_reports = is_listed(REPORTING_SUBCOMMANDS, subcommand) && !args.has("--dismiss");
        if args.operands.is_empty() || asks_for_report || only_reports {
            return;
        }

        self.effects.restores |= is_listed("restore undo redo", subcommand);
        self.effects.restores_whole |= subcommand == "restore" && args.has("--whole --version");
        if is_listed("undo redo", subcommand) && self.scope.doubt.is_none() {
            self.effects.undo_count += 1;
        }
        if is_listed(PERSON_ONLY_SUBCOMMANDS, subcommand) {
            self.effects.person_only = Some(subcommand.to_owned());
        }

        self.in_process(|walker| {
            for dir in args.values("-C") {
                walker.enter(dir);
            }
            walker.may_write();
        });
    }
}
