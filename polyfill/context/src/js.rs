//! JavaScript values, at the smallest price in code.
//!
//! Every frame of every page loads this module, so it does without wasm-bindgen, whose drops,
//! results and one shim a member would multiply its size. A [`Js`] is a `Copy` handle that is good
//! until the call from JavaScript returns. What must last longer goes into a [`record!`], which
//! the garbage collector owns, so the module needs no allocator. An exception passes through Rust
//! frames, which own nothing, up to the nearest [`attempt`]. `values.js` is the other side.
//!
//! Inlining is steered throughout the crate. What takes a literal is always inlined, so that the
//! literal becomes one number. What is shared never is.

#![allow(unsafe_code, reason = "declares the module's imports and exports")]
#![allow(improper_ctypes, improper_ctypes_definitions, reason = "JavaScript only hands them back")]

/// Positive: an index among the values that `values.js` holds. Negative: the complement of a
/// byte, or of a literal's address and length. Zero: no value, as for an argument left out.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Js(i32);

const ABSENT: Js = Js(0);
pub const UNDEFINED: Js = Js(1);
pub const NULL: Js = Js(2);
pub const WINDOW: Js = Js(5);
/// The two records that are held for good.
pub const ROOT: Js = Js(6);
pub const PRIVATE: Js = Js(7);

/// The code of a JavaScript function: it gets the function's state and three arguments.
pub type Code = fn(Js, [Js; 3]) -> Js;

mod import {
    use super::{Code, Js};

    #[link(wasm_import_module = "script")]
    unsafe extern "C" {
        pub safe fn get(object: Js, key: Js) -> Js;
        pub safe fn set(object: Js, key: Js, value: Js);
        pub safe fn invoke(callee: Js, this: Js, a: Js, b: Js, c: Js) -> Js;
        pub safe fn construct(callee: Js, a: Js, b: Js, c: Js) -> Js;
        pub safe fn list(a: Js, b: Js, c: Js) -> Js;
        pub safe fn object() -> Js;
        pub safe fn same(a: Js, b: Js) -> bool;
        pub safe fn less(a: Js, b: Js) -> bool;
        pub safe fn truthy(value: Js) -> bool;
        pub safe fn type_of(value: Js) -> Js;
        pub safe fn join(a: Js, b: Js) -> Js;
        pub safe fn number(value: f64) -> Js;
        pub safe fn to_number(value: Js) -> f64;
        pub safe fn callback(code: Code, state: Js) -> Js;
        pub safe fn raise(error: Js) -> !;
        pub safe fn guard(work: &&dyn Fn() -> Js) -> Js;
        pub safe fn caught() -> Js;
    }
}

#[unsafe(no_mangle)]
extern "C" fn saw_context_start(_: u32, _: Js, host: Js, closed_roots: Js, _: Js) -> Js {
    guard(&|| crate::start(host, closed_roots))
}

#[unsafe(no_mangle)]
extern "C" fn saw_context_enter(code: Code, state: Js, a: Js, b: Js, c: Js) -> Js {
    guard(&|| code(state, [a, b, c]))
}

#[unsafe(no_mangle)]
extern "C" fn saw_context_run(work: &&dyn Fn() -> Js) -> Js {
    work()
}

/// `work` is lent from this function's stack frame, so leaving the function also restores the
/// stack pointer, which the frames that an exception cut short did not.
#[inline(never)]
fn guard(work: &dyn Fn() -> Js) -> Js {
    import::guard(&work)
}

/// JavaScript's `try`.
pub fn attempt(work: &dyn Fn() -> Js) -> Result<Js, Js> {
    match guard(work) {
        Js(0) => Err(import::caught()),
        value => Ok(value),
    }
}

pub fn throw(error: Js) -> ! {
    import::raise(error)
}

#[inline(always)]
pub fn function(state: impl Into<Js>, code: Code) -> Js {
    import::callback(code, state.into())
}

pub fn object() -> Js {
    import::object()
}

#[inline(always)]
pub fn list(items: impl Arguments) -> Js {
    let [a, b, c] = items.spread();
    import::list(a, b, c)
}

#[inline(always)]
pub fn global(name: &'static str) -> Js {
    WINDOW.get(name)
}

/// An instance of a global class.
#[inline(always)]
pub fn new(class: &'static str, arguments: impl Arguments) -> Js {
    global(class).construct(arguments)
}

impl Js {
    #[inline(always)]
    pub fn get(self, key: impl Into<Js>) -> Js {
        import::get(self, key.into())
    }

    #[inline(always)]
    pub fn set(self, key: impl Into<Js>, value: impl Into<Js>) -> Js {
        import::set(self, key.into(), value.into());
        self
    }

    /// Calls a method.
    #[inline(always)]
    pub fn call(self, method: impl Into<Js>, arguments: impl Arguments) -> Js {
        #[inline(never)]
        fn call(this: Js, method: Js, a: Js, b: Js, c: Js) -> Js {
            import::invoke(this.get(method), this, a, b, c)
        }
        let [a, b, c] = arguments.spread();
        call(self, method.into(), a, b, c)
    }

