//! Turns git's pathspecs into writes.

use crate::shell::effects::{GitScope, How, Write};
use crate::shell::target::{Glob, Target};
use crate::shell::word::Word;
use crate::util::glob::escape;

/// What `git reset --hard` does to a file.
pub(super) const HARD_RESET: How = How::Revert {
    to_index: false,
    resets_index: true,
};

const EXCLUDE_MAGIC: [&str; 3] = [":!", ":^", ":(exclude)"];
const TOP_MAGIC: [&str; 2] = [":/", ":(top)"];
const GLOB_MAGIC: &str = ":(glob)";

/// Where a git command runs, and what it does to the files that its pathspecs name.
#[derive(Clone, Copy)]
pub(super) struct Pathspecs<'a> {
    /// If this is unknown then so is the repository, and no write can be named.
    dir: Option<&'a str>,
    how: How,
    enters_submodules: bool,
}

impl<'a> Pathspecs<'a> {
    pub fn new(dir: Option<&'a str>, how: How) -> Self {
        Self {
            dir,
            how,
            enters_submodules: false,
        }
    }

    pub fn entering_submodules(self, enters_submodules: bool) -> Self {
        Self {
            enters_submodules,
            ..self
        }
    }

    pub fn whole_repository(self) -> Vec<Write> {
        self.named(&[Word::from(":/")])
    }

    /// For a subcommand that takes the working directory when given no path.
    pub fn named_or_here(self, paths: &[Word]) -> Vec<Write> {
        if paths.is_empty() {
            self.named(&[Word::from(".")])
        } else {
            self.named(paths)
        }
    }

    pub fn named(self, paths: &[Word]) -> Vec<Write> {
        let Some(dir) = self.dir else {
            return Vec::new();
        };
        let write = |target, from_top| Write {
            target,
            how: self.how,
            git: Some(GitScope {
                dir: dir.to_owned(),
                from_top,
                enters_submodules: self.enters_submodules,
            }),
        };

        let mut writes = Vec::new();
        let mut excluded = Vec::new();
        for path in paths {
            if let Some(pattern) = strip_magic(path, &EXCLUDE_MAGIC) {
                let relative = pattern.trim_start_matches("./").trim_end_matches('/');
                excluded.push(format!("{}/{relative}", escape(dir)));
            } else if let Some(pattern) = strip_magic(path, &TOP_MAGIC) {
                writes.push(write(Target::pattern("/", pattern, Glob::Git), true));
            } else {
                for target in self.targets(dir, path) {
                    writes.push(write(target, false));
                }
            }
        }

        // Exclusions alone mean everything else in the directory.
        if !excluded.is_empty() && excluded.len() == paths.len() {
            writes.push(write(Target::path(dir), false));
        }
        exclude(&mut writes, &excluded);
        writes
    }

    fn targets(self, dir: &str, path: &Word) -> Vec<Target> {
        // The shell left the wildcards in quoted text alone, so they are git's.
        if let Some(text) = path.text()
            && !text.is_empty()
        {
            let pattern = text.trim_start_matches(GLOB_MAGIC);
            return vec![Target::pattern(dir, pattern, Glob::Git)];
        }

        // An unknown path could be any file here. Where work could be lost, it counts as all.
        let loses_nothing = matches!(self.how, How::Stage { .. } | How::Edit);
        match path.targets(Some(dir)) {
            Some(targets) => targets,
            None if loses_nothing => Vec::new(),
            None => vec![Target::path(dir)],
        }
    }
}

fn strip_magic<'a>(path: &'a Word, spellings: &[&str]) -> Option<&'a str> {
    let text = path.text()?;
    spellings.iter().find_map(|magic| text.strip_prefix(magic))
}

/// Takes the paths that match `patterns`, and all below them, out of `writes`.
pub(super) fn exclude(writes: &mut [Write], patterns: &[String]) {
    for write in writes {
        for pattern in patterns {
            let filter = write.target.filter.get_or_insert_default();
            filter
                .none_of
                .extend([format!("{pattern}/*"), pattern.clone()]);
            // A selected directory would cover the excluded files in it, so only files count.
            filter.is_dir = Some(false);
        }
    }
}
