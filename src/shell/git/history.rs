//! What git's subcommands do to branches and tags.

use super::settings::GitPlace;
use crate::shell::effects::{RefChange, Run};
use crate::shell::options::Args;
use crate::shell::walker::Walker;
use crate::shell::word::Word;

impl Walker<'_> {
    pub(super) fn git_history(&mut self, place: &GitPlace, subcommand: &str, args: &Args<Word>) {
        let changes = match subcommand {
            "push" => self.forced_pushes(place, args),
            _ => ref_changes(subcommand, args, self.git.branch.as_deref()),
        };
        for change in changes {
            let mut earlier_runs = self.effects.runs.iter();
            if !earlier_runs.any(|run| makes_unforeseeable(run, &change)) {
                self.change_history(&place.top, change);
            }
        }

        if let Some(branch) = branch_switched_to(subcommand, args) {
            self.git.branch = Some(branch.to_owned());
        }
    }
}

/// `current` is the branch that the line has switched to, if any.
fn ref_changes(subcommand: &str, args: &Args<Word>, current: Option<&str>) -> Vec<RefChange> {
    match subcommand {
        "branch" => branch(args),
        "checkout" | "switch" => recreated_branch(args),
        "commit" if args.has("--amend") => vec![RefChange::Amend],
        "reset" => reset(args, current),
        "tag" if args.has("-d --delete") => delete_all(args, tag_ref),
        "update-ref" => update_ref(args),
        _ => Vec::new(),
    }
}

fn branch(args: &Args<Word>) -> Vec<RefChange> {
    let is_forced = args.has("-f --force");
    if args.has("-D") || (is_forced && args.has("-d --delete")) {
        return delete_all(args, branch_ref);
    }

    let Some(first) = args.operand(0) else {
        return Vec::new();
    };
    if args.has("-M -C") {
        // The forms are `-M OLD NEW`, and `-M NEW` for the current branch.
        match args.operand(1) {
            Some(new) => vec![move_branch(new, first)],
            None => vec![move_branch(first, "HEAD")],
        }
    } else if is_forced {
        vec![move_branch(first, args.operand(1).unwrap_or("HEAD"))]
    } else {
        Vec::new()
    }
}

/// `git checkout -B NAME START` moves a branch that exists.
fn recreated_branch(args: &Args<Word>) -> Vec<RefChange> {
    match args.value("-B -C --force-create").and_then(Word::text) {
        Some(name) => vec![move_branch(name, args.operand(0).unwrap_or("HEAD"))],
        None => Vec::new(),
    }
}

fn reset(args: &Args<Word>, current: Option<&str>) -> Vec<RefChange> {
    let names_paths = args.operands.len() > 1 || args.separator == Some(0);
    let commit = match args.operand(0) {
        Some(commit) if commit != "HEAD" && !names_paths => commit,
        _ => return Vec::new(),
    };

    // After a switch on the same line, `HEAD` is not what the repository says that it is.
    let (reference, to) = match current {
        Some(branch) => (branch_ref(branch), commit.replacen("HEAD", branch, 1)),
        None => ("HEAD".to_owned(), commit.to_owned()),
    };
    vec![RefChange::Set {
        reference,
        to: Some(to),
        keeps_files: !args.has("--hard --keep --merge"),
    }]
}

fn update_ref(args: &Args<Word>) -> Vec<RefChange> {
    let Some(reference) = args.operand(0) else {
        return Vec::new();
    };
    let to = if args.has("-d") {
        None
    } else {
        args.operand(1)
    };
    vec![set_ref(reference.to_owned(), to)]
}

fn delete_all(args: &Args<Word>, full_name: fn(&str) -> String) -> Vec<RefChange> {
    let names = args.operands.iter().filter_map(Word::text);
    names.map(|name| set_ref(full_name(name), None)).collect()
}

fn move_branch(name: &str, to: &str) -> RefChange {
    set_ref(branch_ref(name), Some(to))
}

fn set_ref(reference: String, to: Option<&str>) -> RefChange {
    RefChange::Set {
        reference,
        to: to.map(str::to_owned),
        keeps_files: false,
    }
}

fn branch_ref(name: &str) -> String {
    format!("refs/heads/{name}")
}

fn tag_ref(name: &str) -> String {
    format!("refs/tags/{name}")
}

fn branch_switched_to<'a>(subcommand: &str, args: &'a Args<Word>) -> Option<&'a str> {
    if !matches!(subcommand, "checkout" | "switch") || args.separator.is_some() {
        return None;
    }
    if let Some(created) = args.value("-b -B -c -C --create").and_then(Word::text) {
        return Some(created);
    }

    let [Word::Text(name)] = &args.operands[..] else {
        return None;
    };
    let looks_like_file = subcommand == "checkout" && name.contains('.');
    if looks_like_file { None } else { Some(name) }
}

/// Whether an earlier run on the line moved or added a reference that bears on `change`. The
/// repository, as it is before the call, then cannot say what the change leaves unreachable.
fn makes_unforeseeable(earlier: &Run, change: &RefChange) -> bool {
    let reference = match change {
        RefChange::Set { reference, .. } => reference.as_str(),
        RefChange::Amend => "HEAD",
        RefChange::DropStash { .. } | RefChange::ForcePush { .. } => return false,
    };
    let moves_head = reference == "HEAD";
    let branch = reference.strip_prefix("refs/heads/");

    let argv: Vec<&str> = earlier.argv.iter().map(String::as_str).collect();
    match &argv[..] {
        ["git", "commit", ..] => moves_head,
        ["git", "merge" | "push", rest @ ..] => {
            moves_head || branch.is_some_and(|branch| rest.contains(&branch))
        }
        ["git", "checkout" | "switch", "-b" | "-c", ..] => true,
        ["git", "branch" | "tag", name, ..] => !name.starts_with('-'),
        _ => false,
    }
}
