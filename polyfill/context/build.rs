fn main() {
    // The default stack is 1 MB. Nothing here recurses, and a call from JavaScript takes about 100
    // bytes. If a page nests such calls without end, the interpreter throws a RangeError.
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        println!("cargo::rustc-link-arg-cdylib=-zstack-size=8192");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
