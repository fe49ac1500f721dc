//! `upload` and `download`.

use saw_core::{
    FailureKind, Origin, Result,
    outline::Target,
    steps::{
        Button, Destination, Intent, MAX_TIME, Request,
        wire::{Deed, Fetched, MAX_FILE_BYTES, Upload},
    },
    text::quoted,
    wire::content::ToContent,
};

use crate::{
    files,
    gate::Need,
    page::Page,
    tools::act::run::{PATIENCE, Run, Tries},
};

pub async fn upload(run: &mut Run, target: &Target, paths: &[String]) -> Result<()> {
    let asked = run.aim(Some(target), Intent::Upload, true).await?;
    let (mut uploads, mut size) = (Vec::new(), 0);
    for path in paths {
        let file = files::read(&asked.page, path, &asked.aimed.found.description).await?;
        size += file.size.unwrap_or(0);
        if size > MAX_FILE_BYTES as u64 {
            let cause = format!("One step uploads {} MiB at most.", MAX_FILE_BYTES >> 20);
            return Err(FailureKind::Invalid.because(cause, "Ask the user to upload it."));
        }
        let name = file.path.rsplit(['/', '\\']).next().unwrap_or_default().into();
        uploads.push(Upload { name, base64: file.base64.unwrap_or_default() });
    }
    let hand = run.aim(Some(target), Intent::Upload, true).await?;
    if hand.aimed.found != asked.aimed.found {
        return Err(
            hand.failure("The element changed after it was approved.", "Nothing was uploaded.")
        );
    }
    hand.sets_off(Deed::Upload(uploads)).await?;
    run.settle(&hand.page, false).await.map(drop)
}

async fn fetch(page: &Page, url: Option<String>) -> Result<Option<Fetched>> {
    page.ask_content(&ToContent::Act(Request::Fetch { url }), MAX_TIME).await
}

pub async fn download(
    run: &mut Run,
    target: Option<&Target>,
    url: Option<&str>,
    path: &str,
) -> Result<()> {
    let (page, fetched) = if let Some(url) = url {
        let page = run.page().await?;
        let Destination::Address(url, origin) =
            Destination::parse(url, Some(&page.document().url))?
        else {
            return Err(
                FailureKind::Invalid.because("`url` is not an address.", "Give the file's.")
            );
        };
        run.read(&origin, None, Need::read("download a file from this site")).await?;
        let fetched = fetch(&page, Some(url)).await?;
        (page, fetched)
    } else {
        let hand = run.aim(target, Intent::Click, true).await?;
        if !hand.does(Deed::CatchDownload).await? {
            hand.click(Button::Left, 1, 0).await?;
        }
        let (mut tries, mut fetched) = (Tries::lasting(PATIENCE), fetch(&hand.page, None).await?);
        while fetched.is_none() && tries.again().await {
            fetched = fetch(&hand.page, None).await?;
        }
        (hand.page, fetched)
    };
    let Fetched { url, status, base64 } = fetched.ok_or_else(|| {
        FailureKind::Failed
            .because("The click started no download.", "Look at the page, or give the file's url.")
    })?;
    if let Some(origin) = Origin::of(&url) {
        run.read(&origin, None, Need::read("download a file from this site")).await?;
    }
    if status >= 400 {
        return Err(FailureKind::Network
            .because(format!("The server answered {status}."), "Nothing was saved."));
    }
    let file = files::write(&page, path, "a download", base64).await?;
    run.note(&format!("Saved {} bytes to {}.", file.size.unwrap_or(0), quoted(&file.path)));
    Ok(())
}
