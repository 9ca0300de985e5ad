//! Programs that take sources to a destination: `cp`, `mv`, `ln`, `git mv` and `rsync`.

use crate::shell::commands::TARGET_DIRECTORY;
use crate::shell::effects::How;
use crate::shell::options::{Args, Argument};
use crate::shell::walker::Walker;
use crate::shell::word::Word;

/// With one of these, a file at the destination is kept or asked about.
const SPARES_DESTINATION: &str = "-n --no-clobber -i --interactive -b --backup";
const RECURSIVE: &str = "-r -R -a --recursive --archive";
const RSYNC_DELETES: &str = "--delete --del --delete-after --delete-before";
const RSYNC_FILTERS: &str = "--exclude --exclude-from -f --filter";

#[derive(Clone, Copy)]
pub(in crate::shell) enum Transfer {
    Copy,
    Move,
    Link,
    GitMove,
}

impl Transfer {
    fn removes_source(self) -> bool {
        matches!(self, Self::Move | Self::GitMove)
    }

    fn replaces_files(self, args: &Args<Word>) -> bool {
        if args.has(SPARES_DESTINATION) {
            return false;
        }
        match self {
            Self::Copy | Self::Move => true,
            Self::Link | Self::GitMove => args.has("-f --force"),
        }
    }
}

impl Walker {
    pub fn transfer(&mut self, transfer: Transfer, args: &Args<Word>) {
        let Some((destination, sources)) = destination_and_sources(args) else {
            self.may_write();
            return;
        };

        let how = if transfer.replaces_files(args) && !self.is_rebuilt_from_itself(destination) {
            How::Overwrite
        } else {
            How::Edit
        };

        // In `cp a b`, only the disk knows whether `b` is a directory, so both readings count.
        let destination_may_be_file = sources.len() == 1 && !args.has(TARGET_DIRECTORY);
        for source in sources {
            if transfer.removes_source() {
                self.write(source, How::MoveAway);
            }
            let Some(name) = file_name(source) else {
                self.may_write();
                continue;
            };

            let inside = destination.clone().append(Word::Text(format!("/{name}")));
            self.write(&inside, how);
            if destination_may_be_file {
                self.write(destination, how);
            }
        }

        // A source may be a directory, whose files are not named.
        if transfer.removes_source() || args.has(RECURSIVE) {
            self.may_write();
        }
    }

    /// In `sort a > tmp && mv tmp a`, the line has read `a` and written something, so the move
    /// is taken for an edit of `a`.
    fn is_rebuilt_from_itself(&self, destination: &Word) -> bool {
        if self.effects.writes.is_empty() {
            return false;
        }
        let targets = destination.targets(self.cwd()).unwrap_or_default();
        self.effects
            .reads
            .iter()
            .any(|read| targets.contains(&read.target))
    }

    pub(super) fn rsync(&mut self, args: &Args<Word>) {
        self.may_write();
        if args.has("-n --dry-run") {
            return;
        }

        self.transfer(Transfer::Copy, args);

        // What the source holds is not known, so a mirror may delete all at the destination.
        let [source, destination] = &args.operands[..] else {
            return;
        };
        let mirrors = args.has(RSYNC_DELETES) && !args.has(RSYNC_FILTERS);
        let copies_contents = source.spelling().ends_with('/');
        let is_remote = destination.spelling().contains(':');
        if mirrors && copies_contents && !is_remote {
            self.write(destination, How::Delete { recursive: true });
        }
    }
}

fn destination_and_sources(args: &Args<Word>) -> Option<(&Word, &[Word])> {
    if let Some(dir) = args.value(TARGET_DIRECTORY) {
        return Some((dir, &args.operands));
    }
    if args.operands.len() < 2 {
        return None;
    }
    args.operands.split_last()
}

/// The name that a source gets in a directory. `dir/.` has none: it stands for all in `dir`.
fn file_name(source: &Word) -> Option<&str> {
    let path = source.text()?.trim_end_matches('/');
    match path.rsplit('/').next()? {
        "." => None,
        name => Some(name),
    }
}
