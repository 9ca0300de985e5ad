//! Programs that take sources to a destination: `cp`, `mv`, `ln`, `git mv` and `rsync`.

use crate::shell::effects::{How, ModeChange, Write};
use crate::shell::options::{Args, Argument};
use crate::shell::program::TARGET_DIRECTORY;
use crate::shell::surroundings::FileKind;
use crate::shell::target::{Filter, NAME_PREFIX, Target};
use crate::shell::walker::Walker;
use crate::shell::word::Word;
use crate::util::text::is_listed;

/// With one of these, a file at the destination is kept or asked about.
const SPARES_DESTINATION: &str = "-n --no-clobber -i --interactive -b --backup";
const SETS_MODE: &str = "-m --mode -p --preserve -a --archive";
const RECURSIVE: &str = "-r -R -a --recursive --archive";
const RSYNC_DELETES: &str = "--delete --del --delete-after --delete-before --delete-during \
    --delete-delay --delete-excluded";
const RSYNC_FILTERS: &str = "--include --exclude-from --files-from -f --filter";

/// How many entries of a source are compared with the destination. Past that, any file there
/// may be replaced.
const MAX_COMPARED_ENTRIES: usize = 5_000;

#[derive(Clone, Copy)]
pub(in crate::shell) enum Transfer {
    Copy,
    /// A copy that may leave out any of the files.
    FilteredCopy,
    Move,
    Link,
    GitMove,
}

impl Transfer {
    fn removes_source(self) -> bool {
        matches!(self, Self::Move | Self::GitMove)
    }

    /// A plain `cp` writes into the file that is there, which so keeps its permissions.
    fn brings_a_mode(self, args: &Args<Word>) -> bool {
        self.removes_source() || args.has(SETS_MODE)
    }

    fn replaces_files(self, args: &Args<Word>) -> bool {
        // In `mv -i -f`, the last one wins.
        let last_option = args.options.last().map(|option| option.name.as_str());
        let ends_in_force = matches!(self, Self::Move) && last_option == Some("-f");
        if args.has(SPARES_DESTINATION) && !ends_in_force {
            return false;
        }
        match self {
            Self::Copy | Self::Move => true,
            Self::FilteredCopy => false,
            Self::Link | Self::GitMove => args.has("-f --force"),
        }
    }
}

