//! Sizes as an operator reads them.

pub(crate) const KIB: f64 = 1024.0;
pub(crate) const MIB: f64 = KIB * KIB;

/// `1.5 MiB`
pub(crate) fn size(bytes: u64) -> String {
    match bytes as f64 {
        bytes if bytes < MIB => format!("{:.0} KiB", (bytes / KIB).ceil()),
        bytes if bytes < KIB * MIB => format!("{:.1} MiB", bytes / MIB),
        bytes => format!("{:.1} GiB", bytes / MIB / KIB),
    }
}
