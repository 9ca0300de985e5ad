//! The benchmark. `scripts/bench [SUITE…]` runs it; docs/benchmarks.md gives the method.

mod chronicle;
mod history;
mod hooks;
mod measure;
mod report;
mod scans;
mod service;
mod session;
mod shared;
mod turns;
mod world;

use std::process::ExitCode;

use report::Report;
use world::Build;

struct Suite {
    name: &'static str,
    run: fn(&mut Report),
}

const SUITES: &[Suite] = &[
    Suite {
        name: "hooks",
        run: hooks::run,
    },
    Suite {
        name: "scans",
        run: scans::run,
    },
    Suite {
        name: "turns",
        run: turns::run,
    },
    Suite {
        name: "shared",
        run: shared::run,
    },
    Suite {
        name: "chronicle",
        run: chronicle::run,
    },
    Suite {
        name: "service",
        run: service::run,
    },
    Suite {
        name: "tenfold",
        run: chronicle::run_tenfold,
    },
];

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    for name in &wanted {
        let is_known = SUITES.iter().any(|suite| suite.name == name);
        assert!(is_known, "no such suite");
    }

    Build::Current.evict_from_page_cache();
    Build::Released.evict_from_page_cache();

    let mut report = Report::default();
    for suite in SUITES {
        if wanted.is_empty() || wanted.iter().any(|name| name == suite.name) {
            (suite.run)(&mut report);
        }
    }
    report.finish()
}
