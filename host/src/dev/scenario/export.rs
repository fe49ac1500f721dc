//! A scenario as a Playwright test that needs nothing of ours. Every value goes in as a literal.

use std::path::Path;

use anyhow::{Context, Result, bail};
use saw_core::{
    Millis,
    outline::{By, Target},
    steps::{Assertion, Button, Destination, Load, Property, Step, Wait},
};
use serde_json::{Value, json};

use super::{
    Contract, ExpectedError, Item, Presence, Scenario, Server, Site,
    run::{PATIENCE, container},
    shell::script,
};
use crate::dev::{js, repo::MARK};

/// A field's value as the user sees it, which for a list is its chosen labels.
const VALUE: &str = "it => it.selectedOptions ? [...it.selectedOptions].map(one => one.label).join(', ') \
    : it.value ?? it.innerText.trim()";

/// What `wait` takes by default.
const WAIT_TIME: Millis = 10_000;
/// Adds Chromium's own WebMCP to whatever options the project launches it with.
const WITH_WEBMCP: &str = "test.use({
  launchOptions: async ({ launchOptions }, use) =>
    use({ ...launchOptions, args: [...(launchOptions.args ?? []), '--enable-features=WebMCP'] }),
});";
const VISIBLE: &str = ".filter({ visible: true })";

/// The functions of a helper file, without what makes it a module of its own.
fn helpers(source: &str) -> String {
    let body = source.split_once("\n\n").map_or(source, |(_, body)| body);
    body.replace("\nexport ", "\n")
}

fn imports(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter(|line| line.starts_with("import ") && line.contains("'node:"))
}

/// `folder` is the scenario's, as seen from where the test will be.
pub fn playwright(scenario: &Scenario, folder: &Path) -> Result<String> {
    let mut lines = Vec::new();
    for (index, item) in scenario.items.iter().enumerate() {
        let code = match item {
            Item::Page(step) => page_step(step, scenario.items.get(index + 1)),
            Item::Contract(own) => contract(own),
            Item::Presence(Presence { tool, present, timeout }) => {
                Ok(vec![await_tool(tool, *present, *timeout)])
            }
        };
        let follows_cause = index > 0 && scenario.items[index - 1].step().is_some_and(opens_dialog);
        let is_stray = matches!(item.step(), Some(Step::Dialog { .. })) && !follows_cause;
        let code = if is_stray {
            Err(anyhow::anyhow!("it does not follow the input that opens it"))
        } else {
            code
        };
        lines.extend(code.with_context(|| format!("step {} cannot be exported", index + 1))?);
    }

    let has_tools = scenario.items.iter().any(|item| item.step().is_none());
    let has_dialogs = scenario.items.iter().any(|item| item.action() == "dialog");
    let mut sources = Vec::from_iter(has_tools.then_some(include_str!("playwright/tools.js")));
    let mut preamble = vec![format!("test.use({{ actionTimeout: {PATIENCE} }});")];
    preamble.extend(has_tools.then(|| WITH_WEBMCP.into()));
    preamble.push(format!(
        "const beside = file => paths.resolve(paths.dirname(test.info().file), {}, file);",
        js(folder.to_string_lossy().replace('\\', "/"))
    ));
    preamble.extend(has_dialogs.then(|| "let answered;".into()));
    // The scenario's timeout is that of each stage.
    let (start, stages) = match &scenario.site {
        Site::Url(url) => (js(url), 1),
        Site::Server(server) => {
            sources.push(include_str!("playwright/server.js"));
            preamble.push("const site = createSite(() => beside('.'));".into());
            preamble.push("test.afterEach(() => site.stop());".into());
            (format!("(await site.start({})) + {}", commands(server), js(&server.path)), 4)
        }
    };
    let mut parts = vec![format!("// {MARK}, from the scenario {}.", scenario.hash)];
    parts.extend(sources.iter().flat_map(|source| imports(source)).map(String::from));
    parts.push("import * as paths from 'node:path';".into());
    parts.push("import { expect, test } from '@playwright/test';\n".into());
    parts.extend(preamble);
    parts.push(format!("\ntest({}, async ({{ page }}) => {{", js(&scenario.name)));
    parts.push(format!("  test.setTimeout({});", scenario.timeout * stages));
    parts.push(format!("  await page.goto({start});"));
    parts.extend(lines.iter().map(|line| format!("  {line}")));
    parts.push("});\n".into());
    parts.extend(sources.into_iter().map(helpers));
    Ok(parts.join("\n"))
}

