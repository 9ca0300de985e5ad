//! Notes the effects that a walk finds, each once however many ways lead to it.

use std::rc::Rc;

use super::doubt::Doubt;
use super::effects::{HistoryChange, How, Read, RefChange, Run, Write};
use super::walker::{Mark, Walker};
use super::word::{Stream, Word};
use crate::util::text::is_listed;

/// Writing to these changes nothing on disk.
const HARMLESS_FILES: &str =
    "/dev/null /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2 /dev/fd/63";

/// How far back an equal effect is looked for. One that is missed is merely listed twice.
const MAX_COMPARED: usize = 256;

/// An effect that may rest on a doubt.
trait Doubtful {
    fn doubt(&mut self) -> &mut Option<Doubt>;

    /// Whether the two are equal but for their doubts.
    fn is_like(&self, other: &Self) -> bool;
}

impl Doubtful for Write {
    fn doubt(&mut self) -> &mut Option<Doubt> {
        &mut self.doubt
    }

    fn is_like(&self, other: &Self) -> bool {
        self.target == other.target
            && self.how == other.how
            && self.git == other.git
            && self.mode_change == other.mode_change
    }
}

impl Doubtful for Run {
    fn doubt(&mut self) -> &mut Option<Doubt> {
        &mut self.doubt
    }

    fn is_like(&self, other: &Self) -> bool {
        self.argv == other.argv && self.dir == other.dir
    }
}

impl Doubtful for HistoryChange {
    fn doubt(&mut self) -> &mut Option<Doubt> {
        &mut self.doubt
    }

    fn is_like(&self, other: &Self) -> bool {
        self.dir == other.dir && self.change == other.change
    }
}

/// Adds `new`, unless one like it stands at `from` or later. What happens on any way without a
/// doubt has none.
fn add<T: Doubtful>(effects: &mut Vec<T>, from: Option<usize>, mut new: T) {
    let earlier = effects.iter_mut().skip(from.unwrap_or(usize::MAX));
    let mut compared = earlier.rev().take(MAX_COMPARED);
    match compared.find(|old| old.is_like(&new)) {
        Some(old) if new.doubt().is_none() => *old.doubt() = None,
        Some(_) => {}
        None => effects.push(new),
    }
}

impl Walker<'_> {
    pub fn mark(&self) -> Mark {
        Mark {
            reads: self.effects.reads.len(),
            writes: self.effects.writes.len(),
            runs: self.effects.runs.len(),
            history: self.effects.history.len(),
        }
    }

    /// Notes that what runs here may write files that it does not name.
    pub fn may_write(&mut self) {
        self.effects.may_write = true;
        if let Some(cwd) = &self.scope.shell.cwd
            && !self.effects.dirs.contains(cwd)
        {
            self.effects.dirs.push(cwd.clone());
        }
    }

    /// For a command that is not understood: it may write, and what it prints is unknown.
    pub fn give_up(&mut self) -> Stream {
        self.may_write();
        Stream::Unknown
    }

    pub fn write(&mut self, file: &Word, how: How) {
        let Some(targets) = file.targets(self.cwd()) else {
            self.effects.changes_unknown_files |= matches!(how, How::Overwrite | How::Edit);
            self.effects.deletes_unknown_files |= matches!(how, How::Delete { .. });
            self.may_write();
            return;
        };
        self.note_writes(targets.into_iter().map(|target| Write::new(target, how)));
    }

    pub fn write_all(&mut self, files: &[Word], how: How) {
        for file in files {
            self.write(file, how);
        }
    }

    pub fn note_writes(&mut self, writes: impl IntoIterator<Item = Write>) {
        // After `"${a:?}"` has ended the shell, the rest of its command does nothing.
        if !self.scope.is_running() {
            return;
        }

        for mut write in writes {
            if is_listed(HARMLESS_FILES, &write.target.root) {
                continue;
            }
            let is_removed = |dir: &String| write.removes_dir(dir);
            if self.scope.shell.known_dirs.iter().any(is_removed) {
                Rc::make_mut(&mut self.scope.shell.known_dirs).retain(|dir| !is_removed(dir));
            }

            write.doubt.clone_from(&self.scope.doubt);
            self.writes_found += 1;
            let from = self.repeated_from.map(|mark| mark.writes);
            add(&mut self.effects.writes, from, write);
        }
    }

    pub fn note_run(&mut self, run: Run) {
        self.runs_found += 1;
        let from = self.repeated_from.map(|mark| mark.runs);
        add(&mut self.effects.runs, from, run);
    }

    pub fn change_history(&mut self, dir: &str, change: RefChange) {
        let change = HistoryChange {
            dir: dir.to_owned(),
            change,
            doubt: self.scope.doubt.clone(),
        };
        let from = self.repeated_from.map(|mark| mark.history);
        add(&mut self.effects.history, from, change);
    }

    /// A read that is unknown or in doubt is left out, since a read permits an overwrite.
    pub fn read(&mut self, file: &Word, last_line: Option<usize>) {
        if self.scope.doubt.is_some() {
            return;
        }

        let from = self.repeated_from.map_or(usize::MAX, |mark| mark.reads);
        for target in file.targets(self.cwd()).unwrap_or_default() {
            let earlier = self.effects.reads.iter().skip(from);
            let mut compared = earlier.rev().take(MAX_COMPARED);
            if !compared.any(|read| read.target == target) {
                self.effects.reads.push(Read { target, last_line });
            }
        }
    }
}
