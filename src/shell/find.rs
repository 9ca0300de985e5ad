//! `find`: which paths its tests select, and what its actions do to them.

use super::target::Filter;
use super::walk::Walker;
use super::word::{Stream, Word};
use super::{How, Target};
use crate::util::glob::escape;
use crate::util::text::is_listed;

const TESTS_WITH_A_VALUE: &str = "-mtime -mmin -atime -amin -ctime -cmin -newer -newermt -size -perm -user -group \
    -uid -gid -inum -links -regex -iregex -lname -samefile -printf -regextype";
const NEUTRAL: &str = "( ) -a -and -depth -xdev -mount -print -print0 -ls -quit -true";

/// The tests read so far.
#[derive(Default)]
struct Selection {
    filter: Filter,
    /// It also depends on what only the disk knows, such as a file's age.
    is_vague: bool,
}

impl Walker {
    pub fn find(&mut self, words: &[Word]) -> Stream {
        let words = &words[words
            .iter()
            .take_while(|word| is_listed("-H -L -P", &word.spelling()))
            .count()..];
        let is_root = |word: &&Word| !word.spelling().starts_with(['-', '(', '!']);
        let (roots, expression) = words.split_at(words.iter().take_while(is_root).count());
        let here = [Word::Text(".".into())];
        let roots = if roots.is_empty() { &here[..] } else { roots };
        let starts: Option<Vec<Vec<Target>>> =
            roots.iter().map(|root| root.targets(self.cwd())).collect();
        let selected = |selection: &Selection| match &starts {
            Some(starts) if !selection.is_vague => Word::Paths(
                starts
                    .concat()
                    .into_iter()
                    .map(|start| start.filtered(selection.filter.clone()))
                    .collect(),
            ),
            _ => Word::Unknown,
        };
        let mut selection = Selection::default();
        let (mut rest, mut negated, mut previous) = (expression.iter(), false, String::new());
        while let Some(word) = rest.next() {
            let primary = word.spelling();
            match primary.as_str() {
                "-delete" => self.write(&selected(&selection), How::Delete { recursive: false }),
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let template: Vec<Word> = rest
                        .by_ref()
                        .take_while(|word| !word.is(";") && !word.is("+"))
                        .cloned()
                        .collect();
                    self.run_with(&template, "{}", &selected(&selection));
                    selection.is_vague = true;
                }
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" | "…" => drop(self.may_write()),
                _ => selection.test(
                    &primary,
                    negated,
                    &previous,
                    &mut rest,
                    self.cwd().unwrap_or_default(),
                ),
            }
            negated = matches!(primary.as_str(), "!" | "-not");
            previous = primary;
        }
        match selected(&selection) {
            Word::Paths(targets) => Stream::Paths(targets),
            _ => Stream::Unknown,
        }
    }
}

impl Selection {
    fn test(
        &mut self,
        primary: &str,
        negated: bool,
        previous: &str,
        rest: &mut std::slice::Iter<'_, Word>,
        cwd: &str,
    ) {
        let filter = &mut self.filter;
        let precedes_or = rest.clone().next().is_some_and(|next| next.is("-o"));
        let mut value = || rest.next().map(Word::spelling).unwrap_or_default();
        match primary {
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                let pattern = match value() {
                    name if primary.ends_with("name") && primary != "-wholename" => {
                        format!("name:{name}")
                    }
                    path if path.starts_with(['/', '*']) => path,
                    path => format!("{}/{}", escape(cwd), path.trim_start_matches("./")),
                };
                // Two patterns that must both match are more than a filter can say.
                self.is_vague |= pattern.ends_with('…')
                    || !(negated || filter.any_of.is_empty() || is_listed("-o -or", previous));
                if negated {
                    &mut filter.none_of
                } else {
                    &mut filter.any_of
                }
                .push(pattern);
            }
            "-prune" if precedes_or => {
                for pattern in std::mem::take(&mut filter.any_of) {
                    filter
                        .none_of
                        .extend([format!("{}/*", pattern.replace("name:", "*/")), pattern]);
                }
                filter.is_dir = None;
            }
            "-type" => match value().as_str() {
                kind @ ("f" | "d") => filter.is_dir = Some((kind == "d") != negated),
                _ => self.is_vague = true,
            },
            "-maxdepth" => filter.max_depth = value().parse().ok(),
            "-mindepth" => self.is_vague |= value() != "1",
            "!" | "-not" | "-prune" | "-o" | "-or" => {}
            _ if is_listed(NEUTRAL, primary) => self.is_vague |= negated,
            _ => {
                self.is_vague = true;
                if is_listed(TESTS_WITH_A_VALUE, primary) {
                    value();
                }
            }
        }
    }
}
