//! The paths that a host's settings hide from its agent.
//!
//! A hook runs outside the sandbox, and the agent can read what the hook keeps. So a copy of a
//! hidden file would hand it over. In doubt a path counts as hidden: letter case is ignored, and so
//! is whether the sandbox or the profile that hides it is in use.

use std::path::{Path, PathBuf};

use crate::util::glob;
use crate::util::path::{normalize, prefixes, resolve};
use crate::worktree::Worktree;

/// Its methods take absolute paths, with the symlinks among their directories resolved.
#[derive(Debug, Default)]
pub struct HiddenPaths(Vec<Denial>);

#[derive(Debug)]
struct Denial {
    /// An absolute plain glob in lower case, which is empty for the root.
    pattern: String,
    /// Directories below it that the agent may read all the same.
    exceptions: Vec<PathBuf>,
}

impl HiddenPaths {
    /// Whether `path` is hidden, by its own name or by a directory above it.
    pub fn hides(&self, path: &Path) -> bool {
        let text = folded(path);
        self.denials_for(path)
            .any(|denial| prefixes(&text).any(|prefix| glob::matches(&denial.pattern, prefix)))
    }

    /// Whether `dir`, or anything that it could hold, is hidden.
    pub fn may_hide_below(&self, dir: &Path) -> bool {
        let contents = format!("{}/**", glob::escape(folded(dir).trim_end_matches('/')));
        self.denials_for(dir)
            .any(|denial| glob::overlap(&format!("{}/**", denial.pattern), &contents))
    }

    /// Also hides what `other` hides.
    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    fn denials_for(&self, path: &Path) -> impl Iterator<Item = &Denial> {
        self.0
            .iter()
            .filter(move |denial| !denial.exceptions.iter().any(|dir| path.starts_with(dir)))
    }

    /// Hides what `pattern` matches. Of `readable`, those that lie deeper stay open.
    pub(super) fn hide(&mut self, pattern: &PathPattern, readable: &[PathBuf]) {
        let real_dir = resolve(&pattern.dir);
        let mut exceptions: Vec<PathBuf> = Vec::new();
        if pattern.is_literal() {
            exceptions = readable.iter().map(|dir| resolve(dir)).collect();
            exceptions.retain(|dir| dir.starts_with(&real_dir) && *dir != real_dir);
        }

        // A hidden name may be a symlink, and then both it and what it leads to are hidden.
        let mut spellings = vec![&pattern.dir, &real_dir];
        spellings.dedup();
        for dir in spellings {
            let whole = format!("{}/{}", glob::escape(&folded(dir)), pattern.rest);
            self.0.push(Denial {
                pattern: whole
                    .replace("//", "/")
                    .trim_end_matches('/')
                    .to_lowercase(),
                exceptions: exceptions.clone(),
            });
        }
    }
}

fn folded(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}

/// A path from a host's settings, which may have wildcards.
pub(super) struct PathPattern {
    /// The absolute path up to the first name with a wildcard.
    pub dir: PathBuf,
    /// The names from there on, as a plain glob.
    rest: String,
}

impl PathPattern {
    /// The plain glob `pattern`, read from `base` even if it begins with a slash.
    pub fn below(base: &Path, pattern: &str) -> Self {
        let mut names: Vec<&str> = pattern
            .split('/')
            .filter(|name| !matches!(*name, "" | "."))
            .collect();
        // To hide all that is in a directory is to hide the directory.
        while names.last() == Some(&"**") {
            names.pop();
        }

        // A name such as `[draft` is no valid glob, and so stands for itself.
        let is_glob = |name: &&str| glob::has_wildcard(name) && glob::validate(name).is_ok();
        let first_glob = names.iter().position(is_glob).unwrap_or(names.len());
        let (literal, rest) = names.split_at(first_glob);

        Self {
            dir: normalize(&base.join(glob::unescape(&literal.join("/")))),
            rest: rest.join("/"),
        }
    }

