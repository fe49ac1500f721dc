//! `click` and `check`.

use saw_core::{
    Result,
    outline::Target,
    steps::{Button, Intent, keys::Modifier, wire::Deed},
};

use crate::tools::act::run::{PATIENCE, Run, Tries};

const MOVING: (&str, &str) =
    ("The element moved away from each click.", "Wait until the page is still.");
/// For a page to show the effect of an input that it has taken.
pub const EFFECT_TIME: u64 = 1000;

pub async fn click(
    run: &mut Run,
    target: &Target,
    intent: Intent,
    button: Button,
    count: u8,
    modifiers: u8,
) -> Result<()> {
    let mut tries = Tries::lasting(PATIENCE);
    loop {
        let hand = run.aim(Some(target), intent, true).await?;
        if Modifier::Alt.is_in(modifiers)
            && hand.aimed.found.facts.controls.iter().any(|(role, _)| role == "link")
        {
            return Err(
                hand.failure("Alt and a click would download the link.", "Use a download step.")
            );
        }
        // A click that missed was kept from the page, so this repeats nothing.
        if hand.click(button, count, modifiers).await?
            && !run.settle(&hand.page, true).await?.missed
        {
            return Ok(());
        }
        if !tries.again().await {
            return Err(hand.failure(MOVING.0, MOVING.1));
        }
    }
}

pub async fn check(run: &mut Run, target: &Target, checked: bool) -> Result<()> {
    let hand = run.aim(Some(target), Intent::Check, true).await?;
    if hand.aimed.checked == Some(checked) {
        return Ok(());
    }
    click(run, target, Intent::Check, Button::Left, 1, 0).await?;
    let mut tries = Tries::lasting(EFFECT_TIME);
    while !hand.is_cut_off() && !hand.sets_off(Deed::IsChecked(checked)).await? {
        if !tries.again().await {
            return Err(
                hand.failure("A click did not change it.", "For a radio button, check another.")
            );
        }
    }
    Ok(())
}
