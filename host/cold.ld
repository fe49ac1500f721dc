/* Linux maps code in runs of 64 KiB around each page that is used. This keeps what relaying a call
   never runs out of those runs, so the server and the host start sooner and hold less. A name that
   is missing or outdated here costs only that. */
SECTIONS {
  .text.cold : {
    *(.text.*saw_bridge*dev* .text.*saw_bridge*install* .text.*saw_bridge*doctor*)
    *(.text.*saw_bridge*isolated*cdp* .text.*saw_bridge*isolated*prepare*)
    *(.text.*saw_bridge*isolated*running* .text.*saw_bridge*isolated*spawn*)
    *(.text.*saw_bridge*isolated*storage* .text.*saw_core*steps* .text.*saw_core*outline*)
    *(.text.*serde_path_to_error* .text._ZN3url* .text._ZN6ignore* .text._ZN5regex*)
    *(.text.*regex_automata* .text.*regex_syntax* .text.*aho_corasick* .text.*globset*)
    *(.text.*toml_* .text.*winnow* .text.*jsonc_parser* .text.*quick_xml* .text.*sourcemap*)
    *(.text.*clap_complete* .text.*help_template* .text.*similar* .text.*gimli* .text.*addr2line*)
    *(.text.*rustc_demangle* .text.*miniz_oxide* .text.*idna* .text.*icu_*)
  }
} INSERT BEFORE .text;
