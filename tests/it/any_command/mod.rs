//! Commands from a grammar really run, and two things always hold: one that was judged read-only
//! changed nothing, and every byte and mode is still there or comes back with `restore`.
//!
//! Each runs under bubblewrap, where all but its scratch directory is read-only. For a longer run,
//! set `HOOKLEDGER_CASES` to a range of seeds, such as `0..20000`.

mod grammar;
mod trial;

use std::ops::Range;
use std::sync::Mutex;

use crate::support::{Repo, in_parallel};
use trial::{Trial, Verdict};

const USUAL_SEEDS: Range<u64> = 0..200;
const SEEDS_THAT_FOUND_FAULTS: [u64; 7] = [4614, 4726, 6345, 9561, 13637, 14698, 18064];
const THREADS: usize = 4;
const SEEDS_PER_REPOSITORY: usize = 50;

#[expect(
    clippy::disallowed_methods,
    reason = "the variable is the test's, not the product's"
)]
fn seeds() -> Vec<u64> {
    let Ok(range) = std::env::var("HOOKLEDGER_CASES") else {
        return USUAL_SEEDS.chain(SEEDS_THAT_FOUND_FAULTS).collect();
    };
    let (first, end) = range.split_once("..").expect("a range such as 0..100");
    (first.parse().unwrap()..end.parse().unwrap()).collect()
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_generated_command_loses_a_byte_or_a_mode() {
    let seeds = seeds();
    let batches: Vec<&[u64]> = seeds.chunks(SEEDS_PER_REPOSITORY).collect();
    let verdicts = Mutex::new(Vec::new());
    let faults = Mutex::new(Vec::new());

    in_parallel(&batches, THREADS, |batch| {
        let trial = Trial::new();
        for seed in *batch {
            let command = grammar::command(*seed);
            match trial.run(&command) {
                Ok(verdict) => verdicts.lock().unwrap().push(verdict),
                Err(fault) => faults
                    .lock()
                    .unwrap()
                    .push(format!("seed {seed}: {fault}\n    {command:?}")),
            }
        }
    });

    let faults = faults.into_inner().unwrap();
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults.join("\n")
    );

    // A grammar whose commands were all refused, or all harmless, would prove nothing.
    let verdicts = verdicts.into_inner().unwrap();
    let count = |wanted| {
        verdicts
            .iter()
            .filter(|verdict| **verdict == wanted)
            .count()
    };
    let counts = Verdict::ALL.map(|verdict| (verdict, count(verdict)));
    assert!(count(Verdict::ReadOnly) * 20 > seeds.len(), "{counts:?}");
    assert!(count(Verdict::Restored) * 3 > seeds.len(), "{counts:?}");
    assert!(count(Verdict::NeverRan) * 10 < seeds.len(), "{counts:?}");

    #[allow(clippy::print_stdout, reason = "a long run is reported by its counts")]
    {
        println!("{counts:?}");
    }
}

/// With an empty variable these name `/`, so they are only ever text.
#[test]
fn a_delete_that_an_empty_variable_could_aim_at_the_root_is_refused() {
    let repo = Repo::with([("a", "a")]);
    let agent = repo.session("clean up");

    for setup in [
        "",
        "V=; ",
        "[ -d nosuch ] && V=out; ",
        "V=$(cat nosuch); ",
        "unset V; ",
    ] {
        for delete in [
            "rm -rf \"$V\"/*",
            "rm -rf $V/",
            "rm -r -f ${V}/*",
            "cd $V/ && rm -rf *",
        ] {
            let command = format!("{setup}{delete}");
            assert_ne!(agent.propose(&command).refusal, "", "{command}");
        }
    }
}