fn commands(Server { command, setup, reset, cleanup, .. }: &Server) -> String {
    let own = |command: Option<&String>| command.map(|it| script(it, cfg!(windows)));
    let [server, setup, reset, cleanup] =
        [Some(command), setup.as_ref(), reset.as_ref(), cleanup.as_ref()].map(own);
    js(json!({ "setup": setup, "server": server, "reset": reset, "cleanup": cleanup }))
}

fn opens_dialog(step: &Step) -> bool {
    step.intent().is_some() || matches!(step, Step::Navigate { .. })
}

fn locator(target: &Target) -> Result<String> {
    let scope = target.within.as_deref().map_or(Ok("page".into()), locator)?;
    let own = match target.by()? {
        By::Role { role: role @ "clickable", .. } => {
            bail!("Playwright has no role {role}; use a text, testid or css target")
        }
        By::Role { role, name, text } => {
            // A whole name, in any case.
            let whole = |name| js(format!("^\\s*{}[\\s:]*$", regex::escape(name)));
            let name = name.map(|name| format!(", {{ name: new RegExp({}, 'i') }}", whole(name)));
            let text = text.map(|text| format!(".filter({{ hasText: {} }})", js(text)));
            format!(
                "getByRole({}{}){}",
                js(role),
                name.unwrap_or_default(),
                text.unwrap_or_default()
            )
        }
        // The elements with just that text, or else those that contain it.
        By::Text(text) => {
            let whole = format!("getByText({}, {{ exact: true }}){VISIBLE}", js(text));
            let around = if target.within.is_some() { &scope } else { "page.locator('html')" };
            format!(
                "{whole}.or({around}.filter({{ hasNot: page.{whole} }}).getByText({}))",
                js(text)
            )
        }
        By::TestId { attribute, id } => {
            format!("locator({})", js(format!("css=[{}=\"{}\"]", css(attribute), css(id))))
        }
        By::Css(selector) => format!("locator({})", js(format!("css={selector}"))),
        By::Ref(_) => bail!("a ref ends with its page"),
    };
    let nth = target.nth.map(|nth| format!(".nth({nth})")).unwrap_or_default();
    Ok(format!("{scope}.{own}{VISIBLE}{nth}"))
}

/// Escapes text for a CSS name or string.
fn css(text: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    text.chars()
        .map(|c| if plain(c) { c.into() } else { format!("\\{:x} ", u32::from(c)) })
        .collect()
}

fn load_state(load: Load) -> &'static str {
    match load {
        Load::Commit | Load::DomContentLoaded => "domcontentloaded",
        Load::Load => "load",
        Load::Idle => "networkidle",
    }
}

