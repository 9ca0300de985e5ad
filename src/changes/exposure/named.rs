//! The paths that a call's words name, for programs whose effects are not known.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::shell::Effects;
use crate::util::path::resolve;
use crate::worktree::Stat;

/// So many different words are looked for on the disk.
const MAX_WORDS: usize = 256;
const MAX_WORD_BYTES: usize = 1_024;
/// These end a path inside a longer word, as in `--db=var/shop.db` or `open('var/x', 'w')`.
const SEPARATORS: &str = "'\"`=,;:()[]{}<>|&?\\$@";
/// SQLite keeps a database's latest changes in a file with this added to its name.
const SQLITE_LOG_SUFFIX: &str = "-wal";
/// An executable file this large is a program that the call runs or ships.
const LARGE_PROGRAM_BYTES: u64 = 1 << 20;

pub(super) struct NamedPath {
    /// Resolved.
    pub path: PathBuf,
    pub stat: Stat,
}

/// The files and directories that the arguments of the call's programs name, and the files that
/// `text` names. That is the whole command, whose heredocs may hold a script.
pub(super) fn paths_named(effects: &Effects, text: &str) -> Vec<NamedPath> {
    if !effects.may_write {
        return Vec::new();
    }

    let mut candidates = Candidates::default();
    for run in &effects.runs {
        let Some(dir) = &run.dir else { continue };
        for word in run.argv.iter().skip(1) {
            candidates.add(dir, word, Wanted::FileOrDirectory);
            for part in parts_of(word) {
                candidates.add(dir, part, Wanted::FileOrDirectory);
            }
        }
    }

    let dirs: BTreeSet<&String> = effects.runs.iter().flat_map(|run| &run.dir).collect();
    let looks_like_a_file = |part: &&str| part.contains(['/', '.']);
    for part in parts_of(text).filter(looks_like_a_file) {
        for dir in &dirs {
            candidates.add(dir, part, Wanted::File);
        }
    }
    candidates.found
}

fn parts_of(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|letter: char| letter.is_whitespace() || SEPARATORS.contains(letter));
    // In `sqlite:///var/shop.db`, three slashes come before a relative path.
    parts.map(|part| part.strip_prefix("///").unwrap_or(part))
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    File,
    FileOrDirectory,
}

#[derive(Default)]
struct Candidates {
    tried: BTreeSet<PathBuf>,
    found: Vec<NamedPath>,
}

impl Candidates {
    fn add(&mut self, dir: &str, word: &str, wanted: Wanted) {
        let may_be_path = !word.is_empty() && !word.starts_with('-') && word.len() < MAX_WORD_BYTES;
        if !may_be_path || self.tried.len() >= MAX_WORDS {
            return;
        }
        let typed = Path::new(dir).join(word);
        if !self.tried.insert(typed.clone()) || Stat::of(&typed).is_none() {
            return;
        }

        let path = resolve(&typed);
        let Some(stat) = Stat::of(&path) else { return };
        let is_large_program = stat.mode & 0o100 != 0 && stat.size > LARGE_PROGRAM_BYTES;
        if stat.is_dir() && wanted == Wanted::FileOrDirectory {
            self.found.push(NamedPath { path, stat });
        } else if stat.is_regular_file() && !is_large_program {
            self.found.push(NamedPath { path, stat });
            self.add(dir, &format!("{word}{SQLITE_LOG_SUFFIX}"), Wanted::File);
        }
    }
}
