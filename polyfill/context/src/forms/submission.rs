//! A call of a declarative tool, from filling the form to the page's answer.

use super::fill::fill;
use crate::{
    context::{self, HERE, later},
    dom::{self, has_attribute, member_of_form},
    execution::{self, Call},
    idl,
    js::{self, Js, NULL, UNDEFINED, global, record},
    registry::Tool,
};

record! {
    /// A filled form. It is its tool's `waiting` until a `submit` event claims it.
    Submission {
        call / set_call,
        tool / set_tool,
        event / set_event,
        /// The promise given to `respondWith`.
        response / set_response,
        concluded / set_concluded,
        /// A later call has filled the form.
        superseded / set_superseded,
    }
}

/// A declarative tool's `execute`.
pub fn run(tool: Js, [input, call, _]: [Js; 3]) -> Js {
    let (tool, call) = (Tool(tool), Call(call));
    let form = tool.form();
    let automatic = has_attribute(form, "toolautosubmit");
    if !automatic && submit_button(form).is_undefined() {
        call.fail("A form without toolautosubmit needs a submit button.".into(), UNDEFINED);
        return UNDEFINED;
    }
    if let Err(message) = fill(form, input, call.exact().truthy()) {
        call.fail(message, UNDEFINED);
        return UNDEFINED;
    }
    // Chromium leaves the earlier call waiting for good.
    if let Some(earlier) = tool.waiting().present().map(Submission)
        && Call(earlier.set_superseded(true).call()).exact().truthy()
    {
        give_up(tool, "A later call filled the form again.".into());
    }
    let submission = wait(tool, call);
    if !automatic {
        submit_button(form).present().map(|button| button.call("focus", ()));
        return UNDEFINED;
    }
    member_of_form(form, "requestSubmit".into()).invoke(form, submit_button(form));
    if submission.event().truthy() {
        submission.conclude();
    } else {
        call.fail(Js::from("The form was not submitted.").plus(complaints(form)), UNDEFINED);
    }
    UNDEFINED
}

#[inline(never)]
fn root(form: Js) -> Js {
    member_of_form(form, "getRootNode".into()).invoke(form, ())
}

/// Image buttons are not among a form's `elements`.
#[inline(never)]
fn submit_button(form: Js) -> Js {
    let mut buttons = root(form).call("querySelectorAll", "button:enabled,input:enabled").items();
    let submits = |button: &Js| {
        button.get("form").is(form) && idl::matches("submit|image".into(), button.get("type"))
    };
    buttons.find(submits).unwrap_or(UNDEFINED)
}

fn complaints(form: Js) -> Js {
    let controls = dom::member_of_form(form, "elements".into()).items();
    controls.filter(|it| it.get("validationMessage").truthy()).fold("".into(), |text: Js, it| {
        text.plus(" ").plus(it.get("name")).plus(": ").plus(it.get("validationMessage"))
    })
}

fn wait(tool: Tool, call: Call) -> Submission {
    let (form, submission) = (tool.form(), Submission(js::list(())).set_call(call).set_tool(tool));
    tool.set_waiting(submission);

    // Neither event leaves a shadow tree.
    let top = root(form).get("defaultView").present().unwrap_or(root(form));
    let on_submit = js::function(UNDEFINED, |_, [event, ..]| claim(event).is_some().into());
    call.listen(top, "submit".into(), on_submit);
    call.listen(top, "reset".into(), js::function(submission, on_reset));
    idl::listen(call.ended(), "abort".into(), js::function(submission, clean_up));

    // `submit()` fires no event of its own. This fails if a control has that name, but then the
    // page cannot call it either.
    let submit = js::object().set("configurable", true).set("writable", true);
    submit.set("value", js::function(submission, submit_directly));
    global("Reflect").call("defineProperty", (form, "submit", submit));
    submission
}

fn clean_up(submission: Js, _: [Js; 3]) -> Js {
    let tool = Tool(Submission(submission).tool());
    if tool.waiting().is(submission) {
        tool.set_waiting(UNDEFINED);
    }
    if tool.waiting().is_undefined() {
        global("Reflect").call("deleteProperty", (tool.form(), "submit"));
    }
    UNDEFINED
}

fn submit_directly(submission: Js, _: [Js; 3]) -> Js {
    let submission = Submission(submission);
    if submission.response().is_undefined() {
        Call(submission.call()).finish(NULL, UNDEFINED, UNDEFINED);
    }
    let submit = global("HTMLFormElement").get("prototype").get("submit");
    submit.invoke(Tool(submission.tool()).form(), ())
}

fn on_reset(submission: Js, [event, ..]: [Js; 3]) -> Js {
    let submission = Submission(submission);
    let is_its_form = event.get("target").is(Tool(submission.tool()).form());
    if event.get("isTrusted").truthy() && is_its_form && !submission.superseded().truthy() {
        // Only after the page's listeners is it known whether the reset happens.
        later(js::list((submission.call(), event)), |state, _| {
            if !state.get(1).get("defaultPrevented").truthy() {
                Call(state.get(0)).fail("The form was reset during the call.".into(), UNDEFINED);
            }
            UNDEFINED
        });
    }
    UNDEFINED
}

/// Fails the call that waits for this form to be submitted, if there is one.
#[inline(never)]
pub fn give_up(tool: Tool, message: Js) {
    if let Some(submission) = tool.waiting().present() {
        Call(Submission(submission).call()).fail(message, UNDEFINED);
    }
}

/// The submission that an event belongs to. The page's listener may be the first to ask.
#[inline(never)]
pub fn claim(event: Js) -> Option<Submission> {
    if let Some(known) = HERE.submissions().call("get", event).present() {
        return Some(Submission(known));
    }
    if !event.get("isTrusted").truthy() || !event.get("eventPhase").truthy() {
        return None;
    }
    let tool = Tool(HERE.forms().present()?.call("get", event.get("target")).present()?);
    let submission = Submission(tool.waiting().present()?).set_event(event);
    tool.set_waiting(UNDEFINED);
    HERE.submissions().call("set", (event, submission));
    later(submission.0, |submission, _| Submission(submission).conclude());
    Some(submission)
}

/// `flagged` is for an event that a script made with `agentInvoked`, and that no call waits for.
pub fn respond_with(event: Js, arguments: Js, flagged: bool) -> Js {
    if arguments.length() == 0 {
        idl::type_error("A response".into(), " is required.".into());
    }
    let submission = claim(event);
    if submission.is_none() && !flagged {
        idl::invalid_state("respondWith is only for a submission that an agent started.");
    }
    if !event.get("defaultPrevented").truthy() || !event.get("eventPhase").truthy() {
        idl::invalid_state("Call respondWith during the submit event, after preventDefault.");
    }
    let response = context::promise_of(arguments.get(0));
    // Its outcome may be looked at only in a later task.
    response.call("catch", js::function(UNDEFINED, |_, _| UNDEFINED));
    submission.map(|submission| submission.set_response(response));
    UNDEFINED
}

impl Submission {
    /// Answers the call, once the event has been dispatched.
    #[inline(never)]
    fn conclude(self) -> Js {
        let call = Call(self.call());
        if self.concluded().truthy() {
            return UNDEFINED;
        }
        self.set_concluded(true);
        if let Some(response) = self.response().present() {
            execution::finish_with(call, response, "".into());
        } else if self.event().get("defaultPrevented").truthy() {
            call.fail("The page prevented the submission and gave no response.".into(), UNDEFINED);
        } else {
            call.finish(NULL, UNDEFINED, UNDEFINED);
        }
        UNDEFINED
    }
}
