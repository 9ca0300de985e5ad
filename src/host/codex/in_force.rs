//! Which of Codex's files decides whether hooks run, and whether our MCP server does.

use std::path::Path;

use anyhow::Result;
use toml_edit::Item;

use super::config::{self, FEATURE, OLD_FEATURE};
use super::layers::{self, Layer, Source};
use super::versions::{HOOKS_ON_BY_DEFAULT, is_before};
use crate::host::setup::{Condition, HostVersion, McpState, SERVER_NAME};
use crate::util::path::{friendly, resolve};
use crate::worktree::Worktree;

/// The layers that Codex reads for a session that starts in one directory.
pub(super) struct Configuration {
    layers: Vec<Layer>,
}

/// A setting that is true or false, where it stands.
struct Switch<'a> {
    layer: &'a Layer,
    table: String,
    key: &'static str,
    is_on: bool,
}

impl Switch<'_> {
    fn describe(&self) -> String {
        let path = friendly(&self.layer.path);
        let Self { table, key, .. } = self;
        format!("`{key} = {}` under [{table}] in {path}", self.is_on)
    }

    fn remedy(&self) -> String {
        let path = friendly(&self.layer.path);
        match self.layer.source {
            Source::Managed | Source::Requirements => {
                format!("ask your administrator to change {path}")
            }
            _ => format!("set `{} = true` under [{}] in {path}", self.key, self.table),
        }
    }
}

impl Configuration {
    pub fn read(dir: &Path) -> Result<Self> {
        let worktree = Worktree::around(dir);
        let dir = resolve(dir);
        let mut dirs: Vec<_> = dir
            .ancestors()
            .take_while(|above| above.starts_with(&worktree.root))
            .map(Path::to_owned)
            .collect();
        dirs.reverse();

        let own_layers = layers::read_all(&[])?;
        let is_trusted = own_layers.iter().any(|layer| {
            let mut roots = dirs.iter().chain([&worktree.project_root]);
            roots.any(|root| config::trusts_project(&layer.document, root))
        });
        if !is_trusted {
            return Ok(Self { layers: own_layers });
        }
        let layers = layers::read_all(&dirs)?;
        Ok(Self { layers })
    }