impl Walker<'_> {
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
        let replaces_dir = args.has("-T --no-target-directory");
        for source in sources {
            let inside = match file_name(source) {
                Some(name) => destination.clone().append(Word::Text(format!("/{name}"))),
                None => destination.clone(),
            };
            let is_renamed =
                destination_may_be_file && (replaces_dir || !self.is_surely_dir(destination));
            let new_place = if is_renamed { destination } else { &inside };

            let reaches_namesakes = match transfer {
                Transfer::Link => false,
                Transfer::FilteredCopy => true,
                _ => how == How::Overwrite,
            };
            if reaches_namesakes {
                self.write_namesakes(source, new_place, how, args.has(RECURSIVE));
            }
            if source.text().is_some() && self.is_surely_dir(source) {
                self.count_on_dir(new_place);
            }
            if transfer.removes_source() {
                self.move_away(source, new_place);
            }
            if file_name(source).is_none() {
                self.may_write();
                continue;
            }

            self.write(&inside, how);
            if destination_may_be_file {
                self.write(destination, how);
            }
            if transfer.brings_a_mode(args) && !self.is_surely_dir(source) {
                self.set_mode_of(new_place, how);
            }
        }

        // A source may be a directory, whose files are not named.
        if transfer.removes_source() || args.has(RECURSIVE) {
            self.may_write();
        }
    }

    /// git could not give a tracked file its old permissions back, so they are kept as for `chmod`.
    fn set_mode_of(&mut self, file: &Word, how: How) {
        let targets = file.targets(self.cwd()).unwrap_or_default();
        self.note_writes(targets.into_iter().map(|target| Write {
            mode_change: Some(ModeChange::Single),
            ..Write::new(target, how)
        }));
    }

    /// For several paths, `new_place` is the directory that they go to.
    fn move_away(&mut self, source: &Word, new_place: &Word) {
        let Some(targets) = source.targets(self.cwd()) else {
            self.may_write();
            return;
        };
        let moves_to = self.path_of(new_place);
        self.note_writes(targets.into_iter().map(|target| Write {
            moves_to: moves_to.clone(),
            ..Write::new(target, How::MoveAway)
        }));
    }

    /// Notes the files in the directory `new_place` that have a namesake in `source`, which is a
    /// directory or a pattern.
    fn write_namesakes(&mut self, source: &Word, new_place: &Word, how: How, is_recursive: bool) {
        let targets = source.targets(self.cwd()).unwrap_or_default();
        let (Some(source), Some(new_place)) = (targets.first(), self.path_of(new_place)) else {
            return;
        };
        if (source.is_literal() && !is_recursive) || source.root == new_place {
            return;
        }

        let disk = self.surroundings;
        let mut pending = vec![String::new()];
        let mut compared = 0;
        while let Some(dir) = pending.pop() {
            for name in disk.names_in(&format!("{}{dir}", source.root)) {
                compared += 1;
                if compared > MAX_COMPARED_ENTRIES {
                    let only_files = Filter {
                        is_dir: Some(false),
                        ..Filter::default()
                    };
                    let any_file = Target::path(new_place).filtered(only_files);
                    self.note_writes([Write::new(any_file, how)]);
                    return;
                }

                let relative = format!("{dir}/{name}");
                let path = format!("{new_place}{relative}");
                let kind = disk.kind_of(&path);
                let is_dir = kind == Some(FileKind::Dir);
                if kind.is_none() || !source.covers(&format!("{}{relative}", source.root), is_dir) {
                    continue;
                }
                if !is_dir {
                    self.write(&Word::Text(path), how);
                } else if is_recursive {
                    pending.push(relative);
                }
            }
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

        // To rsync, `dir/` stands for all in `dir`, and `-t` and `-i` mean something else.
        let mut copy = args.clone();
        copy.options
            .retain(|option| is_listed(RECURSIVE, &option.name));
        let Some((destination, sources)) = copy.operands.split_last_mut() else {
            return;
        };
        if args.has("--remove-source-files") {
            self.write_all(sources, How::MoveAway);
        }
        if destination.spelling().contains(':') {
            return;
        }
        for source in sources {
            if source.spelling().ends_with('/') {
                *source = source.clone().append(Word::from("."));
            }
        }
        if args.has("--exclude") || args.has(RSYNC_FILTERS) {
            self.transfer(Transfer::FilteredCopy, &copy);
        } else if !args.has("--ignore-existing") {
            self.transfer(Transfer::Copy, &copy);
        }

        // What the source will hold is not known, so a mirror may delete all at the destination.
        if let [source, destination] = &copy.operands[..]
            && args.has(RSYNC_DELETES)
            && !args.has(RSYNC_FILTERS)
        {
            let mirror = match file_name(source) {
                Some(name) => destination.clone().append(Word::Text(format!("/{name}"))),
                None if source.text().is_some() => destination.clone(),
                None => return,
            };
            self.delete_all_but_excluded(&mirror, args);
        }
    }

    fn delete_all_but_excluded(&mut self, mirror: &Word, args: &Args<Word>) {
        let Some(root) = self.path_of(mirror) else {
            return;
        };

        let mut filter = Filter::default();
        for pattern in args.values("--exclude") {
            let pattern = pattern.spelling();
            let pattern = pattern.trim_matches('/');
            filter.none_of.push(format!("{NAME_PREFIX}{pattern}"));
            filter
                .none_of
                .extend([format!("*/{pattern}"), format!("*/{pattern}/*")]);
            filter.is_dir = Some(false);
        }

        let mut target = Target::path(root);
        if !filter.none_of.is_empty() && !args.has("--delete-excluded") {
            target = target.filtered(filter);
        }
        self.note_writes([Write::new(target, How::Delete { recursive: true })]);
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
