//! What any hook passes on to its actor: the task after a compaction, messages, and notes.
//!
//! Each function returns texts for the model, and pushes the records that mark them as given.

use super::context::Hook;
use crate::briefing;
use crate::cooperate::messages;
use crate::host::Reply;
use crate::ledger::{Body, Transaction};
use crate::notes::Reminder;
use crate::project::Project;
use crate::session::{ActorNames, Participant, Recovery};
use crate::util::path::RepoPath;

/// What has been waiting for this actor's next hook.
pub(super) fn waiting(
    hook: &Hook<'_>,
    project: &Project,
    participant: &Participant<'_>,
    transaction: &mut Transaction<'_>,
) -> Vec<String> {
    let mut texts = Vec::new();
    if participant.context.recovery == Recovery::Due {
        texts = recovery(hook, project, participant, transaction);
    }
    let names = ActorNames::new(transaction, participant.now);
    if let Some((text, delivered)) = messages::collect(&names, &participant.context) {
        transaction.push(participant.record(delivered));
        texts.push(text);
    }
    texts
}

/// The session's own record, which the model lost in a compaction.
pub(super) fn recovery(
    hook: &Hook<'_>,
    project: &Project,
    participant: &Participant<'_>,
    transaction: &mut Transaction<'_>,
) -> Vec<String> {
    let settings = hook.settings_for(project);
    let worktree = &project.worktree.id;
    let recovery = briefing::recovery(
        transaction,
        &participant.actor,
        worktree,
        participant.now,
        &settings,
    );
    let texts = tell(recovery.text, recovery.told, participant, transaction);
    transaction.push(participant.record(Body::Recovered));
    texts
}

/// The notes about `files`, which the actor has just read or changed.
pub(super) fn notes_on<'p>(
    files: impl Iterator<Item = &'p RepoPath>,
    participant: &Participant<'_>,
    transaction: &mut Transaction<'_>,
) -> Vec<String> {
    let reminder =
        Reminder::for_files(files, transaction, &participant.actor, &participant.context);
    tell(reminder.text, reminder.told, participant, transaction)
}

/// `text` unless it is empty. `told` are the keys of the things in it that are said only once.
pub(super) fn tell(
    text: String,
    told: Vec<u64>,
    participant: &Participant<'_>,
    transaction: &mut Transaction<'_>,
) -> Vec<String> {
    if !told.is_empty() {
        transaction.push(participant.record(Body::Told { keys: told }));
    }
    if text.is_empty() {
        Vec::new()
    } else {
        vec![text]
    }
}

/// A reply that only tells the model something.
pub(super) fn context_reply(context: Vec<String>) -> Reply {
    Reply {
        context,
        ..Reply::default()
    }
}

/// For a call that reaches several worktrees, each of which has its say.
pub(super) fn merge(reply: &mut Reply, more: Reply) {
    reply.context.extend(more.context);
    reply.objections.extend(more.objections);
    reply.questions.extend(more.questions);
    reply.notices.extend(more.notices);
}
