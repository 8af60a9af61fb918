//! The `tickreel` command.

fn main() {}
