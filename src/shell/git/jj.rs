//! The commands of Jujutsu that discard the changes in a worktree that it shares with git.

use super::pathspec::{HARD_RESET, Pathspecs};
use crate::shell::effects::How;
use crate::shell::options::{Args, OptionStyle};
use crate::shell::walker::Walker;
use crate::shell::word::Word;

/// Jujutsu tracks every file that is not ignored, so new ones go too.
const REMOVE_NEW_FILES: How = How::Clean {
    untracked: true,
    ignored: false,
    directories: true,
    repositories: false,
};

impl Walker<'_> {
    pub fn jj(&mut self, args: &Args<Word>) {
        for dir in args.values("-R --repository") {
            self.enter(dir);
        }
        self.may_write();

        let is_working_copy = |revision: &Word| revision.is("@");
        let rest = args.operands_from(1);
        let mut revisions = args.values("-t --to --into -c --changes-in -r");
        if args.has("-h --help") || !revisions.all(is_working_copy) {
            return;
        }
        let paths = match args.operand(0) {
            Some("restore") => rest,
            Some("abandon") if rest.is_empty() || rest.iter().any(is_working_copy) => &[],
            _ => return,
        };

        let Some(place) = self.git_place(&OptionStyle::Getopt.parse(&[], "")) else {
            return;
        };
        for how in [HARD_RESET, REMOVE_NEW_FILES] {
            let pathspecs = Pathspecs::new(&place, how);
            self.note_writes(match paths {
                [] => pathspecs.whole_repository(),
                paths => pathspecs.named(paths),
            });
        }
    }
}
