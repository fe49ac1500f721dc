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
        let media_type = mime_guess::from_path(&file.path).first_raw().unwrap_or_default().into();
        uploads.push(Upload { name, media_type, base64: file.base64.unwrap_or_default() });
    }
    let hand = run.aim(Some(target), Intent::Upload, true).await?;
    if hand.aimed.found != asked.aimed.found {
        return Err(
            hand.failure("The element changed after it was approved.", "Nothing was uploaded.")
        );
    }
    if !hand.sets_off(Deed::Upload(uploads)).await? {
        run.note("No file field was found, so the files were dropped there. Check that the page has them.");
    }
    run.settle(&hand.page, false).await.map(drop)
}

async fn fetch(page: &Page, url: Option<String>) -> Result<Option<Fetched>> {
    page.ask_content(&ToContent::Act(Request::Fetch { url }), MAX_TIME).await
}

/// What a link's address gives or, for a button or `by_click`, what a click sets off.
async fn catch(
    run: &mut Run,
    target: Option<&Target>,
    by_click: bool,
) -> Result<(Page, Option<Fetched>, bool)> {
    let hand = run.aim(target, Intent::Click, true).await?;
    let is_link = hand.does(Deed::CatchDownload { by_click }).await?;
    run.call.stopped_download.take();
    if !is_link {
        hand.click(Button::Left, 1, 0).await?;
    }
    let mut tries = Tries::lasting(PATIENCE);
    loop {
        // A download in a new tab is out of the page's sight.
        let fetched = fetch(&hand.page, run.call.stopped_download.take()).await?;
        if fetched.is_some() || !tries.again().await {
            return Ok((hand.page, fetched, is_link));
        }
    }
}

pub async fn download(
    run: &mut Run,
    target: Option<&Target>,
    url: Option<&str>,
    path: &str,
) -> Result<()> {
    let wants_page = mime_guess::from_path(path).first_raw() == Some("text/html");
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
        let (mut page, mut fetched, is_link) = catch(run, target, false).await?;
        // A link's script may make the file, and its address be only a stand-in.
        if is_link && !wants_page && fetched.as_ref().is_some_and(|it| it.is_page) {
            (page, fetched, _) = catch(run, target, true).await?;
        }
        (page, fetched)
    };
    let Fetched { url, status, is_page, base64 } = fetched.ok_or_else(|| {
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
    if is_page && !wants_page {
        return Err(FailureKind::Failed.because(
            "The server sent a web page, such as one to sign in, and not a file.",
            "Nothing was saved. To save the page, end the path in .html.",
        ));
    }
    let file = files::write(&page, path, "a download", base64).await?;
    run.note(&format!("Saved {} bytes to {}.", file.size.unwrap_or(0), quoted(&file.path)));
    Ok(())
}
