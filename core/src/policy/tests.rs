use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use super::*;

const NOW: Millis = 10 * HOUR;

fn origins() -> Vec<Origin> {
    ["https://a.test", "http://a.test", "https://a.test:8443", "https://\u{430}.test"]
        .map(|text| text.parse().unwrap())
        .into()
}

fn key(hash: &str) -> ToolKey {
    ToolKey { name: "t".into(), hash: hash.into() }
}

fn actions() -> Vec<Action> {
    let mut actions = vec![Action::ListTabs, Action::Read, Action::CloseTab, Action::RunCode];
    actions.extend([1, 21].map(|steps| Action::Input { steps }));
    actions.extend([true, false].map(|in_allowed_folder| Action::File { in_allowed_folder }));
    actions.extend([Action::ChangeLibrary, Action::Consequential { within: None }]);
    for (tool, runs_code) in [(key("1"), true), (key("2"), false)] {
        actions.push(Action::Consequential { within: Some(tool.clone()) });
        actions.push(Action::Register { tool: tool.clone(), runs_code });
        actions.push(Action::CallTool { tool, runs_code });
    }
    actions
}

fn request() -> impl Strategy<Value = Request> {
    let mut callers = vec![Caller::Client("a".into()), Caller::Client("b".into())];
    callers.push(Caller::Page(origins().remove(0)));
    (select(callers), select(origins()), select(actions())).prop_map(|(caller, origin, action)| {
        Request { caller, origin: (action != Action::ListTabs).then_some(origin), action }
    })
}

/// A policy as a user could have made it, by answering dialogs at various times.
fn policy() -> impl Strategy<Value = Policy> {
    let answer = (request(), any::<prop::sample::Index>(), NOW - 2 * HOUR..NOW);
    prop::collection::vec(answer, 0..60).prop_map(|answers| {
        let mut policy = Policy::default();
        let in_page = Site { blocked: false, in_page_agents: true };
        policy.settings.sites.insert(origins().remove(0), in_page);
        for (request, pick, time) in answers {
            let Choice { scope, lifetime } = pick.get(&request.action.choices()).clone();
            if let Some(scope) = scope {
                policy.settings.grant(request.caller, request.origin, scope, lifetime, time);
            }
        }
        policy
    })
}

fn allows(policy: &Policy, request: &Request) -> bool {
    matches!(policy.decide(request, NOW), Verdict::Allow(_))
}

