//! Choosing between a copy and a hard link.
//!
//! A copy is safe against anything, but takes time. A link takes none, but does not outlive a
//! write in place, and cannot cross file systems.

use std::path::Path;

use super::area::Threat;
use crate::util::text::is_listed;
use crate::worktree::backup::Method;
use crate::worktree::{MAX_FILE_BYTES, MAX_IGNORED_FILE_BYTES, Stat};

/// So much is copied whatever the threat, since that is not felt.
const QUICK_COPIES: Allowance = Allowance {
    files: 200,
    bytes: 16 << 20,
};
/// So much more is copied where a link would not do.
const NEEDED_COPIES: Allowance = Allowance {
    files: 20_000,
    bytes: 512 << 20,
};

#[derive(Clone, Copy)]
struct Allowance {
    files: usize,
    bytes: u64,
}

impl Allowance {
    /// Takes one file out of the allowance, if it fits.
    fn take(&mut self, size: u64) -> bool {
        if self.files == 0 || size > self.bytes {
            return false;
        }
        self.files -= 1;
        self.bytes -= size;
        true
    }
}

pub(super) struct MethodChooser {
    quick: Allowance,
    needed: Allowance,
}

impl Default for MethodChooser {
    fn default() -> Self {
        Self {
            quick: QUICK_COPIES,
            needed: NEEDED_COPIES,
        }
    }
}

impl MethodChooser {
    /// `None` if the file cannot be kept against this threat.
    pub fn choose(
        &mut self,
        path: &Path,
        stat: &Stat,
        threat: Threat,
        can_link: bool,
    ) -> Option<Method> {
        // Only the list of files holds a directory or a symlink.
        if !stat.is_regular_file() {
            return Some(Method::Copy);
        }
        let size = stat.size;
        if threat == Threat::Overwritten {
            let fits = size <= MAX_FILE_BYTES && self.needed.take(size);
            return fits.then_some(Method::Copy);
        }
        if self.quick.take(size) {
            return Some(Method::CopyOrLink);
        }

        let largest_copy = match threat {
            Threat::Named => MAX_FILE_BYTES,
            Threat::Deleted if !can_link => NEEDED_COPIES.bytes,
            // A log is appended to at each call, and copying it each time would be felt.
            Threat::Edited if can_link && is_log(path) => MAX_IGNORED_FILE_BYTES,
            Threat::Edited => MAX_FILE_BYTES,
            _ => 0,
        };
        if size <= largest_copy && self.needed.take(size) {
            Some(Method::CopyOrLink)
        } else if !can_link {
            None
        } else if threat == Threat::Deleted && size <= MAX_FILE_BYTES {
            Some(Method::LinkOrCopy)
        } else {
            Some(Method::Link)
        }
    }
}

fn is_log(path: &Path) -> bool {
    let extension = path.extension().and_then(|extension| extension.to_str());
    extension.is_some_and(|extension| is_listed("log out err jsonl ndjson", extension))
}
