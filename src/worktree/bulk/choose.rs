//! Weighing each directory tree, and choosing what to set aside in one that is too heavy.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::class::{CLASSES, Classes, MAX_TREE_WEIGHT, class_of, weight_of};
use super::dirs::{BulkDir, BulkDirs, count_in};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::scan_cache::Listing;

/// The limit for a whole repository.
const MAX_ROOT_WEIGHT: u64 = 2 * MAX_TREE_WEIGHT;

/// A part goes along with those that had to go if it has this fraction of the lightest's weight.
/// So a dataset of like directories goes whole, and a light directory of sources among them stays.
const ALIKE_DIVISOR: u64 = 4;

/// With more subdirectories than these to set aside, their parent stands for them.
const MAX_SEPARATE_SUBDIRS: usize = 16;

/// The files in one directory itself, or all those in the tree below one of its subdirectories.
struct Group<'a> {
    listing: &'a Listing<'a>,
    /// Of the files that are not set aside, by their class.
    weights: [u64; CLASSES],
    chosen: Classes,
}

/// The files of one class in one group, which are set aside together.
struct Part {
    group: usize,
    class: usize,
    weight: u64,
}

/// Adds to `bulk` until no tree is over its limit. In `listings`, each directory comes before
/// those in it.
pub fn set_aside_heaviest(
    bulk: &mut BulkDirs,
    listings: &[Listing<'_>],
    staged: &BTreeSet<RepoPath>,
    now: Timestamp,
) {
    let mut subtrees: HashMap<RepoPath, Vec<Group<'_>>> = HashMap::new();
    let mut chosen = Vec::new();

    for listing in listings.iter().rev() {
        let mut groups = vec![Group::of_own_files(listing, bulk)];
        groups.extend(subtrees.remove(&listing.path).unwrap_or_default());

        let limit = if listing.path.is_root() {
            MAX_ROOT_WEIGHT
        } else {
            MAX_TREE_WEIGHT
        };
        if groups.iter().map(Group::weight).sum::<u64>() > limit {
            choose_parts(&mut groups, limit);
            chosen.extend(bulk_dirs(&groups));
        }

        let siblings = subtrees.entry(listing.path.parent()).or_default();
        siblings.push(Group::of_tree(listing, &groups));
    }

    for mut dir in chosen {
        dir.staged = count_in(&dir.path, staged);
        dir.weighed = now;
        bulk.0.push(dir);
    }
}

impl<'a> Group<'a> {
    fn of_own_files(listing: &'a Listing<'a>, bulk: &BulkDirs) -> Self {
        let aside = bulk.aside_in(&listing.path);
        let mut weights = [0; CLASSES];
        let mut add = |size: u64, ignored: bool| {
            let class = class_of(size, ignored);
            if !aside.has(class) {
                weights[class] += weight_of(size, ignored);
            }
        };

        for file in &listing.waiting {
            add(file.stat.size, file.ignored);
        }
        for file in listing
            .uncommitted
            .iter()
            .filter(|file| file.state.base.is_none())
        {
            let size = file.state.content.map_or(0, |content| content.size);
            add(size, file.state.ignored);
        }
        Self {
            listing,
            weights,
            chosen: Classes::NONE,
        }
    }

    fn of_tree(listing: &'a Listing<'a>, groups: &[Self]) -> Self {
        let sum = |class: usize| groups.iter().map(|group| group.weights[class]).sum();
        Self {
            listing,
            weights: std::array::from_fn(sum),
            chosen: Classes::NONE,
        }
    }

    fn weight(&self) -> u64 {
        self.weights.iter().sum()
    }

    /// An untracked tree with nothing left to keep goes whole, and then need not be listed.
    fn aside_in_tree(&self) -> Classes {
        let is_emptied = self.chosen != Classes::NONE && self.weight() == 0;
        if is_emptied && self.listing.context.tree.is_none() {
            Classes::ALL
        } else {
            self.chosen
        }
    }
}

/// Takes the heaviest parts until half of `limit` is left, which is room to grow in.
fn choose_parts(groups: &mut [Group<'_>], limit: u64) {
    let mut parts = Vec::new();
    for (group, Group { weights, .. }) in groups.iter().enumerate() {
        for (class, &weight) in weights.iter().enumerate() {
            parts.push(Part {
                group,
                class,
                weight,
            });
        }
    }
    parts.sort_by_key(|part| Reverse(part.weight));

    let mut left: u64 = parts.iter().map(|part| part.weight).sum();
    let mut lightest_needed = 0;
    for part in parts {
        if left > limit / 2 {
            lightest_needed = part.weight;
        } else if part.weight < lightest_needed / ALIKE_DIVISOR {
            break;
        }

        left -= part.weight;
        groups[part.group].weights[part.class] = 0;
        groups[part.group].chosen.insert(part.class);
    }
}

/// What stands for the parts that were chosen. The first group is of a directory's own files.
fn bulk_dirs(groups: &[Group<'_>]) -> Vec<BulkDir> {
    let Some((own, subtrees)) = groups.split_first() else {
        return Vec::new();
    };
    let (spared, chosen): (Vec<_>, Vec<_>) = subtrees
        .iter()
        .partition(|tree| tree.chosen == Classes::NONE);

    let mut dirs = Vec::new();
    let mut parent = bulk_dir(own.listing, own.chosen, Classes::NONE);
    if chosen.len() > MAX_SEPARATE_SUBDIRS {
        for tree in chosen {
            parent.below.extend(tree.aside_in_tree());
        }
        let name_of = |tree: &&Group<'_>| tree.listing.path.name().to_owned();
        parent.spared = spared.iter().map(name_of).collect();
    } else {
        for tree in chosen {
            dirs.push(bulk_dir(tree.listing, tree.chosen, tree.aside_in_tree()));
        }
    }

    if parent.own != Classes::NONE || parent.below != Classes::NONE {
        dirs.push(parent);
    }
    dirs
}

fn bulk_dir(listing: &Listing<'_>, own: Classes, below: Classes) -> BulkDir {
    BulkDir {
        path: listing.path.clone(),
        own,
        below,
        spared: BTreeSet::new(),
        stamp: listing.stamp,
        staged: 0,
        weighed: Timestamp::default(),
    }
}
