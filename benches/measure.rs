//! Measuring the time and memory of whole processes.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Timed {
    /// From starting the process to its exit.
    pub milliseconds: f64,
    pub stdout: String,
}

pub fn milliseconds_since(began: Instant) -> f64 {
    began.elapsed().as_secs_f64() * 1e3
}

/// Runs `command`, which must succeed.
pub fn run_timed(command: &mut Command, input: &str) -> Timed {
    run_with_stderr(command, input, Stdio::inherit())
}

/// As [`time`], for a command that writes to standard error when all is well.
pub fn time_quietly(command: &mut Command) -> f64 {
    run_with_stderr(command, "", Stdio::null()).milliseconds
}

fn run_with_stderr(command: &mut Command, input: &str, stderr: Stdio) -> Timed {
    // The input waits in the pipe, so that writing it is not timed.
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(input.as_bytes()).unwrap();
    drop(writer);
    command.stdin(reader).stdout(Stdio::piped()).stderr(stderr);

    let began = Instant::now();
    let output = command.output().unwrap();
    let milliseconds = milliseconds_since(began);

    // A hook exits 0 even when it fails, and says so in its output.
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let succeeded = output.status.success() && !stdout.contains(" failed: ");
    assert!(succeeded, "{command:?}: {stdout}");
    Timed {
        milliseconds,
        stdout,
    }
}

/// Milliseconds from starting `command` to its exit.
pub fn time(command: &mut Command, input: &str) -> f64 {
    run_timed(command, input).milliseconds
}

/// Peak resident memory in MiB, by GNU time, which is small enough not to add its own.
pub fn memory(command: &Command, input: &str) -> f64 {
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut gnu_time = Command::new("/usr/bin/time");
    gnu_time
        .args(["-f", "%M", "-o"])
        .arg(report.path())
        .arg(command.get_program())
        .args(command.get_args())
        .current_dir(command.get_current_dir().unwrap())
        .env_clear();
    for (name, value) in command.get_envs() {
        if let Some(value) = value {
            gnu_time.env(name, value);
        }
    }

    run_timed(&mut gnu_time, input);
    let text = std::fs::read_to_string(report.path()).unwrap();
    let kibibytes: f64 = text.trim().parse().unwrap();
    kibibytes / 1_024.0
}

/// The times of each case. A round runs every case once, so that all meet the same conditions.
#[derive(Default)]
pub struct Samples(BTreeMap<String, Vec<f64>>);

impl Samples {
    pub fn add(&mut self, case: impl Into<String>, milliseconds: f64) {
        self.0.entry(case.into()).or_default().push(milliseconds);
    }

    /// A case's times in order of size, without the first tenth of the rounds, which is warm-up.
    fn steady(&self, case: &str) -> Vec<f64> {
        let all = &self.0[case];
        let mut times = all[all.len() / 10..].to_vec();
        times.sort_by(f64::total_cmp);
        times
    }

    pub fn median(&self, case: &str) -> f64 {
        let times = self.steady(case);
        times[times.len() / 2]
    }

    pub fn mean(&self, case: &str) -> f64 {
        let times = self.steady(case);
        times.iter().sum::<f64>() / times.len() as f64
    }
}
