//! Printing the measurements, and judging them against their targets.
#![expect(clippy::print_stdout, reason = "the report is the output")]

use std::process::ExitCode;

use crate::measure::Samples;

/// At most `factor` times the baseline, plus `slack` milliseconds.
#[derive(Clone, Copy)]
pub struct Target {
    pub factor: f64,
    pub slack: f64,
}

pub const fn times(factor: f64) -> Option<Target> {
    Some(Target { factor, slack: 0.0 })
}

/// The target of a single figure.
pub enum Limit {
    AtMost(f64),
    AtLeast(f64),
}

#[derive(Default)]
pub struct Report {
    missed: usize,
}

impl Report {
    pub fn heading(&self, title: &str) {
        println!("\n{title}");
    }

    /// Counts a miss, and gives the words that end the line.
    fn judge(&mut self, target: &str, is_met: bool) -> String {
        if is_met {
            format!("  target {target}: met")
        } else {
            self.missed += 1;
            format!("  target {target}: MISSED")
        }
    }

    /// Prints a case's median as a multiple of its baseline's.
    pub fn compare(
        &mut self,
        samples: &Samples,
        case: &str,
        baseline: &str,
        target: Option<Target>,
    ) {
        let median = samples.median(case);
        let mean = samples.mean(case);
        let baseline_median = samples.median(baseline);
        let ratio = median / baseline_median;

        let mut verdict = String::new();
        if let Some(Target { factor, slack }) = target {
            let wording = if slack > 0.0 {
                format!("{factor}× + {slack} ms")
            } else {
                format!("{factor}×")
            };
            verdict = self.judge(&wording, median <= baseline_median * factor + slack);
        }
        println!("  {case:44} {median:8.2} ms (mean {mean:8.2}) {ratio:6.2} × {baseline}{verdict}");
    }

    /// Prints a single figure that has no target.
    pub fn figure(&self, what: &str, value: f64, unit: &str) {
        println!("{}", figure_line(what, value, unit));
    }

    /// Prints a single figure, and whether it keeps to its limit.
    pub fn limited(&mut self, what: &str, value: f64, unit: &str, limit: Limit) {
        let verdict = match limit {
            Limit::AtMost(most) => self.judge(&format!("at most {most}"), value <= most),
            Limit::AtLeast(least) => self.judge(&format!("at least {least}"), value >= least),
        };
        println!("{}{verdict}", figure_line(what, value, unit));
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

fn figure_line(what: &str, value: f64, unit: &str) -> String {
    format!("  {what:44} {value:8.2} {unit}")
}
