//! `tickreel --help`, with the commands grouped by who uses them.

use clap::Command;

const GROUPS: [(&str, &[&str]); 5] = [
    (
        "For operators",
        &[
            "host", "config", "status", "list", "prune", "delete", "hold", "release", "keygen", "serve", "account",
            "push", "restore",
        ],
    ),
    ("For moderators", &["case", "find", "verify", "cut", "redact", "report", "recover"]),
    ("For spectators", &["open", "info", "cat"]),
    ("For game developers", &["record", "diff"]),
    ("Reference", &["completions"]),
];

/// Replaces the list of commands in the help. clap can group flags under headings, but not commands.
pub fn group_commands(tickreel: Command) -> Command {
    let heading = tickreel.get_styles().get_header();
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (group, names) in GROUPS {
        template += &format!("\n{heading}{group}:{heading:#}\n");
        for command in names.iter().filter_map(|name| tickreel.find_subcommand(name)) {
            template += &format!("  {:<13}{}\n", command.get_name(), command.get_about().unwrap_or_default());
        }
    }
    // clap adds this command only when it parses.
    template += "  help         Print this message or the help of a command\n";
    template += &format!("\n{heading}Options:{heading:#}\n{{options}}");
    tickreel.help_template(template)
}
