//! The demo's repository, in which made-up agents act through the code that the hooks run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, bail};

use crate::host::{Event, Kind, Reply, Report, Tool, ToolCall};
use crate::ledger::schema::Source;
use crate::ledger::{Access, CallId, Home, Host, Outcome};
use crate::project::Project;
use crate::shell::{How, Target, Write};
use crate::util::env;
use crate::{hook, views};

/// With a fixed author and date, the commit's id in the output is the same on every run.
const GIT_ENVIRONMENT: [(&str, &str); 7] = [
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_AUTHOR_NAME", "demo"),
    ("GIT_AUTHOR_EMAIL", "demo@example.com"),
    ("GIT_AUTHOR_DATE", "2027-01-01T12:00:00Z"),
    ("GIT_COMMITTER_NAME", "demo"),
    ("GIT_COMMITTER_EMAIL", "demo@example.com"),
    ("GIT_COMMITTER_DATE", "2027-01-01T12:00:00Z"),
];

pub(super) struct DemoRepository {
    pub root: PathBuf,
    home: Home,
    events_sent: u32,
}

impl DemoRepository {
    /// The repository and its ledger both go below `dir`.
    pub fn in_dir(dir: &Path) -> Self {
        Self {
            root: dir.join("shop"),
            home: Home::at(&dir.join("ledger"), Access::ReadWrite, views::ALL),
            events_sent: 0,
        }
    }

    pub fn project(&self) -> Project {
        Project::find(&self.home, &self.root)
    }

    /// Runs a shell command without the user's git settings, which may name hooks or signing keys.
    pub fn run(&self, command: &str) -> Result<()> {
        let output = Command::new("/bin/sh")
            .args(["-c", command])
            .current_dir(&self.root)
            .env_clear()
            .envs(GIT_ENVIRONMENT)
            .env(env::PATH, env::get(env::PATH).unwrap_or_default())
            .stdin(Stdio::null())
            .output()?;

        if !output.status.success() {
            bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
        }
        Ok(())
    }

    pub fn start_session(&mut self, host: Host) -> Result<Reply> {
        self.send(host, "SessionStart", Kind::SessionStart(Source::Startup))
    }

    pub fn prompt(&mut self, host: Host, text: &str) -> Result<Reply> {
        self.send(host, "UserPromptSubmit", Kind::Prompt(Some(text.into())))
    }

    pub fn stop(&mut self, host: Host) -> Result<Reply> {
        let stop = Kind::Stop {
            continued: false,
            reply: String::new(),
        };
        self.send(host, "Stop", stop)
    }

    pub fn edit(&mut self, host: Host, path: &str, text: &str) -> Result<Reply> {
        let file = self.root.join(path);
        let tool = || {
            let target = Target::path(file.to_string_lossy());
            Tool::Edit(vec![Write::new(target, How::Edit)])
        };
        self.call(host, tool, |_| Ok(fs::write(&file, text)?))
    }

    pub fn shell(&mut self, host: Host, command: &str) -> Result<Reply> {
        let tool = || Tool::Shell(command.into());
        self.call(host, tool, |repository| repository.run(command))
    }

    /// Does as a host does: asks the hooks first, and unless they object, acts and tells them.
    fn call(
        &mut self,
        host: Host,
        tool: impl Fn() -> Tool,
        act: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Reply> {
        let id = CallId(format!("demo-{}", self.events_sent));
        let tool_call = || ToolCall {
            id: id.clone(),
            output: String::new(),
            tool: tool(),
        };

        let mut reply = self.send(host, "PreToolUse", Kind::PreTool(tool_call()))?;
        if reply.objections.is_empty() {
            act(self)?;

            let ended = Kind::PostTool(tool_call(), Report::Ended(Outcome::Passed));
            let reply_after = self.send(host, "PostToolUse", ended)?;
            reply.context.extend(reply_after.context);
        }
        Ok(reply)
    }

    fn send(&mut self, host: Host, event_name: &str, kind: Kind) -> Result<Reply> {
        let event = Event {
            host,
            name: event_name.into(),
            session: Some(format!("demo-{host}")),
            agent: None,
            cwd: self.root.to_string_lossy().into_owned(),
            base_dir: None,
            transcript: None,
            can_ask: false,
            fingerprint: self.events_sent,
            kind,
        };
        self.events_sent += 1;

        let mut reply = Reply::default();
        hook::dispatch(&self.home, &event, &mut reply)?;
        Ok(reply)
    }
}
