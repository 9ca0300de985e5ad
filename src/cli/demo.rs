use std::cell::Cell;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::console;
use super::restore::render;
use crate::host::{Event, Kind, Reply, Report, Tool, ToolCall};
use crate::ledger::schema::Source;
use crate::ledger::{Access, CallId, Home, Host, Outcome};
use crate::project::Project;
use crate::shell::{How, Target, Write};
use crate::util::env;
use crate::util::table::{BOLD, DIM, GREEN, RED, YELLOW, paint};
use crate::{hook, undo};

/// Watch two agents collide and recover, in a temporary repository
#[derive(clap::Args)]
pub struct Args {}

const AUTH: &str = "pub fn login() {}\n";
const REFRESH: &str = "\npub fn refresh(token: Token) -> Token {\n    // TODO: rotate the signing key\n    token.renew()\n}\n";

/// Plays agents through the same code that the hook programs run.
struct Stage {
    home: Home,
    repository: PathBuf,
    events: Cell<u32>,
}

impl Args {
    pub(super) fn run(self) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let root = scratch.path().canonicalize()?;
        let stage = Stage {
            home: Home::at(&root.join("ledger"), Access::ReadWrite, crate::views::ALL),
            repository: root.join("shop"),
            events: Cell::new(0),
        };
        fs::create_dir_all(stage.repository.join("src"))?;
        fs::write(stage.repository.join("src/auth.rs"), AUTH)?;
        fs::write(stage.repository.join("tidy.sh"), "git checkout -- .\n")?;
        stage
            .run("git init -q -b main && git add . && git commit -qm 'Add login'")
            .context("the demo needs git")?;

        console::say(paint(
            DIM,
            "Claude Code is editing src/auth.rs. Then Codex starts in the same repository.\n",
        ))?;
        stage.send(Host::CLAUDE, Kind::SessionStart(Source::Startup))?;
        stage.send(Host::CLAUDE, Kind::Prompt(Some("add token refresh".into())))?;
        stage.edit(Host::CLAUDE, &format!("{AUTH}{REFRESH}"))?;
        scene(
            "1. Codex is briefed",
            &stage.send(Host::CODEX, Kind::SessionStart(Source::Startup))?,
        )?;
        stage.send(Host::CODEX, Kind::Prompt(Some("fix the build".into())))?;
        scene(
            "2. Codex edits the same file",
            &stage.edit(Host::CODEX, &format!("use crate::Token;\n{AUTH}{REFRESH}"))?,
        )?;
        scene(
            "3. Codex tries `git reset --hard`, and is refused",
            &stage.shell("git reset --hard")?.1,
        )?;
        let (call, reply) = stage.shell("sh tidy.sh")?;
        scene("4. A script destroys the work all the same", &reply)?;

        console::say(paint(
            BOLD,
            format!("5. hookledger restore --before {}", call.short()),
        ))?;
        let project = Project::find(&stage.home, &stage.repository);
        let wanted = undo::before_call(&project.ledger.read()?, &call.0, &[], |_| {
            anyhow::bail!("no path is given")
        })?;
        let restored = undo::Restored {
            undo: None,
            ..undo::restore(&project, wanted, false)?
        };
        console::print(render(&project, &restored, false))?;
        ensure!(
            fs::read_to_string(stage.repository.join("src/auth.rs"))?.ends_with(REFRESH),
            "the work did not come back"
        );
        console::say(paint(GREEN, "Both agents' work is back."))
    }
}

fn scene(title: &str, reply: &Reply) -> Result<()> {
    let said = reply
        .objections
        .iter()
        .map(|text| paint(RED, text))
        .chain(reply.context.iter().map(|text| paint(YELLOW, text)));
    console::say(format!(
        "{}\n{}\n",
        paint(BOLD, title),
        said.collect::<Vec<_>>().join("\n")
    ))
}

impl Stage {
    /// With none of the user's git settings, so that no hook or signing key of theirs is used.
    fn run(&self, command: &str) -> Result<()> {
        let identity = ["AUTHOR", "COMMITTER"].into_iter().flat_map(|role| {
            [
                ("NAME", "demo"),
                ("EMAIL", "demo@example.com"),
                ("DATE", "2027-01-01T12:00:00Z"),
            ]
            .map(|(field, value)| (format!("GIT_{role}_{field}"), value))
        });
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", command])
            .current_dir(&self.repository)
            .env_clear()
            .envs(identity)
            .env("GIT_CONFIG_NOSYSTEM", "1");
        let output = shell
            .env(env::PATH, env::get(env::PATH).unwrap_or_default())
            .stdin(Stdio::null())
            .output()?;
        ensure!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(())
    }

    fn send(&self, host: Host, kind: Kind) -> Result<Reply> {
        let name = match kind {
            Kind::SessionStart(_) => "SessionStart",
            Kind::Prompt(_) => "UserPromptSubmit",
            Kind::PreTool(_) => "PreToolUse",
            _ => "PostToolUse",
        };
        let (session, cwd) = (
            Some(format!("demo-{host}")),
            self.repository.to_string_lossy().into_owned(),
        );
        let fingerprint = self.events.replace(self.events.get() + 1);
        let mut reply = Reply::default();
        hook::dispatch(
            &self.home,
            &Event {
                host,
                name: name.into(),
                session,
                agent: None,
                cwd,
                transcript: None,
                fingerprint,
                kind,
            },
            &mut reply,
        )?;
        Ok(reply)
    }

    fn call(
        &self,
        host: Host,
        tool: impl Fn() -> Tool,
        act: impl FnOnce() -> Result<()>,
    ) -> Result<(CallId, Reply)> {
        let id = CallId(format!("demo-{}", self.events.get()));
        let call = || ToolCall {
            id: id.clone(),
            output: String::new(),
            tool: tool(),
        };
        let mut reply = self.send(host, Kind::PreTool(call()))?;
        if reply.objections.is_empty() {
            act()?;
            reply.context.extend(
                self.send(host, Kind::PostTool(call(), Report::Ended(Outcome::Passed)))?
                    .context,
            );
        }
        Ok((id, reply))
    }

    fn edit(&self, host: Host, text: &str) -> Result<Reply> {
        let file = self.repository.join("src/auth.rs");
        let tool = || {
            Tool::Edit(vec![Write::new(
                Target::path(file.to_string_lossy()),
                How::Edit,
            )])
        };
        Ok(self.call(host, tool, || Ok(fs::write(&file, text)?))?.1)
    }

    fn shell(&self, command: &str) -> Result<(CallId, Reply)> {
        self.call(
            Host::CODEX,
            || Tool::Shell(command.into()),
            || self.run(command),
        )
    }
}
