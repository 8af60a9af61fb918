//! The small disk, and the other program that fills it.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
    process::Command,
};

use crate::{
    Result,
    plan::Fill,
    site::{DISK_BYTES, FLOOR_BYTES, MIB, Site},
};

const PAGE: [u8; 4096] = [0xBA; 4096];

/// Dropping it unmounts it.
pub struct SmallDisk {
    site: Site,
    /// Otherwise a quota in the servers' storage stands in, which neither the ledgers nor the floor feel.
    pub is_real: bool,
}

impl SmallDisk {
    pub fn new(site: &Site, may_mount: bool) -> Self {
        let mut mount = Command::new("mount");
        mount.args(["-t", "tmpfs", "-o", &format!("size={DISK_BYTES}"), "tickreel-soak"]).arg(site.disk());
        Self { site: site.clone(), is_real: may_mount && mount.output().is_ok_and(|output| output.status.success()) }
    }

    pub fn describe(&self) -> String {
        if self.is_real {
            format!("a tmpfs of {} MiB", DISK_BYTES / MIB)
        } else {
            "no tmpfs was mounted, so a quota stands in for a full disk".into()
        }
    }

    fn ballast(&self) -> PathBuf {
        if self.is_real { self.site.disk().join("ballast") } else { self.site.quota_flag() }
    }

    /// Takes the room that is free now.
    pub fn fill(&self, fill: Fill) -> Result {
        let mut ballast = File::options().create(true).append(true).open(self.ballast())?;
        let spared_bytes = if fill == Fill::Floor { FLOOR_BYTES / 4 } else { 0 };
        while self.is_real && fs4::available_space(self.site.disk())? > spared_bytes {
            match ballast.write_all(&PAGE) {
                Err(error) if error.kind() == io::ErrorKind::StorageFull => break,
                written => written?,
            }
        }
        Ok(())
    }

    pub fn free(&self) -> Result {
        Ok(fs::remove_file(self.ballast())?)
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let unmount = || Command::new("umount").arg(self.site.disk()).status().is_ok_and(|status| status.success());
        if self.is_real && !unmount() {
            eprintln!("soak: {} is still mounted", self.site.disk().display());
        }
    }
}
