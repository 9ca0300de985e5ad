//! `discarded`: a call did remove others' uncommitted work.

use super::{Entry, Finding, Touch, UnkeptDir};
use crate::ledger::{Actor, CallId};
use crate::settings::Rule;
use crate::util::path::RepoPath;
use crate::util::text::shell_word;
use crate::worktree::WorktreeId;

/// Up to this many paths are spelled out, so that the rest of the call's work stays as it is.
const MAX_NAMED: usize = 5;

/// What is known about a call once it has run.
pub struct Aftermath<'a> {
    pub actor: &'a Actor,
    pub subject: &'a str,
    pub call: &'a CallId,
    /// The worktree's root, unless that is where the agent's shell is.
    pub root: Option<&'a str>,
    pub worktree: &'a WorktreeId,
}

impl Aftermath<'_> {
    /// The command that puts `files` back, in backticks.
    pub fn restore_command<'a>(
        &self,
        files: impl ExactSizeIterator<Item = (&'a WorktreeId, &'a RepoPath)>,
    ) -> String {
        let spelled = |(worktree, path): (&WorktreeId, &RepoPath)| match worktree == self.worktree {
            true if path.as_str().starts_with('-') => format!("./{path}"),
            true => path.to_string(),
            false => worktree.absolute(path),
        };
        let paths: String = if files.len() > MAX_NAMED {
            String::new()
        } else {
            files
                .map(|file| format!(" {}", shell_word(&spelled(file))))
                .collect()
        };
        let place = self
            .root
            .map(|root| format!(" -C {}", shell_word(root)))
            .unwrap_or_default();
        format!(
            "`hookledger restore{place} --before {}{paths}`",
            self.call.short()
        )
    }
}

/// `lost` is what the files held before the call, and whether each is kept.
pub fn judge(call: &Aftermath<'_>, lost: &[(Touch, bool)], dirs: &[UnkeptDir]) -> Option<Finding> {
    let lost: Vec<_> = lost
        .iter()
        .filter_map(|(touch, is_kept)| Some((touch, touch.others(call.actor).next()?, *is_kept)))
        .collect();
    let files = lost.iter().map(|(touch, author, is_kept)| {
        Entry::work(&call.call.0, touch, author).note(if *is_kept { "" } else { "not kept" })
    });
    let command = call.restore_command(
        lost.iter()
            .map(|(touch, ..)| (&touch.worktree, &touch.path)),
    );
    let way_forward = match lost.iter().filter(|(.., is_kept)| *is_kept).count() {
        0 => "It cannot be restored.".into(),
        kept if kept == lost.len() && dirs.is_empty() => {
            format!("They were kept: {command} puts them back.")
        }
        _ => format!("{command} puts back what was kept."),
    };
    let headline = format!(
        "{} removed uncommitted changes that this session did not make:",
        call.subject
    );
    Some(
        Finding::new(
            Rule::Discarded,
            headline,
            dirs.iter()
                .map(|dir| Entry {
                    key: crate::util::fingerprint(&(call.call, &dir.path)),
                    ..Entry::unkept(dir)
                })
                .chain(files),
        )?
        .way_forward(way_forward),
    )
}
