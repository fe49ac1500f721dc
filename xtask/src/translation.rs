//! Mends what wasm2js writes.

use anyhow::{Context, Result};

pub fn mend(script: &str) -> Result<String> {
    // Growing real WASM memory detaches the old buffer, and the glue's cached views rely on that.
    // wasm2js only copies it.
    let growth = "buffer = newBuffer;";
    let expected = usize::from(script.contains("__wasm_memory_grow"));
    let found = script.matches(growth).count();
    anyhow::ensure!(found == expected, "wasm2js has changed how memory grows");
    let script = script.replace(growth, "buffer.transfer(0); buffer = newBuffer;");
    // Its decoder for the module's data would run in the interpreter, a byte at a time.
    let start = script.find("  var base64ReverseLookup");
    let decoder = start.zip(script.find("function initActiveSegments"));
    let (start, end) = decoder.context("wasm2js has changed how it decodes data")?;
    let native = "function base64DecodeToExistingUint8Array(bytes, offset, text) {\
        bytes.subarray(offset).setFromBase64(text); return bytes; }\n";
    let rest = late_views(&script[end..]);
    Ok([&script[..start], native, "var saw_address;\n", &rest].concat())
}

/// Makes a mended script quicker to start.
pub fn hasten(script: &str) -> Result<String> {
    let edits = [
        // Parentheses tell V8 that a function is about to run. Without them it first scans these
        // two, which hold all the others, as a whole.
        ("function instantiate(info) {", "const instantiate = (function (info) {"),
        ("function asmFunc(imports) {", "const asmFunc = (function (imports) {"),
        ("}\n\n  return asmFunc(info);\n}", "});\nreturn asmFunc(info);\n});"),
        // The allocator asks for 64 KiB at a time, and each time all of the memory would be copied.
        // So the buffer is twice as large as the module is told.
        (
            "var buffer = new ArrayBuffer(",
            "var saw_size, saw_reserve = size => new ArrayBuffer(2 * (saw_size = size));\n\
            var buffer = saw_reserve(",
        ),
        ("return buffer.byteLength >> 16;", "return saw_size >> 16;"),
        (
            "var newBuffer = new ArrayBuffer(newPages << 16);",
            "if (newPages * 65536 <= buffer.byteLength) return (saw_size = newPages << 16), oldPages;\n\
            var newBuffer = saw_reserve(newPages << 16);",
        ),
    ];
    edits.into_iter().try_fold(script.to_owned(), |script, (old, new)| {
        anyhow::ensure!(script.matches(old).count() == 1, "wasm2js has changed `{old}`");
        Ok(script.replace(old, new))
    })
}

/// In `HEAP32[f()]` JavaScript takes the view before it calls `f`. If `f` grows the memory, that
/// view is the old one, and the load silently gives 0. So such an address is computed first.
fn late_views(mut script: &str) -> String {
    let mut mended = String::with_capacity(script.len());
    while let Some(start) = script.find("HEAP") {
        let (before, rest) = script.split_at(start);
        let name = rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(rest.len());
        let (view, rest) = rest.split_at(name);
        mended += before;
        script = match bracketed(rest).filter(|(address, _)| has_call(address)) {
            Some((address, rest)) => {
                mended +=
                    &format!("(saw_address = ({}), {view})[saw_address]", late_views(address));
                rest
            }
            None => {
                mended += view;
                rest
            }
        };
    }
    mended + script
}

/// What is inside the square brackets that `text` starts with, and what follows them.
fn bracketed(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('[')?;
    let mut depth = 1;
    let end = text.find(|c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        depth == 0
    })?;
    Some((&text[..end], &text[end + 1..]))
}

fn has_call(expression: &str) -> bool {
    expression.match_indices('(').map(|(at, _)| &expression[..at]).any(|before| {
        before.ends_with(|c: char| c.is_ascii_alphanumeric() || "_$]".contains(c))
            && !before.ends_with("Math_imul")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_is_taken_after_any_call_in_its_address() {
        assert_eq!(
            late_views("x = HEAP32[($1(HEAPU8[TABLE[i](2)]) | 0) >> 2];"),
            "x = (saw_address = (($1((saw_address = (TABLE[i](2)), HEAPU8)[saw_address]) | 0) >> 2), HEAP32)[saw_address];"
        );
        let plain = "HEAP8 = new Int8Array(b); HEAP32[(Math_imul(a, 4) + HEAP32[b]) >> 2] = 1;";
        assert_eq!(late_views(plain), plain);
    }
}