#[test]
fn a_shorter_grant_leaves_a_longer_one() {
    let mut settings = Settings::default();
    let mut ends = |lifetime| {
        settings.grant(Caller::Client("a".into()), None, Scope::ListTabs, lifetime, NOW);
        settings.grants.iter().map(|grant| grant.expires).collect::<Vec<_>>()
    };
    assert_eq!(ends(None), [None]);
    assert_eq!(ends(Some(HOUR)), [None, Some(NOW + HOUR)]);
    assert_eq!(ends(None), [None]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

    #[test]
    fn no_grant_no_run(mut policy in policy(), request in request()) {
        policy.settings.grants.retain(|grant| {
            grant.caller != request.caller
                || grant.origin != request.origin
                || grant.expires.is_some_and(|expires| expires <= NOW)
        });
        prop_assert!(!allows(&policy, &request));
    }

    #[test]
    fn what_asks_every_time_is_never_granted(policy in policy(), request in request()) {
        let asks_every_time = matches!(
            request.action,
            Action::File { .. } | Action::Register { .. } | Action::ChangeLibrary | Action::Consequential { .. }
        );
        prop_assert!(!(asks_every_time && allows(&policy, &request)));
    }

    #[test]
    fn each_switch_beats_grants_and_launch_flags(mut policy in policy(), request in request(), switch in 0..6) {
        policy.launch.allow = origins();
        match (switch, &request.origin) {
            (0, _) => policy.settings.enabled = false,
            (1, _) => policy.settings.stopped = true,
            (2, _) => drop(policy.settings.paused.insert(request.caller.clone())),
            (3, Some(origin)) => drop(policy.settings.sites.insert(origin.clone(), Site { blocked: true, in_page_agents: true })),
            (4, Some(_)) => policy.managed.allowed_origins = Some(vec![]),
            _ => policy.managed.disable_bridge = true,
        }
        prop_assert!(matches!(policy.decide(&request, NOW), Verdict::Refuse(_)));
    }

    #[test]
    fn launch_flags_give_a_page_nothing(mut request in request()) {
        request.caller = Caller::Page(origins().remove(0));
        let mut policy = Policy::default();
        policy.launch.allow = origins();
        policy.settings.sites.insert(origins().remove(0), Site { blocked: false, in_page_agents: true });
        prop_assert!(!allows(&policy, &request));
    }

    #[test]
    fn settings_survive_storage(policy in policy()) {
        let stored = serde_json::to_string(&policy.settings).unwrap();
        prop_assert_eq!(serde_json::from_str::<Settings>(&stored).unwrap(), policy.settings);
    }
}

/// The [`actions`] that `policy` allows to client "a" on the first origin.
fn allowed(policy: &Policy) -> Vec<Action> {
    let ask = |action: &Action| Request {
        caller: Caller::Client("a".into()),
        origin: Some(origins().remove(0)),
        action: action.clone(),
    };
    actions().into_iter().filter(|action| allows(policy, &ask(action))).collect()
}

fn granting(scope: Scope) -> Policy {
    let mut policy = Policy::default();
    policy.settings.grant(Caller::Client("a".into()), Some(origins().remove(0)), scope, None, 0);
    policy
}

#[test]
fn each_scope_covers_its_own_row() {
    let (one, many) = (Action::Input { steps: 1 }, Action::Input { steps: 21 });
    let call = Action::CallTool { tool: key("1"), runs_code: true };
    let step = Action::Consequential { within: Some(key("1")) };
    for (scope, expected) in [
        (Scope::Read, vec![Action::Read]),
        (Scope::Work, vec![Action::Read, one.clone(), many]),
        (Scope::Actions { left: 20 }, vec![one]),
        (Scope::CloseTabs, vec![Action::CloseTab]),
        (Scope::Code, vec![Action::RunCode]),
        (Scope::Tool { tool: key("1"), consequential: false }, vec![call.clone()]),
        (Scope::Tool { tool: key("1"), consequential: true }, vec![step, call]),
    ] {
        assert_eq!(allowed(&granting(scope)), expected);
    }
}

#[test]
fn counted_actions_run_out() {
    let mut policy = granting(Scope::Actions { left: 20 });
    policy.settings.spend(1, 19);
    assert_eq!(allowed(&policy), [Action::Input { steps: 1 }]);
    policy.settings.spend(1, 1);
    assert_eq!(allowed(&policy), []);
}

#[test]
fn managed_switches_cover_the_ways_round_them() {
    let with = |managed| {
        let launch =
            Launch { isolated: true, allow: origins(), headless: true, ..Launch::default() };
        allowed(&Policy { managed, launch, settings: Settings::default() })
    };
    assert_eq!(with(Managed { disable_reading: true, ..Managed::default() }), []);
    assert_eq!(
        with(Managed { disable_input: true, ..Managed::default() }),
        [Action::ListTabs, Action::Read, Action::ChangeLibrary]
    );
    let without_code = with(Managed { disable_code: true, ..Managed::default() });
    assert!(!without_code.contains(&Action::RunCode));
    assert!(!without_code.contains(&Action::CallTool { tool: key("1"), runs_code: true }));
    assert!(without_code.contains(&Action::CallTool { tool: key("2"), runs_code: false }));
}

#[test]
fn format_1_opens() {
    let stored = r#"{"version":1,"enabled":true,"stopped":false,"paused":[{"client":"cursor"}],
        "sites":{"https://b.test":{"blocked":true,"in_page_agents":false}},"last_grant":7,
        "grants":[{"id":7,"caller":{"client":"a"},"origin":"https://a.test","created":1,"expires":null,
        "scope":{"kind":"tool","tool":{"name":"t","hash":"2"},"consequential":false}}]}"#;
    let policy = Policy { settings: serde_json::from_str(stored).unwrap(), ..Policy::default() };
    assert_eq!(allowed(&policy), [Action::CallTool { tool: key("2"), runs_code: false }]);
    assert!(policy.settings.site(&"https://b.test".parse().unwrap()).blocked);
}
