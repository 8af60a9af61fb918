//! Gives the shared library its linker options on Linux.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // Without a name of its own, a program that links the library by its path would look for it only there.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libtickreel_c.so");
        // Rust's standard library leaves a destructor with each thread that has called it, which runs when that thread
        // ends. So the code must stay mapped after `dlclose`, or a game's thread would crash on its way out.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
