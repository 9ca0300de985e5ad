//! Which versions and backups must go for the store to be within its limits.

use std::cmp::Reverse;
use std::time::Duration;

use crate::worktree::Worth;

/// From this size on, a file is taken for a database or a binary, of which there may be many
/// versions in a short time.
const LARGE_BYTES: u64 = 1 << 20;

/// A version or a backup that nothing in a worktree depends on.
#[derive(Clone, Copy)]
pub(super) struct Evictable {
    pub bytes: u64,
    pub age: Duration,
    pub worth: Worth,
}

pub(super) struct StoreLimits {
    pub bytes: u64,
    pub age: Duration,
}

/// The positions of the items that must go.
///
/// What is too old goes, and then what is disposable. Large items go next, until they take no more
/// than half of the room, so that they cannot push out the small ones. Discarded work goes last.
pub(super) fn to_evict(items: &[Evictable], limits: &StoreLimits) -> Vec<usize> {
    let is_large = |item: &Evictable| item.bytes >= LARGE_BYTES;
    let mut total: u64 = items.iter().map(|item| item.bytes).sum();
    let mut total_of_large: u64 = items
        .iter()
        .filter(|item| is_large(item))
        .map(|item| item.bytes)
        .sum();

    // Among those of one worth, the larger go first, and among those of a similar size, the older.
    let mut remaining: Vec<usize> = (0..items.len()).collect();
    remaining.sort_by_key(|position| {
        let item = &items[*position];
        (
            item.worth,
            Reverse(item.bytes.checked_ilog10()),
            Reverse(item.age),
        )
    });

    let mut evicted = Vec::new();
    for round in [Round::Old, Round::Disposable, Round::Large, Round::Any] {
        remaining.retain(|position| {
            let item = &items[*position];
            let is_over = total > limits.bytes;
            let must_go = match round {
                Round::Old => item.age > limits.age || item.bytes > limits.bytes,
                Round::Disposable => is_over && item.worth == Worth::Disposable,
                Round::Large => is_over && is_large(item) && total_of_large > limits.bytes / 2,
                Round::Any => is_over,
            };
            if must_go {
                total -= item.bytes;
                total_of_large -= if is_large(item) { item.bytes } else { 0 };
                evicted.push(*position);
            }
            !must_go
        });
    }
    evicted
}

#[derive(Clone, Copy)]
enum Round {
    /// Also those that could never fit, for which all others would make way in vain.
    Old,
    Disposable,
    Large,
    Any,
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;
    const LIMITS: StoreLimits = StoreLimits {
        bytes: 10 * MIB,
        age: Duration::from_hours(100),
    };

    fn item(bytes: u64, hours: u64, worth: Worth) -> Evictable {
        Evictable {
            bytes,
            age: Duration::from_hours(hours),
            worth,
        }
    }

    #[test]
    fn a_file_that_changes_again_and_again_evicts_only_its_own_copies() {
        for size in [MIB / 2, 3 * MIB, 11 * MIB] {
            let mut items = vec![
                item(2_000, 99, Worth::Superseded),
                item(50, 98, Worth::Discarded),
            ];
            items.extend((0..40).map(|hours| item(size, hours, Worth::Superseded)));

            let evicted = to_evict(&items, &LIMITS);

            assert!(evicted.iter().all(|position| *position >= 2), "{size}");
            assert!((40 - evicted.len() as u64) * size <= LIMITS.bytes, "{size}");
        }
    }

    #[test]
    fn large_discarded_files_do_not_evict_small_versions() {
        let mut items = vec![item(2_000, 99, Worth::Superseded)];
        items.extend((0..8).map(|hours| item(2 * MIB, hours, Worth::Discarded)));

        assert_eq!(to_evict(&items, &LIMITS), [8, 7, 6, 5]);
    }

    #[test]
    fn the_old_go_first_then_build_output_and_discarded_work_last() {
        let items = [
            item(4 * MIB, 50, Worth::Discarded),
            item(4 * MIB, 9, Worth::Superseded),
            item(4 * MIB, 1, Worth::Disposable),
            item(1, 101, Worth::Discarded),
        ];

        assert_eq!(to_evict(&items, &LIMITS), [3, 2]);
    }
}
