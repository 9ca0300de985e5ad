//! The files in which views are saved, and the checkpoint that says how current they are.
//!
//! ```text
//! state-1/checkpoint      a position in the journal, and how many views each type has
//! state-1/claims/HASH     one view, by a hash of its key
//! state-1/claims.keys     the hashes of all views of that type
//! ```
//!
//! Most keys have no file, because no record ever concerned them. The counts and the lists of
//! keys tell that apart from a file that was deleted, which must not be read as an empty view.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bstr::BString;

use super::chunk::Position;
use super::view::View;
use crate::util::{disk, fingerprint};

/// Changes whenever a view's fields or folding do; the state is then rebuilt under the new name.
pub const STATE_DIR: &str = "state-1";

/// The hash of a view's key, which is also its file's name.
pub(super) type KeyHash = [u8; 8];

pub(super) fn hash_key(key: &impl serde::Serialize) -> KeyHash {
    fingerprint(key).to_be_bytes()
}

/// The error for a saved view that is missing or damaged.
fn damaged() -> io::Error {
    ErrorKind::InvalidData.into()
}

/// The trailing `.` makes anything but a directory fail, where opening a pipe would wait for ever.
fn open_dir(dir: &Path) -> io::Result<File> {
    File::open(dir.join("."))
}

/// The views as of one checkpoint.
pub(super) struct SavedViews {
    dir: PathBuf,
    /// The directory as it was when the checkpoint was read. Keeping it open keeps its inode number
    /// from being given to the one that replaces it.
    opened_dir: File,
    /// Every record before this position is in the saved views.
    pub position: Position,
    /// How many views of each type are saved. Version 0.1.0 did not count them.
    pub counts: Option<BTreeMap<String, usize>>,
    key_lists: RefCell<HashMap<&'static str, BString>>,
}

impl SavedViews {
    /// `None` if there is no sound checkpoint, without which no saved view can be trusted.
    pub fn open(project_dir: &Path) -> Option<Self> {
        let dir = project_dir.join(STATE_DIR);
        let opened_dir = open_dir(&dir).ok()?;
        let bytes = disk::read_cache(&dir.join("checkpoint")).ok()??;
        let (position, rest) = postcard::take_from_bytes(&bytes).ok()?;
        Some(Self {
            dir,
            opened_dir,
            position,
            counts: postcard::from_bytes(rest).ok(),
            key_lists: RefCell::default(),
        })
    }

    /// Deletes whatever is saved, to begin again at the start of the journal.
    pub fn start_afresh(project_dir: &Path) -> io::Result<Self> {
        Self::invalidate(project_dir)?;
        let dir = project_dir.join(STATE_DIR);
        if dir.is_dir() {
            fs::remove_dir_all(&dir)?;
        } else {
            disk::if_present(fs::remove_file(&dir))?;
        }
        disk::create_private_dir(&dir)?;
        Ok(Self {
            opened_dir: open_dir(&dir)?,
            dir,
            position: Position::START,
            counts: None,
            key_lists: RefCell::default(),
        })
    }

    /// Removes the checkpoint, so that readers stop using the views and a writer rebuilds them.
    pub fn invalidate(project_dir: &Path) -> io::Result<()> {
        let checkpoint = project_dir.join(STATE_DIR).join("checkpoint");
        if checkpoint.is_dir() {
            return fs::remove_dir_all(checkpoint);
        }
        disk::if_present(fs::remove_file(checkpoint)).map(drop)
    }

    /// Whether a rebuild has begun since these views were opened. The files that are there now
    /// are folded less far than this checkpoint says.
    pub fn was_replaced(&self) -> bool {
        match (self.opened_dir.metadata(), self.dir.metadata()) {
            (Ok(opened), Ok(current)) => opened.ino() != current.ino(),
            _ => true,
        }
    }

    pub fn save_checkpoint(&self) -> io::Result<()> {
        let counts = self.counts.as_ref().ok_or_else(damaged)?;
        disk::save_cache(&self.dir.join("checkpoint"), &(self.position, counts))
    }

    fn view_path(&self, name: &str, hash: KeyHash) -> PathBuf {
        self.dir
            .join(format!("{name}/{:016x}", u64::from_be_bytes(hash)))
    }

    fn key_list_path(&self, name: &str) -> PathBuf {
        self.dir.join(format!("{name}.keys"))
    }

    /// A view, and the position that it is folded up to. `None` if no record had concerned it.
    pub fn load<V: View>(&self, hash: KeyHash) -> io::Result<Option<(Position, V)>> {
        let path = self.view_path(V::NAME, hash);
        let read = || disk::read_cache(&path).map_err(|_| damaged());
        let bytes = match read()? {
            Some(bytes) => bytes,
            // A checkpoint may have saved the view since we looked, so look once more.
            None if self.is_listed(V::NAME, hash)? => read()?.ok_or_else(damaged)?,
            None => return Ok(None),
        };
        V::decode(bytes).map(Some).map_err(|_| damaged())
    }

    pub fn save<V: View>(&self, hash: KeyHash, folded_to: Position, view: &V) -> io::Result<()> {
        disk::save_cache(&self.view_path(V::NAME, hash), &(folded_to, view))
    }

    pub fn is_listed(&self, name: &'static str, hash: KeyHash) -> io::Result<bool> {
        self.with_keys(name, |keys| keys.binary_search(&hash).is_ok())
    }

    /// Gives `inspect` the sorted keys of all saved views of one type.
    pub fn with_keys<T>(
        &self,
        name: &'static str,
        inspect: impl FnOnce(&[KeyHash]) -> T,
    ) -> io::Result<T> {
        let count = match &self.counts {
            // A type that the checkpoint lacks is newer than it, and has never been folded.
            Some(counts) => *counts.get(name).ok_or_else(damaged)?,
            None => 0,
        };
        if count == 0 {
            return Ok(inspect(&[]));
        }

        let mut lists = self.key_lists.borrow_mut();
        let list = match lists.entry(name) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let list = disk::load_cache(&self.key_list_path(name));
                entry.insert(list.ok().flatten().ok_or_else(damaged)?)
            }
        };
        Ok(inspect(list.as_chunks().0))
    }

    /// Lists views that were saved for the first time.
    pub fn add_keys(&mut self, name: &'static str, new: &[KeyHash]) -> io::Result<()> {
        let keys = self.with_keys(name, |known| [known, new].concat())?;
        self.set_keys(name, keys)
    }

    /// Lists the views of one type that are on disk, for a checkpoint that has no counts.
    pub fn list_existing(&mut self, name: &'static str) -> io::Result<()> {
        let hash_in_name = |path: &PathBuf| {
            let number = u64::from_str_radix(path.file_name()?.to_str()?, 16).ok()?;
            Some(number.to_be_bytes())
        };
        let files = disk::list(&self.dir.join(name));
        self.set_keys(name, files.iter().filter_map(hash_in_name).collect())
    }

    fn set_keys(&mut self, name: &'static str, mut keys: Vec<KeyHash>) -> io::Result<()> {
        keys.sort_unstable();
        keys.dedup();
        let list = BString::from(keys.as_flattened());
        if !keys.is_empty() {
            disk::save_cache(&self.key_list_path(name), &list)?;
        }
        self.key_lists.get_mut().insert(name, list);
        self.counts
            .get_or_insert_default()
            .insert(name.to_owned(), keys.len());
        Ok(())
    }
}
