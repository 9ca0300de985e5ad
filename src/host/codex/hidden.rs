//! What Codex's configuration hides: its permission profiles, and an administrator's `deny_read`.
//!
//! A person can switch profiles in a session, and no payload says which is in use. So what any
//! profile denies is hidden.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toml_edit::Item;

use super::layers::{Layer, Source};
use crate::host::hidden::{HiddenPaths, PathPattern};

/// The entries of one profile, with those that it inherits.
#[derive(Default)]
struct Profile {
    denied: Vec<PathPattern>,
    readable: Vec<PathBuf>,
    /// It extends one of Codex's own profiles, all of which read the whole disk.
    extends_built_in: bool,
}

struct Configuration<'a> {
    layers: &'a [&'a Layer],
    dirs: &'a [PathBuf],
    user_home: &'a Path,
}

/// `dirs` are where the session may have started.
pub(super) fn hidden_by(layers: &[Layer], dirs: &[PathBuf], user_home: &Path) -> HiddenPaths {
    let mut layers: Vec<&Layer> = layers.iter().collect();
    let mut hidden = hidden_by_all_of(&layers, dirs, user_home);

    // A project's or a profile's file may not be in force, so it cannot reopen anything.
    layers.retain(|layer| !matches!(layer.source, Source::Project | Source::Profile(_)));
    hidden.merge(hidden_by_all_of(&layers, dirs, user_home));
    hidden
}

fn hidden_by_all_of(layers: &[&Layer], dirs: &[PathBuf], user_home: &Path) -> HiddenPaths {
    let configuration = Configuration {
        layers,
        dirs,
        user_home,
    };
    let mut hidden = HiddenPaths::default();

    for name in configuration.profile_names() {
        let profile = configuration.profile(name);

        // Codex does not always reopen a directory within a denied one, unless it is the workspace.
        for pattern in &profile.denied {
            let is_root = pattern.dir.parent().is_none();
            hidden.hide(pattern, if is_root { &profile.readable } else { dirs });
        }
        if configuration.is_default(name) && !profile.reads_everything() {
            hidden.hide(&PathPattern::everything(), &profile.readable);
        }
    }

    for layer in layers {
        let paths = layer.get(&["permissions", "filesystem", "deny_read"]);
        let base = layer.path.parent().unwrap_or(user_home);
        for path in paths.and_then(Item::as_array).into_iter().flatten() {
            if let Some(path) = path.as_str() {
                hidden.hide(&PathPattern::of_path(path, base, user_home), &[]);
            }
        }
    }
    hidden
}

impl Profile {
    /// Otherwise it reads only what it lists.
    fn reads_everything(&self) -> bool {
        self.extends_built_in || self.readable.iter().any(|dir| dir.parent().is_none())
    }

    fn add(&mut self, pattern: PathPattern, access: &Item) {
        match access.as_str() {
            Some("deny" | "none") => self.denied.push(pattern),
            Some("read" | "write") if pattern.is_literal() => self.readable.push(pattern.dir),
            _ => {}
        }
    }
}

