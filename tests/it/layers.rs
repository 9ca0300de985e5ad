//! The shape of `src/`: imports go down the layers, and never round a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};

/// From the top down. A folder may import from its own layer and from those below it.
const LAYERS: [&[&str]; 4] = [
    &["cli", "mcp", "hook", "views"],
    &[
        "guard",
        "undo",
        "briefing",
        "checks",
        "notes",
        "cooperate",
        "chronicle",
        "consult",
        "sync",
        "install",
    ],
    &["changes", "session", "project"],
    &["host", "ledger", "worktree", "shell", "settings", "util"],
];

/// A path from the crate's root, such as `["ledger", "journal"]`.
type ItemPath = Vec<String>;
type Graph = BTreeMap<ItemPath, BTreeSet<ItemPath>>;

/// What one source file refers to.
#[derive(Default)]
struct SourceFile {
    module: ItemPath,
    uses: Vec<ItemPath>,
    /// Where each name that it passes on with `pub use` comes from.
    reexports: BTreeMap<String, ItemPath>,
}

impl SourceFile {
    fn absolute(&self, written: &[String]) -> ItemPath {
        let mut path = self.module.clone();
        for segment in written {
            match segment.as_str() {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                _ => path.push(segment.clone()),
            }
        }
        path
    }
}

/// Each path that a `use` tree spells, with the name that it brings in.
fn flatten(tree: &syn::UseTree, prefix: &[String]) -> Vec<(ItemPath, String)> {
    let extended = |ident: &syn::Ident| [prefix, &[ident.to_string()]].concat();
    match tree {
        syn::UseTree::Path(path) => flatten(&path.tree, &extended(&path.ident)),
        syn::UseTree::Name(name) => vec![(extended(&name.ident), name.ident.to_string())],
        syn::UseTree::Rename(name) => vec![(extended(&name.ident), name.rename.to_string())],
        syn::UseTree::Glob(_) => vec![(prefix.to_vec(), "*".into())],
        syn::UseTree::Group(group) => group
            .items
            .iter()
            .flat_map(|item| flatten(item, prefix))
            .collect(),
    }
}

impl Visit<'_> for SourceFile {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        for (written, name) in flatten(&item.tree, &[]) {
            let path = self.absolute(&written);
            let is_own_child = path.starts_with(&self.module);
            let is_reexport = !matches!(item.vis, syn::Visibility::Inherited);
            if is_reexport {
                self.reexports.insert(name, path.clone());
            }
            // A folder that lists its own contents does not depend on them.
            if !(is_reexport && is_own_child) {
                self.uses.push(path);
            }
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let written: ItemPath = path
            .segments
            .iter()
            .map(|segment| segment.ident.to_string())
            .collect();
        if written.len() > 1 {
            self.uses.push(self.absolute(&written));
        }
        visit::visit_path(self, path);
    }

    /// The only inline modules are tests, which may use anything.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

fn read_sources(dir: &Path, module: &[String], files: &mut BTreeMap<ItemPath, SourceFile>) {
    for entry in std::fs::read_dir(dir).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let module = match name {
            "bin" | "lib" | "tests" => continue,
            "mod" => module.to_vec(),
            _ => [module, &[name.to_owned()]].concat(),
        };
        if path.is_dir() {
            read_sources(&path, &module, files);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let mut file = SourceFile {
                module: module.clone(),
                ..SourceFile::default()
            };
            file.visit_file(&syn::parse_file(&std::fs::read_to_string(&path).unwrap()).unwrap());
            files.insert(module, file);
        }
    }
}

/// The file that defines the item at `path`, following `pub use`.
fn defining_file(files: &BTreeMap<ItemPath, SourceFile>, path: &[String]) -> Option<ItemPath> {
    let length = (1..=path.len())
        .rev()
        .find(|length| files.contains_key(&path[..*length]))?;
    let (module, rest) = path.split_at(length);
    match rest
        .first()
        .and_then(|name| files[module].reexports.get(name))
    {
        Some(origin) if origin != path => defining_file(files, origin),
        _ => Some(module.to_vec()),
    }
}