    /// A path that is absolute, begins with `~`, or else is read from `base`.
    pub fn of_path(pattern: &str, base: &Path, user_home: &Path) -> Self {
        if pattern == "~" || pattern.starts_with("~/") {
            Self::below(user_home, &pattern[1..])
        } else if pattern.starts_with('/') {
            Self::below(Path::new("/"), pattern)
        } else {
            Self::below(base, pattern)
        }
    }

    pub fn everything() -> Self {
        Self::below(Path::new("/"), "")
    }

    pub fn is_literal(&self) -> bool {
        self.rest.is_empty()
    }
}

/// The directories in which a session that now works in `cwd` may have been started.
///
/// No payload says which it was, and the hosts read settings and relative paths from there.
pub(super) fn possible_start_dirs(worktree: &Worktree, cwd: &Path) -> Vec<PathBuf> {
    let mut dirs = vec![worktree.project_root.clone(), worktree.root.clone()];

    // Codex runs a hook where its session began, even if the call works elsewhere.
    let process_dir = std::env::current_dir().unwrap_or_default();
    for dir in [resolve(cwd), process_dir] {
        let in_worktree = dir
            .ancestors()
            .take_while(|above| above.starts_with(&worktree.root));
        dirs.extend(in_worktree.map(Path::to_owned));
    }

    dirs.sort();
    dirs.dedup();
    dirs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hiding(pattern: &str, readable: &[&str]) -> HiddenPaths {
        let readable: Vec<PathBuf> = readable.iter().map(PathBuf::from).collect();
        let pattern = PathPattern::of_path(pattern, Path::new("/p/[id]"), Path::new("/u"));
        let mut hidden = HiddenPaths::default();
        hidden.hide(&pattern, &readable);
        hidden
    }

    #[test]
    fn a_hidden_directory_hides_all_below_it_and_no_name_that_begins_alike() {
        for pattern in ["~/keys", "~/keys/", "~/keys/**", "/u/KEYS", "../../u/keys"] {
            let hidden = hiding(pattern, &[]);

            assert!(hidden.hides(Path::new("/u/keys/a/b")), "{pattern}");
            assert!(!hidden.hides(Path::new("/u/keys2")), "{pattern}");
            assert!(!hidden.hides(Path::new("/u")), "{pattern}");
            assert!(hidden.may_hide_below(Path::new("/")), "{pattern}");
            assert!(hidden.may_hide_below(Path::new("/u")), "{pattern}");
            assert!(hidden.may_hide_below(Path::new("/u/keys/a")), "{pattern}");
            assert!(!hidden.may_hide_below(Path::new("/u/docs")), "{pattern}");
        }
    }

    #[test]
    fn wildcards_in_the_name_of_the_base_directory_stand_for_themselves() {
        let hidden = hiding("**/*.pem", &[]);

        assert!(hidden.hides(Path::new("/p/[id]/a/.b.pem")));
        assert!(hidden.may_hide_below(Path::new("/p/[id]/a")));
        assert!(!hidden.hides(Path::new("/p/i/b.pem")));
    }

    #[test]
    fn only_a_deeper_directory_is_an_exception() {
        let hidden = hiding("/", &["/u/work"]);
        assert!(hidden.hides(Path::new("/u/a")));
        assert!(!hidden.hides(Path::new("/u/work/a")));
        assert!(!hidden.may_hide_below(Path::new("/u/work")));

        assert!(hiding("~/keys", &["/u", "/u/keys"]).hides(Path::new("/u/keys/a")));
        assert!(hiding("~/**/*.pem", &["/u/work"]).hides(Path::new("/u/work/a.pem")));
    }

    #[test]
    fn what_a_hidden_symlink_leads_to_is_hidden_too() {
        let scratch = tempfile::tempdir().unwrap();
        let dir = resolve(scratch.path());
        std::fs::create_dir(dir.join("dotfiles")).unwrap();
        std::os::unix::fs::symlink("dotfiles", dir.join("keys")).unwrap();

        let hidden = hiding(&format!("{}/keys/*", dir.display()), &[]);

        assert!(hidden.hides(&dir.join("keys/a")));
        assert!(hidden.hides(&dir.join("dotfiles/a")));
    }
}
