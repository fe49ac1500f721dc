//! Time, randomness and signals for asynchronous work.

use std::cell::RefCell;

use futures::{
    FutureExt,
    channel::oneshot,
    future::{Either, LocalBoxFuture, select},
};
use gloo_timers::future::TimeoutFuture;
use saw_core::Millis;
use wasm_bindgen::prelude::*;
pub use wasm_bindgen_futures::spawn_local as spawn;

#[wasm_bindgen]
extern "C" {
    /// For durations: finer than [`now`], and unaffected by changes to the clock.
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    pub fn ticks() -> f64;

    #[wasm_bindgen(js_namespace = crypto, js_name = randomUUID)]
    pub fn random_id() -> String;
}

pub fn now() -> Millis {
    js_sys::Date::now() as Millis
}

pub fn sleep(time: Millis) -> TimeoutFuture {
    TimeoutFuture::new(time.min(i32::MAX as Millis) as u32)
}

/// The result of `work`, or else of `interruption` if that ends first. The loser is dropped.
///
/// Both are boxed at once. Inline, each level of nesting would double the size of the future, and
/// building one of those overflows the stack.
pub fn unless<W: Future, I: Future>(
    work: W,
    interruption: I,
) -> impl Future<Output = Result<W::Output, I::Output>> {
    select(Box::pin(work), Box::pin(interruption)).map(|first| match first {
        Either::Left((value, _)) => Ok(value),
        Either::Right((reason, _)) => Err(reason),
    })
}

/// None if `work` takes longer than `limit`.
pub fn within<W: Future>(limit: Millis, work: W) -> impl Future<Output = Option<W::Output>> {
    unless(work, sleep(limit)).map(Result::ok)
}

/// Starts `work` now, and lets it finish even if the result is no longer waited for.
pub fn detached<T: 'static>(work: impl Future<Output = T> + 'static) -> LocalBoxFuture<'static, T> {
    let (done, result) = oneshot::channel();
    spawn(async { drop(done.send(work.await)) });
    Box::pin(async { result.await.expect("a spawned task is never dropped") })
}

/// Wakes those who wait for a change of some state.
#[derive(Default)]
pub struct Signal(RefCell<Vec<oneshot::Sender<()>>>);

impl Signal {
    pub fn raise(&self) {
        self.0.take();
    }

    /// Ends at the first `raise` after this call, even if it is not polled until later.
    pub fn next(&self) -> impl Future<Output = ()> + use<> {
        let (sender, receiver) = oneshot::channel();
        let mut waiting = self.0.borrow_mut();
        waiting.retain(|sender| !sender.is_canceled());
        waiting.push(sender);
        async { receiver.await.unwrap_or(()) }
    }
}

/// Runs a function when dropped. A cancelled call is a dropped future, so this is how it tidies up.
pub struct OnDrop<F: FnOnce()>(Option<F>);

impl<F: FnOnce()> OnDrop<F> {
    pub fn new(tidy: F) -> Self {
        Self(Some(tidy))
    }

    pub fn dismiss(mut self) {
        self.0 = None;
    }
}

impl<F: FnOnce()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        if let Some(tidy) = self.0.take() {
            tidy();
        }
    }
}
