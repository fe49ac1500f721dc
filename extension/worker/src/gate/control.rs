//! The user's controls over the gate. Each takes effect at once, and is recorded.

use saw_core::{
    Millis, Origin, Result,
    audit::{Event, Record},
    policy::{Caller, Grant, Refusal, Scope, Settings, Site},
};

use crate::{
    audit, call, settings,
    task::{now, spawn},
};

async fn change<T>(record: Record, change: impl FnOnce(&mut Settings) -> T) -> Result<()> {
    audit::note(record);
    settings::change(change).await.map(drop)
}

fn changed(summary: &str) -> Record {
    Record { event: Event::Changed, summary: summary.into(), ..Record::default() }
}

fn about(event: Event, grant: &Grant) -> Record {
    Record {
        event,
        caller: Some(grant.caller.clone()),
        origin: grant.origin.clone(),
        summary: grant.to_string(),
        by: Some("the user".into()),
        ..Record::default()
    }
}

pub async fn grant(
    caller: Caller,
    origin: Option<Origin>,
    scope: Scope,
    lifetime: Option<Millis>,
) -> Result<()> {
    settings::change(|settings| {
        audit::note(about(Event::Granted, &settings.grant(caller, origin, scope, lifetime, now())));
    })
    .await
}

/// Removes grants, and ends their holders' calls on their origins.
pub async fn revoke(which: impl Fn(&Grant) -> bool) -> Result<()> {
    let calls = [call::running(), call::unclaimed()].concat();
    settings::policy(|policy| {
        for grant in policy.settings.grants.iter().filter(|grant| which(grant)) {
            for call in calls.iter().filter(|call| call.caller == grant.caller) {
                if call.requests.borrow().iter().any(|(request, _)| request.origin == grant.origin)
                {
                    call.is_revoked.set(true);
                    call.end(Refusal::Revoked);
                }
            }
        }
    });
    forget(which).await
}

/// Removes grants that no longer apply to anything.
pub async fn forget(which: impl Fn(&Grant) -> bool) -> Result<()> {
    settings::change(|settings| {
        for grant in settings.grants.extract_if(.., |grant| which(grant)) {
            audit::note(about(Event::Revoked, &grant));
        }
    })
    .await
}

pub async fn set_enabled(enabled: bool) -> Result<()> {
    let summary = if enabled { "Switched on" } else { "Switched off" };
    change(changed(summary), |settings| settings.enabled = enabled).await
}

pub async fn set_stopped(stopped: bool) -> Result<()> {
    let summary = if stopped { "Stopped" } else { "Resumed" };
    change(changed(summary), |settings| settings.stopped = stopped).await
}

/// Runs by itself, since it ends the call that brought it about.
pub(super) fn pause(caller: Caller) {
    let record = Record { caller: Some(caller.clone()), ..changed("Paused after three refusals") };
    spawn(async { drop(change(record, |settings| settings.paused.insert(caller)).await) });
}

pub async fn unpause(caller: Caller) -> Result<()> {
    let record = Record { caller: Some(caller.clone()), ..changed("Resumed") };
    change(record, |settings| settings.paused.remove(&caller)).await
}

pub async fn set_site(origin: Origin, site: Site) -> Result<()> {
    let summary = format!(
        "{}; in-page agents {}",
        if site.blocked { "Blocked" } else { "Not blocked" },
        if site.in_page_agents { "on" } else { "off" },
    );
    change(Record { origin: Some(origin.clone()), ..changed(&summary) }, |settings| {
        if site == Site::default() {
            settings.sites.remove(&origin);
        } else {
            settings.sites.insert(origin, site);
        }
    })
    .await
}
