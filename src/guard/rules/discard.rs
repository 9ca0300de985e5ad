//! `discard`: a call would revert or delete others' uncommitted work, or overwrite it unread.

use crate::guard::facts::Facts;
use crate::guard::finding::{Entry, Finding};
use crate::settings::Rule;
use crate::shell::How;
use crate::util::text::list;

const UNDO: &str = "`hookledger undo [PATH…]` takes back only your own last turn, and keeps everyone else's lines.";

pub(super) fn judge(facts: &Facts<'_>) -> Option<Finding> {
    let subject = &facts.subject;
    let at_risk = facts.work_at_risk();
    let dirs = facts.unversioned.iter().map(Entry::unversioned);
    let files = at_risk
        .iter()
        .map(|work| Entry::work("discard", work.touch, work.author));
    let only_files = facts.unversioned.is_empty();
    let needs_user = !only_files || at_risk.iter().any(|work| facts.needs_user_for(work.author));

    if only_files && at_risk.iter().all(|work| work.touch.how == How::Overwrite) {
        let headline = format!(
            "{subject} would overwrite uncommitted changes that this session has not read:"
        );
        let finding = Finding::new(Rule::Discard, headline, files)?
            .with_way_forward("Reading the file first, or editing it in place, keeps them.")
            .repeat_if("replacing them is what the user asked for");
        return Some(finding);
    }

    // The actor itself is named as the author of work at risk only where that is uncertain.
    let may_all_be_own = only_files
        && at_risk
            .iter()
            .all(|work| work.author.actor.same_owner(facts.actor));
    let whose = if may_all_be_own {
        "may not have made"
    } else {
        "did not make"
    };
    let what = if at_risk.is_empty() {
        "destroy files that git does not have, and"
    } else {
        "discard uncommitted changes"
    };
    let headline = format!("{subject} would {what} that this session {whose}:");
    let finding =
        Finding::new(Rule::Discard, headline, dirs.chain(files))?.needing_user_if(needs_user);

    let own_files = facts.own_files();
    let mut safe_ways = Vec::new();
    if !own_files.is_empty() {
        safe_ways.push(format!("Your own files: {}.", list(own_files, 8)));
    }
    if !safe_ways.is_empty() || facts.reaches_shared_file() {
        safe_ways.push(UNDO.into());
        let finding = finding.with_way_forward(safe_ways.join(" "));
        return Some(finding.repeat_if("discarding the others is what the user asked for"));
    }
    Some(finding.repeat_if("discarding them is what the user asked for"))
}
