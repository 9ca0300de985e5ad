//! Turns git's pathspecs into writes.

use gix_pathspec::{MagicSignature, Pattern, SearchMode};

use super::settings::GitPlace;
use crate::shell::effects::{GitScope, How, Write};
use crate::shell::target::{Glob, Target};
use crate::shell::word::Word;
use crate::util::glob::{escape, in_any_case};

/// What `git reset --hard` does to a file.
pub(super) const HARD_RESET: How = How::Revert {
    to_index: false,
    resets_index: true,
};

/// Where a git command runs, and what it does to the files that its pathspecs name.
#[derive(Clone, Copy)]
pub(super) struct Pathspecs<'a> {
    pub place: &'a GitPlace,
    pub how: How,
    pub enters_submodules: bool,
    pub only_staged: bool,
}

impl<'a> Pathspecs<'a> {
    pub fn new(place: &'a GitPlace, how: How) -> Self {
        Self {
            place,
            how,
            enters_submodules: false,
            only_staged: false,
        }
    }

    pub fn whole_repository(self) -> Vec<Write> {
        vec![self.write(Target::path(&self.place.work_tree))]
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
        let mut targets = Vec::new();
        let mut excluded = Vec::new();
        for path in paths {
            // The shell left the wildcards in quoted text alone, so they are git's.
            let Some(text) = path.text() else {
                targets.extend(self.unspelled_targets(path));
                continue;
            };
            // git refuses a pathspec that does not parse.
            let Ok(pathspec) = gix_pathspec::parse(text.as_bytes(), self.place.pathspec_defaults)
            else {
                continue;
            };

            if !pathspec.is_excluded() {
                targets.push(self.target(&pathspec));
            } else if pathspec.attributes.is_empty() {
                excluded.push(self.absolute_pattern(&pathspec));
            }
        }

        // Exclusions alone mean everything else in the directory.
        if !excluded.is_empty() && excluded.len() == paths.len() {
            targets.push(Target::path(&self.place.dir));
        }
        let mut writes: Vec<Write> = targets
            .into_iter()
            .map(|target| self.write(target))
            .collect();
        exclude(&mut writes, &excluded);
        writes
    }

    pub fn write(self, target: Target) -> Write {
        Write {
            git: Some(GitScope {
                dir: self.place.work_tree.clone(),
                enters_submodules: self.enters_submodules,
                only_staged: self.only_staged,
            }),
            ..Write::new(target, self.how)
        }
    }

    fn start_of(self, pathspec: &Pattern) -> &'a str {
        if pathspec.signature.contains(MagicSignature::TOP) {
            &self.place.work_tree
        } else {
            &self.place.dir
        }
    }

    /// One with `attr:` is taken to select all that its path does.
    fn target(self, pathspec: &Pattern) -> Target {
        let mut target = Target::pattern(self.start_of(pathspec), &pattern_of(pathspec), Glob::Git);
        if let Some(Glob::Git(pattern)) = &mut target.glob {
            pattern.insert_str(0, magic_of(pathspec));
        }
        target
    }

    fn absolute_pattern(self, pathspec: &Pattern) -> String {
        let start = escape(self.start_of(pathspec));
        let absolute = Target::resolve(&start, &pattern_of(pathspec)).root;
        format!("{}{absolute}", magic_of(pathspec))
    }

    /// An unknown path could be any file here. Where work could be lost, it counts as all.
    fn unspelled_targets(self, path: &Word) -> Vec<Target> {
        let dir = &self.place.dir;
        let loses_nothing = matches!(self.how, How::Stage { .. } | How::Edit);
        match path.targets(Some(dir)) {
            Some(targets) => targets,
            None if loses_nothing => Vec::new(),
            None => vec![Target::path(dir)],
        }
    }
}

fn pattern_of(pathspec: &Pattern) -> String {
    let mut pattern = pathspec.path().to_string();
    if pathspec.search_mode == SearchMode::Literal {
        pattern = escape(&pattern);
    }
    if pathspec.signature.contains(MagicSignature::ICASE) {
        pattern = in_any_case(&pattern);
    }
    pattern
}

/// The magic that a pattern cannot express by itself.
fn magic_of(pathspec: &Pattern) -> &'static str {
    match pathspec.search_mode {
        SearchMode::PathAwareGlob => ":(glob)",
        SearchMode::ShellGlob | SearchMode::Literal => "",
    }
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
