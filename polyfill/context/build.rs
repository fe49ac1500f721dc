fn main() {
    // The default stack is 1 MB. Nothing here recurses or allocates, so with this one the whole
    // module fits in a single 64 KB page.
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        println!("cargo::rustc-link-arg-cdylib=-zstack-size=32768");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
