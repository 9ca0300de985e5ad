//! A hook as a process: it exits 0 whatever happens, and prints one valid object or nothing.

use std::ffi::OsString;
use std::io::{IsTerminal, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::Program;
use crate::host::{self, Event, Kind, MAX_PAYLOAD_BYTES, Reply};
use crate::ledger::{Access, Home, HookError, Host};
use crate::util::platform;
use crate::util::redact::redact;
use crate::util::text::one_line;
use crate::util::time::Timestamp;

/// Our own deadlines, each below the timeout that the installer writes.
const DEADLINE_SECONDS: u32 = 12;
const CLOSING_DEADLINE_SECONDS: u32 = 2;

#[derive(Default)]
struct Options {
    host: Host,
    home: Option<PathBuf>,
    help: bool,
    version: bool,
}

impl Options {
    /// By hand, because a parsing library would add a fifth to the time of the whole hook.
    fn parse(&mut self, mut args: impl Iterator<Item = OsString>) -> Result<()> {
        while let Some(arg) = args.next() {
            let arg = arg.to_string_lossy();
            let (flag, attached) = arg
                .split_once('=')
                .map_or((&*arg, None), |(flag, value)| (flag, Some(value.into())));
            let value = || {
                attached
                    .or_else(|| args.next())
                    .with_context(|| format!("{flag} needs a value"))
            };
            match flag {
                "--home" => self.home = Some(std::path::absolute(value()?)?),
                "--host" => {
                    let name = value()?;
                    let host = host::HOOKED.into_iter().find(|host| name == host.as_str());
                    self.host = host.context("--host takes codex or claude")?;
                }
                "-h" | "--help" => self.help = true,
                "-V" | "--version" => self.version = true,
                _ => bail!("unknown option {flag}"),
            }
        }
        Ok(())
    }
}

fn usage(program: &Program) -> String {
    format!(
        "Usage: hookledger-{} [--host codex|claude] [--home DIR] < PAYLOAD\n\n\
         A coding agent runs this on {}, with one JSON payload on stdin.\n\
         `hookledger install-hooks` sets that up, and `hookledger hook --explain` tries a payload by hand.",
        program.name,
        program.events.join(", ")
    )
}

fn print(text: &str) {
    // A host that has stopped listening is no reason to fail.
    let _ = std::io::stdout()
        .lock()
        .write_all(format!("{text}\n").as_bytes());
}

fn read_payload() -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(2_048);
    std::io::stdin()
        .lock()
        .take(MAX_PAYLOAD_BYTES + 1)
        .read_to_end(&mut bytes)
        .context("cannot read the payload")?;
    Ok(bytes)
}

/// Logs a failure, and returns a notice the first time that this session meets it.
fn report(home: &Home, program: &str, event: Option<&Event>, message: &str) -> Option<String> {
    let message = one_line(&redact(message), 400);
    let _ = home.log_error(&HookError {
        at: Timestamp::now(),
        program: program.into(),
        message: message.clone(),
    });
    let is_news = event.is_none_or(|event| event.kind.takes_notice())
        && home.is_first(&(event.map(|event| &event.session), &message));
    is_news
        .then(|| format!("hookledger-{program} failed: {message}. `hookledger doctor` says more."))
}

/// The whole of a hook program's `main`.
pub fn main(program: &Program) {
    platform::exit_quietly_on_trouble(DEADLINE_SECONDS);
    let mut options = Options::default();
    let parsed = options.parse(std::env::args_os().skip(1));
    if options.version {
        return print(&format!(
            "hookledger-{} {}",
            program.name,
            env!("CARGO_PKG_VERSION")
        ));
    } else if options.help || std::io::stdin().is_terminal() {
        return print(&usage(program));
    }
    let home = options.home.map_or_else(
        || Home::from_env(Access::ReadWrite, crate::views::ALL),
        |dir| Ok(Home::at(&dir, Access::ReadWrite, crate::views::ALL)),
    );
    let Ok(home) = home else { return };
    exit_quietly_on_panic(home.clone(), program.name);

    let mut reply = Reply::default();
    let decoded =
        read_payload().and_then(|bytes| host::decode(options.host, &bytes, program.events[0]));
    let (event, result) = match decoded {
        Ok(event) => {
            if matches!(event.kind, Kind::SessionEnd { .. } | Kind::Interrupt) {
                platform::set_deadline(CLOSING_DEADLINE_SECONDS);
            }
            let result = parsed.and_then(|()| program.run(&home, &event, &mut reply));
            (Some(event), result)
        }
        Err(error) => (None, Err(error)),
    };
    if let Err(error) = result {
        reply.notices.extend(report(
            &home,
            program.name,
            event.as_ref(),
            &format!("{error:#}"),
        ));
        // A turn is never prolonged on a state that could not be recorded.
        if event
            .as_ref()
            .is_some_and(|event| matches!(event.kind, Kind::Stop { .. }))
        {
            reply.objections.clear();
        }
    }
    if let Some(json) = reply.encode(event.as_ref()) {
        print(&json);
    }
}

#[expect(
    clippy::exit,
    reason = "any other status would fail the hook, and 2 would block the tool"
)]
fn exit_quietly_on_panic(home: Home, program: &'static str) {
    std::panic::set_hook(Box::new(move |panic| {
        let notices = report(&home, program, None, &panic.to_string())
            .into_iter()
            .collect();
        Reply {
            notices,
            ..Reply::default()
        }
        .encode(None)
        .inspect(|json| print(json));
        std::process::exit(0);
    }));
}
