//! The manual's samples are the ones that are compiled, and its links lead somewhere.

use std::{
    fs,
    path::{Path, PathBuf},
};

fn files_in(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let paths =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|own| own == extension));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    ["", "docs", "examples/arena"].into_iter().flat_map(|folder| files_in(folder, "md")).collect()
}

#[test]
fn every_rust_sample_is_in_the_package_that_compiles_them() {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let sources = ["examples/manual/src", "examples/lightyear/src", "examples/web-recording/src"]
        .map(|folder| files_in(folder, "rs"));
    let compiled: String = sources.iter().flatten().map(|(_, source)| words(source)).collect();
    let mut count = 0;
    for (path, page) in pages() {
        for sample in page.split("```rust").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            assert!(compiled.contains(&words(sample)), "{}: {sample}", path.display());
            count += 1;
        }
    }
    assert!(count > 0);
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let anchor = |line: &str| {
        let kept = line.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    for (path, page) in pages() {
        let prose = page.split("```").step_by(2);
        for link in prose.flat_map(|text| text.split("](").skip(1)).map(|rest| rest.split(')').next().unwrap()) {
            // The tests use no network, so a link to another site cannot be followed.
            if link.starts_with("https://") {
                continue;
            }
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            let leads = target.exists() && (heading.is_empty() || fs::read_to_string(&target).is_ok_and(has_heading));
            assert!(leads, "{}: {link}", path.display());
        }
    }
}
