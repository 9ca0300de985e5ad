//! `cd` and its like, and which directories can be counted on to exist.

use std::path::Path;
use std::rc::Rc;

use crate::shell::doubt::{self, Doubt};
use crate::shell::options::{Args, Argument};
use crate::shell::scope::ExitStatus;
use crate::shell::surroundings::FileKind;
use crate::shell::target::Target;
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::{Stream, UNKNOWN, Word};
use crate::util::path::below;
use crate::util::push_bounded;

const MAX_KNOWN_DIRS: usize = 64;

impl Walker<'_> {
    /// Walks `cd`, `pushd` or `popd`.
    pub(super) fn cd(&mut self, name: &str, args: &Args<Word>, flow: Flow<'_>) -> Stream {
        let left = self.scope.shell.cwd.clone();
        let goes_back = args.operand(0) == Some("-");

        if name == "popd" {
            let Some(pushed) = self.scope.shell.pushed_dirs.pop() else {
                return Stream::default();
            };
            self.scope.shell.cwd = pushed;
        } else if goes_back {
            self.scope.shell.cwd = self.scope.shell.previous_dir.clone();
        } else {
            let dir = match args.operands.first() {
                Some(dir) => dir.clone(),
                None => self.variable("HOME").unwrap_or(Word::from("")),
            };
            if self.fails_to_enter(&dir, flow) {
                let cd = doubt::quoted(&format!("{name} {}", dir.spelling()));
                self.scope.assume(Doubt::CdFails(cd));
                self.scope.status = ExitStatus::Failure;
                return Stream::default();
            }
            self.enter(&dir);
        }

        if name == "pushd" {
            self.scope.shell.pushed_dirs.push(left.clone());
        }
        self.scope.shell.previous_dir = left;
        self.scope.status = ExitStatus::Success;
        if name == "cd" && !goes_back {
            Stream::default()
        } else {
            Stream::Unknown
        }
    }

    fn fails_to_enter(&mut self, dir: &Word, flow: Flow<'_>) -> bool {
        // Where a failure ends the call, the disk need not be asked. `|| exit` then counts as dead.
        if flow.decides && self.scope.shell.definitions.traps.is_empty() {
            return false;
        }
        if dir.is("") || self.is_surely_dir(dir) {
            return false;
        }

        // On a way that is doubtful already, the disk decides. Otherwise ways would double.
        let is_missing_anyway = self.scope.doubt.is_some() && self.path_of(dir).is_some();
        is_missing_anyway || self.choose(vec![false, true])
    }

    /// Whether `dir` is there, or has been made by the line, and has not been removed since.
    pub(super) fn is_surely_dir(&self, dir: &Word) -> bool {
        let known = &self.scope.shell.known_dirs;
        let Some(path) = self.path_of(dir) else {
            return match dir {
                // These were found on disk a moment before.
                Word::Paths(_) => true,
                Word::Pattern(pattern) => pattern.ends_with('/'),
                _ => known.iter().any(|name| name == UNKNOWN),
            };
        };

        let holds = |inner: &str| below(&path, inner).is_some();
        if known.iter().any(|inner| holds(inner)) {
            return true;
        }
        let exists = self.cwd().is_some_and(holds)
            || self.surroundings.kind_of(&path) == Some(FileKind::Dir);
        let mut writes = self.effects.writes.iter();
        exists && !writes.any(|write| write.doubt.is_none() && write.removes_dir(&path))
    }

    pub fn count_on_dir(&mut self, dir: &Word) {
        let path = self.path_of(dir).unwrap_or(UNKNOWN.to_owned());
        if !dir.is("") && !self.scope.shell.known_dirs.contains(&path) {
            let known = Rc::make_mut(&mut self.scope.shell.known_dirs);
            push_bounded(known, path, MAX_KNOWN_DIRS);
        }
    }

    /// `mkdir` fails where a file is in the way, and without `-p` where the parent is missing.
    pub(super) fn note_made_dirs(&mut self, args: &Args<Word>) {
        for dir in &args.operands {
            if let Some(path) = self.path_of(dir) {
                let parent = Path::new(&path).parent().unwrap_or(Path::new("/"));
                let parent = Word::from(&*parent.to_string_lossy());
                let has_parent = args.has("-p --parents") || self.is_surely_dir(&parent);
                if !has_parent || self.surroundings.kind_of(&path) == Some(FileKind::Other) {
                    continue;
                }
            }
            self.count_on_dir(dir);
        }
    }

    /// The name that `mktemp` makes up is not known, but its directory is, and that it is new.
    pub(super) fn mktemp(&mut self, args: &Args<Word>) -> Stream {
        self.may_write();
        let template = args.operands.first();
        let dir = match args.value("-p --tmpdir") {
            Some(dir) => dir.clone(),
            None if template.is_some() && !args.has("-t --tmpdir") => Word::from("."),
            None => Word::Text(
                self.surroundings
                    .variable("TMPDIR")
                    .unwrap_or("/tmp".into()),
            ),
        };
        let name = template.map_or(Some("tmp"), Word::text);

        let (Some(dir), Some(name)) = (self.path_of(&dir), name) else {
            self.count_on_dir(&Word::Unknown);
            return Stream::SomeName;
        };
        let number = self.scope.shell.known_dirs.len();
        let path = Target::resolve(&dir, &format!("{name}.{number}{UNKNOWN}")).root;
        self.count_on_dir(&Word::from(&*path));
        Stream::line(&path)
    }
}
