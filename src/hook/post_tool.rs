//! PostToolUse: what the call changed is recorded, with how it ended.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::places::Intent;
use super::{Hook, Program, Visit, facts};
use crate::changes::{Closing, Files, Observation, OpenCall};
use crate::checks::FinishedCommand;
use crate::guard::discarded::Aftermath;
use crate::guard::{self, Finding, Touch};
use crate::host::{Kind, Reply, Report, Tool, ToolCall};
use crate::ledger::schema::{CheckRun, Command, Edit, FileRead, Step};
use crate::ledger::{Body, Outcome};
use crate::project::Project;
use crate::settings::{Mode, Rule, Settings};
use crate::shell::How;
use crate::undo;
use crate::util::path::{RepoPath, resolve};
use crate::util::redact::redact;
use crate::util::text::one_line;
use crate::util::time::Timestamp;
use crate::worktree::Worktree;

pub const PROGRAM: Program = Program {
    name: "post-tool",
    events: &["PostToolUse", "PostToolUseFailure"],
    handle,
};

const MAX_PLAN_STEPS: usize = 50;

/// A call that has ended.
struct Ended<'a> {
    hook: &'a Hook<'a>,
    call: &'a ToolCall,
    intent: Intent,
    outcome: Outcome,
    running: bool,
}

fn handle(hook: &Hook<'_>, reply: &mut Reply) -> Result<()> {
    let Kind::PostTool(call, report) = &hook.event.kind else {
        return Ok(());
    };
    let intent = Intent::of(hook, call);
    let read_only = intent.effects.is_read_only();
    let mut sightings = intent.sightings(hook);
    let outcome = hook.event.outcome(call, *report, !read_only);
    let ended = Ended {
        hook,
        call,
        intent,
        outcome,
        running: *report == Report::Running,
    };
    let guests = match read_only {
        true => {
            let roots = sightings
                .keys()
                .filter(|root| **root != hook.project.worktree.root);
            let projects = roots.map(|root| Project::new(&hook.project.home, Worktree::at(root)));
            // Merely reading in another repository does not start a ledger for it.
            projects
                .filter(|project| {
                    project.ledger.exists()
                        || project
                            .worktree
                            .root
                            .starts_with(&hook.project.worktree.root)
                })
                .collect()
        }
        false => ended.intent.guests(hook),
    };
    let results: Vec<Result<()>> = guests
        .iter()
        .chain([&hook.project])
        .map(|project| {
            let read = sightings
                .remove(&project.worktree.root)
                .unwrap_or_default()
                .into_iter()
                .unzip();
            if read_only {
                ended.note(project, read, reply)
            } else {
                ended.close(project, read, reply)
            }
        })
        .collect();
    results.into_iter().collect()
}

