//! The settings file that `init` writes.

use crate::settings::Check;

const TEMPLATE: &str = include_str!("../../templates/hookledger.toml");
const EXAMPLE_CHECK: &str = "# [[check]]\n# name = \"test\"\n# run = \"make test\"\n";

pub fn starter_settings(detected: &[Check]) -> String {
    let entries = if detected.is_empty() {
        EXAMPLE_CHECK.into()
    } else {
        let entries: Vec<String> = detected.iter().map(check_entry).collect();
        entries.join("\n")
    };
    TEMPLATE.replace("@CHECKS@\n", &entries)
}

fn check_entry(check: &Check) -> String {
    let name = toml_edit::value(&check.name);
    let run = toml_edit::value(&check.run);
    format!("[[check]]\nname = {name}\nrun = {run}\n")
}