fn page_step(step: &Step, next: Option<&Item>) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    // Playwright holds a step until its dialog is answered, so the answer comes first.
    if let Some(Step::Dialog { accept, value }) = next.and_then(Item::step) {
        let value = value.as_ref().map(js).unwrap_or_default();
        let answer = if *accept { format!("accept({value})") } else { "dismiss()".into() };
        lines.push(format!("answered = page.waitForEvent('dialog').then(it => it.{answer});"));
    }
    if let Some((within, timeout)) = container(step) {
        let timeout = timeout.unwrap_or(PATIENCE).max(1);
        lines.push(format!("await {}.waitFor({{ timeout: {timeout} }});", locator(within)?));
    }
    let on = step.target().map(locator).transpose()?;
    let own = on.as_deref().unwrap_or("page.keyboard");
    let code = match step {
        Step::Click { button, count, modifiers, .. } => {
            let mut options = serde_json::Map::new();
            options.extend((*button == Button::Right).then(|| ("button".into(), json!(button))));
            options.extend(count.map(|count| ("clickCount".into(), count.into())));
            options.extend((!modifiers.is_empty()).then(|| ("modifiers".into(), json!(modifiers))));
            format!("{own}.click({})", if options.is_empty() { String::new() } else { js(options) })
        }
        Step::Fill { value, .. } => format!("{own}.fill({})", js(value)),
        Step::Type { value, .. } => {
            lines.extend(on.iter().map(|own| format!("await {own}.press('ControlOrMeta+End');")));
            format!("page.keyboard.type({})", js(value))
        }
        Step::Press { key, .. } => format!("{own}.press({})", js(chord(key)?)),
        Step::Select { value, .. } => format!("{own}.selectOption({})", js(value)),
        Step::Check { checked, .. } => format!("{own}.setChecked({checked})"),
        Step::Hover { .. } => format!("{own}.hover()"),
        Step::Scroll { x: None, y: None, .. } => format!("{own}.scrollIntoViewIfNeeded()"),
        Step::Scroll { x, y, .. } => {
            let by = js([x, y].map(|pixels| pixels.unwrap_or(0)));
            match &on {
                Some(own) => format!("{own}.evaluate((it, by) => it.scrollBy(...by), {by})"),
                None => format!("page.evaluate(by => scrollBy(...by), {by})"),
            }
        }
        Step::Drag { to, .. } => format!("{own}.dragTo({})", locator(to)?),
        Step::Upload { path, .. } => {
            format!("{}.setInputFiles({}.map(beside))", own.replace(VISIBLE, ""), js(&path.0))
        }
        Step::Download { target: Some(_), path, .. } => format!(
            "(await Promise.all([page.waitForEvent('download'), {own}.click()]))[0].saveAs(beside({}))",
            js(path)
        ),
        Step::Download { .. } => bail!("Playwright downloads by a click; give a `target`"),
        Step::Dialog { .. } => "answered".into(),
        Step::Navigate { url, wait } => {
            lines.push(match Destination::parse(url, Some("https://example.com"))? {
                Destination::Back => "await page.goBack();".into(),
                Destination::Forward => "await page.goForward();".into(),
                Destination::Reload => "await page.reload();".into(),
                Destination::Address(..) if url.starts_with(['/', '?', '#', '.']) => {
                    format!("await page.goto(new URL({}, page.url()).href);", js(url))
                }
                Destination::Address(whole, _) => format!("await page.goto({});", js(whole)),
            });
            format!("page.waitForLoadState('{}')", load_state(wait.unwrap_or(Load::Load)))
        }
        Step::Wait(own) => wait(own)?,
        Step::Extract { .. } => {
            format!("{}.first().waitFor()", on.as_deref().unwrap_or("page.locator('html')"))
        }
        Step::Assert(assertion) => assert(own, assertion),
    };
    lines.push(format!("await {code};"));
    Ok(lines)
}

/// Playwright knows each key by one name only.
fn chord(key: &str) -> Result<String> {
    use saw_core::steps::keys::{Chord, Modifier};

    let chord = Chord::parse(key)?;
    let all = [Modifier::Alt, Modifier::Control, Modifier::Meta, Modifier::Shift];
    let held = all.iter().filter(|it| it.is_in(chord.modifiers)).map(|it| format!("{it:?}+"));
    Ok(held.chain([chord.key.clone()]).collect())
}

