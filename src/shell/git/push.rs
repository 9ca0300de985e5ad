//! The branches on a remote that `git push` would overwrite or delete.

use super::settings::GitPlace;
use crate::shell::effects::RefChange;
use crate::shell::options::Args;
use crate::shell::walker::Walker;
use crate::shell::word::Word;

const ALL_BRANCHES: &str = "*";

/// `SOURCE:BRANCH`, in short names. No source deletes the branch.
struct Refspec {
    source: String,
    /// `None` if only the source was given.
    branch: Option<String>,
    is_forced: bool,
}

impl Refspec {
    fn parse(text: &str) -> Self {
        let names = match text.trim_start_matches('+') {
            // A lone colon stands for every branch that both sides have.
            ":" => "*:*",
            names => names,
        };
        let (source, branch) = match names.rsplit_once(':') {
            Some((source, branch)) => (source, Some(short_name(branch))),
            None => (names, None),
        };
        Self {
            source: short_name(source),
            branch,
            is_forced: text.starts_with('+'),
        }
    }

    /// Where this refspec of the settings sends the local branch `name`.
    fn destination_of(&self, name: &str) -> Option<String> {
        let branch = self.branch.as_ref().unwrap_or(&self.source);
        let Some((start, end)) = self.source.split_once('*') else {
            return (self.source == name).then(|| branch.clone());
        };
        let middle = name.strip_prefix(start)?.strip_suffix(end)?;
        Some(branch.replacen('*', middle, 1))
    }
}

fn short_name(reference: &str) -> String {
    let name = reference.strip_prefix("refs/").unwrap_or(reference);
    match name.strip_prefix("heads/").unwrap_or(name) {
        "@" => "HEAD".to_owned(),
        name => name.to_owned(),
    }
}

impl Walker<'_> {
    pub(super) fn forced_pushes(&self, place: &GitPlace, args: &Args<Word>) -> Vec<RefChange> {
        if args.has("-n --dry-run") {
            return Vec::new();
        }
        let remote = self.push_remote(place, args);
        let mirrors =
            args.has("--mirror") || self.git_flag(place, &format!("remote.{remote}.mirror"));
        let is_forced = mirrors || args.has("-f --force") || args.has("--force-with-lease");
        let deletes = args.has("-d --delete");

        let refspecs = if mirrors || args.has("--all --branches") {
            vec![Refspec::parse(ALL_BRANCHES)]
        } else {
            self.refspecs(place, &remote, args)
        };

        let mut changes = Vec::new();
        for refspec in refspecs {
            let deletes = deletes || refspec.source.is_empty();
            if !(deletes || is_forced || refspec.is_forced) {
                continue;
            }

            // After a switch on the same line, `HEAD` is not what the repository says that it is.
            let or_switched_to = |name: &str| match name {
                "HEAD" => self.git.branch.clone(),
                name => Some(name.to_owned()),
            };
            let source = or_switched_to(&refspec.source).unwrap_or("HEAD".to_owned());
            changes.push(RefChange::ForcePush {
                remote: remote.clone(),
                branch: or_switched_to(refspec.branch.as_ref().unwrap_or(&refspec.source)),
                source: if deletes { None } else { Some(source) },
            });
        }
        changes
    }

    fn push_remote(&self, place: &GitPlace, args: &Args<Word>) -> String {
        if let Some(given) = args
            .operand(0)
            .or(args.value("--repo").and_then(Word::text))
        {
            let is_origin = self.git_value(place, "remote.origin.url").as_deref() == Some(given);
            return if is_origin { "origin" } else { given }.to_owned();
        }

        let branch = self.current_branch(place).unwrap_or_default();
        self.git_value(place, &format!("branch.{branch}.pushRemote"))
            .or_else(|| self.git_value(place, "remote.pushDefault"))
            .or_else(|| self.git_value(place, &format!("branch.{branch}.remote")))
            .unwrap_or("origin".to_owned())
    }

    /// Those of the command, completed from the settings, or else those of the settings.
    fn refspecs(&self, place: &GitPlace, remote: &str, args: &Args<Word>) -> Vec<Refspec> {
        let configured = self.git_values(place, &format!("remote.{remote}.push"));
        let configured: Vec<Refspec> = configured.iter().map(|text| Refspec::parse(text)).collect();
        let mode = self.git_value(place, "push.default").unwrap_or_default();
        let upstream_of = |branch: &str| match mode.as_str() {
            "upstream" | "tracking" => Some(short_name(
                &self.git_value(place, &format!("branch.{branch}.merge"))?,
            )),
            _ => None,
        };

        let given = args.operands_from(1);
        if given.is_empty() {
            return match mode.as_str() {
                _ if args.has("--tags") => Vec::new(),
                _ if !configured.is_empty() => configured,
                "nothing" => Vec::new(),
                "matching" => vec![Refspec::parse(":")],
                _ => vec![Refspec {
                    branch: self
                        .current_branch(place)
                        .and_then(|name| upstream_of(&name)),
                    ..Refspec::parse("HEAD")
                }],
            };
        }

        let mut refspecs: Vec<_> = given
            .iter()
            .filter_map(Word::text)
            .map(Refspec::parse)
            .collect();
        for refspec in &mut refspecs {
            if refspec.branch.is_some() || refspec.source == "HEAD" || args.has("-d --delete") {
                continue;
            }
            refspec.branch = upstream_of(&refspec.source);
            for mapping in configured.iter().rev() {
                if let Some(branch) = mapping.destination_of(&refspec.source) {
                    refspec.branch = Some(branch);
                    refspec.is_forced |= mapping.is_forced;
                }
            }
        }
        refspecs
    }
}
