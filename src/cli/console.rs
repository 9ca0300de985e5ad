//! The terminal: the only place that prints or asks.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::util::env;
use crate::util::redact::redact;
use crate::util::table::{DIM, GREEN, RED, paint};
use crate::util::text::escape_controls;
use crate::util::time::{Timestamp, parse_duration};

/// Colour codes reach only a terminal.
pub(super) fn for_stdout(text: String) -> String {
    if is_colourful() {
        text
    } else {
        crate::util::table::without_colour(&text)
    }
}

pub(super) fn print(text: impl Display) -> Result<()> {
    print_bytes(for_stdout(text.to_string()).as_bytes())
}

/// On a terminal, what `write` writes goes through `$PAGER`, or `less`.
pub(super) fn paged(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let start = || {
        let words = shlex::split(&env::text(env::PAGER).unwrap_or("less".into()))?;
        let mut pager = Command::new(words.first()?);
        pager
            .args(&words[1..])
            .env(env::LESS, env::get(env::LESS).unwrap_or("FRX".into()));
        pager.stdin(Stdio::piped()).spawn().ok()
    };
    let mut pager = is_interactive().then(start).flatten();
    let written = match pager.as_mut().and_then(|pager| pager.stdin.take()) {
        Some(pipe) => write(&mut io::BufWriter::new(pipe)),
        None => write(&mut io::BufWriter::with_capacity(
            64 << 10,
            io::stdout().lock(),
        )),
    };
    pager.map(|mut pager| pager.wait()).transpose()?;
    written
}

pub(super) fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    Ok(stdout.write_all(bytes).and_then(|()| stdout.flush())?)
}

pub(super) fn is_colourful() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

pub(super) fn say(line: impl Display) -> Result<()> {
    print(format!("{line}\n"))
}

pub(super) fn json(value: &impl Serialize) -> Result<()> {
    json_lines([value])
}

pub(super) fn json_lines(values: impl IntoIterator<Item = impl Serialize>) -> Result<()> {
    let mut stdout = io::BufWriter::with_capacity(64 << 10, io::stdout().lock());
    for value in values {
        stdout.write_all(&serde_json::to_vec(&value)?)?;
        stdout.write_all(b"\n")?;
    }
    Ok(stdout.flush()?)
}

pub(super) fn complain(message: &str) {
    let _ = writeln!(
        io::stderr(),
        "{}",
        escape_controls(&redact(message), "\n\t")
    );
}

pub(super) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// No, unless a person is there and says yes.
pub(super) fn confirm(question: &str) -> Result<bool> {
    let mut answer = String::new();
    if is_interactive() {
        print(format!("{question} [y/N] "))?;
        io::stdin().read_line(&mut answer)?;
    }
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// A time ago, a local date, or a full time.
pub(super) fn parse_moment(text: &str) -> Result<Timestamp> {
    let midnight = || {
        text.parse::<chrono::NaiveDate>()
            .ok()?
            .and_hms_opt(0, 0, 0)?
            .and_local_timezone(chrono::Local)
            .earliest()
    };
    let stated =
        Timestamp::parse(text).or_else(|| Some(Timestamp::from_unix(midnight()?.timestamp(), 0)));
    stated.map_or_else(
        || {
            Ok(Timestamp::now().minus(
                parse_duration(text)
                    .ok()
                    .context("give a time ago such as 3d, or a date such as 2026-05-01")?,
            ))
        },
        Ok,
    )
}

/// Prints `title`, and on a terminal shows the time passing until the result is dropped.
pub(super) fn spinner(title: String) -> Result<ProgressBar> {
    say(title)?;
    let spinner = ProgressBar::new_spinner()
        .with_style(ProgressStyle::with_template("{spinner} {elapsed}")?)
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    Ok(spinner)
}

/// A unified diff, safe to show.
pub(super) fn coloured_diff(diff: &str) -> String {
    let diff = redact(diff);
    let lines = diff.lines().map(|line| {
        let line = escape_controls(line, "\t");
        match line.as_bytes().first() {
            Some(b'+') => paint(GREEN, line),
            Some(b'-') => paint(RED, line),
            Some(b'@') => paint(DIM, line),
            _ => line.into_owned(),
        }
    });
    lines.map(|line| line + "\n").collect()
}
