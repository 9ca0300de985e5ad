//! Indexing and searching a large history, beside `rg` and `ccusage`.

use crate::history::Writer;
use crate::measure::{Report, Samples, memory, time, times};
use crate::world::{World, peer, program};

const SESSIONS: usize = 5_000;

fn first_index(world: &World, bytes: u64, report: &mut Report) {
    let mut command = world.command(program("hookledger"));
    command.args(["sessions", "--limit=1"]);
    world.sh("rm -rf ~/.hookledger/chronicle; sync");
    let milliseconds = time(&mut command, "").0;
    report.figure("history", bytes as f64 / 1e6, "MB", None);
    report.figure(
        "first index",
        bytes as f64 / 1e3 / milliseconds,
        "MB/s",
        Some(150.0..=f64::INFINITY),
    );
    report.figure(
        "index on disk",
        world
            .sh("du -sm ~/.hookledger/chronicle | cut -f1")
            .trim()
            .parse()
            .unwrap(),
        "MiB",
        None,
    );
    world.sh("rm -r ~/.hookledger/chronicle");
    report.figure(
        "first index, peak memory",
        memory(&command, ""),
        "MiB",
        Some(0.0..=150.0),
    );
}

pub fn run(report: &mut Report) {
    report.heading("The chronicle");
    let (world, mut writer, mut samples) = (World::new(16), Writer::new(), Samples::default());
    let bytes = writer.write(&world, 0..SESSIONS);
    first_index(&world, bytes, report);
    let milliseconds = time(
        world
            .command(peer("ccusage"))
            .args(["codex", "daily", "--offline", "--json"]),
        "",
    )
    .0;
    report.figure(
        "ccusage, totals only",
        bytes as f64 / 1e3 / milliseconds,
        "MB/s",
        None,
    );
    let pair = format!("{} {}", writer.word(200), writer.word(900));
    let queries = [
        ("search, rare word", writer.word(40_000)),
        ("search, common word", writer.word(20)),
        ("search, two words", &pair),
    ];
    for _ in 0..9 {
        samples.add(
            "rg",
            time(
                world
                    .command("rg")
                    .args(["-iF", queries[0].1])
                    .arg(world.home().join(".codex")),
                "",
            )
            .0,
        );
        queries
            .iter()
            .for_each(|(case, query)| samples.add(*case, world.cli(&["search", query])));
        samples.add("refresh", world.cli(&["search", "--limit=0", "absent0"]));
        ["sessions", "show"]
            .iter()
            .for_each(|command| samples.add(*command, world.cli(&[command])));
    }
    report.figure(
        "refresh of 5,000 unchanged files",
        samples.median("refresh"),
        "ms",
        Some(0.0..=50.0),
    );
    queries
        .iter()
        .for_each(|(case, _)| report.compare(&samples, case, "rg", times(0.2)));
    ["sessions", "show"]
        .iter()
        .for_each(|case| report.compare(&samples, case, "rg", None));
    for args in [
        &["report"][..],
        &["search", "--deep", "absent0"],
        &["export"],
        &["export"],
    ] {
        report.figure(&args.join(" "), world.cli(args), "ms", None);
    }
}

/// Needs 20 GB of disk.
pub fn run_tenfold(report: &mut Report) {
    report.heading("The chronicle, ten times the size");
    let world = World::new(16);
    first_index(
        &world,
        Writer::new().write(&world, 0..10 * SESSIONS),
        report,
    );
}
