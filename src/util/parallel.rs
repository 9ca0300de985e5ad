//! Work shared out between threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// The results are in the order of `items`.
pub fn map<'a, T: Sync, R: Send>(
    items: &'a [T],
    workers: usize,
    work: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    let results = share_out(items, workers, |item| Some(work(item)));
    results.into_iter().map(|(_, result)| result).collect()
}

/// The indexes of the items that pass `test`, in order.
pub fn positions<T: Sync>(
    items: &[T],
    workers: usize,
    test: impl Fn(&T) -> bool + Sync,
) -> Vec<usize> {
    let passed = share_out(items, workers, |item| test(item).then_some(()));
    passed.into_iter().map(|(index, ())| index).collect()
}

/// Each result that `work` gives, with the index of its item, in order.
///
/// The calling thread is one of the workers, so all the work is done even if no other thread can
/// be started. A panic in any worker is passed on, since its items would otherwise go missing.
fn share_out<'a, T: Sync, R: Send>(
    items: &'a [T],
    workers: usize,
    work: impl Fn(&'a T) -> Option<R> + Sync,
) -> Vec<(usize, R)> {
    let next = AtomicUsize::new(0);
    let work_until_done = || {
        let mut results = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else {
                return results;
            };
            if let Some(result) = work(item) {
                results.push((index, result));
            }
        }
    };

    let mut results = thread::scope(|scope| {
        let spawn = |_| {
            thread::Builder::new()
                .spawn_scoped(scope, work_until_done)
                .ok()
        };
        let others: Vec<_> = (1..workers.min(items.len())).filter_map(spawn).collect();

        let mut results = work_until_done();
        for other in others {
            match other.join() {
                Ok(more) => results.extend(more),
                Err(payload) => panic::resume_unwind(payload),
            }
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    #[should_panic(expected = "the other worker")]
    fn a_panic_on_another_thread_is_not_taken_for_an_empty_result() {
        let caller = thread::current().id();
        let both_have_an_item = Barrier::new(2);

        positions(&[1, 2], 2, |_| {
            both_have_an_item.wait();
            assert!(thread::current().id() == caller, "the other worker");
            false
        });
    }
}