fn wait(Wait { target, text, url, state, ms, gone, timeout }: &Wait) -> Result<String> {
    // To Playwright, 0 is no limit.
    let limit = format!("{{ timeout: {} }}", timeout.unwrap_or(WAIT_TIME).max(1));
    let by_text = text.clone().map(|text| Target { text: Some(text), ..Target::default() });
    Ok(match (target.as_ref().or(by_text.as_ref()), url, state) {
        (Some(target), ..) => {
            let not = if *gone { "" } else { ".not" };
            format!("expect({}){not}.toHaveCount(0, {limit})", locator(target)?)
        }
        (_, Some(part), _) => {
            let not = if *gone { "!" } else { "" };
            let read = "new URLSearchParams(`=${url.href.replaceAll('&', '%26')}`).get('')";
            let part = js(saw_core::library::route::decoded(part));
            format!("page.waitForURL(url => {not}{read}.includes({part}), {limit})")
        }
        (.., Some(load)) => format!("page.waitForLoadState('{}', {limit})", load_state(*load)),
        _ => format!("page.waitForTimeout({})", ms.unwrap_or(0)),
    })
}

fn assert(
    own: &str,
    Assertion { target, property, equals, contains, timeout }: &Assertion,
) -> String {
    let limit = format!("timeout: {}", timeout.unwrap_or(PATIENCE).max(1));
    let whole = equals.clone().unwrap_or_default();
    let text = js(whole.as_str().map_or_else(|| whole.to_string(), Into::into));
    let may_be_hidden = target.css.is_some() || target.testid.is_some();
    let own = match own.strip_suffix(VISIBLE) {
        // A hidden match counts where there is no visible one.
        Some(any) if may_be_hidden && *property != Property::Count => {
            format!("{own}.or(page.locator('html').filter({{ hasNot: {own} }}).locator({any}))")
        }
        _ => own.into(),
    };
    let matcher = match (property, contains) {
        (Property::Count, _) => format!("toHaveCount({whole}, {{ {limit} }})"),
        (Property::Checked, _) => format!("toBeChecked({{ checked: {whole}, {limit} }})"),
        (Property::Disabled, _) => {
            format!("toBeEnabled({{ enabled: {}, {limit} }})", whole != true)
        }
        (Property::Value, part) => {
            let holds = part.as_ref().map(|part| format!("toContain({})", js(part)));
            let holds = holds.unwrap_or_else(|| format!("toBe({text})"));
            return format!("expect.poll(() => {own}.evaluate({VALUE}), {{ {limit} }}).{holds}");
        }
        (Property::Text, None) => format!("toHaveText({text}, {{ useInnerText: true, {limit} }})"),
        (Property::Text, Some(part)) => {
            format!("toContainText({}, {{ useInnerText: true, {limit} }})", js(part))
        }
    };
    format!("expect({own}).{matcher}")
}

fn await_tool(tool: &str, present: bool, timeout: Option<Millis>) -> String {
    format!(
        "await expect.poll(() => toolHashes(page, {}), {{ timeout: {} }}){}.toHaveLength(0);",
        js(tool),
        timeout.unwrap_or(PATIENCE).max(1),
        if present { ".not" } else { "" }
    )
}

fn contract(own: &Contract) -> Result<Vec<String>> {
    let tool = js(&own.tool);
    let hash = own.hash.as_ref().map_or("expect.any(String)".into(), js);
    let mut lines = vec![
        await_tool(&own.tool, true, own.timeout),
        format!("expect(await toolHashes(page, {tool})).toEqual([{hash}]);"),
    ];
    let input = Value::Object(own.input.clone().unwrap_or_default());
    let call = format!("await callTool(page, {tool}, {})", js(input.to_string()));
    let found = format!("resultAt({call}, {})", js(&own.path));
    lines.push(match (own.error, &own.equals, &own.contains) {
        (Some(ExpectedError::Input), ..) => {
            bail!("the browser does not check input against a schema")
        }
        (Some(ExpectedError::Tool), ..) => format!("expect(({call}).isError).toBe(true);"),
        (_, Some(whole), _) => format!("expect({found}.readings).toContainEqual({});", js(whole)),
        (.., Some(part)) => format!("expect({found}.text).toContain({});", js(part)),
        _ if own.calls() => format!("expect(({call}).isError).toBe(false);"),
        _ => return Ok(lines),
    });
    Ok(lines)
}