impl<'a> Configuration<'a> {
    fn profile_names(&self) -> BTreeSet<&'a str> {
        let profiles = self
            .layers
            .iter()
            .flat_map(|layer| layer.entries(&["permissions"]));
        profiles.map(|(name, _)| name).collect()
    }

    /// What the layers have at `keys`, the strongest last.
    fn strings(&self, keys: &[&str]) -> Vec<&'a str> {
        self.layers
            .iter()
            .filter_map(|layer| layer.get(keys)?.as_str())
            .collect()
    }

    fn is_default(&self, name: &str) -> bool {
        self.strings(&["default_permissions"]).contains(&name)
    }

    /// `name`, the profile that it extends, and so on.
    fn lineage(&self, name: &'a str) -> Vec<&'a str> {
        let mut names = vec![name];
        let mut child = name;
        while let Some(parent) = self.strings(&["permissions", child, "extends"]).pop()
            && !names.contains(&parent)
        {
            names.push(parent);
            child = parent;
        }
        names
    }

    fn profile(&self, name: &'a str) -> Profile {
        let lineage = self.lineage(name);
        let workspace = self.workspace_roots(&lineage);

        let mut profile = Profile::default();
        if lineage.iter().any(|name| name.starts_with(':')) {
            profile.extends_built_in = true;
            profile.readable.clone_from(&workspace);
        }

        for (key, value) in self.inherited_entries(&lineage, "filesystem") {
            for place in self.places(key, &workspace) {
                let Some(subpaths) = value.as_table_like() else {
                    profile.add(place, value);
                    continue;
                };
                for (subpath, access) in subpaths.iter() {
                    profile.add(PathPattern::below(&place.dir, subpath), access);
                }
            }
        }
        profile
    }

    fn inherited_entries(&self, lineage: &[&str], table: &str) -> Vec<(&'a str, &'a Item)> {
        let mut entries = Vec::new();
        for name in lineage {
            for layer in self.layers {
                entries.extend(layer.entries(&["permissions", name, table]));
            }
        }
        entries
    }

    fn workspace_roots(&self, lineage: &[&str]) -> Vec<PathBuf> {
        let mut roots = self.dirs.to_vec();
        for (key, is_enabled) in self.inherited_entries(lineage, "workspace_roots") {
            if is_enabled.as_bool() == Some(true) {
                let places = self.places(key, self.dirs);
                roots.extend(places.into_iter().map(|place| place.dir));
            }
        }
        roots
    }

    /// What a key of a `filesystem` table stands for.
    fn places(&self, key: &str, workspace: &[PathBuf]) -> Vec<PathPattern> {
        let whole = |dir: &Path| PathPattern::below(dir, "");
        match key {
            ":root" => vec![PathPattern::everything()],
            ":workspace_roots" | ":project_roots" | ":cwd" => {
                workspace.iter().map(|root| whole(root)).collect()
            }
            ":tmpdir" => vec![whole(&std::env::temp_dir())],
            ":slash_tmp" => vec![whole(Path::new("/tmp"))],
            _ if key.starts_with(':') => Vec::new(),
            _ => workspace
                .iter()
                .map(|root| PathPattern::of_path(key, root, self.user_home))
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden_with(texts: &[&str]) -> impl Fn(&str) -> bool + use<> {
        let layer = |text: &&str| Layer {
            path: "/system/config.toml".into(),
            source: Source::System,
            document: text.parse().unwrap(),
        };
        let layers: Vec<Layer> = texts.iter().map(layer).collect();
        let hidden = hidden_by(&layers, &["/u/p".into()], Path::new("/u"));
        move |path| hidden.hides(Path::new(path))
    }

    #[test]
    fn every_form_of_a_denial_hides_its_paths() {
        let hides = hidden_with(&[r#"
            default_permissions = "work"
            [permissions.work]
            extends = ":workspace"
            workspace_roots = { "~/second" = true }
            [permissions.work.filesystem]
            glob_scan_max_depth = 3
            "~/s" = "deny"
            "/o/*.key" = "none"
            "/o" = { z = "deny" }
            ":workspace_roots" = { "." = "write", "*.env" = "deny", "private" = "deny" }
        "#]);

        for path in [
            "/u/s/a",
            "/o/a.key",
            "/o/z",
            "/u/p/x.env",
            "/u/second/private/a",
        ] {
            assert!(hides(path), "{path}");
        }
        for path in ["/u/.bashrc", "/o/y", "/u/p/d/y.env"] {
            assert!(!hides(path), "{path}");
        }
    }

    #[test]
    fn a_default_profile_that_lists_what_it_reads_hides_all_else() {
        let profiles = r#"
            [permissions.base.filesystem]
            ":minimal" = "read"
            ":workspace_roots" = "write"
            [permissions.work]
            extends = "base"
            filesystem = { "~/docs" = "read" }
        "#;

        let hides = hidden_with(&[profiles, "default_permissions = 'work'"]);
        assert!(hides("/u/.bashrc"));
        assert!(!hides("/u/p/a") && !hides("/u/docs/a"));

        assert!(!hidden_with(&[profiles])("/u/.bashrc"));
    }

    #[test]
    fn a_projects_file_cannot_reopen_what_the_users_profile_leaves_out() {
        let layer = |source, text: &str| Layer {
            path: "/config.toml".into(),
            source,
            document: text.parse().unwrap(),
        };
        let user = "default_permissions = 'w'\npermissions.w.filesystem.':minimal' = 'read'";
        let project = "permissions.w.extends = ':workspace'";
        let layers = [layer(Source::User, user), layer(Source::Project, project)];

        let hidden = hidden_by(&layers, &["/u/p".into()], Path::new("/u"));

        assert!(hidden.hides(Path::new("/u/.bashrc")));
    }

    #[test]
    fn an_administrators_paths_are_relative_to_their_file() {
        let hides = hidden_with(&["permissions.filesystem.deny_read = ['./a', '/**/*.key']"]);

        assert!(hides("/system/a") && hides("/u/p/d/a.key"));
        assert!(!hides("/u/p/a"));
    }
}
