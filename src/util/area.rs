//! A file, a directory or a glob in a worktree: what a claim, a task or a note is about.

use std::fmt;

use fast_glob::glob_match;
use serde::{Deserialize, Serialize};

use super::path::RepoPath;

const SPECIAL: [char; 4] = ['*', '?', '[', '{'];

/// Held as one glob over paths from the worktree's root. A directory is `dir/**`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Area(String);

pub fn escape(text: &str) -> String {
    let needs_escape = |c: char| SPECIAL.contains(&c) || matches!(c, '\\' | ']' | '}' | '!');
    text.chars()
        .flat_map(|c| needs_escape(c).then_some('\\').into_iter().chain([c]))
        .collect()
}

pub fn unescape(pattern: &str) -> String {
    let mut chars = pattern.chars();
    std::iter::from_fn(|| {
        chars
            .next()
            .and_then(|c| if c == '\\' { chars.next() } else { Some(c) })
    })
    .collect()
}

/// The byte offsets of the characters among `marks` that are not escaped.
pub fn unescaped<'a>(pattern: &'a str, marks: &'a [char]) -> impl Iterator<Item = usize> + 'a {
    let mut escaped = false;
    pattern.char_indices().filter_map(move |(at, c)| {
        let counts = !escaped && marks.contains(&c);
        escaped = !escaped && c == '\\';
        counts.then_some(at)
    })
}

/// The plain text before a name's first wildcard and after its last; `None` if it has none.
fn plain_ends(name: &str) -> Option<(&str, &str)> {
    let first = unescaped(name, &SPECIAL).next()?;
    Some((
        &name[..first],
        &name[unescaped(name, &['*', '?', ']', '}'])
            .last()
            .map_or(name.len(), |last| last + 1)..],
    ))
}

/// Between two globs this errs towards yes.
fn names_meet(one: &str, other: &str) -> bool {
    match (plain_ends(one), plain_ends(other)) {
        (None, _) => glob_match(other, unescape(one)),
        (_, None) => glob_match(one, unescape(other)),
        (Some((start, end)), Some((other_start, other_end))) => {
            (start.starts_with(other_start) || other_start.starts_with(start))
                && (end.ends_with(other_end) || other_end.ends_with(end))
        }
    }
}

impl Area {
    pub fn file(path: &RepoPath) -> Self {
        Self(escape(path.as_str()))
    }

    pub fn directory(path: &RepoPath) -> Self {
        Self(
            RepoPath::from(&*escape(path.as_str()))
                .join(&"**".into())
                .as_str()
                .into(),
        )
    }

    pub fn is_glob(text: &str) -> bool {
        text.contains(SPECIAL)
    }

    /// One whose last part has no extension, such as `src/*`, takes in the directories that it matches.
    pub fn glob(pattern: &str) -> anyhow::Result<Self> {
        fast_glob::validate(pattern)
            .map_err(|error| anyhow::anyhow!("{pattern} is not a valid glob: {error}"))?;
        let last = pattern.rsplit('/').next().unwrap_or_default();
        Ok(Self(if last == "**" || last.contains('.') {
            pattern.into()
        } else {
            format!("{pattern}/**")
        }))
    }

    pub fn contains(&self, path: &RepoPath) -> bool {
        glob_match(&self.0, path.as_str())
            || self
                .0
                .strip_suffix("/**")
                .is_some_and(|dir| glob_match(dir, path.as_str()))
    }

    /// Whether some path could be in both.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (one, other): (Vec<&str>, Vec<&str>) =
            (self.0.split('/').collect(), other.0.split('/').collect());
        // `meets[i][j]`: the parts from `i` on and those from `j` on can match one path.
        let mut meets = vec![vec![false; other.len() + 2]; one.len() + 2];
        for (i, j) in (0..=one.len())
            .rev()
            .flat_map(|i| (0..=other.len()).rev().map(move |j| (i, j)))
        {
            meets[i][j] = match (one.get(i).copied(), other.get(j).copied()) {
                (None, None) => true,
                (Some("**"), _) | (_, Some("**")) => meets[i + 1][j] || meets[i][j + 1],
                (Some(name), Some(other_name)) => {
                    meets[i + 1][j + 1] && names_meet(name, other_name)
                }
                _ => false,
            };
        }
        meets[0][0]
    }

    /// The deepest plain path that holds all of it.
    pub fn base(&self) -> RepoPath {
        let plain: Vec<&str> = self
            .0
            .split('/')
            .take_while(|name| plain_ends(name).is_none())
            .collect();
        unescape(&plain.join("/")).as_str().into()
    }
}

impl fmt::Display for Area {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = unescape(&self.0);
        RepoPath::from(
            text.strip_suffix("**")
                .filter(|dir| !dir.is_empty())
                .unwrap_or(&text),
        )
        .fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::seeded(3_000))]
        #[test]
        fn areas_that_share_a_path_overlap(globs in ["((a|b|\\*|\\*\\*)/){0,2}(a|b[.]rs|\\*|\\*[.]rs|a\\*|\\*\\*)"; 2], path in "((a|b)/){0,3}(a|ab|b[.]rs)") {
            let [one, other] = globs.map(|glob| Area::glob(&glob).unwrap());
            let path = RepoPath::from(&*path);
            assert!(one.overlaps(&other) || !(one.contains(&path) && other.contains(&path)));
        }
    }

    #[test]
    fn areas_that_cannot_share_a_path_do_not_overlap() {
        for (one, other) in [
            ("src/*.rs", "src/*.md"),
            ("src/**", "docs/**"),
            ("**/*.md", "src/a.rs"),
            ("src/a*", "src/b*"),
            ("src/*.rs", "src/db/a.rs"),
        ] {
            assert!(
                !Area::glob(one)
                    .unwrap()
                    .overlaps(&Area::glob(other).unwrap()),
                "{one} {other}"
            );
        }
        assert!(Area::file(&"app/[id].tsx".into()).contains(&"app/[id].tsx".into()));
    }
}