impl Ended<'_> {
    /// A session is in one worktree of a project at a time, and its other worktrees share the ledger.
    fn is_main_visit(&self, project: &Project) -> bool {
        project.worktree.id == self.hook.project.worktree.id
            || project.worktree.project_root != self.hook.project.worktree.project_root
    }

    fn body(&self, read: Vec<FileRead>) -> Option<Body> {
        let read_only = self.intent.effects.is_read_only();
        match (&self.call.tool, self.intent.command.clone()) {
            (_, Some(command)) => Some(Body::Command(Command {
                command,
                outcome: self.outcome,
                read_only,
                running: self.running,
                read,
            })),
            (Tool::Plan(steps), _) => {
                let stored = |step: &Step| Step {
                    text: one_line(&redact(&step.text), 200),
                    status: step.status,
                };
                Some(Body::Plan {
                    steps: steps.iter().take(MAX_PLAN_STEPS).map(stored).collect(),
                })
            }
            (Tool::Read(_), _) => Some(Body::Read { read }),
            _ => (!read_only).then_some(Body::Patch),
        }
    }

    /// For a call that changed nothing.
    fn note(
        &self,
        project: &Project,
        (paths, read): (Vec<RepoPath>, Vec<FileRead>),
        reply: &mut Reply,
    ) -> Result<()> {
        let mut transaction = project.ledger.begin()?;
        let visit = self.hook.visit(project, &mut transaction);
        if visit.is_repeat() {
            return Ok(());
        }
        visit.deliver(&mut transaction, reply);
        visit.recall_for_files(&mut transaction, paths.iter(), reply);
        let record = match self.is_main_visit(project) {
            true => self.body(read).map(|body| visit.event_record(body)),
            false => Some(visit.record(Body::Read { read })),
        };
        record
            .into_iter()
            .for_each(|record| transaction.push(record));
        transaction.commit()
    }

    fn close(
        &self,
        project: &Project,
        (paths, read): (Vec<RepoPath>, Vec<FileRead>),
        reply: &mut Reply,
    ) -> Result<()> {
        let (hook, worktree) = (self.hook, &project.worktree);
        let settings = hook.settings_for(project, reply);
        let mut observation = Observation::begin(project, self.intent.extent(hook, project))?;
        let visit = hook.visit(project, &mut observation.transaction);
        let is_this = |open: &OpenCall| {
            open.is(&visit.actor, &self.call.id) && open.call.worktree == worktree.id
        };
        if visit.is_repeat() && (self.running || !observation.files.open_calls.iter().any(is_this))
        {
            return Ok(());
        }
        let effects = &self.intent.effects;
        let edited = effects
            .writes
            .iter()
            .filter(|write| write.how == How::Edit && write.target.is_literal());
        let was_read = |path: &RepoPath| {
            let changed = observation
                .files
                .uncommitted(&worktree.id, path)
                .map(|file| file.latest_change());
            visit
                .context
                .last_read(worktree.id.file_key(path))
                .is_some_and(|read| Some(read) >= changed)
        };
        let rewritten = effects
            .writes
            .iter()
            .filter(|write| write.how == How::Overwrite)
            .filter_map(|write| worktree.relative(Path::new(&write.target.root)))
            .filter(was_read);
        let in_place: HashSet<RepoPath> = edited
            .filter_map(|write| worktree.relative(Path::new(&write.target.root)))
            .chain(rewritten)
            .collect();
        observation.record(Some(&Closing {
            actor: &visit.actor,
            id: &self.call.id,
            call: &self.intent.call(worktree),
            wrote_all: self.intent.command.is_none() && self.outcome == Outcome::Passed,
            effects,
            in_place: &in_place,
        }));
        let lost = observation
            .files
            .open_calls
            .iter()
            .find(|open| is_this(open))
            .map(|open| lost_work(&visit, &observation.files, open))
            .unwrap_or_default();
        let began = observation
            .files
            .open_calls
            .iter()
            .find(|open| is_this(open))
            .map(|open| open.began)
            .filter(|began| began.0 > 0);
        for check in self.checks(&observation, &settings, began.unwrap_or(observation.now)) {
            observation.push(visit.record(Body::Check {
                worktree: worktree.id.clone(),
                check,
            }));
        }
        let findings = self.judge(&visit, &observation, lost, &settings);
        visit.advise(&mut observation.transaction, findings, reply);
        let edited = observation.edits.iter().map(|edit| &edit.path);
        visit.recall_for_files(
            &mut observation.transaction,
            paths.iter().chain(edited),
            reply,
        );
        if self.is_main_visit(project) {
            self.body(read)
                .into_iter()
                .for_each(|body| observation.push(visit.event_record(body)));
            visit.deliver(&mut observation.transaction, reply);
        }
        hook.report_unkept(&observation, reply);
        let grew = observation
            .edits
            .iter()
            .any(|edit| edit.after.is_some_and(|content| content.size > 1 << 20))
            || observation.edits.len() > 100;
        observation.transaction.commit()?;
        if grew {
            undo::expire_if_due(project, observation.files.bytes_kept, &hook.user_settings)
        } else {
            Ok(())
        }
    }

    /// The edits that the call made or may have made, and whether that is certain.
    fn own_edits<'o>(
        &self,
        observation: &'o Observation<'_>,
    ) -> impl Iterator<Item = (&'o Edit, bool)> {
        let attributed = observation.edits.iter().zip(&observation.edit_calls);
        attributed.filter_map(|(edit, call)| {
            let is_certain = call.as_ref() == Some(&self.call.id);
            (is_certain
                || edit
                    .uncertain
                    .iter()
                    .any(|suspect| suspect.call == self.call.id))
            .then_some((edit, is_certain))
        })
    }

    fn checks(
        &self,
        observation: &Observation<'_>,
        settings: &Settings,
        began: Timestamp,
    ) -> Vec<CheckRun> {
        if self.intent.command.is_none() {
            return Vec::new();
        }
        let (worktree, effects, edits) = (
            &observation.project.worktree,
            &self.intent.effects,
            self.own_edits(observation).collect(),
        );
        let uncommitted = &observation.files.uncommitted_paths(&worktree.id);
        FinishedCommand {
            worktree,
            settings,
            effects,
            outcome: self.outcome,
            output: &self.call.output,
            began,
            edits,
            uncommitted,
        }
        .checks()
    }

    /// The protected and the claimed files that the call changed, though its words did not say so.
    fn unforeseen(
        &self,
        visit: &Visit<'_>,
        observation: &Observation<'_>,
        call: &Aftermath<'_>,
        settings: &Settings,
    ) -> Vec<Finding> {
        let (worktree, writes) = (&visit.project.worktree.id, &self.intent.effects.writes);
        let is_named = |path: &RepoPath| {
            writes
                .iter()
                .any(|write| write.git.is_none() && write.reaches(&worktree.absolute(path)))
        };
        let changed = self
            .own_edits(observation)
            .map(|(edit, _)| edit)
            .filter(|edit| !(edit.clean && edit.removal.is_some()) && edit.inherited.is_empty());
        let paths: Vec<RepoPath> = changed
            .map(|edit| edit.path.clone())
            .filter(|path| !is_named(path))
            .collect();
        if paths.is_empty() || self.intent.effects.restores {
            return Vec::new();
        }
        let claims = facts::others_claims(visit, &observation.transaction);
        let claimed = Finding::new(
            Rule::Claim,
            format!("{} wrote where someone else has a claim:", call.subject),
            guard::claim::entries(&paths, &claims),
        );
        let headline = format!("{} changed protected files:", call.subject);
        let with_restore = |finding: Finding| {
            let is_about = |path: &&RepoPath| match finding.rule {
                Rule::Claim => claims.iter().any(|held| held.claim.area.contains(path)),
                _ => finding
                    .entries
                    .iter()
                    .any(|entry| entry.label == path.to_string()),
            };
            let files: Vec<_> = paths
                .iter()
                .filter(is_about)
                .map(|path| (worktree, path))
                .collect();
            let way_forward = format!(
                "{} If that was not intended, {} puts them back.",
                finding.way_forward,
                call.restore_command(files.into_iter())
            );
            finding.way_forward(way_forward)
        };
        claimed
            .into_iter()
            .chain(guard::path::guarded(&headline, &settings.paths, &paths))
            .map(with_restore)
            .collect()
    }

    /// What the rules find in what the call did.
    fn judge(
        &self,
        visit: &Visit<'_>,
        observation: &Observation<'_>,
        lost: Vec<Touch>,
        settings: &Settings,
    ) -> Vec<Finding> {
        let (project, subject) = (visit.project, self.intent.subject());
        let root = project.worktree.root.to_string_lossy();
        let is_at_root = || {
            project.worktree.root == self.hook.project.worktree.root
                && resolve(Path::new(&self.hook.event.cwd)) == project.worktree.root
        };
        let call = Aftermath {
            actor: &visit.actor,
            subject: &subject,
            call: &self.call.id,
            root: Some(&*root).filter(|_| !is_at_root()),
            worktree: &project.worktree.id,
        };
        let is_kept = |touch: &Touch| {
            touch
                .content
                .is_none_or(|content| content.version().is_some_and(|id| project.versions.has(id)))
        };
        let lost: Vec<(Touch, bool)> = lost
            .into_iter()
            .map(|touch| (touch.clone(), is_kept(&touch)))
            .collect();
        let dirs: Vec<_> = observation
            .scan
            .vanished
            .iter()
            .filter_map(|dir| facts::unkept_dir(visit, &observation.files, dir, dir))
            .collect();
        let mut findings = Vec::from_iter(guard::discarded::judge(&call, &lost, &dirs));
        findings.extend(self.unforeseen(visit, observation, &call, settings));
        findings.retain(|finding| settings.mode(finding.rule, finding.declared) > Mode::Off);
        findings
    }
}

fn lost_work(visit: &Visit<'_>, files: &Files, open: &OpenCall) -> Vec<Touch> {
    // A call that is open in several worktrees hears of each loss once.
    let here = open.discarded.iter().filter(|(worktree, ..)| {
        *worktree == open.call.worktree || !files.worktrees.contains_key(worktree)
    });
    let lost = here.map(|(worktree, path, file)| Touch {
        worktree: worktree.clone(),
        path: path.clone(),
        how: How::Delete { recursive: false },
        content: file.content,
        authors: facts::authors_that_count(visit, files, path, file),
        staged_only: false,
        named: false,
    });
    lost.collect()
}
