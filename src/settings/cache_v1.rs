//! Reads the last good version of a settings file from the cache that release 0.1.0 wrote.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::file::{
    BriefingLimits, Check, ExportAsWritten, Model, PathEntry, SettingsFile, VersionLimits,
};
use super::rule::{Mode, Profile, Rule};
use crate::ledger::Home;
use crate::util::{disk, fingerprint};

/// The first fields of that cache. Those that follow can be worked out again.
#[derive(Deserialize)]
struct CacheV1 {
    _hash: u64,
    last_good: Option<SettingsFileV1>,
}

#[derive(Deserialize)]
struct SettingsFileV1 {
    profile: Option<Profile>,
    rules: BTreeMap<Rule, Mode>,
    check: Vec<Check>,
    path: Vec<PathEntry>,
    skip_projects: Vec<String>,
    briefing: BriefingLimits,
    versions: VersionLimits,
    export_auto: bool,
    consult: Model,
    summarize: Model,
    tiers: BTreeMap<String, Model>,
    project: BTreeMap<String, SettingsFileV1>,
}

impl From<SettingsFileV1> for SettingsFile {
    fn from(old: SettingsFileV1) -> Self {
        let auto = old.export_auto.then_some(true);
        let sections = old.project.into_iter();
        Self {
            profile: old.profile,
            rules: old.rules,
            check: old.check,
            path: old.path,
            skip_projects: old.skip_projects,
            briefing: old.briefing,
            versions: old.versions,
            export: ExportAsWritten { auto }.into(),
            consult: old.consult,
            summarize: old.summarize,
            tiers: old.tiers,
            project: sections.map(|(path, old)| (path, old.into())).collect(),
            log: None,
        }
    }
}

/// `None` also if that cache is damaged, since then it has nothing to give.
pub(super) fn last_good(home: &Home, path: &Path) -> Option<SettingsFile> {
    let cache: CacheV1 = disk::load_cache(&cache_path(home, path)).ok()??;
    Some(cache.last_good?.into())
}

/// Once the new cache is written, the old one could only bring back outdated settings.
pub(super) fn remove(home: &Home, path: &Path) {
    // It is usually gone already.
    let _ = std::fs::remove_file(cache_path(home, path));
}

pub(super) fn cache_path(home: &Home, path: &Path) -> PathBuf {
    let key = fingerprint(&("0.1.0", path.as_os_str().as_bytes()));
    home.dir().join(format!("settings/{key:016x}"))
}
