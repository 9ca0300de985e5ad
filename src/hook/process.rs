//! A hook as a process: it exits 0 whatever happens, and prints one valid object or nothing.

use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use super::options::{Options, usage};
use super::program::Program;
use super::reporter::Reporter;
use crate::host::{self, Event, Kind, MAX_PAYLOAD_BYTES, Reply};
use crate::ledger::{Access, Home, Host};
use crate::util::deadline::Deadline;
use crate::util::sudden_exit;
use crate::views;

/// How long a hook has. All its slow steps share the `work` time, and it is stopped at `limit`,
/// which is below the timeout that the installer writes.
struct TimeBudget {
    work: Duration,
    limit: Duration,
}

const USUAL_BUDGET: TimeBudget = TimeBudget {
    work: Duration::from_secs(9),
    limit: Duration::from_secs(12),
};
/// For an interrupt and a session's end, where the host waits only briefly.
const CLOSING_BUDGET: TimeBudget = TimeBudget {
    work: Duration::from_millis(1_200),
    limit: Duration::from_secs(2),
};

/// The whole of a hook program's `main`: reads the payload on stdin, runs `program`, and prints
/// its reply in the host's own JSON.
pub fn main(program: &Program) {
    let options = Options::parse(std::env::args_os().skip(1));
    if options.version {
        return print(&format!(
            "hookledger-{} {}",
            program.name,
            env!("CARGO_PKG_VERSION")
        ));
    }
    if options.help || std::io::stdin().is_terminal() {
        return print(&usage(program));
    }

    let (home, missing_home) = open_home(options.home);
    if let Some(ledger_dir) = options.rebuild {
        return rebuild(program, &home, ledger_dir);
    }

    let deadline = Deadline::after(USUAL_BUDGET.work);
    sudden_exit::install(USUAL_BUDGET.limit);
    let reporter = Reporter::new(&home, program.name, None);
    reporter.prepare_fallback();
    exit_on_panic(home.clone(), program.name);

    let output = match read_event(options.host, program) {
        Ok(event) => answer(
            program,
            &home,
            &event,
            deadline,
            options.mistake.or(missing_home),
        ),
        Err(error) => {
            reporter.fail(&error);
            Reply {
                notices: reporter.take_notices(),
                ..Reply::default()
            }
            .encode(None)
        }
    };
    sudden_exit::mark_answered();
    if let Some(json) = output {
        print(&json);
    }
}

/// With no place for a ledger, this gives one that stays empty, and the reason.
fn open_home(dir: Option<PathBuf>) -> (Home, Option<anyhow::Error>) {
    let home = match dir {
        Some(dir) => Ok(Home::at(&dir, Access::ReadWrite, views::ALL)),
        None => Home::from_env(Access::ReadWrite, views::ALL),
    };
    match home {
        Ok(home) => (home, None),
        Err(error) => (
            Home::at(Path::new("/dev/null"), Access::ReadOnly, views::ALL),
            Some(error),
        ),
    }
}

fn read_event(host: Host, program: &Program) -> Result<Event> {
    let mut payload = Vec::with_capacity(2_048);
    let mut stdin = std::io::stdin().lock().take(MAX_PAYLOAD_BYTES + 1);
    stdin
        .read_to_end(&mut payload)
        .context("cannot read the payload")?;
    host::decode(host, &payload, program.events[0])
}

/// `mistake` is what is wrong with the way that the program was started.
fn answer(
    program: &Program,
    home: &Home,
    event: &Event,
    mut deadline: Deadline,
    mistake: Option<anyhow::Error>,
) -> Option<String> {
    let reporter = Reporter::new(home, program.name, Some(event));
    // This event takes no output at all, so the fallback must not be the usual notice.
    if !event.kind.takes_notice() {
        reporter.set_fallback_reply(None);
    }
    if matches!(event.kind, Kind::SessionEnd { .. } | Kind::Interrupt) {
        deadline = Deadline::after(CLOSING_BUDGET.work);
        sudden_exit::set_limit(CLOSING_BUDGET.limit);
    }

    let mut work_home = home.clone().with_deadline(deadline);
    if let Some(mistake) = mistake {
        reporter.fail(&mistake);
        // The call is still judged. Nothing is recorded, since the host or the home may be wrong.
        work_home = work_home.with_access(Access::ReadOnly);
    }

    let mut reply = Reply::default();
    if program.answers(event) {
        reply = program.run(&work_home, event, &reporter);
    }
    reply.notices.extend(reporter.take_notices());
    reply.encode(Some(event))
}

fn rebuild(program: &Program, home: &Home, ledger_dir: PathBuf) {
    if let Err(error) = home.ledger_in(ledger_dir).catch_up() {
        Reporter::new(home, program.name, None).fail(&error);
    }
}

/// Logs a panic, and then gives the reply that is prepared for a sudden exit.
fn exit_on_panic(home: Home, program: &'static str) {
    std::panic::set_hook(Box::new(move |panic| {
        Reporter::new(&home, program, None).fail(&anyhow!("{panic}"));
        sudden_exit::answer_and_exit();
    }));
}

fn print(text: &str) {
    // A host that has stopped listening is no reason to fail.
    let _ = std::io::stdout()
        .lock()
        .write_all(format!("{text}\n").as_bytes());
}
