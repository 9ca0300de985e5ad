//! The terminal: the only place that prints or asks.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::util::env;
use crate::util::redact::redact;
use crate::util::table::{BOLD, DIM, GREEN, RED, paint, without_colour};
use crate::util::text::escape_controls;

const BUFFER_BYTES: usize = 64 << 10;
const SPINNER_TICK: Duration = Duration::from_millis(100);
/// `less` ends at once if the text fits the screen, shows colours, and leaves the text there.
const LESS_OPTIONS: &str = "FRX";

/// Prints `line` and a newline.
pub(super) fn say(line: impl Display) -> Result<()> {
    print(format!("{line}\n"))
}

pub(super) fn print(text: impl Display) -> Result<()> {
    print_bytes(for_stdout(text.to_string()).as_bytes())
}

/// Takes the colour codes out of `text`, unless standard output shows colours.
pub(super) fn for_stdout(text: String) -> String {
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => without_colour(&text),
        _ => text,
    }
}

pub(super) fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes)?;
    stdout.flush()?;
    Ok(())
}

pub(super) fn json(value: &impl Serialize) -> Result<()> {
    json_lines([value])
}

pub(super) fn json_lines(values: impl IntoIterator<Item = impl Serialize>) -> Result<()> {
    let mut stdout = buffered_stdout();
    for value in values {
        stdout.write_all(&serde_json::to_vec(&value)?)?;
        stdout.write_all(b"\n")?;
    }
    stdout.flush()?;
    Ok(())
}

fn buffered_stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock())
}

/// On a terminal, what `write` writes goes through `$PAGER`, or `less`.
pub(super) fn paged(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    if is_interactive()
        && let Some(mut pager) = start_pager()
        && let Some(pipe) = pager.stdin.take()
    {
        let written = write(&mut BufWriter::new(pipe));
        pager.wait()?;
        return written;
    }

    write(&mut buffered_stdout())
}

/// As [`print`], for text that may be longer than the screen.
pub(super) fn print_paged(text: impl Display) -> Result<()> {
    let text = for_stdout(text.to_string());
    paged(|out| {
        out.write_all(text.as_bytes())?;
        Ok(out.flush()?)
    })
}

/// `None` if the pager cannot be started, since the text can be printed without one.
fn start_pager() -> Option<Child> {
    let command_line = env::text(env::PAGER).unwrap_or("less".into());
    let words = shlex::split(&command_line)?;
    let (program, arguments) = words.split_first()?;
    let less_options = env::get(env::LESS).unwrap_or(LESS_OPTIONS.into());

    Command::new(program)
        .args(arguments)
        .env(env::LESS, less_options)
        .stdin(Stdio::piped())
        .spawn()
        .ok()
}

/// Prints a line on standard error. If that fails, there is nowhere left to say so.
pub(super) fn complain(message: &str) {
    let message = redact(message);
    let _ = writeln!(io::stderr(), "{}", escape_controls(&message, "\n\t"));
}

pub(super) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// False, unless a person is there and says yes.
pub(super) fn confirm(question: &str) -> Result<bool> {
    if !is_interactive() {
        return Ok(false);
    }

    print(format!("{question} [y/N] "))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// For a command that destroys something for good, before it changes anything: without `--yes`
/// it needs a terminal to ask on.
pub(super) fn ensure_can_confirm(has_yes_flag: bool) -> Result<()> {
    ensure!(
        has_yes_flag || is_interactive(),
        "this cannot be undone, and there is no terminal to ask on; pass --yes to go ahead"
    );
    Ok(())
}

/// Prints `title`, and on a terminal shows the time passing until the result is dropped.
pub(super) fn spinner(title: String) -> Result<ProgressBar> {
    say(title)?;

    let spinner = ProgressBar::new_spinner()
        .with_style(ProgressStyle::with_template("{spinner} {elapsed}")?)
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(SPINNER_TICK);
    Ok(spinner)
}

/// A unified diff in colour, redacted and with its control characters escaped.
pub(super) fn coloured_diff(diff: &str) -> String {
    let mut coloured = String::new();
    for line in redact(diff).lines() {
        let line = escape_controls(line, "\t");
        coloured += &match line.chars().next() {
            _ if line.starts_with("diff --git ") => paint(BOLD, line),
            Some('+') => paint(GREEN, line),
            Some('-') => paint(RED, line),
            Some('@') => paint(DIM, line),
            _ => line.into_owned(),
        };
        coloured.push('\n');
    }
    coloured
}
