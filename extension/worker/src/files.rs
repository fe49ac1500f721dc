//! Files on the user's machine, which the host reads and writes once the user has seen which.

use saw_core::{
    FailureKind, Result,
    policy::Action,
    question::Detail,
    text::quoted,
    wire::native::{File, FileRequest},
};

use crate::{gate::Need, link, page::Page};

async fn resolve(page: &Page, path: &str) -> Result<File> {
    link::file(FileRequest::Resolve { path: path.into(), folder: page.call().folder.clone() }).await
}

fn table(rows: impl IntoIterator<Item = (&'static str, String)>) -> Detail {
    let rows = rows.into_iter().map(|(name, value)| (name.into(), value));
    Detail::Table { title: "File".into(), rows: rows.collect() }
}

/// Asks, then reads a file that is to be given to `destination` in the page.
pub async fn read(page: &Page, path: &str, destination: &str) -> Result<File> {
    let File { path, size, in_allowed_folder, .. } = resolve(page, path).await?;
    let rows = [
        ("Path", path.clone()),
        ("Size", size.map_or("no such file".into(), |size| format!("{size} bytes"))),
        ("Into", destination.into()),
    ];
    // Asked even if it is missing, or an agent could learn which files exist without asking.
    let need = Need::new(Action::File { in_allowed_folder }, "upload a file to this site");
    page.also(need.showing(table(rows))).await?;
    let size = size.ok_or_else(|| {
        FailureKind::NotFound
            .because(format!("There is no file {}.", quoted(&path)), "Check the path.")
    })?;
    link::file(FileRequest::Read { path, size }).await
}

/// Asks, then saves `what` (as in "a screenshot") from the page.
pub async fn write(page: &Page, path: &str, what: &str, base64: String) -> Result<File> {
    let File { path, size: existing, in_allowed_folder, .. } = resolve(page, path).await?;
    let size = base64.trim_end_matches('=').len() * 3 / 4;
    let mut need = Need::new(Action::File { in_allowed_folder }, format!("save {what} to a file"))
        .showing(table([("Path", path.clone()), ("Size", format!("{size} bytes"))]));
    if existing.is_some() {
        need =
            need.showing(Detail::Warning { text: "This replaces the file that is there.".into() });
    }
    page.also(need).await?;
    link::file(FileRequest::Write { path, base64, replace: existing.is_some() }).await
}
