//! The benchmark. `scripts/bench [SUITE…]` runs it; docs/benchmarks.md gives the method.

mod chronicle;
mod history;
mod hooks;
mod measure;
mod scans;
mod service;
mod shared;
mod world;

use std::process::ExitCode;

use measure::Report;
use world::Build;

type Suite = (&'static str, fn(&mut Report));

const SUITES: &[Suite] = &[
    ("hooks", hooks::run),
    ("scans", scans::run),
    ("shared", shared::run),
    ("chronicle", chronicle::run),
    ("service", service::run),
    ("tenfold", chronicle::run_tenfold),
];

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    assert!(
        wanted
            .iter()
            .all(|name| SUITES.iter().any(|(suite, _)| suite == name)),
        "no such suite"
    );
    Build::Current.evict_from_page_cache();
    Build::Released.evict_from_page_cache();

    let mut report = Report::default();
    for (_, run) in SUITES
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        run(&mut report);
    }
    report.finish()
}
