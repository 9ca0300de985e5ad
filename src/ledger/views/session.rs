//! The story of one session: what it was asked, what it planned and changed, and how it ended.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ledger::journal::Line;
use crate::ledger::schema::{Handover, Source, Step, WorktreeId};
use crate::ledger::{Body, Record, SessionId, View};
use crate::util::path::RepoPath;
use crate::util::push_bounded;
use crate::util::text::is_listed;
use crate::util::time::Timestamp;

const MAX_REQUESTS: usize = 12;
const MAX_FILES: usize = 5_000;
const MAX_AGENTS: usize = 64;

/// A prompt made only of these words steers a task, but does not state one.
const FILLER: &str = "a again ahead all alright and carry continue cool do done fine go going good great it k keep \
    let's lets lgtm looks next nice now ok okay on perfect please proceed resume retry right sounds sure thank \
    thanks that the then try with work working y yeah yep yes you 继续 好的 続けて";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Session {
    /// Empty for a session that the ledger does not know.
    pub name: String,
    pub worktree: WorktreeId,
    pub transcript: Option<String>,
    pub origin: Option<String>,
    /// The session whose conversation this one holds a copy of.
    pub forked_from: Option<String>,
    pub started: Timestamp,
    /// The first request, then the latest ones.
    pub requests: Vec<String>,
    pub omitted_requests: usize,
    pub ending: Ending,
    /// The agent's last words.
    pub reply: String,
    pub handover: Option<Handover>,
    pub is_hookless: bool,
    /// The main agent's plan and each subagent's.
    plans: Vec<(Option<String>, Vec<Step>)>,
    /// Each subagent's id and type.
    pub agents: Vec<(String, String)>,
    /// When each file was last changed, and keys of the subagents that have changed it.
    files: BTreeMap<RepoPath, (Timestamp, Vec<u32>)>,
}

/// Where the latest turn stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    #[default]
    NoTurn,
    MidTurn,
    Finished,
    Interrupted,
}

fn agent_key(agent: &str) -> u32 {
    crate::util::fingerprint(agent) as u32
}

fn states_a_task(prompt: &str) -> bool {
    let lower = prompt.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphanumeric() && c != '\'');
    words.any(|word| !word.is_empty() && !is_listed(FILLER, word))
}

impl Session {
    pub fn is_known(&self) -> bool {
        !self.name.is_empty()
    }

    /// What the session set out to do.
    pub fn goal(&self) -> Option<&str> {
        self.requests.first().map(String::as_str)
    }

    /// The latest request, where that is not the goal.
    pub fn latest_request(&self) -> Option<&str> {
        self.requests.iter().skip(1).next_back().map(String::as_str)
    }

    pub fn plan(&self, agent: Option<&str>) -> &[Step] {
        self.plans
            .iter()
            .find(|(owner, _)| owner.as_deref() == agent)
            .map_or(&[], |(_, steps)| steps)
    }

    /// The files that the session changed, the latest first.
    pub fn files(&self) -> Vec<&RepoPath> {
        self.files_since(Timestamp(0), None)
    }

    /// Those changed after `since`, by one subagent or else by any actor of the session.
    pub fn files_since(&self, since: Timestamp, agent: Option<&str>) -> Vec<&RepoPath> {
        let is_wanted = |(at, agents): &(Timestamp, Vec<u32>)| {
            *at > since && agent.is_none_or(|agent| agents.contains(&agent_key(agent)))
        };
        let mut files: Vec<_> = self
            .files
            .iter()
            .filter(|(_, change)| is_wanted(change))
            .collect();
        files.sort_by_key(|(_, (at, _))| Reverse(*at));
        files.into_iter().map(|(path, _)| path).collect()
    }

    /// Puts what happened before a fork in front of this session's own story.
    pub fn inherit(&mut self, mut parent: Self) {
        parent.requests.append(&mut self.requests);
        parent.files.append(&mut self.files);
        (self.requests, self.files, self.forked_from) =
            (parent.requests, parent.files, parent.forked_from);
        self.omitted_requests += parent.omitted_requests;
        self.plans.append(&mut parent.plans);
    }

    fn requested(&mut self, text: &str) {
        if !states_a_task(text) || self.requests.last().is_some_and(|last| last == text) {
            return;
        }
        if self.requests.len() >= MAX_REQUESTS {
            self.requests.remove(1);
            self.omitted_requests += 1;
        }
        self.requests.push(text.to_owned());
    }

    fn changed(&mut self, path: &RepoPath, record: &Record) {
        let (at, agents) = self.files.entry(path.clone()).or_default();
        *at = record.at;
        if let Some(key) = record
            .actor
            .agent
            .as_deref()
            .map(agent_key)
            .filter(|key| !agents.contains(key))
        {
            push_bounded(agents, key, MAX_AGENTS);
        }
        if self.files.len() > MAX_FILES {
            let oldest: Vec<RepoPath> = self
                .files()
                .into_iter()
                .skip(MAX_FILES * 9 / 10)
                .cloned()
                .collect();
            oldest.iter().for_each(|path| drop(self.files.remove(path)));
        }
    }
}

impl View for Session {
    const NAME: &'static str = "sessions";
    type Key = SessionId;

    fn keys(record: &Record) -> Vec<SessionId> {
        let matters = matches!(
            record.body,
            Body::Start(_)
                | Body::AgentStart { .. }
                | Body::Prompt { .. }
                | Body::Plan { .. }
                | Body::Handover(_)
                | Body::Edit(_)
                | Body::Stop { .. }
        );
        if matters && record.actor.session.is_agent() {
            vec![record.actor.session.clone()]
        } else {
            Vec::new()
        }
    }

    fn may_concern(session: &SessionId, line: Line<'_>) -> bool {
        line.may_mention(&session.id)
    }

    fn apply(&mut self, _: &SessionId, record: &Record) {
        let agent = &record.actor.agent;
        match &record.body {
            Body::Start(start) => {
                if !self.is_known() {
                    (self.name, self.started) = (start.name.clone(), record.at);
                    self.origin = record.actor.origin.clone();
                    self.forked_from = start
                        .continues
                        .clone()
                        .filter(|_| start.source == Source::Fork);
                }
                self.is_hookless = start.source == Source::Tool;
                self.worktree = start.worktree.clone();
                self.transcript = start.transcript.clone().or(self.transcript.take());
            }
            Body::AgentStart { agent_type } => {
                let id = agent.clone().unwrap_or_default();
                self.agents.retain(|(known, _)| *known != id);
                push_bounded(&mut self.agents, (id, agent_type.clone()), MAX_AGENTS);
            }
            Body::Prompt { text } => {
                self.ending = Ending::MidTurn;
                self.requested(text);
            }
            Body::Plan { steps } => {
                self.plans.retain(|(owner, _)| owner != agent);
                push_bounded(&mut self.plans, (agent.clone(), steps.clone()), MAX_AGENTS);
            }
            Body::Handover(handover) => {
                if self.is_hookless {
                    self.ending = Ending::Finished;
                    handover
                        .files
                        .iter()
                        .for_each(|path| self.changed(path, record));
                }
                self.handover = Some(Handover {
                    files: Vec::new(),
                    ..handover.clone()
                });
            }
            Body::Edit(edit) => self.changed(&edit.path, record),
            Body::Stop { interrupted, reply } => {
                self.ending = if *interrupted {
                    Ending::Interrupted
                } else {
                    Ending::Finished
                };
                self.reply = reply.clone();
            }
            _ => {}
        }
    }
}
