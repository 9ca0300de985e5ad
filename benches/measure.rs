//! Timing whole processes, and judging the times against their targets.
#![expect(clippy::print_stdout, reason = "the report is the output")]

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

/// Milliseconds from starting `command` to its exit, and what it printed.
pub fn time(command: &mut Command, input: &str) -> (f64, String) {
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(input.as_bytes()).unwrap();
    drop(writer);
    command
        .stdin(reader)
        .stdout(Stdio::piped())
        .stderr(Stdio::inherit());
    let began = Instant::now();
    let output = command.output().unwrap();
    let elapsed = began.elapsed().as_secs_f64() * 1e3;
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(
        output.status.success() && !text.contains(" failed: "),
        "{command:?}: {text}"
    );
    (elapsed, text)
}

/// Peak resident memory in MiB, by GNU time, which is small enough not to add its own.
pub fn memory(command: &Command, input: &str) -> f64 {
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut timed = Command::new("/usr/bin/time");
    timed
        .args(["-f", "%M", "-o"])
        .arg(report.path())
        .arg(command.get_program())
        .args(command.get_args());
    timed.env_clear().envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    time(timed.current_dir(command.get_current_dir().unwrap()), input);
    std::fs::read_to_string(report.path())
        .unwrap()
        .trim()
        .parse::<f64>()
        .unwrap()
        / 1_024.0
}

/// The times of each case. A round runs every case once, so that all meet the same conditions.
#[derive(Default)]
pub struct Samples(BTreeMap<String, Vec<f64>>);

impl Samples {
    pub fn add(&mut self, case: impl Into<String>, milliseconds: f64) {
        self.0.entry(case.into()).or_default().push(milliseconds);
    }

    /// The first tenth of the rounds is warm-up.
    fn steady(&self, case: &str) -> Vec<f64> {
        let mut times = self.0[case][self.0[case].len() / 10..].to_vec();
        times.sort_by(f64::total_cmp);
        times
    }

    pub fn median(&self, case: &str) -> f64 {
        let times = self.steady(case);
        times[times.len() / 2]
    }

    fn mean(&self, case: &str) -> f64 {
        let times = self.steady(case);
        times.iter().sum::<f64>() / times.len() as f64
    }
}

/// At most `factor` times the baseline, plus `slack` milliseconds.
#[derive(Clone, Copy)]
pub struct Target {
    pub factor: f64,
    pub slack: f64,
}

pub const fn times(factor: f64) -> Option<Target> {
    Some(Target { factor, slack: 0.0 })
}

#[derive(Default)]
pub struct Report {
    missed: usize,
}

impl Report {
    pub fn heading(&self, title: &str) {
        println!("\n{title}");
    }

    fn verdict(&mut self, is_met: bool) -> &'static str {
        self.missed += usize::from(!is_met);
        if is_met { "met" } else { "MISSED" }
    }

    pub fn compare(
        &mut self,
        samples: &Samples,
        case: &str,
        baseline: &str,
        target: Option<Target>,
    ) {
        let (median, base) = (samples.median(case), samples.median(baseline));
        let judged = target.map(|Target { factor, slack }| {
            let slack_text = if slack > 0.0 {
                format!(" + {slack} ms")
            } else {
                String::new()
            };
            format!(
                "  target {factor}×{slack_text}: {}",
                self.verdict(median <= base * factor + slack)
            )
        });
        println!(
            "  {case:44} {median:8.2} ms (mean {:8.2}) {:6.2} × {baseline}{}",
            samples.mean(case),
            median / base,
            judged.unwrap_or_default()
        );
    }

    /// A single figure, with the range that it should be in.
    pub fn figure(
        &mut self,
        what: &str,
        value: f64,
        unit: &str,
        target: Option<std::ops::RangeInclusive<f64>>,
    ) {
        let judged = target.map(|range| {
            let bound = if range.end().is_finite() {
                format!("at most {}", range.end())
            } else {
                format!("at least {}", range.start())
            };
            format!("  target {bound}: {}", self.verdict(range.contains(&value)))
        });
        println!(
            "  {what:44} {value:8.2} {unit}{}",
            judged.unwrap_or_default()
        );
    }

    pub fn finish(self) -> ExitCode {
        println!("\n{} targets missed", self.missed);
        if self.missed == 0 {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        }
    }
}
