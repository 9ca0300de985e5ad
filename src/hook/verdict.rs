//! From findings to what the agent is told: each rule's mode, repeats, and saying things once.

use std::collections::HashSet;

use super::{Hook, Visit};
use crate::changes::Observation;
use crate::guard::{Entry, Finding};
use crate::host::{Reply, ToolCall};
use crate::ledger::schema::{self, Edit, Verdict, allow_code};
use crate::ledger::{Body, Transaction};
use crate::project::Project;
use crate::session::ActorNames;
use crate::settings::{Mode, Rule, Settings};
use crate::util::fingerprint;
use crate::util::redact::redact;
use crate::util::text::{count, list, size};
use crate::worktree::{MAX_FILE_BYTES, MAX_IGNORED_FILE_BYTES, Store, Worktree};

const MAX_ENTRIES: usize = 6;

impl Visit<'_> {
    /// The finding as the agent and the person read it. `closing` follows the way forward.
    pub(super) fn render(
        &self,
        transaction: &Transaction<'_>,
        finding: &Finding,
        closing: &str,
    ) -> String {
        let who = ActorNames::new(transaction, self.now);
        let shown = &finding.entries[..finding.entries.len().min(MAX_ENTRIES)];
        let sizes: Vec<String> = shown.iter().map(|entry| self.size_of(entry)).collect();
        let label_width = shown
            .iter()
            .map(|entry| entry.label.chars().count())
            .max()
            .unwrap_or(0)
            .min(48);
        let size_width = sizes.iter().map(String::len).max().unwrap_or(0);
        let mut lines = vec![format!("hookledger: {}", finding.headline)];
        for (entry, size) in shown.iter().zip(sizes) {
            let details = entry
                .author
                .iter()
                .map(|author| who.describe(author))
                .chain(Some(entry.note.clone()).filter(|note| !note.is_empty()));
            let size = if size_width == 0 {
                size
            } else {
                format!("{size:size_width$}   ")
            };
            lines.push(
                format!(
                    "  {:label_width$}   {size}{}",
                    entry.label,
                    details.collect::<Vec<_>>().join("; ")
                )
                .trim_end()
                .into(),
            );
        }
        lines.extend(
            (finding.entries.len() > shown.len())
                .then(|| format!("  and {} more", finding.entries.len() - shown.len())),
        );
        lines.push(format!("{} {closing}", finding.way_forward).trim().into());
        redact(lines.join("\n").trim_end()).into_owned()
    }

    fn size_of(&self, entry: &Entry) -> String {
        let Some((worktree, path, content)) = &entry.change else {
            return String::new();
        };
        let other = (*worktree != self.project.worktree.id)
            .then(|| Project::new(&self.project.home, Worktree::at(worktree.root())));
        let project = other.as_ref().unwrap_or(self.project);
        project.size_of_change(path, project.worktree.committed(path), *content)
    }

    /// Adds the findings that are new to this context to the reply.
    pub(super) fn advise(
        &self,
        transaction: &mut Transaction<'_>,
        findings: Vec<Finding>,
        reply: &mut Reply,
    ) {
        let mut told = HashSet::new();
        for mut finding in findings {
            finding
                .entries
                .retain(|entry| !self.context.was_told(entry.key) && told.insert(entry.key));
            // More files than a context remembers are one fact.
            let keys: Vec<u64> = finding
                .entries
                .iter()
                .map(|entry| entry.key)
                .take(500)
                .collect();
            if !keys.is_empty() {
                let text = self.render(transaction, &finding, "");
                let (rule, key) = (finding.rule, fingerprint(&keys));
                let record = schema::FindingRecord {
                    rule,
                    verdict: Verdict::Advised,
                    key,
                    text: text.clone(),
                    transcript_length: None,
                };
                transaction.push(self.record(Body::Finding(record)));
                transaction.push(self.record(Body::Told { keys }));
                reply.context.push(text);
            }
        }
    }
}

/// A call that is about to run, as the rules' modes see it.
pub(super) struct Hearing<'a> {
    pub hook: &'a Hook<'a>,
    pub visit: &'a Visit<'a>,
    pub call: &'a ToolCall,
    pub identity: u64,
    pub is_shell: bool,
}

