//! `drag`: with the mouse, or as HTML drag and drop.

use saw_core::{
    Result,
    outline::Target,
    steps::{
        Button, Intent,
        wire::{Deed, Point},
    },
};

use crate::tools::act::{aim::Hand, input::mouse, run::Run};

/// Libraries start a drag only after a few moves.
const MOVES: u8 = 4;

pub async fn drag(run: &mut Run, target: &Target, to: &Target) -> Result<()> {
    // Found first, so that a wrong `to` leaves no button held.
    let first = run.aim(Some(to), Intent::Point, false).await?;
    let source = run.aim(Some(target), Intent::Point, true).await?;
    if first.page.document().id != source.page.document().id {
        return Err(source.failure(
            "A drag cannot cross from one site's frame to another's.",
            "Use other steps.",
        ));
    }
    let durable = super::look::durable(&first.page, to).await;
    if let (Some(saw_core::steps::Step::Drag { to, .. }), Some(durable)) =
        (run.record.as_mut().map(|ran| &mut ran.step), durable)
    {
        *to = durable;
    }
    // A real HTML drag would hand the pointer to the operating system.
    if source.debugger.is_none() || source.does(Deed::IsDraggable).await? {
        let end = run.aim(Some(to), Intent::Point, false).await?;
        end.sets_off(Deed::DragFrom(source.aimed.found.reference)).await?;
        return run.settle(&end.page, true).await.map(drop);
    }
    let start = source.point;
    source.hover().await?;
    if source.has_frames && !source.is_reached(Some(start)).await? {
        return Err(source.failure("A frame came over the element.", "Look at the page."));
    }
    source.send(vec![mouse("mousePressed", start, Some(Button::Left), 1, 0)]).await?;
    let end = run.aim(Some(to), Intent::Point, false).await;
    let point = end.as_ref().map_or(start, |end| end.point);
    glide(&source, point).await?;
    source.send(vec![mouse("mouseReleased", point, Some(Button::Left), 1, 0)]).await?;
    run.settle(&end?.page, true).await.map(drop)
}

async fn glide(hand: &Hand, end: Point) -> Result<()> {
    for share in (1..=MOVES).map(|done| f64::from(done) / f64::from(MOVES)) {
        let Point { x, y } = hand.point;
        let point = Point { x: x + (end.x - x) * share, y: y + (end.y - y) * share };
        if !hand.has_frames || hand.is_reached(Some(point)).await? {
            hand.send(vec![mouse("mouseMoved", point, Some(Button::Left), 0, 0)]).await?;
        }
    }
    Ok(())
}
