/* Linux maps code in runs of 64 KiB around each page that is used. This keeps what relaying a call
   never runs out of those runs, so the server and the host hold less. A name that is missing or
   outdated here costs only that. */

/* The first match counts. Clap describes every command at each start, and equal destructors are
   merged under the name of any one of them. */
SECTIONS {
  .text.shared : { *(.text.*augment_* .text.*drop_in_place*) }
} INSERT AFTER .text;

SECTIONS {
  .text.cold : {
    *(.text.*saw_bridge*dev* .text.*saw_bridge*install* .text.*saw_bridge*doctor*)
    *(.text.*saw_bridge*isolated*cdp* .text.*saw_bridge*isolated*prepare*)
    *(.text.*saw_bridge*isolated*running* .text.*saw_bridge*isolated*spawn*)
    *(.text.*saw_bridge*isolated*storage* .text.*Isolated*launch* .text.*saw_bridge*Library*)
    *(.text.*saw_core*steps* .text.*saw_core*outline* .text.*saw_core*library*)
    *(.text.*regex_automata* .text.*regex_syntax* .text.*aho_corasick* .text._ZN5regex*)
    *(.text.*toml_* .text.*winnow* .text.*jsonc_parser* .text.*quick_xml* .text.*sourcemap*)
    *(.text.*globset* .text._ZN6ignore* .text.*similar* .text.*serde_path_to_error*)
    *(.text.*clap_complete* .text.*help_template* .text.*rmcp*Elicit* .text.*rmcp*CreateMessage*)
    *(.text.*quicksort* .text.*sort*drift* .text.*heapsort* .text.*sort*pivot* .text.*sort4_*)
    /* For backtraces. A name that only ends with one of these crates is the standard library's. */
    *(.text.*gimli[0-9]* .text.*addr2line[0-9]* .text.*miniz_oxide[0-9]*)
    *(.text.*rustc_demangle[0-9]* .text.*backtrace_rs*)
  }
} INSERT BEFORE .text;