impl Hearing<'_> {
    /// Adds any refusals to the reply, and returns their rules. Advice waits for a call that runs.
    pub fn decide(
        &self,
        transaction: &mut Transaction<'_>,
        findings: Vec<Finding>,
        settings: &Settings,
        reply: &mut Reply,
    ) -> Vec<Rule> {
        let mode = |finding: &Finding| settings.mode(finding.rule, finding.declared);
        let (mut grave, advice): (Vec<_>, Vec<_>) = findings
            .into_iter()
            .filter(|finding| mode(finding) > Mode::Off)
            .partition(|finding| mode(finding) > Mode::Advise);
        // What cannot be undone needs no second reason, and allowing it settles those too.
        if grave
            .first()
            .is_some_and(|first| first.rule == Rule::Irreversible && mode(first) == Mode::Deny)
        {
            grave.retain(|finding| finding.rule != Rule::Discard);
        }
        let judged: Vec<_> = grave
            .iter()
            .map(|finding| {
                (
                    finding,
                    self.key(finding),
                    self.verdict(finding, mode(finding)),
                )
            })
            .collect();
        let is_refused = judged
            .iter()
            .any(|(.., verdict)| *verdict != Verdict::Confirmed);
        let mut refused = Vec::new();
        for (finding, key, verdict) in judged
            .into_iter()
            .filter(|(.., verdict)| is_refused != (*verdict == Verdict::Confirmed))
        {
            let again = if self.is_shell {
                "run the same command again"
            } else {
                "make the same edit again"
            };
            let closing = match verdict {
                Verdict::Refused => format!("If {}, {again}.", finding.condition),
                Verdict::Denied => format!(
                    "Only the user can let this through, by running `hookledger allow {}` in their own terminal.",
                    allow_code(key)
                ),
                _ => String::new(),
            };
            let text = self.visit.render(transaction, finding, &closing);
            let earlier = self.visit.context.refusal(key);
            let is_recorded = earlier.is_some_and(|earlier| {
                if is_refused {
                    earlier.call.as_ref() == Some(&self.call.id)
                } else {
                    earlier.confirmed
                }
            });
            if !is_recorded {
                let transcript_length = self.hook.event.transcript_length();
                let record = schema::FindingRecord {
                    rule: finding.rule,
                    verdict,
                    key,
                    text: text.clone(),
                    transcript_length,
                };
                transaction.push(self.visit.record(Body::Finding(record)));
            }
            reply.objections.extend(is_refused.then_some(text));
            refused.extend(is_refused.then_some(finding.rule));
        }
        if reply.objections.is_empty() {
            let is_said = |entry: &Entry| {
                grave
                    .iter()
                    .flat_map(|finding| &finding.entries)
                    .any(|said| {
                        said.key == entry.key
                            || (said.change.is_some() && said.change == entry.change)
                    })
            };
            let mut advice = advice;
            advice
                .iter_mut()
                .for_each(|finding| finding.entries.retain(|entry| !is_said(entry)));
            self.visit.advise(transaction, advice, reply);
        }
        refused
    }

    /// A confirmation holds for this actor and this call while the facts are the same.
    fn key(&self, finding: &Finding) -> u64 {
        let facts: Vec<u64> = finding.entries.iter().map(|entry| entry.key).collect();
        fingerprint(&(&self.visit.actor, finding.rule, self.identity, facts))
    }

    fn verdict(&self, finding: &Finding, mode: Mode) -> Verdict {
        let earlier = self.visit.context.refusal(self.key(finding));
        let was_read = |refusal: &crate::session::Refusal| {
            refusal.confirmed
                || self
                    .hook
                    .event
                    .has_new_request(
                        refusal.call.as_ref(),
                        refusal.transcript_length,
                        &self.call.id,
                    )
                    .unwrap_or_else(|| {
                        self.visit
                            .now
                            .since(refusal.at)
                            .max(refusal.at.since(self.visit.now))
                            .as_secs()
                            >= 1
                    })
        };
        match mode {
            _ if earlier.is_some_and(|refusal| refusal.allowed) => Verdict::Confirmed,
            Mode::Deny => Verdict::Denied,
            _ if earlier.is_some_and(was_read) => Verdict::Confirmed,
            _ => Verdict::Refused,
        }
    }
}

impl Hook<'_> {
    /// Tells the person what a limit kept from being saved.
    pub(super) fn report_unkept(&self, observation: &Observation<'_>, reply: &mut Reply) {
        let is_unkept = |edit: &&Edit| {
            !(edit.ignored && edit.before.is_some())
                && edit
                    .after
                    .is_some_and(|content| content.store == Store::Nowhere)
        };
        let unkept: Vec<&Edit> = observation.edits.iter().filter(is_unkept).collect();
        if !unkept.is_empty() {
            let limit = |edit: &Edit| {
                if edit.ignored {
                    MAX_IGNORED_FILE_BYTES
                } else {
                    MAX_FILE_BYTES
                }
            };
            let are_large = unkept
                .iter()
                .all(|edit| edit.after.is_some_and(|content| content.size > limit(edit)));
            let least = unkept
                .iter()
                .map(|edit| limit(edit))
                .min()
                .unwrap_or(MAX_FILE_BYTES);
            let why = if are_large {
                format!("larger than {}", size(least))
            } else {
                "unreadable, or the disk is nearly full".into()
            };
            self.notify_once(
                format!(
                    "hookledger: not kept ({why}): {}",
                    list(unkept.iter().map(|edit| &edit.path), 5)
                ),
                reply,
            );
        }
        let unread = &observation.scan.unread;
        if !unread.is_empty() && self.project.home.is_first(&(&self.session, "unread")) {
            let (number, example) = (count(unread.len(), "path"), &unread[0]);
            let limits = "A scan stops after 5 s or 20,000 untracked files; ignoring generated files in .gitignore helps.";
            reply.notices.push(format!(
                "hookledger: {number} not kept yet, such as {example}. {limits}"
            ));
        }
    }
}
