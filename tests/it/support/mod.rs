//! A scratch home with a repository in it, agents that act through the hook programs, and the real
//! hosts.

mod agent;
pub mod claude;
pub mod codex;
mod codex_model;
pub mod history;
mod mcp_client;
mod model_server;
mod ran;
mod repo;
mod said;

use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

pub use agent::{Agent, patch, program_for};
pub use ran::Ran;
pub use repo::{Repo, program};
pub use said::{Call, Said};

/// Property tests try the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    }
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, parts: &[&str]) {
    let text = text.as_ref();
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: impl AsRef<str>, parts: &[&str]) {
    let text = text.as_ref();
    for part in parts {
        assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
    }
}

/// Asserts that `part` occurs in `text` exactly `count` times.
#[track_caller]
pub fn assert_occurs(text: impl AsRef<str>, part: &str, count: usize) {
    let text = text.as_ref();
    assert_eq!(text.matches(part).count(), count, "{part:?} in:\n{text}");
}

/// The value of one field in each of `objects`.
pub fn field_of_each(objects: &[Value], field: &str) -> Vec<Value> {
    objects.iter().map(|object| object[field].clone()).collect()
}

/// Runs `work` on each item, on `threads` threads.
pub fn in_parallel<T: Sync>(items: &[T], threads: usize, work: impl Fn(&T) + Sync) {
    let next = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while let Some(item) = items.get(next.fetch_add(1, Ordering::Relaxed)) {
                    work(item);
                }
            });
        }
    });
}
