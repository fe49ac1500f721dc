//! The steps. Each aims, gives its input once, waits for the page and checks the effect.

mod click;
mod dialog;
mod drag;
mod files;
mod keyboard;
mod look;
mod navigate;
mod wait;

use saw_core::{
    Result,
    steps::{Intent, Step, keys::Modifier, wire::Deed},
};

use super::run::Run;

pub async fn run(run: &mut Run, step: &Step) -> Result<()> {
    match step {
        Step::Click { target, button, count, modifiers } => {
            let intent = step.intent().unwrap_or(Intent::Click);
            click::click(
                run,
                target,
                intent,
                *button,
                count.unwrap_or(1),
                Modifier::bits(modifiers),
            )
            .await
        }
        Step::Check { target, checked } => click::check(run, target, *checked).await,
        Step::Hover { target } => {
            let hand = run.aim(Some(target), Intent::Point, true).await?;
            hand.hover().await?;
            run.settle(&hand.page, true).await.map(drop)
        }
        Step::Select { target, value } => {
            let hand = run.aim(Some(target), Intent::Select, true).await?;
            hand.sets_off(Deed::Select(value.0.clone())).await?;
            run.settle(&hand.page, false).await.map(drop)
        }
        Step::Fill { target, value } => keyboard::fill(run, target, value).await,
        Step::Type { target, value } => keyboard::type_keys(run, target.as_ref(), value).await,
        Step::Press { target, key } => keyboard::press(run, target.as_ref(), key).await,
        Step::Drag { target, to } => drag::drag(run, target, to).await,
        Step::Upload { target, path } => files::upload(run, target, &path.0).await,
        Step::Download { target, url, path } => {
            files::download(run, target.as_ref(), url.as_deref(), path).await
        }
        Step::Dialog { accept, value } => dialog::answer(run, *accept, value.as_deref()).await,
        Step::Navigate { url, wait } => navigate::navigate(run, url, *wait).await,
        Step::Scroll { target, x, y } => look::scroll(run, target.as_ref(), *x, *y).await,
        Step::Extract { target, format, attributes } => {
            look::extract(run, target.as_ref(), *format, attributes).await
        }
        Step::Assert(assertion) => look::assert(run, assertion).await,
        Step::Wait(wait) => wait::wait(run, wait).await,
    }
}
