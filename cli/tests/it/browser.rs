//! A real browser, for the pages.

use std::{env, ffi::OsString, process::Command};

use crate::support::{Folder, Run};

/// Every opening and closing tag, with its attributes.
pub fn tags(html: &str) -> Vec<&str> {
    html.split('<').skip(1).map(|rest| rest.split('>').next().unwrap()).collect()
}

/// `REEL_BROWSER` makes a browser a must. It may name the program.
pub fn browser() -> Option<OsString> {
    let wanted = env::var_os("REEL_BROWSER");
    let usual = ["chromium", "chromium-browser", "google-chrome"].map(OsString::from);
    let starts = |name: &OsString| {
        Command::new("timeout").arg("60").arg(name).arg("--version").output().is_ok_and(|run| run.status.success())
    };
    let found = wanted.iter().cloned().chain(usual).find(starts);
    assert!(found.is_some() || wanted.is_none(), "REEL_BROWSER is set, and no browser starts");
    if found.is_none() {
        tickreel_suite::left_out("a browser test needs chromium on PATH");
    }
    found
}

/// The document as the browser has it after loading.
pub fn dom(browser: &OsString, html: &str) -> String {
    let folder = Folder::new();
    folder.write("page.html", html);
    dom_at(browser, &format!("file://{}", folder.path("page.html").display()))
}

pub fn dom_at(browser: &OsString, url: &str) -> String {
    let folder = Folder::new();
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let mut command = Command::new("timeout");
    command.arg("120").arg(browser).args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    command.args(["--disable-background-networking", "--disable-component-update", "--disable-sync", "--dump-dom"]);
    command.args(is_root.then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", folder.path("profile").display()));
    Run::from(command.arg(url).output().unwrap()).exits(0).out
}
