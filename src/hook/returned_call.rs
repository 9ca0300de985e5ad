//! A tool call that has returned, and the record of its end.

use crate::changes::{Intent, ShownFile};
use crate::host::{Tool, ToolCall};
use crate::ledger::schema::{Command, FileRead, Step};
use crate::ledger::{Body, Outcome};
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::util::redact::redact;
use crate::util::text::one_line;
use crate::worktree::backup::Settled;

const MAX_PLAN_STEPS: usize = 50;
const MAX_STEP_BYTES: usize = 200;

/// A call and its result, which each worktree that it reached records.
pub(super) struct ReturnedCall<'a> {
    pub call: &'a ToolCall,
    pub intent: Intent,
    pub outcome: Outcome,
    /// It goes on in the background.
    pub is_running: bool,
    pub reads: Vec<ShownFile>,
    pub backed_up: Settled,
}

impl ReturnedCall<'_> {
    fn reads_in(&self, project: &Project) -> impl Iterator<Item = &ShownFile> {
        self.reads.iter().filter(|file| file.root == project.root())
    }

    pub fn paths_read(&self, project: &Project) -> impl Iterator<Item = &RepoPath> {
        self.reads_in(project).map(|file| &file.path)
    }

    pub fn file_reads(&self, project: &Project) -> Vec<FileRead> {
        self.reads_in(project)
            .map(|file| file.record.clone())
            .collect()
    }

    /// `None` for a tool that we know nothing about.
    pub fn end_record(&self, project: &Project) -> Option<Body> {
        let read_only = self.intent.effects.is_read_only();
        if let Some(command) = &self.intent.command {
            return Some(Body::Command(Command {
                command: command.clone(),
                outcome: self.outcome,
                read_only,
                running: self.is_running,
                read: self.file_reads(project),
            }));
        }
        match &self.call.tool {
            Tool::Plan(steps) => Some(Body::Plan {
                steps: steps.iter().take(MAX_PLAN_STEPS).map(stored_step).collect(),
            }),
            Tool::Read(_) => Some(Body::Read {
                read: self.file_reads(project),
            }),
            _ if read_only => None,
            _ => Some(Body::Patch),
        }
    }
}

fn stored_step(step: &Step) -> Step {
    Step {
        text: one_line(&redact(&step.text), MAX_STEP_BYTES),
        status: step.status,
    }
}
