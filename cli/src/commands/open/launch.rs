//! A viewer's command line. It is made of the user's file and flags alone, and never of what a demo holds.

use std::{
    env,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    process::{Command, ExitStatus},
};

use super::viewers::{DEMO, Viewer};

/// The viewer that opens any demo.
pub const GENERIC: &str = "tickreel-view";

/// A program to start, with no shell between.
pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub dir: Option<PathBuf>,
}

/// What the user has asked to be shown.
pub struct Request {
    /// A URL or an absolute path. Neither can start with `-`, and so no file's name can pass for a flag.
    pub demo: OsString,
    /// The flags for the viewer.
    pub flags: Vec<OsString>,
}

impl Launch {
    /// Starts a viewer of the file in `folder`. Its paths count from there, and never from where a download lies.
    pub fn named(viewer: &Viewer, folder: &Path, request: &Request) -> Self {
        let resolve = |path: &str| match (Path::new(path).strip_prefix("~"), env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => folder.join(path),
        };
        let is_bare_name = !viewer.program.contains(std::path::is_separator);
        let with_demo = |arg: &String| {
            let pieces: Vec<_> = arg.split(DEMO).map(std::ffi::OsStr::new).collect();
            pieces.join(&request.demo)
        };
        Self {
            program: if is_bare_name { viewer.program.clone().into() } else { resolve(&viewer.program) },
            args: viewer.args.iter().map(with_demo).chain(request.flags.iter().cloned()).collect(),
            dir: viewer.dir.as_deref().map(resolve),
        }
    }

    /// Starts the `tickreel-view` that was installed beside this command, or else the one on the `PATH`.
    pub fn generic(request: &Request) -> Self {
        let name = format!("{GENERIC}{}", env::consts::EXE_SUFFIX);
        let beside = env::current_exe().ok().map(|own| own.with_file_name(&name)).filter(|path| path.is_file());
        let args = [&request.demo].into_iter().chain(&request.flags).cloned().collect();
        Self { program: beside.unwrap_or(name.into()), args, dir: None }
    }

    /// Runs the program until it ends.
    pub fn run(&self) -> io::Result<ExitStatus> {
        let mut command = Command::new(&self.program);
        if let Some(dir) = &self.dir {
            // The system reports a missing folder just as it does a missing program.
            if !dir.is_dir() {
                return Err(io::Error::other(format!("its dir, {}, is not a folder", dir.display())));
            }
            command.current_dir(dir);
        }
        command.args(&self.args).status()
    }
}
