//! The branches on a remote that `git push` would overwrite or delete.

use crate::shell::effects::RefChange;
use crate::shell::options::Args;
use crate::shell::word::Word;

const ALL_BRANCHES: &str = "*";

/// `current` is the branch that the line has switched to, if any.
pub(super) fn forced_pushes(args: &Args<Word>, current: Option<&str>) -> Vec<RefChange> {
    let push = Push {
        remote: args.operand(0).unwrap_or("origin"),
        current,
    };
    let is_forced = args.has("-f --force --force-with-lease");
    let deletes = args.has("-d --delete");

    if args.has("--mirror") || (is_forced && args.has("--all --branches")) {
        return vec![push.onto(ALL_BRANCHES, None)];
    }

    let refspecs = args.operands_from(1);
    if refspecs.is_empty() && is_forced && !args.has("--tags") {
        return vec![push.onto("HEAD", Some("HEAD"))];
    }

    let mut changes = Vec::new();
    for refspec in refspecs.iter().filter_map(Word::text) {
        // The forms are `BRANCH` and `SOURCE:BRANCH`. A `+` forces, and no source deletes.
        let names = refspec.trim_start_matches('+');
        let (source, branch) = names.split_once(':').unwrap_or((names, names));

        if deletes || source.is_empty() {
            changes.push(push.onto(branch, None));
        } else if is_forced || refspec.starts_with('+') {
            changes.push(push.onto(branch, Some(source)));
        }
    }
    changes
}

struct Push<'a> {
    remote: &'a str,
    current: Option<&'a str>,
}

impl Push<'_> {
    fn onto(&self, branch: &str, source: Option<&str>) -> RefChange {
        let branch = match branch {
            "HEAD" => self.current,
            name => Some(name),
        };
        let source = match source {
            Some("HEAD") => self.current.or(source),
            other => other,
        };

        RefChange::ForcePush {
            remote: self.remote.to_owned(),
            branch: branch.map(|name| name.trim_start_matches("refs/heads/").to_owned()),
            source: source.map(str::to_owned),
        }
    }
}
