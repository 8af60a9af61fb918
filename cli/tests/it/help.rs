//! `tickreel --help`

use crate::support::Folder;

#[test]
fn every_command_is_listed_once_under_its_readers() {
    let folder = Folder::new();
    let help = folder.run("--help").quiet().out;
    let headings: Vec<_> = help.lines().filter_map(|line| line.strip_suffix(':')).collect();
    assert_eq!(
        headings,
        ["For operators", "For moderators", "For spectators", "For game developers", "Reference", "Options"]
    );

    let first_words = help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let mut listed: Vec<_> = first_words.filter(|word| !word.starts_with('-')).collect();
    // The completions come from the parser, so they have a command that was left out of the groups.
    let script = folder.run("completions bash").quiet().out;
    let mut known: Vec<_> =
        script.lines().filter_map(|line| line.trim().strip_prefix("tickreel,")?.strip_suffix(')')).collect();
    listed.sort();
    known.sort();
    assert!(known.contains(&"verify"));
    assert_eq!(listed, known);
}
