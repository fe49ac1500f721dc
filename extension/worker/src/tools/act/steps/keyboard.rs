//! `fill`, `type` and `press`.

use saw_core::{
    Result,
    outline::Target,
    steps::{
        Intent, Request,
        keys::Chord,
        wire::{Deed, Field, Settled},
    },
};

use super::click::EFFECT_TIME;
use crate::tools::act::{
    aim::Hand,
    run::{Run, Tries, ask},
};

/// Fails unless the field has changed, or already held `value`.
async fn verify(hand: &Hand, value: Option<&str>) -> Result<bool> {
    let mut tries = Tries::lasting(EFFECT_TIME);
    loop {
        if hand.is_cut_off() {
            return Ok(true);
        }
        if let Some(value) = value
            && hand.sets_off(Deed::Holds(value.into())).await?
        {
            return Ok(true);
        }
        if hand.sets_off(Deed::HasChanged).await? {
            return Ok(false);
        }
        if !tries.again().await {
            return Err(
                hand.failure("The field did not take the text.", "Check its format, or try type.")
            );
        }
    }
}

pub async fn fill(run: &mut Run, target: &Target, value: &str) -> Result<()> {
    let mut hand = run.aim(Some(target), Intent::Fill, true).await?;
    let is_editor = hand.aimed.field == Some(Field::Editor);
    if hand.aimed.field == Some(Field::Picker) {
        if !hand.sets_off(Deed::SetValue(value.into())).await? {
            let next = "Write it as in 2030-12-31, 23:59, 2030-12-31T23:59, #ff8800 or 50.";
            return Err(hand.failure("The field does not take this value.", next));
        }
    } else if is_editor {
        hand.press(&Chord::parse(if hand.aimed.is_mac { "Meta+a" } else { "Control+a" })?).await?;
        // An editor copies its selection into the stand-in as it draws, which is no change of its text.
        ask::<Settled>(&hand.page, Request::Settle { frame: true }).await?;
        hand = run.aim(Some(target), Intent::Fill, false).await?;
        if value.is_empty() || !hand.sets_off(Deed::Paste(value.into())).await? {
            hand.insert(value).await?;
        }
    } else {
        hand.insert(value).await?;
    }
    let holds = run.settle_holding(&hand.page, is_editor, Some(value)).await?.holds;
    // An editor's stand-in holds only the lines around the cursor.
    if !holds && !verify(&hand, Some(value)).await? && !is_editor {
        run.note("The page changed or cut the value.");
    }
    Ok(())
}

pub async fn type_keys(run: &mut Run, target: Option<&Target>, value: &str) -> Result<()> {
    let hand = run.aim(target, Intent::Type, true).await?;
    if value.contains('\n') && hand.aimed.field == Some(Field::Line) {
        return Err(
            hand.failure("The field holds one line.", "To send it, add a press step with Enter.")
        );
    }
    for (done, c) in value.chars().filter(|c| *c != '\r').enumerate() {
        // The boxes of a one-time code pass the focus on, but it may not go just anywhere.
        if done > 0 && (hand.is_cut_off() || !hand.does(Deed::HasFocus { typing: true }).await?) {
            let cause = format!("The page took the focus away after {done} of the characters.");
            return Err(hand.failure(&cause, "Look at the page."));
        }
        // As keys, these would send a form or leave the field.
        match c.is_control() {
            true => hand.insert(&c.to_string()).await?,
            false => hand.press(&Chord::of(c)).await?,
        }
    }
    run.settle(&hand.page, true).await?;
    if !value.is_empty() {
        verify(&hand, None).await?;
    }
    Ok(())
}

pub async fn press(run: &mut Run, target: Option<&Target>, key: &str) -> Result<()> {
    let chord = Chord::parse(key)?;
    let hand = run.aim(target, chord.intent(), true).await?;
    hand.press(&chord).await?;
    run.settle(&hand.page, true).await.map(drop)
}
