//! A scratch home with a repository in it, agents that act through the hook programs, and the real hosts.

mod agent;
pub mod claude;
pub mod codex;
pub mod history;
mod mcp_client;
mod model_server;
mod repo;

pub use agent::{Agent, Said, patch, program_for};
pub use repo::{Ran, Repo, program};

/// Property tests try the same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Default::default()
    }
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, parts: &[&str]) {
    for part in parts {
        assert!(
            text.as_ref().contains(part),
            "expected {part:?} in:\n{}",
            text.as_ref()
        );
    }
}

#[track_caller]
pub fn assert_lacks(text: impl AsRef<str>, parts: &[&str]) {
    for part in parts {
        assert!(
            !text.as_ref().contains(part),
            "did not expect {part:?} in:\n{}",
            text.as_ref()
        );
    }
}

/// Runs `work` on each item, on `threads` threads.
pub fn in_parallel<T: Sync>(items: &[T], threads: usize, work: impl Fn(&T) + Sync) {
    let next = std::sync::atomic::AtomicUsize::new(0);
    let take = || items.get(next.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| std::iter::from_fn(take).for_each(&work));
        }
    });
}