    /// Calls this function.
    #[inline(always)]
    pub fn invoke(self, this: Js, arguments: impl Arguments) -> Js {
        let [a, b, c] = arguments.spread();
        import::invoke(self, this, a, b, c)
    }

    #[inline(always)]
    pub fn construct(self, arguments: impl Arguments) -> Js {
        let [a, b, c] = arguments.spread();
        import::construct(self, a, b, c)
    }

    /// `===`
    #[inline(always)]
    pub fn is(self, other: impl Into<Js>) -> bool {
        import::same(self, other.into())
    }

    /// `<`
    pub fn precedes(self, other: Js) -> bool {
        import::less(self, other)
    }

    pub fn truthy(self) -> bool {
        import::truthy(self)
    }

    pub fn is_undefined(self) -> bool {
        self.0 == UNDEFINED.0
    }

    /// `None` for null and undefined.
    pub fn present(self) -> Option<Js> {
        (!self.is_undefined() && self.0 != NULL.0).then_some(self)
    }

    /// Compares `typeof`.
    #[inline(always)]
    pub fn is_a(self, kind: &'static str) -> bool {
        import::type_of(self).is(kind)
    }

    #[inline(never)]
    pub fn is_object(self) -> bool {
        self.present().is_some() && (self.is_a("object") || self.is_a("function"))
    }

    /// Both values as text, one after the other.
    #[inline(always)]
    pub fn plus(self, other: impl Into<Js>) -> Js {
        import::join(self, other.into())
    }

    pub fn text(self) -> Js {
        self.plus("")
    }

    pub fn number(self) -> f64 {
        import::to_number(self)
    }

    #[inline(never)]
    pub fn length(self) -> u32 {
        // SAFETY: in WebAssembly a number out of range traps, and in the interpreter it wraps.
        // The checked conversion is several times the code, at every use.
        unsafe { self.get("length").number().to_int_unchecked::<i32>() as u32 }
    }

    #[inline(never)]
    pub fn push(self, item: Js) -> Js {
        self.set(self.get("length"), item)
    }

    #[inline(never)]
    pub fn has(self, item: Js) -> bool {
        self.call("includes", item).truthy()
    }

    /// The items of an array or the like, including those added on the way.
    pub fn items(self) -> impl Iterator<Item = Js> {
        (0..).map_while(move |index| Some(self.item(index)).filter(|item| item.0 != ABSENT.0))
    }

    #[inline(never)]
    fn item(self, index: u32) -> Js {
        if index < self.length() { self.get(f64::from(index)) } else { ABSENT }
    }

    /// An array of what a `Map`, a `Set` or a live collection holds now.
    #[inline(never)]
    pub fn values(self) -> Js {
        self.call("values", ()).call("toArray", ())
    }
}

impl From<&'static str> for Js {
    /// For ASCII of at most 255 bytes. The optimiser makes a constant of this.
    #[inline(always)]
    fn from(literal: &'static str) -> Js {
        if literal.len() > 255 {
            // Unlike a panic, this brings in no formatting code.
            std::process::abort();
        }
        // The empty literal has no address of its own.
        let address = if literal.is_empty() { 1 } else { literal.as_ptr() as i32 };
        Js(!(address << 8 | literal.len() as i32))
    }
}

impl From<u8> for Js {
    fn from(byte: u8) -> Js {
        Js(!i32::from(byte))
    }
}

impl From<f64> for Js {
    fn from(number: f64) -> Js {
        import::number(number)
    }
}

impl From<bool> for Js {
    fn from(flag: bool) -> Js {
        Js(if flag { 3 } else { 4 })
    }
}

/// Nothing, one value, or a tuple of two or three.
pub trait Arguments {
    fn spread(self) -> [Js; 3];
}

impl Arguments for () {
    #[inline(always)]
    fn spread(self) -> [Js; 3] {
        [ABSENT; 3]
    }
}

impl<A: Into<Js>> Arguments for A {
    #[inline(always)]
    fn spread(self) -> [Js; 3] {
        [self.into(), ABSENT, ABSENT]
    }
}

impl<A: Into<Js>, B: Into<Js>> Arguments for (A, B) {
    #[inline(always)]
    fn spread(self) -> [Js; 3] {
        [self.0.into(), self.1.into(), ABSENT]
    }
}

impl<A: Into<Js>, B: Into<Js>, C: Into<Js>> Arguments for (A, B, C) {
    #[inline(always)]
    fn spread(self) -> [Js; 3] {
        [self.0.into(), self.1.into(), self.2.into()]
    }
}

/// Declares a struct that lives in a JavaScript array, with a getter and a setter for each field.
/// A field is undefined until it is set.
macro_rules! record {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident / $set:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name(pub $crate::js::Js);

        const _: () = {
            use $crate::js::Js;

            #[allow(non_camel_case_types)]
            enum Field { $($field,)* }

            impl $name {
                $(
                    $(#[$field_doc])*
                    pub fn $field(self) -> Js {
                        self.0.get(Field::$field as u8)
                    }

                    pub fn $set(self, value: impl Into<Js>) -> Self {
                        Self(self.0.set(Field::$field as u8, value))
                    }
                )*
            }

            impl From<$name> for Js {
                fn from(record: $name) -> Js {
                    record.0
                }
            }
        };
    };
}
pub(crate) use record;
