//! Sorting the exposed files into areas, and deciding how each is kept.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::area::{ExposedArea, Exposure, Place, Threat};
use super::call::ExposingCall;
use super::coverage::Region;
use super::methods::MethodChooser;
use super::ownership::Ownership;
use crate::changes::snapshot::Snapshot;
use crate::project::{Project, WhyWithheld};
use crate::worktree::Stat;
use crate::worktree::backup::{FileToKeep, Method};

/// A file or a directory that a call endangers.
pub(super) struct Found<'a> {
    pub path: &'a Path,
    pub stat: Stat,
    pub threat: Threat,
    pub region: &'a Region,
    /// The root of the area that it is counted in.
    pub area: &'a Path,
}

pub(super) struct Collector<'a> {
    project: &'a Project,
    ownership: Ownership<'a>,
    methods: MethodChooser,
    may_link: bool,
    /// Each path is kept once, against the first threat that reaches it.
    seen: HashSet<PathBuf>,
    areas: BTreeMap<(PathBuf, Place, Threat), ExposedArea>,
}

impl<'a> Collector<'a> {
    pub fn new(call: &'a ExposingCall<'a>, snapshot: &'a Snapshot<'a>) -> Self {
        Self {
            project: snapshot.project,
            ownership: Ownership::new(call, snapshot),
            methods: MethodChooser::default(),
            may_link: !call.effects.compresses,
            seen: HashSet::new(),
            areas: BTreeMap::new(),
        }
    }

    pub fn file_count(&self) -> usize {
        self.seen.len()
    }

    pub fn is_build_output(&self, dir: &Path, region: &Region) -> bool {
        self.ownership.is_build_output(dir, region)
    }

    pub fn add(&mut self, found: Found<'_>) {
        let Found {
            path,
            stat,
            threat,
            region,
            area,
        } = found;
        if !self.seen.insert(path.to_owned()) {
            return;
        }

        let why_withheld = self.project.withheld.why(path);
        let place = why_withheld.map_or(region.place, Place::Withheld);
        let project = self.project;
        let area = match why_withheld {
            Some(WhyWithheld::Credentials | WhyWithheld::HiddenByHost) => {
                topmost_withheld(project, path, area)
            }
            _ => area,
        };
        let area = self
            .areas
            .entry((area.to_owned(), place, threat))
            .or_insert_with(|| {
                ExposedArea::new(
                    area.to_owned(),
                    place,
                    threat,
                    self.may_link && project.backups.can_link(area),
                )
            });
        if !stat.is_dir() {
            area.file_count += 1;
            area.bytes += stat.size;
        }
        if !stat.is_dir() && !area.holds_work {
            let is_output = self.ownership.is_named_like_output(path, region);
            // Finding the owner takes a look at the disk, and here would change nothing.
            let is_settled = is_output && !area.is_own;
            if !is_settled && !self.ownership.is_own(path, &area.root, region) {
                area.is_own = false;
                area.holds_work = !is_output;
            }
        }

        let method = match why_withheld {
            Some(_) => None,
            None => self.methods.choose(path, &stat, threat, area.can_link),
        };
        let path = path.to_owned();
        match method {
            Some(method) => area.to_keep.push(FileToKeep { path, stat, method }),
            None if stat.is_dir() => {}
            None => {
                // `mv` and many programs overwrite by making a new file, and then a link serves.
                if why_withheld.is_none() && area.can_link {
                    area.to_keep.push(FileToKeep {
                        path: path.clone(),
                        stat,
                        method: Method::Link,
                    });
                }
                area.unkept.push(path);
            }
        }
    }

    /// Takes note that a walk had to stop in this area.
    pub fn cut_short(&mut self, area: &Path, region: &Region, threat: Threat) {
        let key = (area.to_owned(), region.place, threat);
        let new = || ExposedArea::new(area.to_owned(), region.place, threat, false);
        let area = self.areas.entry(key).or_insert_with(new);
        area.is_cut_short = true;
        area.is_own &= area.file_count > 0;
    }

    pub fn finish(self) -> Exposure {
        // A directory with nothing to keep in it is worth a backup only for an unusual mode.
        let is_worth_keeping = |area: &ExposedArea| {
            area.file_count > 0
                || area.is_cut_short
                || area
                    .to_keep
                    .iter()
                    .any(|dir| !dir.stat.has_usual_permissions())
        };
        Exposure {
            areas: self.areas.into_values().filter(is_worth_keeping).collect(),
        }
    }
}

/// The part of `area` that is withheld and holds `file`. Only that is named in a question.
fn topmost_withheld<'p>(project: &Project, file: &'p Path, area: &Path) -> &'p Path {
    let is_withheld =
        |above: &&Path| above.starts_with(area) && project.withheld.why(above).is_some();
    file.ancestors()
        .take_while(is_withheld)
        .last()
        .unwrap_or(file)
}
