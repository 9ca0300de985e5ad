//! Indexing and searching a large history, beside `rg` and `ccusage`.

use crate::history::Writer;
use crate::measure::{Samples, memory, time};
use crate::report::{Limit, Report, times};
use crate::world::{World, peer, program};

const SESSIONS: usize = 5_000;

fn megabytes_per_second(bytes: u64, milliseconds: f64) -> f64 {
    bytes as f64 / 1e3 / milliseconds
}

fn first_index(report: &mut Report, world: &World, bytes: u64) {
    let mut indexing = world.command(program("hookledger"));
    indexing.args(["sessions", "--limit=1"]);

    world.sh("rm -rf ~/.hookledger/chronicle; sync");
    let speed = megabytes_per_second(bytes, time(&mut indexing, ""));
    report.figure("history", bytes as f64 / 1e6, "MB");
    report.limited("first index", speed, "MB/s", Limit::AtLeast(150.0));

    let size = world.sh("du -sm ~/.hookledger/chronicle | cut -f1");
    report.figure("index on disk", size.trim().parse().unwrap(), "MiB");

    world.sh("rm -r ~/.hookledger/chronicle");
    let peak = memory(&indexing, "");
    report.limited(
        "first index, peak memory",
        peak,
        "MiB",
        Limit::AtMost(150.0),
    );
}

fn searches(report: &mut Report, world: &World, writer: &Writer) {
    let rare_word = writer.word(40_000);
    let two_words = format!("{} {}", writer.word(200), writer.word(900));
    let queries = [
        ("search, rare word", rare_word),
        ("search, common word", writer.word(20)),
        ("search, two words", &two_words),
    ];
    let listings = ["sessions", "show"];

    let mut samples = Samples::default();
    for _ in 0..9 {
        let mut rg = world.command("rg");
        rg.args(["-iF", rare_word])
            .arg(world.user_home().join(".codex"));
        samples.add("rg", time(&mut rg, ""));

        for (case, query) in queries {
            samples.add(case, world.cli(&["search", query]));
        }
        samples.add("refresh", world.cli(&["search", "--limit=0", "absent0"]));
        for command in listings {
            samples.add(command, world.cli(&[command]));
        }
    }

    let refresh = samples.median("refresh");
    report.limited(
        "refresh of 5,000 unchanged files",
        refresh,
        "ms",
        Limit::AtMost(50.0),
    );
    for (case, _) in queries {
        report.compare(&samples, case, "rg", times(0.2));
    }
    for command in listings {
        report.compare(&samples, command, "rg", None);
    }
}

pub fn run(report: &mut Report) {
    report.heading("The chronicle");
    let world = World::new(16);
    let mut writer = Writer::new();
    let bytes = writer.write_sessions(&world, SESSIONS);
    first_index(report, &world, bytes);

    let mut ccusage = world.command(peer("ccusage"));
    ccusage.args(["codex", "daily", "--offline", "--json"]);
    let speed = megabytes_per_second(bytes, time(&mut ccusage, ""));
    report.figure("ccusage, totals only", speed, "MB/s");

    searches(report, &world, &writer);

    // The second export finds the files of the first in place.
    for args in [
        &["report"][..],
        &["search", "--deep", "absent0"],
        &["export"],
        &["export"],
    ] {
        report.figure(&args.join(" "), world.cli(args), "ms");
    }
}

/// Needs 20 GB of disk.
pub fn run_tenfold(report: &mut Report) {
    report.heading("The chronicle, ten times the size");
    let world = World::new(16);
    let bytes = Writer::new().write_sessions(&world, 10 * SESSIONS);
    first_index(report, &world, bytes);
}
