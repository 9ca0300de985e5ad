//! Taking what has been set aside out of a scan's listings.

use std::collections::{HashMap, HashSet};

use super::class::{class_of, is_large};
use super::dirs::BulkDirs;
use crate::util::path::RepoPath;
use crate::worktree::scan_cache::{Listing, WaitingFile};

/// An extension is rare among a directory's bulk if it has no more than one file in this many.
const RARE_DIVISOR: usize = 100;
/// With more files of rare extensions than these, they are bulk too, as `part.0001` is.
const MAX_RARE_FILES: usize = 100;

/// Takes the files that are set aside from those that wait to be read. A script among thousands of
/// data files stays, and so does any file that is followed already, unless it is large.
pub fn take_files_set_aside(listing: &mut Listing<'_>, bulk: &BulkDirs) -> Vec<WaitingFile> {
    let classes = bulk.aside_in(&listing.path);
    let is_in_class = |file: &mut WaitingFile| classes.has(class_of(file.stat.size, file.ignored));
    let mut aside: Vec<WaitingFile> = listing.waiting.extract_if(.., is_in_class).collect();

    let rare = rare_extensions(&aside);
    let stays = |file: &mut WaitingFile| {
        !is_large(file.stat.size) && (file.is_followed || rare.contains(extension(file)))
    };
    listing.waiting.extend(aside.extract_if(.., stays));
    aside
}

fn extension(file: &WaitingFile) -> &[u8] {
    match memchr::memrchr(b'.', &file.name) {
        Some(dot) => &file.name[dot..],
        None => &[],
    }
}

fn rare_extensions(files: &[WaitingFile]) -> HashSet<Vec<u8>> {
    let mut counts: HashMap<&[u8], usize> = HashMap::new();
    for file in files {
        *counts.entry(extension(file)).or_default() += 1;
    }

    counts.retain(|_, count| *count <= files.len() / RARE_DIVISOR);
    if counts.values().sum::<usize>() > MAX_RARE_FILES {
        return HashSet::new();
    }
    counts.into_keys().map(<[u8]>::to_vec).collect()
}

/// Drops the listings in which nothing is left to follow, so that later scans do not check them.
/// In `listings`, each directory comes before those in it.
pub fn drop_listings_set_aside(listings: &mut Vec<Listing<'_>>, bulk: &BulkDirs) {
    let mut dropped: HashSet<RepoPath> = HashSet::new();
    for listing in listings.iter_mut().rev() {
        let path = &listing.path;
        listing
            .subdirs
            .retain(|subdir| !dropped.contains(&path.child(&subdir.name)));

        let is_needed = listing.context.tree.is_some()
            || listing.is_repository
            || !listing.uncommitted.is_empty()
            || !listing.subdirs.is_empty();
        if !is_needed && bulk.hide(path) {
            dropped.insert(path.clone());
        }
    }
    listings.retain(|listing| !dropped.contains(&listing.path));
}
