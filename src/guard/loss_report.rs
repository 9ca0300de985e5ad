//! Telling whoever has lost work: the person at once, a live author at its next hook, and `status`.

use super::facts::Aftermath;
use super::response::Response;
use super::rules::LostWork;
use super::wording::Wording;
use crate::ledger::Body;
use crate::ledger::schema::{Loss, LostFile, Message};
use crate::util::path::RepoPath;

/// Of a call that lost more, `status` follows only these.
const MAX_RECORDED_FILES: usize = 200;

impl Response {
    pub fn report_loss(&mut self, aftermath: &Aftermath<'_>, wording: &Wording<'_>) {
        let lost = LostWork::of(aftermath);
        if lost.entries.is_empty() {
            return;
        }
        let call = format!(
            "{} by {}",
            subject(aftermath),
            wording.name(aftermath.actor)
        );

        let headline = format!("hookledger: {call} removed work that git does not have:");
        let way_back = lost.way_back(aftermath, aftermath.is_at_root);
        self.reply
            .notices
            .push(wording.text(&headline, &lost.entries, &way_back));
        self.promises.add(way_back);
        self.records.push(Body::Lost(record(aftermath)));

        for author in aftermath
            .live
            .iter()
            .filter(|live| !live.same_owner(aftermath.actor))
        {
            let mut lost = LostWork::of_authors(aftermath, |other| other.is_certainly(author));
            if lost.entries.is_empty() {
                continue;
            }
            for entry in &mut lost.entries {
                entry.author = None;
            }

            let headline = format!("{call} removed your uncommitted changes:");
            let way_back = lost.way_back(aftermath, false)
                + " The user may have wanted them gone, so ask first.";
            self.records.push(Body::Message(Message {
                to: author.clone(),
                text: wording.text(&headline, &lost.entries, &way_back),
                is_report: true,
            }));
        }
    }
}

fn record(aftermath: &Aftermath<'_>) -> Loss {
    let unversioned = aftermath
        .lost_unversioned
        .iter()
        .filter(|lost| lost.is_kept)
        .map(|lost| LostFile {
            worktree: aftermath.worktree.clone(),
            path: RepoPath::within(aftermath.worktree.root(), &lost.path)
                .unwrap_or_else(|| RepoPath::from_bytes(lost.path.as_os_str().as_encoded_bytes())),
            content: None,
            authors: Vec::new(),
        });
    let files = aftermath
        .lost_files
        .iter()
        .filter(|lost| lost.is_kept)
        .map(|lost| LostFile {
            worktree: lost.worktree.clone(),
            path: lost.path.clone(),
            content: lost.content,
            authors: lost
                .other_owners(aftermath.actor)
                .into_iter()
                .cloned()
                .collect(),
        });

    Loss {
        subject: subject(aftermath).to_owned(),
        files: unversioned.chain(files).take(MAX_RECORDED_FILES).collect(),
    }
}

/// To anyone but its own agent, "this edit" would mean nothing.
fn subject<'a>(aftermath: &'a Aftermath<'_>) -> &'a str {
    if aftermath.subject.starts_with('`') {
        &aftermath.subject
    } else {
        "an edit"
    }
}
