//! What git's subcommands do to branches and tags.

use super::args::Args;
use super::walk::Walker;
use super::word::Word;
use super::{HistoryChange, RefChange};

impl Walker {
    pub fn change_history(&mut self, change: RefChange) {
        self.effects.history.extend(
            self.scope
                .cwd
                .clone()
                .map(|dir| HistoryChange { dir, change }),
        );
    }

    pub fn git_history(&mut self, subcommand: &str, args: &Args) {
        let set = |reference: String, to: Option<&str>| RefChange::Set {
            reference,
            to: to.map(str::to_owned),
            keeps_files: false,
        };
        let branch = |name: &str| format!("refs/heads/{name}");
        let names = args.operands.iter().filter_map(Word::text);
        let forced = args.has("-f --force");
        let changes: Vec<RefChange> = match (subcommand, args.operand(0)) {
            ("reset", Some(commit))
                if args.operands.len() == 1 && args.separator != Some(0) && commit != "HEAD" =>
            {
                let reference = self.branch.as_deref().map_or("HEAD".into(), branch);
                let to = Some(commit.replacen("HEAD", self.branch.as_deref().unwrap_or("HEAD"), 1));
                vec![RefChange::Set {
                    reference,
                    to,
                    keeps_files: !args.has("--hard --keep --merge"),
                }]
            }
            ("commit", _) if args.has("--amend") => vec![RefChange::Amend],
            ("branch", _) if args.has("-D") || (forced && args.has("-d --delete")) => {
                names.map(|name| set(branch(name), None)).collect()
            }
            ("branch", Some(name)) if args.has("-M -C") => match args.operand(1) {
                Some(new) => vec![set(branch(new), Some(name))],
                None => vec![set(branch(name), Some("HEAD"))],
            },
            ("branch", Some(name)) if forced => {
                vec![set(branch(name), args.operand(1).or(Some("HEAD")))]
            }
            ("checkout" | "switch", start) => {
                let name = args.value("-B -C --force-create").and_then(Word::text);
                name.map(|name| set(branch(name), start.or(Some("HEAD"))))
                    .into_iter()
                    .collect()
            }
            ("tag", _) if args.has("-d --delete") => names
                .map(|name| set(format!("refs/tags/{name}"), None))
                .collect(),
            ("update-ref", Some(name)) => vec![set(
                name.into(),
                args.operand(1).filter(|_| !args.has("-d")),
            )],
            ("push", _) => forced_pushes(args, self.branch.as_deref()),
            _ => Vec::new(),
        };
        let changes: Vec<RefChange> = changes
            .into_iter()
            .filter(|change| !self.is_unforeseeable(change))
            .collect();
        changes
            .into_iter()
            .for_each(|change| self.change_history(change));
        if matches!(subcommand, "checkout" | "switch") && args.separator.is_none() {
            let created = args.value("-b -B -c -C --create").and_then(Word::text);
            let named = args.operand(0).filter(|name| {
                args.operands.len() == 1 && (subcommand == "switch" || !name.contains('.'))
            });
            self.branch = created.or(named).map(str::to_owned).or(self.branch.take());
        }
    }

    /// The repository cannot say what will be reachable once the line itself has moved or added a reference.
    fn is_unforeseeable(&self, change: &RefChange) -> bool {
        let moves_head = matches!(change, RefChange::Amend)
            || matches!(change, RefChange::Set { reference, .. } if reference == "HEAD");
        let is_about = |name: &str| matches!(change, RefChange::Set { reference, .. } if reference.strip_prefix("refs/heads/") == Some(name));
        self.effects.runs.iter().any(|run| {
            match &run.argv.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                ["git", "commit", ..] => moves_head,
                ["git", "merge" | "push", rest @ ..] => {
                    moves_head || rest.iter().any(|name| is_about(name))
                }
                ["git", "checkout" | "switch", "-b" | "-c", ..] => {
                    !matches!(change, RefChange::ForcePush { .. })
                }
                ["git", "branch" | "tag", name, ..] => {
                    !name.starts_with('-') && !matches!(change, RefChange::ForcePush { .. })
                }
                _ => false,
            }
        })
    }
}

fn forced_pushes(args: &Args, current: Option<&str>) -> Vec<RefChange> {
    let remote = args.operand(0).unwrap_or("origin");
    let push = |branch: Option<&str>, source: Option<&str>| RefChange::ForcePush {
        remote: remote.into(),
        branch: branch
            .filter(|name| *name != "HEAD")
            .or(current)
            .map(|name| name.trim_start_matches("refs/heads/").into()),
        source: source.map(|source| {
            current
                .filter(|_| source == "HEAD")
                .unwrap_or(source)
                .to_owned()
        }),
    };
    let (forced, deletes) = (
        args.has("-f --force --force-with-lease"),
        args.has("-d --delete"),
    );
    if args.has("--mirror") || (forced && args.has("--all --branches")) {
        return vec![push(Some("*"), None)];
    }
    if args.operands.len() < 2 {
        return if forced && !args.has("--tags") {
            vec![push(None, Some("HEAD"))]
        } else {
            Vec::new()
        };
    }
    let refspecs = args.operands_from(1).iter().filter_map(Word::text);
    refspecs
        .filter_map(|refspec| {
            let plain = refspec.trim_start_matches('+');
            let (source, branch) = plain.split_once(':').unwrap_or((plain, plain));
            let source = Some(source).filter(|source| !source.is_empty() && !deletes);
            (forced || refspec.starts_with('+') || source.is_none())
                .then(|| push(Some(branch), source))
        })
        .collect()
}
