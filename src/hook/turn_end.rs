//! Judging a turn as it ends, and telling a parent what its subagent did.

use super::Visit;
use crate::changes::Observation;
use crate::checks::{self, CheckHistory};
use crate::guard::{self, Finding};
use crate::host::Reply;
use crate::ledger::schema::{self, Message, Verdict};
use crate::ledger::views::Session;
use crate::ledger::{Actor, Body};
use crate::session::ActorNames;
use crate::settings::{Check, Mode, Rule, Settings};
use crate::util::path::RepoPath;
use crate::util::text::{count, list, one_line};

pub(super) struct TurnEnd<'a> {
    visit: &'a Visit<'a>,
    session: Session,
    standing: CheckHistory,
    /// The files that this turn left different, the latest first. A main agent's include its subagents'.
    changed: Vec<RepoPath>,
}

impl<'a> TurnEnd<'a> {
    pub fn new(visit: &'a Visit<'a>, observation: &Observation<'_>) -> Self {
        let (state, since) = (&observation.transaction, visit.context.turn_began);
        let (session, standing): (Session, _) = (
            state.view(&visit.actor.session),
            CheckHistory::of(state, &visit.project.worktree.id),
        );
        let different = standing.0.changed_since(since, |_, _| false);
        let edited = session
            .files_since(since, visit.actor.agent.as_deref())
            .into_iter();
        let changed = edited
            .filter(|path| standing.0.forgotten_through > since || different.contains(path))
            .cloned()
            .collect();
        Self {
            visit,
            session,
            standing,
            changed,
        }
    }

    /// Continues the turn if it `may_prolong`, and otherwise tells the person.
    pub fn judge(
        &self,
        observation: &mut Observation<'_>,
        settings: &Settings,
        may_prolong: bool,
        reply: &mut Reply,
    ) {
        if self.changed.is_empty() {
            return;
        }
        let is_due = |check: &&Check| {
            self.changed
                .iter()
                .any(|path| checks::is_about(check, path))
        };
        let due: Vec<_> = settings
            .checks
            .iter()
            .filter(is_due)
            .map(|check| (check, self.standing.of_declared(check, &self.visit.context)))
            .collect();
        let worktree = &self.visit.project.worktree.id;
        let all_changed: Vec<RepoPath> = if settings.paths.is_empty() {
            Vec::new()
        } else {
            observation
                .files
                .uncommitted_paths(worktree)
                .into_iter()
                .chain(self.session.files().into_iter().cloned())
                .collect()
        };
        let findings = guard::checks::declared(&due)
            .into_iter()
            .chain(guard::path::requirements(
                &settings.paths,
                &self.changed,
                &all_changed,
            ));
        for finding in findings {
            match (
                settings.mode_at_stop(finding.rule, finding.declared),
                finding.rule,
            ) {
                (Mode::Off, _) => {}
                (Mode::Confirm | Mode::Deny, _) if may_prolong => {
                    self.prolong(observation, &finding, reply)
                }
                (_, Rule::Checks) => reply
                    .notices
                    .extend(guard::checks::declared_line(&self.changed, &due)),
                _ => reply.notices.push(format!(
                    "hookledger: {} {}",
                    finding.headline,
                    list(finding.entries.iter().map(|entry| &entry.label), 5)
                )),
            }
        }
        let last_code = self.changed.iter().find(|path| checks::is_code(path));
        if let Some(last_code) = last_code
            .filter(|_| settings.checks.is_empty() && settings.mode(Rule::Checks, None) > Mode::Off)
        {
            let runs: Vec<_> = self.standing.runs(|_| true).collect();
            let detected = if runs.is_empty() {
                checks::detect(&self.visit.project.worktree)
            } else {
                Vec::new()
            };
            reply.notices.extend(guard::checks::detected_line(
                &self.changed,
                last_code,
                &runs,
                &detected,
            ));
        }
    }

    fn prolong(&self, observation: &mut Observation<'_>, finding: &Finding, reply: &mut Reply) {
        let text = self.visit.render(&observation.transaction, finding, "");
        let record = schema::FindingRecord {
            rule: finding.rule,
            verdict: Verdict::Prolonged,
            key: 0,
            text: text.clone(),
            transcript_length: None,
        };
        observation.push(self.visit.record(Body::Finding(record)));
        reply.objections.push(text);
    }

    /// `None` for a main agent, and for a subagent that only looked.
    pub fn report_to_parent(&self, observation: &Observation<'_>) -> Option<Body> {
        let (actor, who) = (
            &self.visit.actor,
            ActorNames::new(&observation.transaction, self.visit.now),
        );
        let agent = actor.agent.as_ref()?;
        let ran: Vec<String> = self
            .standing
            .runs(|run| run.actor == *actor && run.ended > self.visit.context.turn_began)
            .map(|seen| seen.line())
            .collect();
        if self.changed.is_empty() && ran.is_empty() {
            return None;
        }
        let kind = self
            .session
            .agents
            .iter()
            .find(|(id, kind)| id == agent && !kind.is_empty() && kind != "default");
        let kind = kind
            .map(|(_, kind)| format!(" ({})", one_line(kind, 40)))
            .unwrap_or_default();
        let files = if self.changed.is_empty() {
            "no file".into()
        } else {
            format!(
                "{}: {}",
                count(self.changed.len(), "file"),
                list(&self.changed, 12)
            )
        };
        let checks = if ran.is_empty() {
            "No check was seen".into()
        } else {
            format!("Checks: {}", list(ran, 4))
        };
        let overlaps = self.changed.iter().filter_map(|path| {
            let authors = &observation
                .files
                .uncommitted(&self.visit.project.worktree.id, path)?
                .authors;
            Some(format!(
                "{path} ({})",
                who.name(
                    &authors
                        .iter()
                        .rfind(|author| author.actor.is_sibling_of(actor))?
                        .actor
                )
            ))
        });
        let overlaps = Some(list(overlaps, 5))
            .filter(|text| !text.is_empty())
            .map(|text| format!(" A sibling also changed {text}."));
        let text = format!(
            "{}{kind} stopped. It changed {files}. {checks}.{}",
            who.name(actor),
            overlaps.unwrap_or_default()
        );
        Some(Body::Message(Message {
            to: Actor {
                agent: None,
                ..actor.clone()
            },
            text,
            is_report: true,
        }))
    }
}