    /// The strongest first.
    fn in_force<'a>(&'a self, profile: Option<&str>) -> impl Iterator<Item = &'a Layer> {
        self.layers
            .iter()
            .rev()
            .filter(move |layer| match &layer.source {
                Source::Profile(name) => Some(name.as_str()) == profile,
                _ => true,
            })
    }

    fn switch(
        &self,
        table: &[&str],
        key: &'static str,
        profile: Option<&str>,
    ) -> Option<Switch<'_>> {
        self.in_force(profile)
            .find_map(|layer| switch_in(layer, table, key))
    }

    /// The setting that decides whether hooks run under `profile`, if there is one.
    fn hooks_switch(
        &self,
        version: Option<HostVersion>,
        profile: Option<&str>,
    ) -> Option<Switch<'_>> {
        let names = [config::feature_name(version), FEATURE, OLD_FEATURE];

        // What an administrator requires holds under either name.
        for layer in self.requirements() {
            for table in ["features", "feature_requirements"] {
                let required = names
                    .iter()
                    .find_map(|name| switch_in(layer, &[table], name));
                if required.is_some() {
                    return required;
                }
            }
        }

        // Older releases have their profiles as tables, and can choose one in the file.
        let default_profile = self
            .in_force(None)
            .find_map(|layer| layer.get(&["profile"])?.as_str());
        let mut tables = vec![vec!["features"]];
        if let Some(name) = profile.or(default_profile) {
            tables.insert(0, vec!["profiles", name, "features"]);
        }

        // Codex merges the layers first, so the present name wins even from a weaker layer.
        tables.iter().find_map(|table| {
            let mut switches = names
                .iter()
                .filter_map(|name| self.switch(table, name, profile));
            switches.next()
        })
    }

    fn requirements(&self) -> impl Iterator<Item = &Layer> {
        self.layers
            .iter()
            .filter(|layer| layer.source == Source::Requirements)
    }

    fn profile_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for layer in &self.layers {
            if let Source::Profile(name) = &layer.source {
                names.push(name.as_str());
            }
            for (name, _) in layer.entries(&["profiles"]) {
                names.push(name);
            }
        }
        names
    }

    pub fn hooks_condition(&self, version: Option<HostVersion>) -> Condition {
        for layer in self.requirements() {
            if layer
                .get(&["allow_managed_hooks_only"])
                .and_then(Item::as_bool)
                == Some(true)
            {
                let path = friendly(&layer.path);
                return Condition::Problem {
                    detail: format!("hooks are off: `allow_managed_hooks_only = true` in {path}"),
                    fix: format!("ask your administrator to change {path}"),
                };
            }
        }

        let state = match self.hooks_switch(version, None) {
            Some(switch) if switch.is_on => format!("hooks are on: {}", switch.describe()),
            Some(switch) => {
                return Condition::Problem {
                    detail: format!("hooks are off: {}", switch.describe()),
                    fix: switch.remedy(),
                };
            }
            None if is_before(version, HOOKS_ON_BY_DEFAULT) => {
                return Condition::Problem {
                    detail: "hooks are off by default in this version".into(),
                    fix: "upgrade Codex".into(),
                };
            }
            None => "hooks are on by default".to_owned(),
        };

        let mut exceptions = Vec::new();
        for name in self.profile_names() {
            if let Some(switch) = self.hooks_switch(version, Some(name))
                && !switch.is_on
            {
                exceptions.push(format!(
                    "off with `--profile {name}`: {}",
                    switch.describe()
                ));
            }
        }
        if exceptions.is_empty() {
            return Condition::Ok(state);
        }
        Condition::Note(format!("{state}; but {}", exceptions.join("; ")))
    }

    pub fn mcp_state(&self) -> McpState {
        let server = ["mcp_servers", SERVER_NAME];
        let mut layers = self.in_force(None);
        let Some(registered) = layers
            .find(|layer| layer.source != Source::Requirements && layer.get(&server).is_some())
        else {
            return McpState::Missing;
        };

        for layer in self.requirements() {
            if layer.get(&["mcp_servers"]).is_some() && layer.get(&server).is_none() {
                let path = friendly(&layer.path);
                return McpState::Disabled(format!("[mcp_servers] in {path}, which leaves it out"));
            }
        }
        match self.switch(&server, "enabled", None) {
            Some(switch) if !switch.is_on => McpState::Disabled(switch.describe()),
            _ => McpState::Registered(registered.path.clone()),
        }
    }
}

fn switch_in<'a>(layer: &'a Layer, table: &[&str], key: &'static str) -> Option<Switch<'a>> {
    let is_on = layer.get(table)?.get(key)?.as_bool()?;
    Some(Switch {
        layer,
        table: table.join("."),
        key,
        is_on,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const ON: &str = "features.hooks = true";
    const OFF: &str = "features.hooks = false";

    /// What `doctor` finds wrong with the user's file and one file of an administrator's.
    fn problem(user: &str, system_file: &str, text: &str) -> Option<String> {
        let scratch = tempfile::tempdir().unwrap();
        let [config_dir, system_dir] = ["user", "system"].map(|name| scratch.path().join(name));
        for dir in [&config_dir, &system_dir] {
            std::fs::create_dir(dir).unwrap();
        }
        std::fs::write(config_dir.join("config.toml"), user).unwrap();
        std::fs::write(system_dir.join(system_file), text).unwrap();

        let layers = layers::read_from(&config_dir, &system_dir, &[], "").unwrap();
        match (Configuration { layers }).hooks_condition(None) {
            Condition::Problem { detail, .. } => Some(detail),
            _ => None,
        }
    }

    #[test]
    fn an_administrators_file_decides_against_the_user_but_a_system_default_does_not() {
        let decides = |user: &str, file: &str, text: &str| {
            problem(user, file, text)
                .is_some_and(|detail| detail.ends_with(&format!("system/{file}")))
        };

        assert!(decides(ON, "managed_config.toml", OFF));
        assert!(decides(ON, "requirements.toml", OFF));
        assert!(decides(
            ON,
            "requirements.toml",
            "feature_requirements.hooks = false"
        ));
        assert!(decides(
            ON,
            "requirements.toml",
            "allow_managed_hooks_only = true"
        ));
        assert!(decides("", "config.toml", OFF));

        assert_eq!(problem(ON, "config.toml", OFF), None);
        assert_eq!(problem(OFF, "requirements.toml", ON), None);
        assert_eq!(
            problem("features.codex_hooks = false", "config.toml", ON),
            None
        );
    }
}
