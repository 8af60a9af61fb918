//! The modules keep to the layers that `lib.rs` describes.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

/// Each module's path, such as `ui::theme`, with the modules that it imports. The crate root is the empty path.
fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let mut sources = BTreeMap::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut sources);
    assert!(sources.contains_key("state") && sources.contains_key("ui::theme"));

    let mut imports = BTreeMap::new();
    for (module, code) in &sources {
        let mut imported = BTreeSet::new();
        let parent = &module[..module.rfind("::").map_or(0, |end| end + 2)];
        let children = format!("{module}::");
        for (keyword, base) in [("crate::", ""), ("super::", parent), ("self::", &children)] {
            for (start, _) in code.match_indices(keyword) {
                for name in first_names(&code[start + keyword.len()..]) {
                    // A name that is no module is an item of the module that the keyword stands for.
                    let path = format!("{base}{name}");
                    imported.insert(if sources.contains_key(&path) { path } else { base.trim_end_matches(':').into() });
                }
            }
        }
        // A parent uses its children without naming a keyword.
        imported.extend(sources.keys().filter(|other| module.is_empty() || other.starts_with(&children)).cloned());
        imported.remove(module);
        imports.insert(module.clone(), imported);
    }
    imports
}

/// Reads the code of each module below `folder`, without its comments and unit tests.
fn read_modules(folder: &Path, prefix: &str, sources: &mut BTreeMap<String, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if path.is_file() {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.lines().take_while(|line| *line != "mod tests {");
            let code = code.filter(|line| !line.trim_start().starts_with("//")).collect();
            sources.insert(if name == "lib" { String::new() } else { format!("{prefix}{name}") }, code);
        } else if name != "bin" {
            read_modules(&path, &format!("{prefix}{name}::"), sources);
        }
    }
}

/// The first name of each path that `code` starts with: `a` for `a::B`, and `a` and `d` for `{a::{B, C}, d}`.
fn first_names(code: &str) -> Vec<&str> {
    let name_at = |start: usize| code[start..].trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next();
    if !code.starts_with('{') {
        return Vec::from_iter(name_at(0));
    }
    let mut names = Vec::new();
    let mut depth = 0;
    for (at, character) in code.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match (depth, character) {
            (0, _) => break,
            (1, '{' | ',') => names.extend(name_at(at + 1).filter(|name| !name.is_empty())),
            _ => {}
        }
    }
    names
}

#[test]
fn only_the_crate_root_imports_the_ui() {
    let is_ui = |module: &str| matches!(module.split("::").next(), Some("ui" | "overview"));
    for (module, imported) in imports() {
        let ui: Vec<_> = imported.iter().filter(|other| is_ui(other)).collect();
        assert!(module.is_empty() || is_ui(&module) || ui.is_empty(), "{module} imports {ui:?}");
    }
}

#[test]
fn the_modules_form_no_cycle() {
    let mut left = imports();
    // Removing the modules that import none of those left ends with nothing, unless there is a cycle.
    while let Some(leaf) = left.keys().find(|module| left[*module].iter().all(|other| !left.contains_key(other))) {
        left.remove(&leaf.clone());
    }
    assert!(left.is_empty(), "these are in a cycle, or import one: {:?}", left.keys());
}
