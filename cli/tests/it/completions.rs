//! `tickreel completions`

use crate::support::Folder;

#[test]
fn every_shell_learns_the_commands_and_the_settings() {
    for shell in ["bash", "elvish", "fish", "PowerShell", "zsh"] {
        Folder::new().run(&format!("completions {shell}")).quiet().prints("redact").prints("replay-budget-mib");
    }
}

#[cfg(unix)]
#[test]
fn bash_offers_each_command_its_own_flags() {
    let folder = Folder::new();
    folder.write("tickreel.bash", folder.run("completions bash").quiet().out);
    let offers = |command: &str, word: &str| {
        let script = format!(
            "source ./tickreel.bash; COMP_WORDS=(tickreel {command} {word}); COMP_CWORD=2; \
             _tickreel tickreel {word} {command}; echo \"${{COMPREPLY[@]}}\""
        );
        let output = std::process::Command::new("bash").args(["-c", &script]).current_dir(folder.path("")).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert_eq!(offers("verify", "--evi"), "--evidence\n");
    assert_eq!(
        offers("prune", "--replay-ke"),
        "--replay-key-file --replay-keep-days --replay-keyframe-seconds --replay-keyframe-mib\n"
    );
    assert_eq!(offers("verify", "--replay"), "\n");
}
