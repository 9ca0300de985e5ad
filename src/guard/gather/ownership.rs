//! Whose a file or a claim is, as far as the rules are concerned.

use crate::changes::{Snapshot, Uncommitted};
use crate::cooperate::{Claims, claims};
use crate::guard::facts::HeldClaim;
use crate::ledger::{Actor, Author, SessionId, State};
use crate::session::{ActorNames, Participant};
use crate::util::path::RepoPath;
use crate::worktree::disposable;

/// The authors of `file` whose work is worth protecting from `actor`.
pub(super) fn authors_that_count(
    snapshot: &Snapshot<'_>,
    actor: &Actor,
    path: &RepoPath,
    file: &Uncommitted,
) -> Vec<Author> {
    let worktree = &snapshot.project.worktree;
    let on_disk = path.under(&worktree.root);
    if (file.ignored && disposable::is_build_file(path))
        || snapshot.is_part_of_environment(&on_disk)
    {
        return Vec::new();
    }

    let counts = |author: &&Author| {
        let is_outside = author.actor.session == SessionId::outside();
        // Outside git every file looks like uncommitted work, so only agents' changes count.
        if worktree.repository().is_none() && (is_outside || author.uncertain) {
            return false;
        }
        // An ignored file that appeared during the actor's own long call, or in a directory that
        // the actor made, is the output of its build.
        let is_own_output = || {
            (author.uncertain && author.actor.same_owner(actor))
                || (is_outside && snapshot.is_in_own_directory(actor, &on_disk))
        };
        !(file.ignored && is_own_output())
    };
    file.authors.iter().filter(counts).cloned().collect()
}

pub(super) fn others_claims(state: &State, participant: &Participant<'_>) -> Vec<HeldClaim> {
    let names = ActorNames::new(state, participant.now);
    let mut held = Vec::new();
    for (holder, claim) in Claims::in_force(state, participant.now) {
        if !holder.same_owner(&participant.actor) {
            let description = claims::describe(&names, &holder, &claim);
            held.push(HeldClaim {
                claim,
                holder,
                description,
            });
        }
    }
    held
}