/// The other files that each file of `src/` imports from.
fn imports() -> Graph {
    let mut files = BTreeMap::new();
    read_sources(Path::new("src"), &[], &mut files);
    let imports_of = |file: &SourceFile| {
        let imported = file
            .uses
            .iter()
            .filter_map(|path| defining_file(&files, path));
        imported.filter(|other| *other != file.module).collect()
    };
    files
        .values()
        .map(|file| (file.module.clone(), imports_of(file)))
        .collect()
}

/// The same graph, with each file deeper than `depth` counted as its folder.
fn at_depth(graph: &Graph, depth: usize) -> Graph {
    let folder = |file: &ItemPath| file[..file.len().min(depth)].to_vec();
    let mut folders = Graph::new();
    for (file, imported) in graph {
        let others = imported
            .iter()
            .map(folder)
            .filter(|other| *other != folder(file));
        folders.entry(folder(file)).or_default().extend(others);
    }
    folders
}

/// The shortest way from `start` back to itself.
fn circle_through(graph: &Graph, start: &ItemPath) -> Option<String> {
    let mut ways = std::collections::VecDeque::from([vec![start]]);
    let mut reached = BTreeSet::new();
    while let Some(way) = ways.pop_front() {
        for next in &graph[*way.last()?] {
            let longer = [&way[..], &[next]].concat();
            if next == start {
                let names: Vec<String> = longer.iter().map(|file| file.join("::")).collect();
                return Some(names.join(" → "));
            }
            if reached.insert(next) {
                ways.push_back(longer);
            }
        }
    }
    None
}

#[test]
fn imports_only_go_down_the_layers() {
    let layer = |file: &ItemPath| {
        let layer = LAYERS
            .iter()
            .position(|folders| folders.contains(&file[0].as_str()));
        layer.unwrap_or_else(|| panic!("{} is in no layer", file[0]))
    };
    let mut upward = Vec::new();
    for (file, imported) in imports() {
        for other in imported.iter().filter(|other| layer(other) < layer(&file)) {
            upward.push(format!("{} → {}", file.join("::"), other.join("::")));
        }
    }
    assert!(upward.is_empty(), "{}", upward.join("\n"));
}

#[test]
fn no_folders_or_files_import_each_other_round_a_circle() {
    let files = imports();
    assert!(files.len() > 100 && files.values().flatten().count() > 500);
    let mut circles = BTreeSet::new();
    for graph in [at_depth(&files, 1), files] {
        circles.extend(
            graph
                .keys()
                .filter_map(|start| circle_through(&graph, start)),
        );
    }
    assert!(circles.is_empty(), "{}", Vec::from_iter(circles).join("\n"));
}

/// A change to any other folder must not be able to change what is on disk.
#[test]
fn the_ledger_imports_nothing_but_util() {
    let folders = at_depth(&imports(), 1);
    assert_eq!(
        folders[&vec!["ledger".to_owned()]],
        BTreeSet::from([vec!["util".to_owned()]])
    );
}

/// A new host must need no change outside its folder and the list.
#[test]
fn only_a_hosts_own_folder_and_the_list_import_its_adapter() {
    let hosts = std::fs::read_dir("hooks").unwrap();
    let hosts: Vec<ItemPath> = hosts
        .map(|manifest| manifest.unwrap().path())
        .map(|manifest| {
            vec![
                "host".into(),
                manifest.file_stem().unwrap().to_str().unwrap().into(),
            ]
        })
        .collect();
    assert!(hosts.len() >= 2);

    for (file, imported) in imports() {
        for host in hosts.iter().filter(|host| !file.starts_with(host)) {
            let uses_adapter = imported.iter().any(|other| other.starts_with(host));
            assert!(
                !uses_adapter || file == ["host", "list"],
                "{file:?} imports {host:?}"
            );
        }
    }
}
