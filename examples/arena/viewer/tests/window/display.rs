//! An X server of the tests' own.

use std::{
    ffi::OsStr,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

pub struct Display {
    server: Child,
    name: String,
}

impl Display {
    pub fn start() -> Self {
        // `-r` turns key repeat off, which would otherwise count a press twice on a stalled machine.
        let args = "-displayfd 1 -nolisten tcp -noreset -r -screen 0 1280x800x24".split(' ');
        let server = Command::new("Xvfb").args(args).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut display = Self { server: server.expect("these tests need Xvfb"), name: ":".into() };
        // Xvfb writes the display's number once it is ready.
        BufReader::new(display.server.stdout.take().unwrap()).read_line(&mut display.name).unwrap();
        assert_eq!(display.name.pop(), Some('\n'), "Xvfb did not start");
        display
    }

    /// A program that knows of this display, and of no other.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("DISPLAY", &self.name).env("WINIT_X11_SCALE_FACTOR", "1");
        for name in ["WAYLAND_DISPLAY", "WAYLAND_SOCKET", "XMODIFIERS"] {
            command.env_remove(name);
        }
        command
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        // SIGTERM first, so that Xvfb removes its socket.
        let asked = Command::new("sh").args(["-c", &format!("kill {}", self.server.id())]).status();
        if !asked.is_ok_and(|status| status.success()) {
            let _ = self.server.kill();
        }
        let _ = self.server.wait();
    }
}
